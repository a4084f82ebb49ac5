#!/usr/bin/env bash
# Builds dist/playground, a static site that the sidecar also embeds, from the sources and from
# what `build-wasm.sh bindgen` left.
. "$(dirname "$0")/common.sh"
PATH=$PWD/node_modules/.bin:$PATH
sources=bindings/ts/playground
site=dist/playground
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

tsc --project $sources
esbuild app=$sources/main.tsx --bundle --minify --format=esm --target=es2022 \
  --tsconfig=$sources/tsconfig.json --log-level=warning --outdir="$fresh"
cp $sources/index.html $sources/icon.svg bindings/ts/build/planner.wasm "$fresh"

# A file that is touched for nothing would make the sidecar link again.
mkdir -p $site
for file in "$fresh"/*; do
  cmp -s "$file" "$site/${file##*/}" || cp "$file" $site
done
for file in "$site"/*; do
  [ -e "$fresh/${file##*/}" ] || rm -r "$file"
done
