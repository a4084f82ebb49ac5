//! CSV: one pass over every value to decide the types, and one for each query to read them.

use std::path::Path;

use indexmap::IndexMap;
use isoql_planner::{Read, Type, catalog::Column};

use super::{
    FileSource, Stamp,
    csv_dialect::Dialect,
    csv_rows::Rows,
    infer::{Evidence, Verdict},
    invalid,
    spelling::Spelling,
};
use crate::{Error, Result, config::DecimalMark, sources::BlockingBatches};

pub struct Layout {
    /// By file.
    dialects: Vec<Dialect>,
    /// By column. An ambiguous one is an error only for the queries that read it.
    spellings: Vec<Result<Spelling>>,
}

pub fn describe(source: &FileSource, files: &[Stamp]) -> Result<(Vec<Column>, u64, Layout)> {
    let (config, mut dialects, mut count) = (&source.config, Vec::new(), 0);
    let mut evidence = IndexMap::<String, (Evidence, bool)>::new();
    for Stamp { path, .. } in files {
        let dialect = Dialect::detect(source, path)?;
        // Where commas separate fields, `"1,5"` is more likely a list than a number.
        let mark = config.decimal_mark.or((dialect.delimiter == b',').then_some(DecimalMark::Point));
        let position = |(name, unnamed): (&String, &bool)| {
            let entry = evidence.entry(name.clone());
            (entry.index(), entry.or_insert_with(|| (Evidence::new(mark, config.date_order), *unnamed))).0
        };
        let positions: Vec<usize> = dialect.names.iter().zip(&dialect.unnamed).map(position).collect();
        let mut rows = Rows::open(&dialect, source, path)?;
        while rows.advance()? {
            count += 1;
            for (field, column) in positions.iter().enumerate() {
                if let Some(text) = rows.field(field)?.map(str::trim).filter(|text| !text.is_empty()) {
                    evidence[*column].0.see(text, || format!("{}: line {}", path.display(), rows.line()));
                }
            }
        }
        dialects.push(dialect);
    }
    // A delimiter at the end of every line makes no column.
    evidence.retain(|_, (evidence, unnamed)| evidence.has_values || !*unnamed);
    let mark = agreed(evidence.values().filter_map(|(evidence, _)| evidence.proof().0));
    let order = agreed(evidence.values().filter_map(|(evidence, _)| evidence.proof().1));
    // Only with semicolons is `1.234` as likely to be a thousand.
    let semicolons = dialects.iter().any(|dialect| dialect.delimiter == b';');
    let column = |(name, (evidence, _)): (String, (Evidence, bool))| {
        let has_comma = evidence.doubt.as_ref().is_some_and(|(value, _)| value.contains(','));
        let Verdict { ty, spelling, needs } =
            evidence.verdict(mark.or((!semicolons && !has_comma).then_some(DecimalMark::Point)), order);
        let spelling = match needs.zip(evidence.doubt) {
            Some((setting, (value, place))) => {
                let message = format!("{place}: {value} in the column {name} can be read in two ways");
                Err(Error::new(isoql_planner::Code::InvalidData, message)
                    .help(format!("set {setting}, in the config or as a flag")))
            }
            None => Ok(spelling),
        };
        (Column::new(name, ty, "csv"), spelling)
    };
    let (columns, spellings) = evidence.into_iter().map(column).unzip();
    Ok((columns, count, Layout { dialects, spellings }))
}

fn agreed<T: PartialEq>(mut proofs: impl Iterator<Item = T>) -> Option<T> {
    proofs.next().filter(|first| proofs.all(|other| other == *first))
}

impl Layout {
    pub fn read(
        &self,
        source: &FileSource,
        file: usize,
        path: &Path,
        read: &Read,
    ) -> Result<BlockingBatches> {
        let dialect = &self.dialects[file];
        let plan = |(at, _): &(usize, String)| {
            let Column { name, ty, .. } = &read.table.columns[*at];
            let spelling = if *ty == Type::Text { None } else { Some(self.spellings[*at].clone()?) };
            Ok((dialect.names.iter().position(|own| own == name), spelling, name.clone()))
        };
        let fields: Vec<_> = read.columns.iter().map(plan).collect::<Result<_>>()?;
        let (mut rows, path) = (Rows::open(dialect, source, path)?, path.to_owned());
        Ok(super::batches(read, move |columns| {
            if !rows.advance()? {
                return Ok(false);
            }
            for (column, (field, spelling, name)) in columns.iter_mut().zip(&fields) {
                let pushed = match (field.map(|field| rows.field(field)).transpose()?.flatten(), spelling) {
                    (Some(text), None) => column.push_bytes(text.as_bytes()),
                    (Some(text), Some(spelling)) if !text.trim().is_empty() => {
                        spelling.read(text, &column.ty).and_then(|value| column.push(&value))
                    }
                    _ => column.push(&isoql_planner::Value::Null),
                };
                pushed.ok_or_else(|| {
                    invalid(
                        &path,
                        format!("line {}: the value of {name} is not a valid {}", rows.line(), column.ty),
                    )
                })?;
            }
            Ok(true)
        }))
    }
}
