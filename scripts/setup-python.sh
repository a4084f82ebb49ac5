#!/usr/bin/env bash
# Keeps $ISOQL_CACHE/venv up to date with what the tests, the linters and the benchmarks need.
. "$(dirname "$0")/common.sh"

venv=$ISOQL_CACHE/venv
requirements=({tests,scripts,bench}/requirements.txt)

unchanged "$venv/.installed" "${requirements[@]}" && exit
say "installing Python packages in $venv"
[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check "${requirements[@]/#/--requirement=}"
remember "$venv/.installed" "${requirements[@]}"
