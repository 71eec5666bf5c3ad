mkdir -p "$TAO_DEV_HOME"
if [ -n "${SSH_KEY_CONTENT:-}" ]; then
  (umask 077 && mkdir -p "$HOME/.ssh" && printf '%s\n' "$SSH_KEY_CONTENT" >"$HOME/.ssh/${SSH_KEY_NAME:-id_ed25519}")
fi
if [ -n "${RCLONE_CONF:-}" ]; then
  (umask 077 && mkdir -p "$HOME/.config/rclone" && printf '%s\n' "$RCLONE_CONF" >"$HOME/.config/rclone/rclone.conf")
fi
mkdir -p /usr/local/bin 2>/dev/null
for tool in /tao-tools/*; do
  command -v "${tool##*/}" >/dev/null 2>&1 || ln -s "$tool" /usr/local/bin/ || echo "${tool##*/} is in /tao-tools"
done
trap 'exit 0' TERM INT
while :; do sleep 3600 & wait $!; done
