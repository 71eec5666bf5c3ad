# Runs a command, passes on a request to stop, and sets $status. A stopped command never counts as a success.
supervise() {
  stopped=
  "$@" &
  child=$!
  trap 'stopped=1; kill -TERM "$child" 2>/dev/null || :' TERM INT
  status=0
  wait "$child" || status=$?
  if [ -n "$stopped" ]; then
    wait "$child" || :
    status=143
  fi
  trap 'exit 143' TERM INT
}
