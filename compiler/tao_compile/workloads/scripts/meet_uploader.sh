# The upload container waits until nothing holds the pipe $1/.alive open.
meet_uploader() {
  exec 9<>"$1/.alive"
  if ! mkdir "$1/.decided" 2>/dev/null; then
    echo "tao-compile: the upload container has stopped waiting, so the results would be lost" >&2
    exit 1
  fi
  touch "$1/.started"
}
