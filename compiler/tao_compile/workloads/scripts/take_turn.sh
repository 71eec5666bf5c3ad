# The cluster has GPUs for one run, and NeMo-RL fails within minutes if it cannot have them.
take_turn() {
  exec 9>>"$1"
  if ! flock --nonblock 9; then
    echo "tao-compile: waiting for the run that is using this cluster"
    flock 9
  fi
}
