#!/bin/sh
set -e
# A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi

resolves() {
  if command -v getent >/dev/null 2>&1; then
    getent hosts "$1"
  elif command -v python3 >/dev/null 2>&1; then
    python3 -c 'import socket, sys; socket.gethostbyname(sys.argv[1])' "$1"
  else
    ping -c 1 -W 1 "$1"
  fi >/dev/null 2>&1
}

# TAO looks rank 0 up once, and trains alone if that fails. Three answers in a row outlast a stale DNS replica.
await_rank0() {
  deadline=$(($(date +%s) + $1))
  until resolves "$MASTER_ADDR" && resolves "$MASTER_ADDR" && resolves "$MASTER_ADDR"; do
    if [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: rank 0 ($MASTER_ADDR) did not appear within $1 s" >&2
      exit 1
    fi
    sleep 1
  done
}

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

trap 'exit 143' TERM INT
cat /etc/tao-run/spec.yaml >/tao-run/spec.yaml
mkdir -p /workspace/runs/dino-train-3aec6b14
await_rank0 1800
supervise "$@"
[ "$status" = 0 ] || exit "$status"
