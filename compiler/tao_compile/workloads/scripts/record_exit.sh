# Runs a command, and writes its exit code to the file $1; ranks other than 0 add their number to that name.
record_exit() {
  record=$1
  shift
  [ "$NODE_RANK" = 0 ] || record=$record.$NODE_RANK
  mkdir -p "$(dirname "$record")"
  rm -f "$record"
  stopped= status=0
  trap 'stopped=1' TERM
  (exec "$@") || status=$?
  trap 'exit 143' TERM
  if [ -n "$stopped" ] && [ "$status" = 0 ]; then status=143; fi
  echo "$status" >"$record" || [ "$status" != 0 ]
  return "$status"
}
