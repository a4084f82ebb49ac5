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
    query::Destination,
    report,
};
use crate::{
    Analysis, Engine, Error, Query, Result,
    output::{counted, printable},
};

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    explanation: Explanation,
    #[serde(skip_serializing_if = "Option::is_none")]
    analysis: Option<Analysis>,
}

pub async fn run(args: ExplainArgs) -> Outcome {
    let (sql, pushdown) = (args.sql.text()?, !args.no_pushdown);
    let report = match &args.catalog {
        Some(path) => Report {
            explanation: check::planner(path)?
                .explain(&Statement::parse(&sql), Options { pushdown, limit: None }),
            analysis: None,
        },
        None if args.analyze => {
            let (engine, params) = (Engine::new(args.sources.config()?)?, args.sql.params()?);
            let analyzed =
                analyze(&engine, Query { params: Some(&params), pushdown, ..Query::new(&sql) }).await;
            analyzed.map_err(|error| Failure { error, sql: sql.clone() })?
        }
        None => Report {
            explanation: Engine::new(args.sources.config()?)?.explain(&sql, pushdown).await,
            analysis: None,
        },
    };
    let validation = &report.explanation.validation;
    report::print(&validation.diagnostics, &sql, None);
    let text = match args.format {
        ExplainFormat::Json => serde_json::to_string_pretty(&report).map_err(Error::internal)? + "\n",
        ExplainFormat::Text if validation.valid => describe(&report, &sql),
        ExplainFormat::Text => String::new(),
    };
    Destination::open(None)?.whole(&text)?;
    Ok(if validation.valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn analyze(engine: &Engine, query: Query<'_>) -> Result<Report> {
    let mut rows = engine.query(query).await?;
    while rows.next().await?.is_some() {}
    Ok(Report { explanation: rows.plan().explain(), analysis: Some(rows.analysis()) })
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
    }
    if let Some(local) = &explanation.local {
        let _ = writeln!(text, "\nin DuckDB:\n  {}", printable(local));
    }
    if let Some(Analysis { rows, milliseconds, .. }) = analysis {
        let _ = writeln!(text, "\n{} in {milliseconds:.1} ms", counted(rows, "row"));
    }
    text + &format!("\nfingerprint {}\n", explanation.fingerprint.as_deref().unwrap_or_default())
}
