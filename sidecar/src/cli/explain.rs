//! `isoql explain`.

use std::{fmt::Write, process::ExitCode};

use comfy_table::{Table, presets};
use isoql_planner::{
    Options, Statement,
    protocol::{Disposition, Explanation},
};
use serde::Serialize;

use super::{
    Failure, Outcome,
    args::{ExplainArgs, ExplainFormat},
    check,
    destination::Destination,
    progress::Progress,
    report,
};
use crate::{
    Analysis, Engine, Error, Query, Result,
    output::{counted, printable},
};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    explanation: Explanation,
    #[serde(skip_serializing_if = "Option::is_none")]
    analysis: Option<Analysis>,
}

pub async fn run(args: ExplainArgs) -> Outcome {
    let (sql, params, pushdown) = (args.sql.text()?, args.sql.params()?, !args.no_pushdown);
    let report = match &args.catalog {
        Some(path) => {
            let explanation = check::planner(path)?
                .explain(&Statement::parse(&sql), Options { pushdown, limit: args.preview.rows });
            Report { explanation, analysis: None }
        }
        None => {
            let engine = Engine::new(args.sources.config(Some(&args.sql))?)?;
            let query =
                Query { params: Some(&params), pushdown, rows: args.preview.rows, ..Query::new(&sql) };
            Report::of(&engine, query, args.analyze)
                .await
                .map_err(|error| Failure { error, sql: sql.clone() })?
        }
    };
    let validation = &report.explanation.validation;
    let text = match args.format {
        ExplainFormat::Json => {
            report::print(&validation.diagnostics, &sql, None);
            serde_json::to_string_pretty(&report).map_err(Error::internal)? + "\n"
        }
        ExplainFormat::Text => report.text(&sql),
    };
    Destination::open(None)?.whole(&text)?;
    Ok(if validation.valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Report {
    pub async fn of(engine: &Engine, query: Query<'_>, analyzes: bool) -> Result<Self> {
        let progress = Progress::start();
        if !analyzes {
            return Ok(Self { explanation: engine.explain(query.sql, query.pushdown).await, analysis: None });
        }
        let mut rows = engine.query(query).await?;
        while let Some(batch) = rows.next().await? {
            progress.count(batch.num_rows());
        }
        Ok(Self { explanation: rows.plan().explain(), analysis: Some(rows.analysis()) })
    }

    /// Prints the diagnostics, and gives the rest.
    pub fn text(&self, sql: &str) -> String {
        report::print(&self.explanation.validation.diagnostics, sql, None);
        if self.explanation.validation.valid { describe(self, sql) } else { String::new() }
    }
}

fn describe(Report { explanation, analysis }: &Report, sql: &str) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["operation", "runs in", "written as", "why"]);
    for node in &explanation.nodes {
        let source = node.source.as_deref().unwrap_or_default();
        let place = match node.disposition {
            Disposition::Pushed => format!("{source} (pushed)"),
            Disposition::Partial => format!("{source} and DuckDB (partial)"),
            other => format!("DuckDB ({other})"),
        };
        let mut written = sql[node.span.bytes(sql)].split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some((cut, _)) = written.char_indices().nth(36) {
            written.replace_range(cut.., "…");
        }
        let remedy = node.remedy.as_ref().map(|remedy| format!("\nto push it: {remedy}")).unwrap_or_default();
        table.add_row([
            node.operation.to_string(),
            printable(&place),
            printable(&written),
            format!("{}: {}{remedy}", node.reason, printable(&node.evidence)),
        ]);
    }
    let mut text = format!("{}\n", table.trim_fmt());
    for (at, request) in explanation.requests.iter().enumerate() {
        let senders: Vec<String> =
            request.keys_from.iter().map(|sender| format!("request_{}", sender + 1)).collect();
        let keys = if senders.is_empty() {
            String::new()
        } else {
            format!(", taking keys from {}", senders.join(" and "))
        };
        let _ = writeln!(
            text,
            "\nrequest_{} to {} ({}{keys}):\n  {}",
            at + 1,
            request.source,
            request.language,
            printable(&request.text)
        );
        let Some(work) = analysis.as_ref().map(|analysis| &analysis.sources[at]) else { continue };
        if let (Some(rows), Some(bytes), Some(milliseconds)) = (work.rows, work.bytes, work.milliseconds) {
            let keys = work.keys.map(|keys| format!(", for {}", counted(keys, "key"))).unwrap_or_default();
            let _ = writeln!(text, "  {}, {bytes} bytes, {milliseconds:.1} ms{keys}", counted(rows, "row"));
        }
        if work.cached {
            text.push_str("  from the columnar cache\n");
        } else if let Some(bytes) = work.read {
            let share = |counts: Option<[usize; 2]>, noun| {
                counts.map(|[read, total]| format!(", {read} of {}", counted(total, noun)))
            };
            let shares =
                [share(work.files, "file"), share(work.row_groups, "row group")].into_iter().flatten();
            let _ = writeln!(text, "  read {bytes} bytes from storage{}", shares.collect::<String>());
        }
    }
    if let Some(local) = &explanation.local {
        let _ = writeln!(text, "\nin DuckDB:\n  {}", printable(local));
    }
    if let Some(Analysis { rows, milliseconds, .. }) = analysis {
        let _ = writeln!(text, "\n{} in {milliseconds:.1} ms", counted(rows, "row"));
    }
    text + &format!("\nfingerprint {}\n", explanation.fingerprint.as_deref().unwrap_or_default())
}
