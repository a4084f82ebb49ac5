#!/usr/bin/env bash
# Installs Rust's wasm32 target, and the wasm-bindgen program at the version that the crate uses.
. "$(dirname "$0")/common.sh"

target=wasm32-unknown-unknown
fallback_rust=1.96.0

if [ ! -d "$(rustc --print sysroot)/lib/rustlib/$target" ] && [ ! -x "$ISOQL_CACHE/rust-wasm/bin/cargo" ]; then
  say "installing Rust's $target target"
  { have rustup && rustup target add "$target"; } ||
    conda_install "$ISOQL_CACHE/rust-wasm" "rust=$fallback_rust" "rust-std-$target=$fallback_rust" ||
    fail "neither rustup nor conda-forge could install Rust's $target target"
fi

version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
  say "building wasm-bindgen $version"
  build=$(mktemp -d "$ISOQL_CACHE/build.XXXXXX")
  trap 'rm -rf "$build"' EXIT
  # Optimising it takes longer than it would ever save.
  CARGO_TARGET_DIR=$build CARGO_PROFILE_DEV_DEBUG=false \
    cargo install wasm-bindgen-cli --version "$version" --debug --bin wasm-bindgen --root "$ISOQL_CACHE"
fi
