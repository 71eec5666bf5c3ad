# Fails unless the last state in the file $1 is one of the other arguments; with none, any but a failure.
check_status() {
  file=$1
  shift
  last=$(grep '"status"' "$file" 2>/dev/null | tail -n 1) || :
  state=$(printf '%s\n' "$last" | sed -n 's/.*"status"[[:space:]]*:[[:space:]]*"\([^"]*\)".*/\1/p')
  for wanted; do
    if [ "$state" = "$wanted" ]; then return 0; fi
  done
  case "$#:$state:$last" in
    0::* | 0:FAIL* | 0:ERROR*) ;;
    0:*) return 0 ;;
    *:RUNNING:*"finished successfully"*) return 0 ;; # how TAO's PyTorch networks end when they succeed
  esac
  echo "tao-compile: $file ends in the state '$state', which is not a success" >&2
  exit 1
}
