# Sourced by every script here: strict mode, the environment, and the checkout as working folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
. scripts/env.sh
mkdir -p "$ISOQL_CACHE"

say() { echo "==> $*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# `missing NAME REMEDY` stops CI, and elsewhere says that NAME's tests will be skipped.
missing() {
  local message="$1 could not be installed: $2"
  [ "${CI:-}" = true ] && fail "$message"
  say "$message. Its tests will be skipped."
}

have() { command -v "$1" >/dev/null; }

# `unchanged STAMP FILE...` holds when `remember STAMP FILE...` last saw the same contents.
# Contents and not times, because every clone shares the cache and a new clone's files are all new.
unchanged() { [ -f "$1" ] && [ "$(cat "${@:2}" | cksum)" = "$(cat "$1")" ]; }
remember() { cat "${@:2}" | cksum >"$1"; }

# `conda_install FOLDER PACKAGE...` installs from conda-forge with whichever client there is.
conda_install() {
  local client
  for client in micromamba mamba conda; do
    if have "$client"; then
      "$client" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" && return
      rm -rf "$1"
    fi
  done
  return 1
}
