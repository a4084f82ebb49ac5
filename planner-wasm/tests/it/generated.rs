//! Files that are written from the Rust source must be current. `ISOQL_UPDATE=1` rewrites them.

use std::{env, fs, path::Path};

fn check(path: &str, expected: &str) {
    let path = Path::new(&env::var("CARGO_MANIFEST_DIR").unwrap()).join("..").join(path);
    if env::var_os("ISOQL_UPDATE").is_some() {
        fs::write(&path, expected).unwrap();
    }
    let found = fs::read_to_string(&path).unwrap_or_default();
    assert!(found == expected, "{} is stale: run `make generate`", path.display());
}

#[test]
fn function_reference() {
    check("docs/functions.md", &isoql_planner::reference::functions());
}

#[test]
fn diagnostic_reference() {
    check("docs/diagnostics.md", &isoql_planner::reference::diagnostics());
}

#[cfg(feature = "ts")]
#[test]
fn typescript_types() {
    check("bindings/ts/src/generated.ts", &isoql_planner::protocol::typescript());
}
