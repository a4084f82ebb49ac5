//! The command line's grammar.

use std::{
    io::{self, IsTerminal},
    net::SocketAddr,
    path::{Path, PathBuf},
};

use clap::{Args, Parser, Subcommand, ValueEnum};
use isoql_planner::{Code, Statement};
use serde_json::value::RawValue;

use crate::{
    Error, Result,
    config::{self, Config, Source},
    output::Format,
    sources::files,
};

/// The table that piped data is, unless it is given another name.
const PIPE: &str = "stdin";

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
    /// Run a query or, on a terminal with no -q, open a prompt (the default)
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
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Serve the HTTP API and the playground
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
    #[command(flatten)]
    pub preview: Preview,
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
    #[command(flatten)]
    pub preview: Preview,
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
pub struct Preview {
    /// Give at most this many rows, and judge a very large text file by its head [default: 1000]
    #[arg(long = "preview", value_name = "ROWS", num_args = 0..=1, default_missing_value = "1000")]
    pub rows: Option<u32>,
}

#[derive(Args)]
pub struct Sql {
    /// The query [default: standard input]
    #[arg(short, long, value_name = "SQL", allow_hyphen_values = true)]
    query: Option<String>,
    /// A parameter's value; a list is a JSON array
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    pub params: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Sources {
    /// A configuration file
    #[arg(short, long, value_name = "isoql.toml")]
    config: Option<PathBuf>,
    /// A file, folder, glob or URL as a table, or - for a pipe; NAME defaults to the stem
    #[arg(short, long = "file", value_name = "[NAME=]PATH")]
    files: Vec<String>,
    #[command(flatten)]
    reading: config::File,
    /// A type in place of the inferred one; may be repeated
    #[arg(long = "column", value_name = "NAME=TYPE", value_parser = pair)]
    columns: Vec<(String, String)>,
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

impl QueryArgs {
    pub fn is_interactive(&self) -> bool {
        self.sql.query.is_none() && self.output.is_none() && io::stdin().is_terminal()
    }
}

impl Sources {
    /// A query that names `stdin` reads the pipe, with no need of `-f -`.
    pub fn config(&self, sql: Option<&Sql>) -> Result<Config> {
        let mut config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let columns = self
            .columns
            .iter()
            .map(|(name, ty)| Ok((name.clone(), ty.parse()?)))
            .collect::<Result<_, String>>();
        let reading = config::File {
            columns: columns.map_err(|why| Error::new(Code::BadRequest, why))?,
            ..self.reading.clone()
        };
        let mut files: Vec<(String, &str)> = self.files.iter().map(|written| named(written)).collect();
        let names_pipe = |sql: &String| {
            Statement::parse(sql)
                .tables()
                .iter()
                .any(|path| matches!(&path[..], [name] if name.matches(PIPE)))
        };
        let is_free = !config.sources.contains_key(PIPE) && !config.views.contains_key(PIPE);
        if is_free
            && files.iter().all(|(name, path)| name != PIPE && *path != "-")
            && !io::stdin().is_terminal()
        {
            files.extend(
                sql.and_then(|sql| sql.query.as_ref())
                    .is_some_and(names_pipe)
                    .then(|| (PIPE.to_owned(), "-")),
            );
        }
        let readers = files.iter().filter(|(_, path)| *path == "-").count()
            + usize::from(sql.is_some_and(|sql| sql.query.is_none()));
        if readers > 1 {
            return Err(Error::new(Code::BadRequest, "standard input can hold only one table, or the query")
                .help("give the query with -q"));
        }
        for (name, path) in files {
            config.add(name, Source::File(Box::new(reading.clone().at(path))))?;
        }
        Ok(config)
    }
}

/// The name and the path of `[NAME=]PATH`. A name defaults to a file's stem, or for a glob to its folder's name.
fn named(written: &str) -> (String, &str) {
    if let Some((name, path)) = written
        .split_once('=')
        .filter(|(name, _)| !name.contains(std::path::is_separator) && !Path::new(written).exists())
    {
        return (name.to_owned(), path);
    }
    let path = match written.split_once("://") {
        _ if written == "-" => PIPE,
        Some(("http" | "https", rest)) => {
            rest.split(['?', '#']).next().and_then(|place| Some(place.split_once('/')?.1)).unwrap_or_default()
        }
        Some((_, rest)) => {
            rest.rsplit_once('@').filter(|(user, _)| !user.contains('/')).map_or(rest, |(_, place)| place)
        }
        None => written,
    };
    let is_metadata = |part: &&str| {
        part.ends_with(".metadata.json") || (*part == "metadata" && path.ends_with(".metadata.json"))
    };
    let mut stems = path
        .rsplit(std::path::is_separator)
        .filter(|part| !is_metadata(part))
        .map(|part| files::stem(part).0);
    (
        stems
            .find(|stem| !matches!(*stem, "" | "." | "..") && !stem.contains(['*', '?']))
            .unwrap_or("data")
            .to_owned(),
        written,
    )
}
