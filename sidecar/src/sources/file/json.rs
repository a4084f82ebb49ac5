//! JSON files: an array of objects, or objects one after another as in JSON Lines.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use isoql_planner::catalog::Column;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    FileSource, Stamp, invalid,
    json_shape::{self, Members, Object},
    unreadable,
};
use crate::{Error, Result, sources::BlockingBatches};

/// A file's objects, read one at a time so that memory does not grow with the file.
struct Records {
    reader: BufReader<Box<dyn Read + Send>>,
    path: PathBuf,
    in_array: bool,
    count: u64,
    /// The line on which the current object starts, and the line breaks inside it.
    line: u64,
    line_breaks: u64,
}

impl Records {
    fn open(source: &FileSource, path: &Path) -> Result<Self> {
        let reader = BufReader::with_capacity(1 << 16, source.open_text(path)?);
        let mut records =
            Self { reader, path: path.to_owned(), in_array: false, count: 0, line: 1, line_breaks: 0 };
        records.in_array = records.eat(b'[')?;
        Ok(records)
    }

    fn fault(&self, why: impl std::fmt::Display) -> Error {
        invalid(&self.path, format!("line {}: {why}", self.line))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.reader.fill_buf().map_err(|error| unreadable(&self.path, error))?.first().copied() {
                Some(space) if space.is_ascii_whitespace() => self.line += u64::from(space == b'\n'),
                next => return Ok(next),
            }
            self.reader.consume(1);
        }
    }

    fn eat(&mut self, wanted: u8) -> Result<bool> {
        let found = self.peek()? == Some(wanted);
        self.reader.consume(found.into());
        Ok(found)
    }

    fn next(&mut self) -> Result<Option<Box<RawValue>>> {
        self.line += std::mem::take(&mut self.line_breaks);
        if self.in_array && self.eat(b']')? {
            return if self.peek()?.is_none() {
                Ok(None)
            } else {
                Err(self.fault("there is more after the array"))
            };
        }
        if self.in_array && self.count > 0 && !self.eat(b',')? {
            return Err(self.fault("expected a comma or the end of the array"));
        }
        match self.peek()? {
            None if !self.in_array => return Ok(None),
            Some(b'{') => self.count += 1,
            _ => return Err(self.fault("expected an object, for each row is one")),
        }
        // Most objects lie whole in the buffer, where they parse much faster than from a reader.
        let mut buffered = serde_json::Deserializer::from_slice(self.reader.buffer());
        let record = match Box::<RawValue>::deserialize(&mut buffered) {
            Ok(record) => (self.reader.consume(record.get().len()), record).1,
            Err(_) => {
                Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(&mut self.reader))
                    .map_err(|error| {
                        self.line += error.line().saturating_sub(1) as u64;
                        self.fault(error.to_string().split(" at line ").next().unwrap_or_default())
                    })?
            }
        };
        self.line_breaks = record.get().matches('\n').count() as u64;
        Ok(Some(record))
    }

    fn members<'r>(&self, record: &'r RawValue) -> Result<Members<'r>> {
        serde_json::from_str(record.get()).map_err(|error| self.fault(error))
    }
}

pub fn describe(source: &FileSource, files: &[Stamp]) -> Result<(Vec<Column>, u64)> {
    let (mut object, mut count) = (Object::default(), 0);
    for Stamp { path, .. } in files {
        let mut records = Records::open(source, path)?;
        while let Some(record) = records.next()? {
            object
                .see(records.members(&record)?, 0)
                .map_err(|key| records.fault(format!("the object has the key {key} twice")))?;
        }
        count += records.count;
    }
    let mut columns: Vec<Column> =
        object.fields.iter().map(|(name, (shape, _))| Column::new(name, shape.ty(), "json")).collect();
    let absent = source.config.columns.iter().filter(|(name, _)| !object.fields.contains_key(*name));
    columns.extend(absent.map(|(name, ty)| Column::new(name, ty.clone(), "json")));
    if columns.is_empty() {
        return Err(invalid(&files[0].path, "there are no keys to make columns of")
            .help("declare them under `columns`"));
    }
    Ok((columns, count))
}

pub fn read(source: &FileSource, path: &Path, read: &isoql_planner::Read) -> Result<BlockingBatches> {
    let names: Vec<String> =
        read.columns.iter().map(|(at, _)| read.table.columns[*at].name.clone()).collect();
    let positions: HashMap<String, usize> = names.iter().cloned().zip(0..).collect();
    let mut records = Records::open(source, path)?;
    Ok(super::batches(read, move |columns| {
        let Some(record) = records.next()? else { return Ok(false) };
        let mut values = vec![None; columns.len()];
        for (key, value) in records.members(&record)?.0 {
            positions.get(&*key.0).into_iter().for_each(|at| values[*at] = Some(value));
        }
        for ((column, value), name) in columns.iter_mut().zip(values).zip(&names) {
            json_shape::push(column, value)
                .ok_or_else(|| records.fault(format!("the value of {name} is not a valid {}", column.ty)))?;
        }
        Ok(true)
    }))
}
