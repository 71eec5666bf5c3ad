#!/bin/bash
set -e
# Copies all output to the file $1. Not a pipe: a process left in the background would keep the job, and its GPUs.
keep_log() {
  mkdir -p "$(dirname "$1")"
  : >>"$1"
  exec > >(exec tee -a "$1") 2>&1
  copier=$!
  trap 'exec >&- 2>&-; for _ in $(seq 50); do kill -0 "$copier" || break; sleep 0.1; done' EXIT
}

keep_log /mnt/rl-workspace/runs/qwen3-grpo-53eb1714/driver.log
export PYTHONUNBUFFERED=1 TAO_RESULTS_DIR=/mnt/rl-workspace/runs/qwen3-grpo-53eb1714
bash -o pipefail /etc/tao-run/entrypoint.sh 9>&-
