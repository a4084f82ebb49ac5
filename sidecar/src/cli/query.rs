//! `isoql query`.

use std::{path::Path, process::ExitCode};

use clap::ValueEnum;
use isoql_planner::Code;

use super::{Failure, Outcome, args::QueryArgs, destination::Destination, progress::Progress, report};
use crate::{
    Engine, Error, Query, Result,
    output::{Encoder, Format, Table},
};

pub fn format_of(args: &QueryArgs) -> Result<Format> {
    match (args.format, args.output.as_deref().and_then(Path::extension)) {
        (Some(format), _) => Ok(format),
        (None, None) => Ok(Format::Table),
        (None, Some(ending)) => Format::from_str(
            &ending.to_string_lossy().replace("ndjson", "jsonl").replace("txt", "table"),
            true,
        )
        .map_err(|_| {
            Error::new(Code::BadRequest, "the output's name does not tell its format")
                .help("give --format table, csv, json, jsonl, arrow, parquet or xlsx")
        }),
    }
}

pub async fn run(args: QueryArgs) -> Outcome {
    let (format, engine) = (format_of(&args)?, Engine::new(args.sources.config(Some(&args.sql))?)?);
    let (sql, params) = (args.sql.text()?, args.sql.params()?);
    let destination = Destination::open(args.output.as_deref())?;
    let query = Query {
        params: Some(&params),
        pushdown: !args.no_pushdown,
        rows: args.preview.rows,
        ..Query::new(&sql)
    };
    let written = write(&engine, query, format, destination).await;
    written.map(|()| ExitCode::SUCCESS).map_err(|error| Failure { error, sql })
}

pub async fn write(
    engine: &Engine,
    query: Query<'_>,
    format: Format,
    mut destination: Destination,
) -> Result<()> {
    let is_terminal = matches!(destination, Destination::Terminal);
    if is_terminal && format.is_binary() {
        return Err(Error::new(Code::BadRequest, "this format is not text, and would garble the terminal")
            .help("write it to a file with -o"));
    }
    let progress = Progress::start();
    let mut rows = engine.query(query).await?;
    progress.aside(|| report::print(&rows.plan().validation.diagnostics, query.sql, None));
    let mut out = Vec::new();
    let mut encoder: Box<dyn Encoder> = match terminal_size::terminal_size() {
        Some((width, _)) if is_terminal && format == Format::Table => {
            Box::new(Table::new(rows.columns(), Some(width.0.into())))
        }
        _ => format.begin(rows.columns(), &mut out)?,
    };
    while let Some(batch) = rows.next().await.inspect_err(|_| _ = destination.write(encoder.broken_end()))? {
        encoder.batch(&batch, &mut out)?;
        progress.count(batch.num_rows());
        // Rows on the screen show progress themselves, and so may the reader of a pipe.
        if !out.is_empty() && !matches!(destination, Destination::File(..)) {
            progress.stop();
        }
        if !destination.write(&std::mem::take(&mut out))? {
            return Ok(());
        }
    }
    let caveats = rows.caveats();
    encoder.end(caveats, &mut out)?;
    progress.stop();
    destination.write(&out)?;
    if caveats.truncated && !matches!(format, Format::Table | Format::Json) {
        eprintln!("warning: the preview is truncated: the result has more rows");
    }
    destination.finish()
}
