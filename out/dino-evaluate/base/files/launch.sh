#!/bin/sh
set -e
# A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi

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

main() {
  cat /etc/tao-run/spec.yaml >/tao-run/spec.yaml
  (exec "$@")
}
supervise 0 main "$@"
