#!/usr/bin/env bash
# Cargo judges freshness by file times, so in a target folder that clones share it can take another
# clone's newer build for this one's. When the last build was another clone's, rebuild our crates.
. "$(dirname "$0")/common.sh"

owner=$CARGO_TARGET_DIR/.last-checkout
if [ -f "$owner" ] && [ "$(cat "$owner")" != "$PWD" ]; then
  find planner-wasm sidecar -name '*.rs' -exec touch {} +
fi
mkdir -p "$CARGO_TARGET_DIR"
echo "$PWD" >"$owner"
