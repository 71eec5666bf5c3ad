answers() {
  if command -v python3 >/dev/null 2>&1; then
    python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)' "$1"
  elif command -v curl >/dev/null 2>&1; then
    curl --fail --location --max-time 5 "$1"
  else
    wget -T 5 -O - "$1"
  fi >/dev/null 2>&1
}

# Waits until the address $1 answers with a status below 400, for at most $2 seconds.
await_health() {
  echo "tao-compile: waiting for $1"
  deadline=$(($(date +%s) + $2))
  until answers "$1"; do
    if [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: $1 was not healthy within $2 s" >&2
      exit 1
    fi
    sleep 2
  done
}
