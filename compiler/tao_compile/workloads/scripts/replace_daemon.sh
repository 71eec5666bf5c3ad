# A changed daemon is a new job. Its predecessor would keep the port, and answer the health check in its place.
replace_daemon() {
  earlier=$(cat "$1" 2>/dev/null) || :
  if [ -n "$earlier" ] && [ "$earlier" != "$2" ]; then
    ray job stop "$earlier" || echo "tao-compile: could not stop the earlier daemon, $earlier" >&2
  fi
  echo "$2" >"$1"
}
