//! Finds DuckDB's shared library for the loader, and lists the playground's files for embedding.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    link_duckdb();
    embed_playground()
}

/// The library is in `../lib` as `make dist` lays it out, beside the binary, or where it was at link time.
fn link_duckdb() {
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

/// A build with no `dist/playground`, such as `cargo install`, leaves the playground out.
fn embed_playground() -> io::Result<()> {
    let site = Path::new(env!("CARGO_MANIFEST_DIR")).join("../dist/playground");
    println!("cargo::rerun-if-changed=../dist/playground");
    let mut entries = Vec::new();
    for entry in fs::read_dir(site).into_iter().flatten() {
        let entry = entry?;
        entries.push(format!("({:?}, include_bytes!({:?}))", entry.file_name(), entry.path()));
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("playground.rs"), format!("&[{}]", entries.join(",")))
}
