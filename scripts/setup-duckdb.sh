#!/usr/bin/env bash
# Puts DuckDB's shared library and licence in $DUCKDB_LIB_DIR. DuckDB publishes a build for each
# platform on npm, which saves compiling it.
. "$(dirname "$0")/common.sh"

version=2.0.0-r.1

compgen -G "$DUCKDB_LIB_DIR/libduckdb.*" >/dev/null && exit

platform=$(node -p '
  const musl = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
  `${process.platform}-${process.arch}${musl ? "-musl" : ""}`')
case $platform in
  linux-x64* | linux-arm64* | darwin-x64 | darwin-arm64) ;;
  *) fail "no DuckDB library for $platform: set DUCKDB_LIB_DIR to a folder with libduckdb and its LICENSE" ;;
esac

say "fetching DuckDB $version for $platform"
download=$(mktemp -d "$ISOQL_CACHE/download.XXXXXX")
trap 'rm -rf "$download"' EXIT
npm pack --loglevel=error --pack-destination "$download" "@duckdb/node-bindings-$platform@$version" >/dev/null
tar -xzf "$download"/*.tgz -C "$download"
mkdir -p "$DUCKDB_LIB_DIR"
mv "$download/package/LICENSE" "$download"/package/libduckdb.* "$DUCKDB_LIB_DIR"
