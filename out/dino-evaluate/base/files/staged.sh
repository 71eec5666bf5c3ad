#!/bin/sh
set -e
# Under a tool that ignores start order, this pod may get its GPUs before the staging Job has begun. It gives them
# back at once, with the status $3, which its Job does not count as a failure. After $2 seconds of that, it gives up.
require_staged() {
  [ ! -e "$1.done" ] || return 0
  mkdir -p "$(dirname "$1")"
  [ -s "$1.since" ] || date +%s >>"$1.since"
  if [ -e "$1.failed" ] || [ "$(date +%s)" -ge $(($(head -n 1 "$1.since") + $2)) ]; then
    echo "tao-compile: the inputs were not staged; see the staging Job's log" >&2
    exit 1
  fi
  echo "tao-compile: the inputs are not staged yet, so this pod makes way; another will follow"
  exit "$3"
}

require_staged /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e 3600 75
