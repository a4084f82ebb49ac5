#!/usr/bin/env bash
# Makes Chromium available to the tests, which start it from $ISOQL_CHROMIUM or PATH.
. "$(dirname "$0")/common.sh"

[ -n "${ISOQL_CHROMIUM:-}" ] || have chromium || have chromium-browser && exit

say "installing Chromium"
have apt-get && [ "$(id -u)" = 0 ] && apt-get update -qq &&
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
    -o DPkg::Lock::Timeout=300 chromium fonts-dejavu-core >/dev/null && exit

message="Chromium could not be installed: put chromium on PATH, or name it in ISOQL_CHROMIUM"
[ "${CI:-}" = true ] && fail "$message"
say "$message. Its tests will be skipped."
