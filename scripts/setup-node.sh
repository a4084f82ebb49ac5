#!/usr/bin/env bash
# Installs the locked npm packages of a folder (by default the root's: compilers, linter, wasm-opt).
. "$(dirname "$0")/common.sh"
cd "${1:-.}"

stamp=node_modules/.installed
unchanged "$stamp" package-lock.json && exit
say "installing npm packages in ${1:-the checkout}"
npm ci --loglevel=error --no-audit --no-fund
remember "$stamp" package-lock.json
