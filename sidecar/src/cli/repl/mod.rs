//! The interactive prompt.

mod prompt;

use std::{
    fmt::Write,
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use clap::ValueEnum;
use indexmap::IndexMap;
use isoql_planner::{
    Code, Statement,
    editor::{Highlight, highlights},
};
use prompt::Prompt;

use super::{Closing, Failure, Outcome, args::QueryArgs, destination::Destination, explain, query, report};
use crate::{
    Engine, Error, Query, Result,
    output::{Format, printable},
};

const DEFAULT_ROWS: u32 = 100;
/// The prompt waits this long for the names that it completes.
const FIRST_LOOK: Duration = Duration::from_millis(500);

const COMMANDS: [(&str, &str); 9] = [
    (".tables", "list the tables and views"),
    (".schema [TABLE]", "show the columns of one table, or of all"),
    (".explain [analyze] SQL", "show where each part of a query runs"),
    (".param NAME VALUE", "set a parameter"),
    (".format FORMAT", "show results as table, csv, json or jsonl"),
    (".rows COUNT|all", "show at most this many rows"),
    (".timing on|off", "show how long each query takes"),
    (".help", "show this"),
    (".quit", "leave, as Ctrl-D does"),
];

struct Repl {
    engine: Arc<Engine>,
    format: Format,
    rows: Option<u32>,
    pushdown: bool,
    is_timed: bool,
    params: IndexMap<String, String>,
}

pub async fn run(args: QueryArgs) -> Outcome {
    let engine = Arc::new(Engine::new(args.sources.config(None)?)?.with_cache());
    let (_closing, mut prompt, surveyor) = (Closing(engine.clone()), Prompt::new(&engine)?, engine.clone());
    let _ =
        tokio::time::timeout(FIRST_LOOK, tokio::spawn(async move { drop(surveyor.survey().await) })).await;
    let mut repl = Repl {
        engine,
        format: query::format_of(&args)?,
        rows: args.preview.rows.or(Some(DEFAULT_ROWS)),
        pushdown: !args.no_pushdown,
        is_timed: true,
        params: args.sql.params.into_iter().collect(),
    };
    say(&format!(
        "isoql {}. End a query with ; and type .help for the commands.\n",
        env!("CARGO_PKG_VERSION")
    ))?;
    loop {
        let read =
            tokio::task::spawn_blocking(move || (prompt.read(), prompt)).await.map_err(Error::internal)?;
        prompt = read.1;
        let Some(text) =
            read.0?.filter(|text| !matches!(text.trim().trim_end_matches(';'), ".quit" | ".exit" | ".q"))
        else {
            return Ok(ExitCode::SUCCESS);
        };
        tokio::select! {
            done = repl.answer(text.trim()) => done.unwrap_or_else(|Failure { error, sql }| report::print(&error.diagnostics, &sql, None)),
            _ = tokio::signal::ctrl_c() => eprintln!("\ncancelled"),
        }
    }
}

fn say(text: &str) -> Result<()> {
    Destination::open(None)?.write(text.as_bytes()).map(drop)
}

fn usage(command: &str) -> Error {
    match COMMANDS.iter().find(|(usage, _)| usage.split(' ').next() == Some(command)) {
        Some((usage, _)) => Error::new(Code::BadRequest, format!("the command is written {usage}")),
        None => Error::new(Code::BadRequest, format!("there is no command {command}")).help("type .help"),
    }
}

/// The statements of a text, without their semicolons.
fn statements(text: &str) -> Vec<&str> {
    let (mut found, mut start, mut has_words) = (Vec::new(), 0, false);
    for (span, kind) in highlights(text) {
        if kind == Highlight::End {
            found.extend(std::mem::take(&mut has_words).then(|| text[start..span.bytes(text).start].trim()));
            start = span.bytes(text).end;
        } else {
            has_words |= kind != Highlight::Comment;
        }
    }
    found.extend(has_words.then(|| text[start..].trim()));
    found
}

impl Repl {
    async fn answer(&mut self, text: &str) -> Result<(), Failure> {
        if !text.starts_with('.') {
            for sql in statements(text) {
                self.query(sql, None).await?;
            }
            return Ok(());
        }
        let text = text.trim_end_matches(';');
        let (command, rest) =
            text.split_once(char::is_whitespace).map_or((text, ""), |(command, rest)| (command, rest.trim()));
        match (command, rest) {
            (".help", _) => say(&COMMANDS.map(|(usage, help)| format!("{usage:24}{help}\n")).concat())?,
            (".tables", "") => self.list(false).await?,
            (".schema", "") => self.list(true).await?,
            (".schema", table) => self.schema(table).await?,
            (".explain", sql) if !sql.is_empty() => match sql.split_once(char::is_whitespace) {
                Some((word, sql)) if word.eq_ignore_ascii_case("analyze") => {
                    self.query(sql, Some(true)).await?
                }
                _ => self.query(sql, Some(false)).await?,
            },
            (".param", _) if let Some((name, value)) = rest.split_once([' ', '=']) => {
                self.params.insert(name.trim_start_matches([':', '$']).to_owned(), value.trim().to_owned());
            }
            (".format", _)
                if let Some(format) =
                    Format::from_str(rest, true).ok().filter(|format| !format.is_binary()) =>
            {
                self.format = format
            }
            (".rows", "all") => self.rows = None,
            (".rows", _) if let Ok(rows) = rest.parse() => self.rows = Some(rows),
            (".timing", "on" | "off") => self.is_timed = rest == "on",
            _ => Err(usage(command))?,
        }
        Ok(())
    }

    /// `analyzes` makes it an explain, with or without running the query.
    async fn query(&self, sql: &str, analyzes: Option<bool>) -> Result<(), Failure> {
        let (started, statement) = (Instant::now(), Statement::parse(sql));
        let own: IndexMap<_, _> =
            self.params.iter().filter(|(name, _)| statement.params().contains(name)).collect();
        let params = serde_json::value::to_raw_value(&own).map_err(Error::internal)?;
        let query = Query { params: Some(&params), pushdown: self.pushdown, ..Query::new(sql) };
        let done = match analyzes {
            Some(analyzes) => explain::Report::of(&self.engine, query, analyzes)
                .await
                .and_then(|report| say(&report.text(sql))),
            None => {
                query::write(
                    &self.engine,
                    Query { rows: self.rows, ..query },
                    self.format,
                    Destination::open(None)?,
                )
                .await
            }
        };
        done.map_err(|error| Failure { error, sql: sql.to_owned() })?;
        if self.is_timed && analyzes.is_none() {
            say(&format!("{:.1} ms\n", started.elapsed().as_secs_f64() * 1e3))?;
        }
        Ok(())
    }

    async fn list(&self, with_columns: bool) -> Result<()> {
        let ((planner, failures), mut text) = (self.engine.survey().await, String::new());
        for table in planner.catalog().sources.iter().flat_map(|source| &source.tables) {
            let _ = writeln!(text, "{}", printable(&table.path.join(".")));
            let columns = table.columns.iter().filter(|_| with_columns);
            text +=
                &listed(columns.map(|column| (column.name.as_str(), &column.ty, column.nullable)).collect());
        }
        planner
            .catalog()
            .views
            .iter()
            .for_each(|view| _ = writeln!(text, "{} (view)", printable(&view.name)));
        failures.iter().for_each(|failure| report::print(&failure.diagnostics, "", None));
        say(&text)
    }

    async fn schema(&self, table: &str) -> Result<()> {
        let sql = format!("SELECT * FROM {table}");
        let validation = self.engine.survey().await.0.validate(&Statement::parse(&sql));
        let validation = if validation.valid { validation } else { self.engine.validate(&sql).await };
        report::print(&validation.diagnostics, "", None);
        say(&listed(
            validation
                .columns
                .iter()
                .map(|column| (column.name.as_str(), &column.ty, column.nullable))
                .collect(),
        ))
    }
}

fn listed(columns: Vec<(&str, &isoql_planner::Type, bool)>) -> String {
    let width = columns.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0).min(60);
    let line = |(name, ty, nullable): (&str, &isoql_planner::Type, bool)| {
        format!(
            "  {:width$}  {}{}\n",
            printable(name),
            printable(&ty.to_string()),
            if nullable { "" } else { " not null" }
        )
    };
    columns.into_iter().map(line).collect()
}
