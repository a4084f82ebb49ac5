#!/usr/bin/env bash
# Builds bindings/ts/dist from the sources and from what `build-wasm.sh bindgen` left, and packs
# it as dist/isoql-VERSION.tgz.
. "$(dirname "$0")/common.sh"
PATH=$PWD/node_modules/.bin:$PATH
mkdir -p dist
rm -f dist/isoql-*.tgz
cd bindings/ts

bundle() { esbuild src/index.ts --bundle --target=es2022 --log-level=warning "$@"; }

rm -rf dist
tsc
bundle --platform=browser --format=esm --outfile=dist/browser.js
bundle --platform=node --format=esm --outfile=dist/node.js
# CommonJS has no import.meta. The stand-in points one folder up, where planner.wasm is.
bundle --platform=node --format=cjs --outfile=dist/cjs/node.js --define:import.meta.url=distUrl \
  --banner:js='"use strict"; const distUrl = require("node:url").pathToFileURL(__dirname);'
# TypeScript takes a declaration's module format from the nearest package.json.
cp dist/types/*.d.ts dist/cjs
echo '{ "type": "commonjs" }' >dist/cjs/package.json
cp build/planner.wasm dist
cp ../../LICENSE .
npm pack --loglevel=error --pack-destination ../../dist >/dev/null
