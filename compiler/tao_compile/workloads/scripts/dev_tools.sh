cp "$(command -v rclone)" /tao-tools/rclone
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
if rclone copyurl --retries 1 --low-level-retries 2 --contimeout 10s "$(echo "$1" | sed "s/{arch}/$arch/")" /tao-tools/kubectl; then
  chmod +x /tao-tools/kubectl
else
  echo "tao-compile: could not download kubectl; set dev.kubectlUrl to a mirror" >&2
fi
