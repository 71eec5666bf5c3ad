#!/bin/sh
set -e
# A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi

# Only a tool that ignores start order gets here before the staging Job has ended.
await_staging() {
  deadline=$(($(date +%s) + $2))
  until [ -e "$1.done" ]; do
    if [ -e "$1.failed" ] || [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: the inputs were not staged; see the staging Job's log" >&2
      exit 1
    fi
    sleep 2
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
await_staging /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd 3600
cat /etc/tao-run/spec.yaml >/tao-run/spec.yaml
mkdir -p /workspace/runs/dino-evaluate-9e3760cd
supervise "$@"
[ "$status" = 0 ] || exit "$status"
