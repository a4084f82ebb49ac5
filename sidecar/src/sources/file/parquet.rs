//! Parquet, which DuckDB reads itself. This says how, so that each value arrives exactly.

use indexmap::IndexMap;
use isoql_planner::{Dialect, Read, Type, catalog::Column};

use super::{Stamp, invalid};
use crate::{
    Result,
    columns::distinct_names,
    duck::{Duck, cause},
};

const SQL: Dialect = Dialect::DuckDb;

/// A top-level column of one file.
#[derive(PartialEq)]
struct Stored {
    name: String,
    /// As DuckDB would read it.
    native: String,
    nullable: bool,
    /// DuckDB reads a decimal of more than 38 digits as a float.
    too_wide: bool,
}

/// Runs of files that have the same columns: how many files, and the columns.
pub struct Layout(Vec<(usize, Vec<Stored>)>);

/// A list of paths for DuckDB, which would take `*`, `?` and `[` in a name for a pattern.
fn listed(files: &[Stamp]) -> String {
    let escape = |c: char| if "*?[".contains(c) { format!("[{c}]") } else { c.to_string() };
    let paths: Vec<String> = files
        .iter()
        .map(|file| SQL.string(&file.path.to_string_lossy().chars().map(escape).collect::<String>()))
        .collect();
    format!("[{}]", paths.join(", "))
}

fn footer(file: &Stamp, connection: &duckdb::Connection) -> duckdb::Result<(Vec<Stored>, u64)> {
    let path = listed(std::slice::from_ref(file));
    let sql = format!(
        "SELECT name, duckdb_type, repetition_type, coalesce(num_children, 0), coalesce(precision, 0) FROM parquet_schema({path}) OFFSET 1"
    );
    let (mut statement, mut columns, mut descendants) =
        (connection.prepare(&sql)?, Vec::<Stored>::new(), 0i64);
    let mut rows = statement.query([])?;
    // The schema is listed depth first.
    while let Some(row) = rows.next()? {
        if descendants == 0 {
            let (native, repetition): (Option<String>, Option<String>) = (row.get(1)?, row.get(2)?);
            columns.push(Stored {
                name: row.get(0)?,
                native: native.unwrap_or_default(),
                nullable: repetition.as_deref() != Some("REQUIRED"),
                too_wide: false,
            });
            descendants = 1;
        }
        descendants += row.get::<_, i64>(3)? - 1;
        let too_wide = row.get::<_, i64>(4)? > 38;
        columns.last_mut().into_iter().for_each(|column| column.too_wide |= too_wide);
    }
    let names = distinct_names(columns.iter().map(|column| column.name.clone()).collect());
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    Ok((
        columns,
        connection.query_row(&format!("SELECT num_rows FROM parquet_file_metadata({path})"), [], |row| {
            row.get(0)
        })?,
    ))
}

pub fn describe(files: &[Stamp], duck: &Duck) -> Result<(Vec<Column>, u64, Layout)> {
    let connection = duck.connect()?;
    let (mut columns, mut total, mut runs) =
        (IndexMap::<String, Column>::new(), 0, Vec::<(usize, Vec<Stored>)>::new());
    for file in files {
        let (stored, rows) = footer(file, &connection).map_err(|error| invalid(&file.path, cause(&error)))?;
        total += rows;
        for Stored { name, native, nullable, too_wide } in &stored {
            let ty = match Type::from_sql(&native.replace("\"NULL\"", "VARCHAR")) {
                _ if native == "\"NULL\"" => Type::Null,
                _ if *too_wide && native == "DOUBLE" => Type::Decimal(Type::MAX_PRECISION, 0),
                known => known.unwrap_or(Type::Text),
            };
            let column = columns.entry(name.clone()).or_insert_with(|| Column {
                nullable: !runs.is_empty(),
                ..Column::new(name, Type::Null, native.to_lowercase())
            });
            let holds = |common: &Type, own: &Type| own.is_nested() || own.widens_to(common);
            let common =
                column.ty.common(&ty).filter(|common| holds(common, &ty) && holds(common, &column.ty));
            let clash = || {
                invalid(
                    &file.path,
                    format!("the column {name} is {ty} here, and {} in the files before", column.ty),
                )
            };
            (column.ty, column.nullable) = (common.ok_or_else(clash)?, column.nullable || *nullable);
        }
        match runs.last_mut() {
            Some((count, same)) if *same == stored => *count += 1,
            _ => runs.push((1, stored)),
        }
    }
    for column in columns.values_mut() {
        column.nullable |=
            runs.len() > 1 && runs.iter().any(|(_, stored)| stored.iter().all(|own| own.name != column.name));
        if column.ty == Type::Null {
            column.ty = Type::Text;
        }
    }
    Ok((columns.into_values().collect(), total, Layout(runs)))
}

impl Layout {
    /// A subquery with the columns that `read` wants, under the names that it gives them.
    pub fn sql(&self, mut files: &[Stamp], read: &Read) -> String {
        let mut selects = Vec::new();
        for (count, stored) in &self.0 {
            let run = files.split_off(..*count).unwrap_or_default();
            let positions: IndexMap<&str, &Stored> =
                stored.iter().map(|column| (column.name.as_str(), column)).collect();
            let value = |(at, name): &(usize, String)| {
                let column = &read.table.columns[*at];
                let value = match positions.get_full(column.name.as_str()) {
                    Some((position, _, stored)) => {
                        exactly(&format!("p{position}"), stored, &column.ty, &read.table.path[0])
                    }
                    None => SQL.cast("NULL", &column.ty),
                };
                format!("{value} AS {}", SQL.identifier(name))
            };
            let values: Vec<String> = if read.columns.is_empty() {
                vec!["1".into()]
            } else {
                read.columns.iter().map(value).collect()
            };
            let aliases: Vec<String> = (0..stored.len()).map(|position| format!("p{position}")).collect();
            // Without `can_have_nan`, DuckDB skips row groups by statistics that leave NaN out.
            let scan =
                format!("read_parquet({}, can_have_nan = true, hive_partitioning = false)", listed(run));
            selects.push(format!("SELECT {} FROM {scan} AS p({})", values.join(", "), aliases.join(", ")));
        }
        format!("({})", selects.join(" UNION ALL "))
    }
}

/// A column in its announced type, or an error for a value that the cast would change.
fn exactly(column: &str, stored: &Stored, ty: &Type, source: &str) -> String {
    let Stored { name, native, .. } = stored;
    let (cast, own) = (SQL.cast(column, ty), Type::from_sql(native));
    let refuse = |what: String| format!("error({})", SQL.string(&format!("{source}.{name} has {what}")));
    let is_rounded = native.contains("_NS") || own.is_some_and(|own| !own.is_nested() && !own.widens_to(ty));
    if stored.too_wide {
        format!(
            "CASE WHEN {column} IS NULL THEN {cast} ELSE {} END",
            refuse("a decimal of more than 38 digits, which cannot be read exactly".into())
        )
    } else if is_rounded && *ty != Type::Text {
        let fault = refuse(format!("a value that {ty} cannot hold: declare it as text, under `columns`"));
        format!(
            "CASE WHEN cast_to_type({cast}, {column}) IS NOT DISTINCT FROM {column} THEN {cast} ELSE {fault} END"
        )
    } else {
        cast
    }
}
