# Tells every process of the container to stop, and waits: $patience seconds at most, unless that is 0.
stop_all() {
  trap '' TERM INT
  kill -TERM 0
  if [ "$patience" != 0 ]; then (sleep "$patience" && kill -KILL "$child") & fi
  wait "$child" || :
  exit 143 # whatever the command says: a stopped run is no success
}

supervise() {
  patience=$1
  shift
  trap stop_all TERM INT
  (
    trap 'exit 143' TERM # once the command in hand has ended
    "$@"
  ) &
  child=$! status=0
  wait "$child" || status=$?
  return "$status"
}
