#!/usr/bin/env bash
# `build-wasm.sh plain` builds dist/isoql-planner.wasm, which has no imports.
# `build-wasm.sh bindgen` builds the npm package's module and its JavaScript glue.
. "$(dirname "$0")/common.sh"

flavour=${1:-}
case $flavour in
  plain) features= ;;
  bindgen) features=bindgen ;;
  *) fail "usage: $0 plain|bindgen" ;;
esac

if [ -x "$ISOQL_CACHE/rust-wasm/bin/cargo" ]; then PATH=$ISOQL_CACHE/rust-wasm/bin:$PATH; fi

# Both flavours have one file name, so in one folder each build would undo the other.
folder=$CARGO_TARGET_DIR/wasm-$flavour
# Cargo skips link-time optimisation when it also builds an rlib, so ask for the cdylib alone.
cargo rustc --locked --package isoql-planner --lib --crate-type cdylib --features "$features" \
  --target wasm32-unknown-unknown --profile wasm --target-dir "$folder"

compiled=$folder/wasm32-unknown-unknown/wasm/isoql_planner.wasm
finished=$folder/finished
inputs=("$compiled" scripts/build-wasm.sh node_modules/binaryen/package.json)

if ! unchanged "$finished/stamp" "${inputs[@]}"; then
  say "optimising the $flavour WASM module"
  rm -rf "$finished"
  mkdir -p "$finished"
  module=$compiled
  if [ "$flavour" = bindgen ]; then
    # The package resets the instance after a trap, which leaves its memory in an unknown state.
    wasm-bindgen --target web --omit-default-module-path --experimental-reset-state-function \
      --out-dir "$finished" --out-name host "$compiled"
    module=$finished/host_bg.wasm
  fi
  # Inlining into the recursive parser makes frames so large that deep SQL overflows V8's stack.
  node_modules/.bin/wasm-opt -Os --one-caller-inline-max-function-size 20 --strip-debug --strip-producers \
    --enable-bulk-memory --enable-multivalue --enable-nontrapping-float-to-int \
    --enable-reference-types --enable-sign-ext "$module" -o "$finished/planner.wasm"
  remember "$finished/stamp" "${inputs[@]}"
fi

if [ "$flavour" = bindgen ]; then
  mkdir -p bindings/ts/build
  cp "$finished"/{host.js,host.d.ts,planner.wasm} bindings/ts/build
else
  mkdir -p dist
  cp "$finished/planner.wasm" dist/isoql-planner.wasm
fi
