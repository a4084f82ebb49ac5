//! `isoql check`: SQL files against a saved catalog, offline.

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use isoql_planner::{Catalog, Code, Planner, Statement};

use super::{Failure, Outcome, destination::Destination, report};
use crate::{Error, Result};

fn read(path: &Path, code: Code) -> Result<String> {
    let bytes = fs::read(path)
        .map_err(|error| Error::new(code, format!("cannot read {}: {error}", path.display())))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A catalog is a JSON object, which no DDL starts as.
pub(super) fn planner(path: &Path) -> Result<Planner, Failure> {
    let text = read(path, Code::InvalidCatalog)?;
    let catalog =
        if text.trim_start().starts_with('{') { Catalog::from_json(&text) } else { Catalog::from_ddl(&text) };
    catalog.map(Planner::new).map_err(|mut fault| {
        fault.message = format!("{}: {}", path.display(), fault.message);
        Failure { error: fault.into(), sql: text }
    })
}

pub fn run(catalog: &Path, files: &[PathBuf]) -> Outcome {
    let (planner, mut invalid) = (planner(catalog)?, 0);
    for path in files {
        let sql = read(path, Code::SourceUnavailable)?;
        let validation = planner.validate(&Statement::parse(&sql));
        report::print(&validation.diagnostics, &sql, Some(&path.to_string_lossy()));
        invalid += usize::from(!validation.valid);
    }
    Destination::open(None)?.whole(&format!("{} valid, {invalid} not valid\n", files.len() - invalid))?;
    Ok(if invalid == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
