//! Infers the columns of a label or a relationship type, in the server.

use std::collections::{BTreeMap, BTreeSet};

use isoql_planner::{
    Type,
    catalog::{Column, Table},
    lookup::cypher_pattern,
};

use super::{bolt::Bolt, pack::Packed::*};
use crate::{
    Result,
    sources::database::{Reach, Survey},
};

/// The columns that are not properties, and the native type of each.
const IDS: [(&str, &str); 3] = [("_id", "id"), ("_start_id", "start id"), ("_end_id", "end id")];

/// For each property and type: whether an integer is past those that a float holds, and one list of
/// integers, since the server also calls a byte array that.
const TYPES: &str = "WITH k, n[k] AS v WITH k, v, valueType(v) AS t \
    RETURN k, t, max(CASE WHEN t STARTS WITH 'INTEGER' THEN v > 9007199254740992 OR v < -9007199254740992 END), \
    max(CASE WHEN t STARTS WITH 'LIST<INTEGER' THEN v END)";

pub fn id_kind(name: &str) -> Option<&'static str> {
    IDS.iter().find(|(own, _)| *own == name).map(|(_, kind)| *kind)
}

/// `LONG` stands for integers that a float does not hold.
fn column(name: &str, kinds: &BTreeSet<String>) -> Column {
    let elements = kinds.iter().map(|kind| Some(kind.strip_prefix("LIST<")?.strip_suffix('>')?.to_owned()));
    let (ty, native) = match kinds.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["STRING"] => (Type::Text, "STRING"),
        ["INTEGER"] | ["LONG"] | ["INTEGER", "LONG"] => (Type::Int64, "INTEGER"),
        ["FLOAT"] | ["FLOAT", "INTEGER"] => (Type::Float64, "FLOAT"),
        [own @ "BOOLEAN"] => (Type::Boolean, own),
        [own @ "DATE"] => (Type::Date, own),
        [own @ "LOCAL TIME"] => (Type::Time, own),
        [own @ "ZONED TIME"] => (Type::Text, own),
        [own @ "LOCAL DATETIME"] => (Type::Timestamp, own),
        [own @ "ZONED DATETIME"] => (Type::Timestamptz, own),
        [own @ "DURATION"] => (Type::Interval, own),
        ["BYTES"] | ["BYTES", "LIST<NOTHING>"] => (Type::Binary, "BYTES"),
        _ if let Some(mut elements) = elements.collect::<Option<BTreeSet<_>>>() => {
            elements.remove("NOTHING");
            let element = column("", &elements);
            return Column {
                fields: vec![element.clone()],
                ..Column::new(name, Type::list(element.ty), "LIST")
            };
        }
        _ => (Type::Json, "ANY"),
    };
    Column::new(name, ty, native)
}

pub async fn columns_of(bolt: &mut Bolt, table: &Table, reach: &Reach) -> Result<Survey> {
    let pattern = cypher_pattern(&table.object);
    let (narrowing, param) = match reach {
        Reach::First(count) => ("WITH n LIMIT $p UNWIND keys(n) AS k", Int(*count as i64)),
        Reach::Named(names) => (
            "UNWIND [k IN keys(n) WHERE any(name IN $p WHERE toLower(name) = toLower(k))] AS k",
            List(names.iter().map(|name| Text(name)).collect()),
        ),
    };
    bolt.run(&format!("MATCH {pattern} {narrowing} {TYPES}"), vec![("p", param)]).await?;
    let mut properties = BTreeMap::<String, BTreeSet<String>>::new();
    while let Some(row) = bolt.next().await? {
        let (name, kind) = match &row[..] {
            [Text(name), _, Boolean(true), _] => (name, "LONG".to_owned()),
            [Text(name), _, _, Bytes(_)] => (name, "BYTES".to_owned()),
            [Text(name), Text(kind), ..] => (name, kind.replace(" NOT NULL", "")),
            _ => continue,
        };
        properties.entry((*name).to_owned()).or_default().insert(kind);
    }
    let (mut columns, mut survey) = (Vec::new(), Survey::default());
    if let Reach::First(count) = reach {
        for (name, kind) in &IDS[..if table.object[0] == "relationships" { 3 } else { 1 }] {
            // A property keeps its own name, and the id takes another underscore.
            let name = std::iter::successors(Some((*name).to_owned()), |name| Some(format!("_{name}")))
                .find(|name| !properties.contains_key(name));
            columns
                .push(Column { nullable: false, ..Column::new(name.unwrap_or_default(), Type::Text, *kind) });
        }
        bolt.run(&format!("MATCH {pattern} RETURN count(n)"), Vec::new()).await?;
        while let Some(row) = bolt.next().await? {
            survey.total = if let [Int(total)] = row[..] { total as u64 } else { 0 };
        }
        survey.seen = survey.total.min(*count);
    }
    columns.extend(properties.iter().map(|(name, kinds)| column(name, kinds)));
    Ok(Survey { columns, ..survey })
}
