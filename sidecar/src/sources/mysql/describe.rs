//! Reads MySQL's `information_schema`.

use indexmap::IndexMap;
use isoql_planner::{
    Type,
    catalog::{Collation, CollationClass, Column, ForeignKey, Table},
};
use mysql_async::{Conn, Result, prelude::Queryable};

use crate::sources::{Facts, database};

/// Table, column, native type, nullable, collation, precision and scale.
type ColumnRow = (String, String, String, bool, Option<String>, Option<u32>, Option<i32>);

macro_rules! columns {
    ($condition:literal) => {
        concat!(
            "SELECT table_name, column_name, column_type, is_nullable = 'YES', collation_name, numeric_precision, numeric_scale \
             FROM information_schema.columns WHERE table_schema = DATABASE() ", $condition, " ORDER BY ordinal_position"
        )
    };
}

const TABLES: &str = "SELECT table_name, table_rows FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_name";

const INDEXES: &str = "SELECT table_name, index_name, non_unique = 0, column_name, seq_in_index FROM information_schema.statistics \
    WHERE table_schema = DATABASE() AND index_type IN ('BTREE', 'HASH') ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index";

const FOREIGN_KEYS: &str = "SELECT table_name, constraint_name, column_name, referenced_table_name, referenced_column_name \
    FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE() \
    ORDER BY constraint_name, ordinal_position";

fn sign(signature: &mut String, (_, name, native, nullable, collation, ..): &ColumnRow) {
    signature.push_str(&format!("{name} {native} {nullable} {collation:?},"));
}

/// All that a plan assumes of a table's columns, as one text.
pub async fn signature(conn: &mut Conn, table: &str) -> Result<String> {
    let (rows, mut signature): (Vec<ColumnRow>, _) =
        (conn.exec(columns!("AND table_name = ?"), (table,)).await?, String::new());
    rows.iter().for_each(|row| sign(&mut signature, row));
    Ok(signature)
}

pub async fn tables(conn: &mut Conn, only: Option<&str>) -> Result<Vec<(Table, Facts)>> {
    let mut listed: Vec<(String, Option<u64>)> = conn.query(TABLES).await?;
    listed.retain(|(name, _)| only.is_none_or(|only| only.eq_ignore_ascii_case(name)));
    let table = |(name, rows): (String, Option<u64>)| {
        // A view has no count, and a new table's is zero for a while: both are taken to be large.
        let facts = Facts {
            rows: rows.filter(|rows| *rows > 0).map_or(1e6, |rows| rows as f64),
            signature: String::new(),
        };
        (name.clone(), (Table { object: vec![name], view: rows.is_none(), ..Table::default() }, facts))
    };
    let mut tables: IndexMap<String, (Table, Facts)> = listed.into_iter().map(table).collect();
    for row in conn.query::<ColumnRow, _>(columns!("")).await? {
        if let Some((table, facts)) = tables.get_mut(&row.0) {
            sign(&mut facts.signature, &row);
            table.columns.push(column(row));
        }
    }
    // A part of an index that is an expression has no column.
    let mut keys: IndexMap<(String, String), Vec<Option<String>>> = IndexMap::new();
    for (table, index, unique, column, position) in
        conn.query::<(String, String, bool, Option<String>, u32), _>(INDEXES).await?
    {
        let mut columns = tables.get_mut(&table).into_iter().flat_map(|(table, _)| &mut table.columns);
        columns
            .find(|known| position == 1 && Some(&known.name) == column.as_ref())
            .into_iter()
            .for_each(|first| first.indexed = true);
        if unique {
            keys.entry((table, index)).or_default().push(column);
        }
    }
    for ((table, _), key) in keys {
        tables
            .entry(table)
            .and_modify(|(table, _)| table.keys.extend(key.into_iter().collect::<Option<_>>()));
    }
    let mut foreign_keys: IndexMap<(String, String), ForeignKey> = IndexMap::new();
    for (table, constraint, column, target, reference) in
        conn.query::<(String, String, String, String, String), _>(FOREIGN_KEYS).await?
    {
        let key = foreign_keys.entry((table, constraint)).or_insert(ForeignKey {
            table: vec![target],
            columns: Vec::new(),
            references: Vec::new(),
        });
        key.columns.push(column);
        key.references.push(reference);
    }
    for ((table, _), key) in foreign_keys {
        tables.entry(table).and_modify(|(table, _)| table.foreign_keys.push(key));
    }
    Ok(tables.into_values().filter(|(table, _)| !table.columns.is_empty()).collect())
}

fn column((_, name, native, nullable, collation, precision, scale): ColumnRow) -> Column {
    let family = native.split(['(', ' ']).next().unwrap_or_default();
    let ty = match (family, native.contains("unsigned")) {
        ("tinyint", false) => Type::Int8,
        ("tinyint", true) | ("smallint", false) | ("year", _) => Type::Int16,
        ("smallint" | "mediumint", _) | ("int", false) => Type::Int32,
        ("int", true) | ("bigint", false) => Type::Int64,
        ("bit", _) if precision == Some(1) => Type::Boolean,
        ("bit", _) if precision < Some(64) => Type::Int64,
        ("bigint" | "bit", _) => Type::Decimal(20, 0),
        ("decimal", _) => database::decimal_type(precision.unwrap_or(10), scale.unwrap_or(0)),
        ("float", _) => Type::Float32,
        ("double", _) => Type::Float64,
        ("date", _) => Type::Date,
        ("time", _) => Type::Time,
        ("datetime", _) => Type::Timestamp,
        ("timestamp", _) => Type::Timestamptz,
        ("json", _) => Type::Json,
        _ if family.ends_with("blob") || family.ends_with("binary") || family == "vector" => Type::Binary,
        _ => Type::Text,
    };
    let class = |name: &str| {
        if name == "utf8mb4_0900_bin" { CollationClass::Bytewise } else { CollationClass::Folding }
    };
    let collation = collation.map(|name| Collation { class: class(&name), name });
    // A zero date reads as NULL, even in a NOT NULL column.
    Column { nullable: nullable || ty.is_instant(), collation, ..Column::new(name, ty, native) }
}
