#!/bin/bash
set -e
set -o pipefail
export PYTHONUNBUFFERED=1
mkdir -p /mnt/rl-workspace/runs/small-sweep-lr-1e-6-36df8e7d
bash -o pipefail /etc/tao-run/entrypoint.sh 2>&1 | tee -a /mnt/rl-workspace/runs/small-sweep-lr-1e-6-36df8e7d/driver.log
