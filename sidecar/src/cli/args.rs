//! The command line's grammar.

use std::{
    io::{self, IsTerminal},
    net::SocketAddr,
    path::{Path, PathBuf},
};

use clap::{Args, Parser, Subcommand, ValueEnum};
use isoql_planner::Code;
use serde_json::value::RawValue;

use crate::{
    Error, Result,
    config::{self, Config, Source},
    output::Format,
};

/// Read-only SQL over files and databases, with the same rows on every store.
#[derive(Parser)]
#[command(name = "isoql", version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub query: QueryArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a query (the default)
    Query(QueryArgs),
    /// Show where each part of a query runs, and what each source is sent
    Explain(ExplainArgs),
    /// Run a query with and without pushdown, and compare the rows
    Verify {
        #[command(flatten)]
        sql: Sql,
        #[command(flatten)]
        sources: Sources,
    },
    /// Write the catalog: names and types, and no secrets
    Catalog {
        /// Write to this file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        sources: Sources,
    },
    /// Check SQL files against a catalog, with no database
    Check {
        /// A catalog, or a file of CREATE TABLE statements
        #[arg(long, value_name = "FILE")]
        catalog: PathBuf,
        #[arg(required = true, value_name = "FILE.sql")]
        files: Vec<PathBuf>,
    },
    /// Serve the HTTP API
    Serve {
        /// [default: 127.0.0.1:7733]
        #[arg(long, value_name = "ADDRESS")]
        listen: Option<SocketAddr>,
        #[command(flatten)]
        sources: Sources,
    },
}

#[derive(Args)]
pub struct QueryArgs {
    #[command(flatten)]
    pub sql: Sql,
    /// Have the sources only scan, and DuckDB do all else
    #[arg(long)]
    pub no_pushdown: bool,
    /// [default: table, or from the name given to -o]
    #[arg(long)]
    pub format: Option<Format>,
    /// Write to this file, which appears only once it is whole
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub sql: Sql,
    /// Have the sources only scan, and DuckDB do all else
    #[arg(long)]
    pub no_pushdown: bool,
    #[arg(long, default_value = "text")]
    pub format: ExplainFormat,
    /// Also run the query, and show the rows, bytes and time of each source
    #[arg(long)]
    pub analyze: bool,
    /// Plan offline, against a catalog or a file of CREATE TABLE statements
    #[arg(long, value_name = "FILE", conflicts_with_all = ["analyze", "config", "files"])]
    pub catalog: Option<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ExplainFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct Sql {
    /// The query [default: standard input]
    #[arg(short, long, value_name = "SQL", allow_hyphen_values = true)]
    query: Option<String>,
    /// A parameter's value; a list is a JSON array
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    params: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Sources {
    /// A configuration file
    #[arg(short, long, value_name = "isoql.toml")]
    config: Option<PathBuf>,
    /// A file, folder or glob as a table; NAME defaults to the stem
    #[arg(short, long = "file", value_name = "[NAME=]PATH")]
    files: Vec<String>,
    #[command(flatten)]
    reading: config::File,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

impl Sql {
    pub fn text(&self) -> Result<String> {
        match &self.query {
            Some(sql) => Ok(sql.clone()),
            None if io::stdin().is_terminal() => Err(Error::new(Code::BadRequest, "there is no query")
                .help("give one with -q, or on standard input")),
            None => io::read_to_string(io::stdin())
                .map_err(|error| Error::new(Code::BadRequest, format!("cannot read the query: {error}"))),
        }
    }

    /// Every value as a string, which the engine reads as the parameter's type.
    pub fn params(&self) -> Result<Box<RawValue>> {
        serde_json::value::to_raw_value(&self.params.iter().cloned().collect::<indexmap::IndexMap<_, _>>())
            .map_err(Error::internal)
    }
}

impl Sources {
    pub fn config(&self) -> Result<Config> {
        let mut config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        for written in &self.files {
            let named = written
                .split_once('=')
                .filter(|(name, _)| !name.contains(std::path::is_separator) && !Path::new(written).exists());
            let (name, path) = named.map_or_else(
                || (default_name(Path::new(written)), written.as_str()),
                |(name, path)| (name.to_owned(), path),
            );
            config.add(name, Source::File(config::File { path: path.into(), ..self.reading.clone() }))?;
        }
        Ok(config)
    }
}

/// A file's stem, or for a glob its folder's name.
fn default_name(path: &Path) -> String {
    let stems = path.ancestors().filter_map(|part| Some(part.file_stem()?.to_string_lossy().into_owned()));
    stems.into_iter().find(|stem| !stem.contains(['*', '?'])).unwrap_or_else(|| "data".to_owned())
}
