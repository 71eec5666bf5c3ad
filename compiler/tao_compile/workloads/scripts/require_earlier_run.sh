# A mistyped id must not start the training again from nothing.
require_earlier_run() {
  if [ -z "$(ls "$1" 2>/dev/null | grep -vx inputs)" ]; then
    echo "tao-compile: nothing to resume in $1. Name the run that first wrote the folder, or drop \`resume\`" >&2
    exit 1
  fi
}
