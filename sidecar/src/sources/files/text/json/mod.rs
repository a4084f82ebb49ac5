//! JSON files: an array of objects, or objects one after another as in JSON Lines.

mod records;
mod shape;

use std::collections::HashMap;

use isoql_planner::{Type, catalog::Column};
use records::{Chunk, Records, malformed};
use serde_json::value::RawValue;
pub use shape::push;
use shape::{Members, Object};

use super::{
    Chunks, Format, Sink, Wanted,
    input::{FileName, Input},
    spelling::Spelling,
};
use crate::{Result, config};

pub struct Json;

fn members<'a>(file: &FileName, text: &'a str, line: u64) -> Result<Members<'a>> {
    if !text.starts_with('{') {
        let fault = file.fault_at(line, "expected an object, for each row is one");
        return Err(fault
            .help("set document to read any JSON value as a row, or record_path to say where the rows are"));
    }
    serde_json::from_str(text).map_err(|error| malformed(file, line, &error))
}

impl Format for Json {
    type Chunk = Chunk;
    type Seen = Object;
    /// For strings in a column of another type.
    type Guide = Spelling;

    fn split(input: Input) -> Result<Chunks<Chunk>> {
        let mut records = Records::new(input);
        Ok(Box::new(std::iter::from_fn(move || records.chunk().transpose())))
    }

    fn see(chunk: Chunk, config: &config::File) -> Result<(Object, u64)> {
        let (mut object, mut count) = (Object::default(), 0);
        for row in chunk.rows() {
            let (text, line) = row?;
            count += 1;
            if config.document {
                serde_json::from_str::<&RawValue>(text)
                    .map_err(|error| malformed(&chunk.file, line, &error))?;
                continue;
            }
            let repeated = |key| chunk.file.fault_at(line, format!("the object has the key {key} twice"));
            object.see(members(&chunk.file, text, line)?, 0).map_err(repeated)?;
            if object.fields.len() > shape::MOST_COLUMNS {
                let fault = chunk
                    .file
                    .fault_at(line, format!("the rows have more than {} keys", shape::MOST_COLUMNS));
                return Err(fault.help("set document to read each row as one JSON value"));
            }
        }
        Ok((object, count))
    }

    fn merge(total: &mut Object, next: Object) {
        total.merge(next);
    }

    fn conclude(seen: Object, config: &config::File) -> (Vec<Column>, Spelling) {
        let mut types: Vec<_> =
            seen.fields.iter().map(|(name, (shape, _))| (name.as_str(), shape.ty())).collect();
        types.extend(config.document.then_some(("document", Type::Json)));
        let absent =
            config.columns.iter().filter(|(name, _)| !config.document && !seen.fields.contains_key(*name));
        types.extend(absent.map(|(name, ty)| (name.as_str(), ty.clone())));
        let usual = Spelling::default();
        let spelling = Spelling {
            order: config.date_order.unwrap_or(usual.order),
            pattern: config.date_format.as_deref().map(Into::into),
            ..usual
        };
        (types.into_iter().map(|(name, ty)| Column::new(name, ty, "json")).collect(), spelling)
    }

    fn check(_: &Spelling, _: &Column) -> Result<()> {
        Ok(())
    }

    fn fill(chunk: Chunk, spelling: &Spelling, wanted: &Wanted, sink: &mut Sink) -> Result<()> {
        let positions: HashMap<&str, usize> =
            wanted.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
        // Rows mostly have their keys in one order, and comparing a key is cheaper than hashing it.
        let mut last_keys: Vec<(String, Option<usize>)> = Vec::new();
        let mut values = vec![None; wanted.columns.len()];
        for row in chunk.rows() {
            let (text, line) = row?;
            if wanted.config.document {
                values.fill(serde_json::from_str(text).ok());
            } else {
                for (at, (key, value)) in members(&chunk.file, text, line)?.0.into_iter().enumerate() {
                    if last_keys.get(at).is_none_or(|(last, _)| *last != key.0) {
                        last_keys.truncate(at);
                        last_keys.push((key.0.to_string(), positions.get(&*key.0).copied()));
                    }
                    last_keys[at].1.into_iter().for_each(|position| values[position] = Some(value));
                }
            }
            for ((builder, value), column) in sink.columns().iter_mut().zip(&mut values).zip(&wanted.columns)
            {
                push(builder, value.take(), spelling).ok_or_else(|| chunk.file.unfit(line, column))?;
            }
            sink.end_row()?;
        }
        Ok(())
    }
}
