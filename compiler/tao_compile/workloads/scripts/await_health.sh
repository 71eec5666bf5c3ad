# Waits until the address $1 answers with a status below 400, for at most $2 seconds.
await_health() {
  deadline=$(($(date +%s) + $2))
  until python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)' "$1" 2>/dev/null; do
    if [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: $1 was not healthy within $2 s" >&2
      exit 1
    fi
    sleep 2
  done
}
