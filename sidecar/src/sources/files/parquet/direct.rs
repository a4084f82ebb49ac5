//! Has DuckDB read local Parquet itself, which is faster, where it is sure to read the same values.

use std::fs;

use arrow::datatypes::{DataType, TimeUnit};
use indexmap::IndexMap;
use isoql_planner::{Dialect, Read, Type};

use super::{
    scan::{Opened, Origin},
    stored::Stored,
};

const SQL: Dialect = Dialect::DuckDb;
/// DuckDB plans a long `UNION` slowly.
const MOST_BRANCHES: usize = 64;

/// What `select` calls a file's column.
pub fn column(position: usize) -> String {
    format!("p{position}")
}

/// Gives `values` the names that `read` wants. The files have `width` columns each.
pub fn select(read: &Read, values: &[String], paths: &[&str], width: usize) -> String {
    // DuckDB would take `*`, `?` and `[` in a name for a pattern.
    let escape = |c: char| if "*?[".contains(c) { format!("[{c}]") } else { c.to_string() };
    let paths: Vec<String> =
        paths.iter().map(|path| SQL.string(&path.chars().map(escape).collect::<String>())).collect();
    let named = values
        .iter()
        .zip(&read.columns)
        .map(|(value, (_, name))| format!("{value} AS {}", SQL.identifier(name)));
    let values = if values.is_empty() { "1".to_owned() } else { named.collect::<Vec<_>>().join(", ") };
    let aliases: Vec<String> = (0..width).map(column).collect();
    // Without `can_have_nan`, DuckDB skips row groups by statistics that leave NaN out.
    format!(
        "SELECT {values} FROM read_parquet([{}], can_have_nan = true, hive_partitioning = false) AS p({})",
        paths.join(", "),
        aliases.join(", ")
    )
}

fn reads_alike(stored: &Stored, ty: &Type) -> bool {
    use DataType::*;
    let is_plain = matches!(
        stored.arrow,
        Boolean
            | Int8
            | Int16
            | Int32
            | Int64
            | Float32
            | Float64
            | Utf8
            | Date32
            | Decimal128(..)
            | Timestamp(TimeUnit::Microsecond | TimeUnit::Millisecond, _)
    );
    is_plain && stored.ty.widens_to(ty)
}

/// A subquery over the files, or `None` if they must be read by `scan`.
pub fn sql(files: &[Opened], read: &Read, reach: &str) -> Option<String> {
    let real_reach = fs::canonicalize(reach).ok()?;
    let mut branches = IndexMap::<_, Vec<&str>>::new();
    for file in files {
        let path = file.object.key.as_str();
        let is_reached =
            path.starts_with(reach) && fs::canonicalize(path).is_ok_and(|path| path.starts_with(&real_reach));
        let value = |origin: &Origin, ty: &Type| match origin {
            Origin::Stored(at) => {
                reads_alike(&file.footer.columns[*at], ty).then(|| SQL.cast(&column(*at), ty))
            }
            Origin::Constant(_) if *ty == Type::Binary => None,
            Origin::Constant(value) => {
                Some(SQL.cast(&SQL.value_text(value, ty).map_or("NULL".into(), |text| SQL.string(&text)), ty))
            }
        };
        let values =
            read.columns.iter().map(|(at, _)| value(&file.origins[*at], &read.table.columns[*at].ty));
        let values = values
            .collect::<Option<Vec<_>>>()
            .filter(|_| is_reached && file.object.copy.is_none() && !file.footer.has_map_of_keys)?;
        // DuckDB casts every file of one scan to the columns of the first.
        let layout: Vec<_> = file.footer.columns.iter().map(|stored| (&stored.name, &stored.arrow)).collect();
        branches.entry((values, layout)).or_default().push(path);
    }
    let selects: Vec<String> =
        branches.iter().map(|((values, layout), paths)| select(read, values, paths, layout.len())).collect();
    (1..=MOST_BRANCHES).contains(&selects.len()).then(|| format!("({})", selects.join(" UNION ALL ")))
}
