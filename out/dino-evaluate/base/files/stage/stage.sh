#!/bin/sh
set -e
# TAO's older names for the credentials.
export AWS_ACCESS_KEY_ID="${AWS_ACCESS_KEY_ID:-${ACCESS_KEY:-}}"
export AWS_SECRET_ACCESS_KEY="${AWS_SECRET_ACCESS_KEY:-${SECRET_KEY:-}}"
export RCLONE_S3_ENDPOINT="${AWS_ENDPOINT_URL:-${S3_ENDPOINT_URL:-${TAO_S3_ENDPOINT:-}}}"
export RCLONE_S3_REGION="${AWS_DEFAULT_REGION:-${CLOUD_REGION:-}}"
export RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true RCLONE_S3_PROVIDER=AWS RCLONE_CONFIG=/dev/null
if [ -n "$RCLONE_S3_ENDPOINT" ]; then RCLONE_S3_PROVIDER=Other; fi

# Copies the S3 object or prefix $1 to $2. rclone takes a prefix that is not there for an empty folder.
fetch() {
  echo "tao-compile: fetching s3://$1"
  rclone copyto ":s3:$1" "$2" || [ $? = 3 ]
  if [ ! -e "$2" ]; then
    echo "tao-compile: there is nothing at s3://$1" >&2
    [ "$3" = optional ]
  fi
}

mkdir -p /workspace/runs/dino-evaluate-9e3760cd/.tao
chmod a+rwx /workspace/runs/dino-evaluate-9e3760cd || :
rm -f /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.failed
trap '[ -e /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.done ] || touch /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.failed' EXIT
trap 'exit 143' TERM INT
fetch models/dino/epoch_011.pth /workspace/runs/dino-evaluate-9e3760cd/inputs/evaluate.checkpoint/epoch_011.pth required
touch /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.done
