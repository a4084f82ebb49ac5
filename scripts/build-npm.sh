#!/usr/bin/env bash
# Builds bindings/ts/dist from the sources and from what `build-wasm.sh bindgen` left, and packs
# it as dist/isoql-VERSION.tgz.
. "$(dirname "$0")/common.sh"
PATH=$PWD/node_modules/.bin:$PATH
mkdir -p dist
rm -f dist/isoql-*.tgz
cd bindings/ts

bundle() { esbuild --bundle --target=es2022 --log-level=warning "$@"; }

rm -rf dist
tsc
bundle src/index.ts --platform=browser --format=esm --outfile=dist/browser.js
bundle src/index.ts --platform=browser --format=esm --outfile=dist/browser-inline.js \
  --conditions=development --loader:.wasm=binary
bundle src/index.ts --platform=node --format=esm --outfile=dist/node.js
# CommonJS has no import.meta. The stand-in points one folder up, where planner.wasm is.
bundle src/index.ts --platform=node --format=cjs --outfile=dist/cjs/node.js --define:import.meta.url=distUrl \
  --banner:js='"use strict"; const distUrl = require("node:url").pathToFileURL(__dirname);'
bundle src/typegen/cli.ts --platform=node --format=esm --outfile=dist/typegen.js

# These take only types from the main entry, so a program has one copy of each class.
addons=(arrow=src/arrow.ts codemirror=src/codemirror/index.ts --packages=external)
bundle "${addons[@]}" --platform=neutral --format=esm --outdir=dist
bundle "${addons[@]}" --platform=node --format=cjs --outdir=dist/cjs

rm -r dist/types/typegen
# TypeScript takes a declaration's module format from the nearest package.json.
cp -R dist/types/. dist/cjs
echo '{ "type": "commonjs" }' >dist/cjs/package.json
cp build/planner.wasm dist
cp ../../LICENSE .
npm pack --loglevel=error --pack-destination ../../dist >/dev/null
