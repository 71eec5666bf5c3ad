# The workload holds the pipe $1/.alive open, so reading it returns when the workload ends, even if it is killed.
await_workload() {
  stopped=
  trap 'stopped=1' TERM INT
  deadline=$(($(date +%s) + $2))
  until [ -e "$1/.started" ]; do
    # Whoever makes the folder first decides: a workload that comes later finds it there, and does not start.
    if { [ -n "$stopped" ] || [ "$(date +%s)" -ge "$deadline" ]; } && mkdir "$1/.decided" 2>/dev/null; then
      echo "tao-compile: the workload never started, so there is nothing to upload" >&2
      exit 1
    fi
    sleep 1
  done
  # Opening the pipe for writing first keeps the open for reading from blocking.
  exec 8<>"$1/.alive" 7<"$1/.alive" 8>&-
  cat <&7
}
