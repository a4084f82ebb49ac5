//! Tells the loader where DuckDB's shared library is: in `../lib` as `make dist` lays it out,
//! beside the binary, or where it was when the binary was linked.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");
    let origin = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => "@loader_path",
        Ok("windows") => return,
        _ => "$ORIGIN",
    };
    let beside = [format!("{origin}/../lib"), origin.to_owned()];
    for folder in beside.into_iter().chain(env::var("DUCKDB_LIB_DIR")) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
