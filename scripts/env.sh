# Source this before running cargo by hand. Tools and build output live outside the checkout, so
# that every clone on a machine shares them.
export ISOQL_CACHE="${ISOQL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/isoql}"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$ISOQL_CACHE/target}"
export DUCKDB_LIB_DIR="${DUCKDB_LIB_DIR:-$ISOQL_CACHE/duckdb-2.0.0}"
export PATH="$ISOQL_CACHE/bin:$ISOQL_CACHE/venv/bin:$PATH"
