# Fails unless the last state in the file $1 is one of the other arguments.
check_status() {
  file=$1
  shift
  last=$(grep '"status"' "$file" 2>/dev/null | tail -n 1) || :
  state=$(printf '%s\n' "$last" | sed -n 's/.*"status"[[:space:]]*:[[:space:]]*"\([^"]*\)".*/\1/p')
  for wanted; do
    if [ "$state" = "$wanted" ]; then return 0; fi
  done
  # TAO's PyTorch networks leave the state at RUNNING when they succeed.
  case "$state $last" in "RUNNING "*"finished successfully"*) return 0 ;; esac
  echo "tao-compile: $file ends in the state '$state', not in: $*" >&2
  exit 1
}
