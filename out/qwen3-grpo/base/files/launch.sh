#!/bin/bash
set -e
set -o pipefail
export PYTHONUNBUFFERED=1
mkdir -p /mnt/rl-workspace/runs/qwen3-grpo-a151fd7e
bash -o pipefail /etc/tao-run/entrypoint.sh 2>&1 | tee -a /mnt/rl-workspace/runs/qwen3-grpo-a151fd7e/driver.log
