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
