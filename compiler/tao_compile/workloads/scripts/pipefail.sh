# A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi
