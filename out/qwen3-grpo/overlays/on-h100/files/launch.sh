#!/bin/bash
set -e
set -o pipefail
export PYTHONUNBUFFERED=1
mkdir -p /mnt/rl-workspace/runs/qwen3-grpo-5ac73d67
bash -o pipefail /etc/tao-run/entrypoint.sh 2>&1 | tee -a /mnt/rl-workspace/runs/qwen3-grpo-5ac73d67/driver.log
