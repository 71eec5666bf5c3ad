#!/bin/sh
set -e
# TAO's older names for the credentials.
export AWS_ACCESS_KEY_ID="${AWS_ACCESS_KEY_ID:-${ACCESS_KEY:-}}"
export AWS_SECRET_ACCESS_KEY="${AWS_SECRET_ACCESS_KEY:-${SECRET_KEY:-}}"
export RCLONE_S3_ENDPOINT="${AWS_ENDPOINT_URL:-${S3_ENDPOINT_URL:-${TAO_S3_ENDPOINT:-}}}"
export RCLONE_S3_REGION="${AWS_DEFAULT_REGION:-${CLOUD_REGION:-${AWS_REGION:-}}}"
if [ -n "$RCLONE_S3_ENDPOINT" ]; then provider=Other; else provider=AWS; fi
export RCLONE_S3_PROVIDER="${RCLONE_S3_PROVIDER:-$provider}"
export RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true RCLONE_CONFIG=/dev/null

# Copies the S3 object or prefix $2 to $3. rclone takes a prefix that is not there for an empty folder.
fetch() {
  need=$1 from=$2 to=$3
  shift 3
  echo "tao-compile: fetching s3://$from"
  rclone copyto "$@" ":s3:$from" "$to" || [ $? = 3 ]
  if [ ! -e "$to" ]; then
    echo "tao-compile: there is nothing at s3://$from" >&2
    [ "$need" = optional ]
  fi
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

mkdir -p /workspace/runs/dino-evaluate-0a179e1e/.tao
rm -f /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.failed /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.done
trap '[ -e /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.done ] || touch /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.failed' EXIT
main() {
  fetch required models/dino/epoch_011.pth /workspace/runs/dino-evaluate-0a179e1e/inputs/d61bcbd0/epoch_011.pth
  touch /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.done
}
supervise 0 main "$@"
