resolves() {
  if command -v getent >/dev/null 2>&1; then
    getent hosts "$1"
  elif command -v python3 >/dev/null 2>&1; then
    python3 -c 'import socket, sys; socket.gethostbyname(sys.argv[1])' "$1"
  else
    ping -c 1 -W 1 "$1"
  fi >/dev/null 2>&1
}

# TAO looks rank 0 up once, and trains alone if that fails. Three answers in a row outlast a stale DNS replica.
await_rank0() {
  deadline=$(($(date +%s) + $1))
  until resolves "$MASTER_ADDR" && resolves "$MASTER_ADDR" && resolves "$MASTER_ADDR"; do
    if [ "$(date +%s)" -ge "$deadline" ]; then
      echo "tao-compile: rank 0 ($MASTER_ADDR) did not appear within $1 s" >&2
      exit 1
    fi
    sleep 1
  done
}
