#!/bin/sh
set -e
# A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi

look_up() {
  if command -v getent >/dev/null 2>&1; then
    getent hosts "$1"
  elif command -v python3 >/dev/null 2>&1; then
    python3 -c 'import socket, sys; print(*(found[4][0] for found in socket.getaddrinfo(sys.argv[1], 0)))' "$1"
  else
    ping -c 1 -W 1 "$1" | sed -n 's/^PING [^(]*(\([^)]*\)).*/\1/p'
  fi 2>/dev/null
}

# Rank 0 binds to its own name, which for a while after a restart still gives its predecessor's address.
rank0_resolves() {
  answer=$(look_up "$MASTER_ADDR") || :
  case "$NODE_RANK: $answer " in
    0:*" $TAO_POD_IP "*) return 0 ;;
    0:*) return 1 ;;
  esac
  [ -n "$answer" ]
}

# TAO looks rank 0 up once, and trains alone if that fails. Three answers in a row outlast a stale DNS replica.
await_rank0() {
  echo "tao-compile: waiting for rank 0 ($MASTER_ADDR)"
  deadline=$(($(date +%s) + $1))
  until rank0_resolves && rank0_resolves && rank0_resolves; do
    if [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: rank 0 ($MASTER_ADDR) did not appear within $1 s" >&2
      exit 1
    fi
    sleep 1
  done
}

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
  await_rank0 1800
  (exec "$@")
}
supervise 0 main "$@"
