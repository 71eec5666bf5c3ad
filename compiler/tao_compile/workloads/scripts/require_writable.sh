# A wrong bucket or key must show before the training, not after it.
require_writable() {
  if ! echo | rclone rcat ":s3:$1"; then
    echo "tao-compile: cannot write to s3://$1, so the results would be lost" >&2
    exit 1
  fi
  rclone deletefile --retries 1 ":s3:$1" 2>/dev/null || :
}
