# Sources the file $1, so that a variable or folder that it sets holds for what follows. `set +e` does not.
step() {
  . "$1"
  status=$?
  set -e
  return "$status"
}
