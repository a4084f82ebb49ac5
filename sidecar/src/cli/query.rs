//! `isoql query`, and where the commands write.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::ValueEnum;
use isoql_planner::Code;
use tempfile::NamedTempFile;

use super::{Failure, Outcome, args::QueryArgs, report};
use crate::{Engine, Error, Query, Result, Rows, output::Format};

pub enum Destination {
    /// Standard output, a device or a pipe.
    Stream(Box<dyn Write + Send>),
    /// A file that takes its real name only once it is whole.
    File(NamedTempFile, PathBuf),
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::internal(format!("cannot write {}: {cause}", path.display()))
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Stream(Box::new(io::stdout()))) };
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|facts| !facts.is_file()) {
            return Ok(Self::Stream(Box::new(
                std::fs::File::create(path).map_err(|error| unwritable(path, error))?,
            )));
        }
        let path = path
            .canonicalize()
            .or_else(|_| std::path::absolute(path))
            .map_err(|error| unwritable(path, error))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(
            existing.map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |facts| facts.permissions()),
        );
        let file = builder
            .prefix(".isoql-")
            .tempfile_in(path.parent().unwrap_or(&path))
            .map_err(|error| unwritable(&path, error.kind().into()))?;
        Ok(Self::File(file, path))
    }

    /// False when the reader of a pipe has gone, which is no fault.
    fn write(&mut self, bytes: &[u8]) -> Result<bool> {
        match self {
            Self::File(file, path) => {
                file.write_all(bytes).map(|()| true).map_err(|error| unwritable(path, error))
            }
            Self::Stream(out) => match out.write_all(bytes).and_then(|()| out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
                written => written.map(|()| true).map_err(|error| unwritable(Path::new("the output"), error)),
            },
        }
    }

    fn finish(self) -> Result<()> {
        let Self::File(file, path) = self else { return Ok(()) };
        file.persist(&path).map(drop).map_err(|failure| unwritable(&path, failure.error))
    }

    pub fn whole(mut self, text: &str) -> Outcome {
        self.write(text.as_bytes())?;
        self.finish()?;
        Ok(ExitCode::SUCCESS)
    }
}

pub async fn run(args: QueryArgs) -> Outcome {
    let format = match (args.format, args.output.as_deref().and_then(Path::extension)) {
        (Some(format), _) => format,
        (None, None) => Format::Table,
        (None, Some(ending)) => Format::from_str(
            &ending.to_string_lossy().replace("ndjson", "jsonl").replace("txt", "table"),
            true,
        )
        .map_err(|_| {
            Error::new(Code::BadRequest, "the output's name does not tell its format")
                .help("give --format table, csv, json, jsonl or arrow")
        })?,
    };
    let engine = Engine::new(args.sources.config()?)?;
    let (sql, params) = (args.sql.text()?, args.sql.params()?);
    let destination = Destination::open(args.output.as_deref())?;
    let written = async {
        let rows = engine
            .query(Query { params: Some(&params), pushdown: !args.no_pushdown, ..Query::new(&sql) })
            .await?;
        report::print(&rows.plan().validation.diagnostics, &sql, None);
        write(rows, format, destination).await
    };
    written.await.map(|()| ExitCode::SUCCESS).map_err(|error| Failure { error, sql })
}

async fn write(mut rows: Rows, format: Format, mut destination: Destination) -> Result<()> {
    let mut out = Vec::new();
    let mut encoder = format.begin(rows.columns(), &mut out)?;
    while let Some(batch) = rows.next().await.inspect_err(|_| _ = destination.write(encoder.broken_end()))? {
        encoder.batch(&batch, &mut out)?;
        if !destination.write(&std::mem::take(&mut out))? {
            return Ok(());
        }
    }
    encoder.end(rows.truncated(), &mut out)?;
    destination.write(&out)?;
    destination.finish()
}
