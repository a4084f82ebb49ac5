#!/usr/bin/env bash
# Builds dist/bin/isoql, and puts DuckDB's library in dist/lib, where the program looks for it.
. "$(dirname "$0")/common.sh"

cargo build --locked --release --package isoql
mkdir -p dist/bin dist/lib
# `install` replaces the file, so a sidecar that is running from it carries on.
install "$CARGO_TARGET_DIR/release/isoql" dist/bin
install -C "$DUCKDB_LIB_DIR"/libduckdb.* dist/lib
install -m 644 "$DUCKDB_LIB_DIR/LICENSE" dist/lib/LICENSE.duckdb
install -m 644 LICENSE dist
