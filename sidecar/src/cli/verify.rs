//! `isoql verify`: the same query with and without pushdown, compared as multisets of rows.

use std::{collections::BTreeMap, fmt::Write, process::ExitCode};

use serde_json::Value as Json;

use super::{
    Failure, Outcome,
    args::{Sources, Sql},
    destination::Destination,
};
use crate::{
    Engine, Error, Query, Result,
    output::{counted, json_rows},
};

const MOST_SHOWN: usize = 20;

/// A row in a form that is equal where SQL leaves the last digits of a float open.
fn canonical(row: &[u8]) -> Result<String> {
    fn round(value: &mut Json) {
        match value {
            Json::Number(number) if number.is_f64() => {
                *value = format!("{:.8e}", number.as_f64().unwrap_or_default() + 0.0)
                    .parse::<f64>()
                    .unwrap_or_default()
                    .into();
            }
            Json::Array(items) => items.iter_mut().for_each(round),
            Json::Object(members) => members.values_mut().for_each(round),
            _ => {}
        }
    }
    let mut row: Json = serde_json::from_slice(row).map_err(Error::internal)?;
    round(&mut row);
    Ok(row.to_string())
}

/// The rows with pushdown, and each row's count with it less its count without.
async fn compare(engine: &Engine, query: Query<'_>) -> Result<(u64, BTreeMap<String, i64>)> {
    let (mut total, mut surplus) = (0, BTreeMap::new());
    for (pushdown, step) in [(true, 1), (false, -1)] {
        let mut rows = engine.query(Query { pushdown, ..query }).await?;
        while let Some(batch) = rows.next().await? {
            total += if pushdown { batch.num_rows() as u64 } else { 0 };
            for row in json_rows(&batch, rows.columns()) {
                *surplus.entry(canonical(&row)?).or_default() += step;
            }
        }
    }
    surplus.retain(|_, count| *count != 0);
    Ok((total, surplus))
}

pub(super) async fn run(args: &Sql, sources: &Sources) -> Outcome {
    let (engine, sql, params) = (Engine::new(sources.config(Some(args))?)?, args.text()?, args.params()?);
    let compared = compare(&engine, Query { params: Some(&params), ..Query::new(&sql) }).await;
    let (total, surplus) = compared.map_err(|error| Failure { error, sql })?;
    if surplus.is_empty() {
        return Destination::open(None)?
            .whole(&format!("the same {} with and without pushdown\n", counted(total, "row")));
    }
    let mut text = format!("{} rows differ\n", surplus.values().map(|count| count.abs()).sum::<i64>());
    for (row, count) in surplus.iter().take(MOST_SHOWN) {
        let _ = writeln!(
            text,
            "{} more {} pushdown: {row}",
            count.abs(),
            if *count > 0 { "with" } else { "without" }
        );
    }
    text.push_str("a LIMIT over ties, random(), now() or a write between the two runs can also cause this\n");
    Destination::open(None)?.whole(&text)?;
    Ok(ExitCode::FAILURE)
}
