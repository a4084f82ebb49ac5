//! Reads PostgreSQL's catalog.

use std::collections::HashMap;

use indexmap::IndexMap;
use isoql_planner::{
    Type,
    catalog::{Collation, CollationClass, Column, ForeignKey, Table},
};
use tokio_postgres::{Client, Error, Row, types::Type as Wire};

use crate::sources::{Facts, database};

/// All that a plan assumes of a table's columns, as one text.
macro_rules! signature {
    ($table:literal) => {
        concat!(
            "SELECT string_agg(concat_ws(' ', attnum, attname, atttypid, atttypmod, attcollation, attnotnull), ',' ORDER BY attnum) \
             FROM pg_catalog.pg_attribute WHERE attrelid = ", $table, " AND attnum > 0 AND NOT attisdropped"
        )
    };
}

pub const SIGNATURES: &str = signature!("pg_catalog.to_regclass($1::text)");

/// A table that was never analysed is sized from its pages, and a view is taken to be large.
const TABLES: &str = concat!(
    "SELECT c.oid, n.nspname::text, c.relname::text, (", signature!("c.oid"), "),
        CASE WHEN c.reltuples > 0 THEN c.reltuples WHEN c.relkind IN ('r', 'm') THEN coalesce(pg_relation_size(c.oid), 0) / 100 ELSE 1e6 END::float8,
        c.relkind IN ('v', 'f')
     FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
     WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
        AND ($1::text IS NULL OR lower(c.relname) = lower($1))
     ORDER BY n.nspname, c.relname"
);

/// Follows domains down to their base types. A foreign table's NOT NULL is not enforced, nor is a parent's
/// on the rows of its inheritance children.
const COLUMNS: &str = "
    WITH RECURSIVE base (relid, num, typid, typmod) AS (
        SELECT attrelid, attnum, atttypid, atttypmod FROM pg_catalog.pg_attribute
        WHERE attrelid = ANY($1) AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
        UNION ALL
        SELECT b.relid, b.num, t.typbasetype, t.typtypmod FROM base b JOIN pg_catalog.pg_type t ON t.oid = b.typid WHERE t.typtype = 'd'
    )
    SELECT b.relid, a.attname::text, a.attnotnull AND c.relkind <> 'f' AND (c.relkind = 'p' OR NOT c.relhassubclass),
        b.typid, b.typmod, format_type(b.typid, b.typmod), CASE WHEN t.typcategory = 'A' THEN t.typelem END,
        CASE WHEN t.typtype = 'e' AND t.oid = a.atttypid THEN ARRAY(SELECT enumlabel::text FROM pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
        concat(nullif(l.collnamespace::regnamespace::text, 'pg_catalog') || '.', coalesce(l.collname, 'default')), l.collisdeterministic,
        EXISTS (SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = b.relid AND i.indkey[0] = b.num AND i.indisvalid AND i.indpred IS NULL)
    FROM base b
    JOIN pg_catalog.pg_type t ON t.oid = b.typid AND t.typtype <> 'd'
    JOIN pg_catalog.pg_class c ON c.oid = b.relid
    JOIN pg_catalog.pg_attribute a ON a.attrelid = b.relid AND a.attnum = b.num
    LEFT JOIN pg_catalog.pg_collation l ON l.oid = a.attcollation
    ORDER BY b.relid, b.num";

macro_rules! names {
    ($table:literal, $numbers:literal) => {
        concat!(
            "ARRAY(SELECT a.attname::text FROM unnest(",
            $numbers,
            ") WITH ORDINALITY k (num, at) \
             JOIN pg_catalog.pg_attribute a ON a.attrelid = ",
            $table,
            " AND a.attnum = k.num ORDER BY k.at)"
        )
    };
}

const KEYS: &str = concat!(
    "SELECT indrelid, ",
    names!("indrelid", "(indkey::int2[])[0:indnkeyatts - 1]"),
    " FROM pg_catalog.pg_index
     WHERE indrelid = ANY($1) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
     ORDER BY indisprimary DESC, indexrelid"
);

const FOREIGN_KEYS: &str = concat!(
    "SELECT conrelid, confrelid, ", names!("conrelid", "conkey"), ", ", names!("confrelid", "confkey"), "
     FROM pg_catalog.pg_constraint WHERE contype = 'f' AND conrelid = ANY($1) AND confrelid = ANY($1) ORDER BY conname"
);

/// `datlocprovider` exists from version 15.
const DATABASE: &str = "
    SELECT pg_encoding_to_char(encoding)::text, datcollate::text, coalesce(to_jsonb(d) ->> 'datlocprovider', 'c'),
        coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale', datcollate::text)
    FROM pg_catalog.pg_database d WHERE datname = current_database()";

struct Defaults {
    is_utf8: bool,
    collation: String,
    is_bytewise: bool,
}

pub async fn tables(client: &Client, only: Option<&str>) -> Result<Vec<(Table, Facts)>, Error> {
    let (database, listed) =
        futures::try_join!(client.query_one(DATABASE, &[]), async { client.query(TABLES, &[&only]).await })?;
    let defaults = Defaults {
        is_utf8: database.get::<_, &str>(0) == "UTF8",
        is_bytewise: database.get::<_, &str>(2) == "c" && is_bytewise(database.get(1)),
        collation: database.get(3),
    };
    let table = |row: &Row| {
        let facts =
            Facts { signature: row.get::<_, Option<String>>(3).unwrap_or_default(), rows: row.get(4) };
        (
            row.get(0),
            (Table { object: vec![row.get(1), row.get(2)], view: row.get(5), ..Table::default() }, facts),
        )
    };
    let mut tables: IndexMap<u32, (Table, Facts)> = listed.iter().map(table).collect();
    let ids: Vec<u32> = tables.keys().copied().collect();
    let about = async |sql| client.query(sql, &[&ids]).await;
    let (columns, keys, foreign_keys) = futures::try_join!(about(COLUMNS), about(KEYS), about(FOREIGN_KEYS))?;
    let objects: HashMap<u32, Vec<String>> =
        tables.iter().map(|(id, (table, _))| (*id, table.object.clone())).collect();
    for row in columns {
        tables[&row.get::<_, u32>(0)].0.columns.push(column(&row, &defaults));
    }
    for row in keys {
        tables[&row.get::<_, u32>(0)].0.keys.push(row.get(1));
    }
    for row in foreign_keys {
        let key =
            ForeignKey { table: objects[&row.get(1)].clone(), columns: row.get(2), references: row.get(3) };
        tables[&row.get::<_, u32>(0)].0.foreign_keys.push(key);
    }
    Ok(tables.into_values().filter(|(table, _)| !table.columns.is_empty()).collect())
}

fn is_bytewise(collation: &str) -> bool {
    matches!(collation, "C" | "POSIX" | "ucs_basic" | "pg_c_utf8")
}

fn column(row: &Row, defaults: &Defaults) -> Column {
    let modifier = row.get(4);
    let ty = match row.get::<_, Option<u32>>(6) {
        Some(element) if row.get::<_, &str>(5).ends_with("[]") => {
            Type::list(scalar(element, modifier).filter(|_| element != Wire::OID.oid()).unwrap_or(Type::Text))
        }
        _ => scalar(row.get(3), modifier).unwrap_or(Type::Text),
    };
    let name: Option<&str> = row.get(8);
    let class = match name {
        // Under another encoding, bytes do not sort as code points do, and a query's text may not convert.
        _ if !defaults.is_utf8 => CollationClass::Unknown,
        _ if row.get::<_, Option<bool>>(9) == Some(false) => CollationClass::Folding,
        Some("default") | None if defaults.is_bytewise => CollationClass::Bytewise,
        Some(name) if is_bytewise(name) => CollationClass::Bytewise,
        _ => CollationClass::Deterministic,
    };
    let name = name.filter(|name| *name != "default").unwrap_or(&defaults.collation).to_owned();
    Column {
        fields: Vec::new(),
        name: row.get(1),
        collation: (ty == Type::Text).then_some(Collation { name, class }),
        ty,
        nullable: !row.get::<_, bool>(2),
        native: row.get(5),
        indexed: row.get(10),
        labels: row.get(7),
    }
}

/// `None` for a type that is read as text.
fn scalar(oid: u32, modifier: i32) -> Option<Type> {
    Some(match Wire::from_oid(oid)? {
        Wire::BOOL => Type::Boolean,
        Wire::INT2 => Type::Int16,
        Wire::INT4 => Type::Int32,
        Wire::INT8 | Wire::OID => Type::Int64,
        Wire::FLOAT4 => Type::Float32,
        Wire::FLOAT8 => Type::Float64,
        Wire::NUMERIC if modifier < 0 => Type::FREE_DECIMAL,
        // The scale is 11 bits with a sign, below the precision.
        Wire::NUMERIC => {
            database::decimal_type((modifier - 4) as u32 >> 16, (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400)
        }
        Wire::BYTEA => Type::Binary,
        Wire::DATE => Type::Date,
        Wire::TIME => Type::Time,
        Wire::TIMESTAMP => Type::Timestamp,
        Wire::TIMESTAMPTZ => Type::Timestamptz,
        Wire::INTERVAL => Type::Interval,
        Wire::JSON | Wire::JSONB => Type::Json,
        _ => return None,
    })
}
