# The workload holds the pipe $1/alive open, so reading it returns when the workload ends, even if it is killed.
await_workload() {
  trap 'stopped=1' TERM INT
  deadline=$(($(date +%s) + $2))
  until [ -e "$1/started" ]; do
    if [ -n "${stopped:-}" ] || [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: the workload never started, so there is nothing to upload" >&2
      exit 1
    fi
    sleep 1
  done
  # Opening the pipe for writing first keeps the open for reading from blocking.
  exec 8<>"$1/alive" 7<"$1/alive" 8>&-
  cat <&7
}
