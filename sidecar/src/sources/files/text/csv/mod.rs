//! CSV and TSV. A row that does not fit the header is an error.

mod dialect;
mod tokens;

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use dialect::Dialect;
use indexmap::IndexMap;
use isoql_planner::{Type, catalog::Column};
use tokens::{Fault, Rows};

use super::{
    Chunks, Format, Sink, Wanted,
    infer::{Evidence, Habits},
    input::{FileName, Input, count_of},
    spelling::Spelling,
};
use crate::{Error, Result, config, output::counted, sources::files::uniting};

pub struct Csv;

pub struct Chunk {
    dialect: Arc<Dialect>,
    bytes: Vec<u8>,
    line: u64,
}

#[derive(Default)]
pub struct Seen {
    /// With whether the header left it unnamed.
    columns: IndexMap<String, (Evidence, bool)>,
    has_semicolons: bool,
}

fn broken(file: &FileName, line: u64, fault: Fault) -> Error {
    match fault {
        Fault::UnclosedQuote => file
            .fault(format!("line {line} opens a quote that is never closed"))
            .help("the file may be cut short; if its quotes are only text, set quote to ''"),
        Fault::TextAfterQuote => file
            .fault(format!("line {line} opens a quote, and has more text after the quote that closes it"))
            .help("set escape if a backslash escapes quotes, or quote to '' if they are only text"),
    }
}

/// One row of a chunk.
struct Row<'a> {
    chunk: &'a Chunk,
    text: &'a str,
    rows: Rows<'a>,
    nulls: &'a [String],
}

impl Chunk {
    fn line_at(&self, at: usize) -> u64 {
        self.line + count_of(self.dialect.line_end, &self.bytes[..at])
    }

    fn each_row(&self, config: &config::File, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let Dialect { file, syntax, names, .. } = &*self.dialect;
        let text =
            str::from_utf8(&self.bytes).map_err(|error| file.not_utf8(self.line_at(error.valid_up_to())))?;
        let mut row =
            Row { chunk: self, text, rows: Rows::new(*syntax, &self.bytes), nulls: &config.null_values };
        while row.rows.advance().map_err(|fault| broken(file, row.line(), fault))? {
            let (rows, fields) = (&row.rows, &row.rows.fields);
            // In a file of one column, `""` is how writers tell a row with no value from a blank line.
            if rows.is_blank() && !(names.len() == 1 && fields[0].is_quoted) {
                continue;
            }
            // Empty fields past the last column hold nothing to lose.
            if fields.get(names.len()..).is_none_or(|extra| extra.iter().any(|field| !rows.is_empty(*field)))
            {
                let (line, found, expected) = (row.line(), counted(fields.len(), "field"), names.len());
                return Err(file
                    .fault(format!("line {line} is ragged: it has {found}, and the header has {expected}"))
                    .help("quote values that hold the delimiter, or set delimiter, skip_lines or comment"));
            }
            visit(&row)?;
        }
        Ok(())
    }
}

impl Row<'_> {
    fn line(&self) -> u64 {
        self.chunk.line_at(self.rows.start)
    }

    /// `None` is NULL. `""` is empty text, except where it is the only way to write NULL: in a file of
    /// one column, or from a writer that quotes everything.
    #[inline]
    fn field(&self, at: usize) -> Option<Cow<'_, str>> {
        let (dialect, field) = (&self.chunk.dialect, self.rows.fields[at]);
        let text = dialect.syntax.text(self.text, field);
        let is_null = if text.is_empty() {
            let quotes_all = || dialect.quotes_header && self.rows.fields.iter().all(|field| field.is_quoted);
            !field.is_quoted || dialect.names.len() == 1 || quotes_all()
        } else {
            self.nulls.iter().any(|null| null == text.trim())
        };
        (!is_null).then_some(text)
    }
}

impl Format for Csv {
    type Chunk = Chunk;
    type Seen = Seen;
    /// An ambiguous column is an error only for the queries that read it.
    type Guide = HashMap<String, Result<Spelling>>;

    fn split(mut input: Input) -> Result<Chunks<Chunk>> {
        let mut buffer = Vec::new();
        let mut has_more = input.extend(&mut buffer, 1)?;
        let (dialect, start) = loop {
            match Dialect::detect(input.name.clone(), &buffer, &input.config) {
                Ok(Some((dialect, start))) if start < buffer.len() || !has_more => {
                    break (Arc::new(dialect), start);
                }
                Ok(_) if has_more => has_more = input.extend(&mut buffer, 1)?,
                Ok(_) => return Ok(Box::new(std::iter::empty())),
                Err(error) => return Err(error),
            }
        };
        let mut line = 1 + count_of(dialect.line_end, &buffer[..start]);
        let mut pending = Some(buffer.split_off(start));
        let mut next = move || {
            let Some(mut bytes) = pending.take() else { return Ok(None) };
            while has_more {
                match dialect.syntax.whole_rows(&bytes) {
                    0 => has_more = input.extend(&mut bytes, line)?,
                    end => {
                        pending = Some(bytes.split_off(end));
                        break;
                    }
                }
            }
            // DOS marks the end of a file.
            bytes.pop_if(|last| !has_more && *last == 0x1a);
            let first = line;
            line += count_of(dialect.line_end, &bytes);
            Ok(Some(Chunk { dialect: dialect.clone(), bytes, line: first }))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn see(chunk: Chunk, config: &config::File) -> Result<(Seen, u64)> {
        let Dialect { file, syntax, names, unnamed, .. } = &*chunk.dialect;
        let (mut columns, mut count) =
            (vec![Evidence::new(config, syntax.delimiter == b','); names.len()], 0);
        chunk.each_row(config, |row| {
            count += 1;
            for (at, evidence) in columns.iter_mut().enumerate() {
                if !evidence.is_settled()
                    && let Some(text) = row.field(at)
                {
                    evidence.see(&text, &|| file.place(row.line()));
                }
            }
            Ok(())
        })?;
        let columns = names.iter().cloned().zip(columns.into_iter().zip(unnamed.iter().copied())).collect();
        Ok((Seen { columns, has_semicolons: syntax.delimiter == b';' }, count))
    }

    fn merge(total: &mut Seen, next: Seen) {
        total.has_semicolons |= next.has_semicolons;
        let homes = uniting::positions(next.columns.keys(), total.columns.keys());
        for ((name, column), home) in next.columns.into_iter().zip(homes) {
            match home {
                Some(at) => total.columns[at].0.merge(column.0),
                None => _ = total.columns.insert(name, column),
            }
        }
    }

    fn conclude(mut seen: Seen, _: &config::File) -> (Vec<Column>, Self::Guide) {
        // A delimiter at the end of every line makes no column.
        seen.columns.retain(|_, (evidence, unnamed)| evidence.has_values || !*unnamed);
        let habits = Habits::of(seen.columns.values().map(|(evidence, _)| evidence), seen.has_semicolons);
        let column = |(name, (evidence, _)): (String, (Evidence, bool))| {
            let (ty, spelling) = evidence.verdict(&name, habits);
            (Column::new(&name, ty, "csv"), (name.to_lowercase(), name, spelling))
        };
        let (columns, spellings): (Vec<_>, Vec<_>) = seen.columns.into_iter().map(column).unzip();
        // A declared schema may spell a name in another case.
        let folded = spellings.iter().map(|(folded, _, spelling)| (folded.clone(), spelling.clone()));
        let exact = spellings.iter().map(|(_, name, spelling)| (name.clone(), spelling.clone()));
        (columns, folded.chain(exact).collect())
    }

    fn check(guide: &Self::Guide, column: &Column) -> Result<()> {
        spelling_of(guide, column).map(drop)
    }

    fn fill(chunk: Chunk, guide: &Self::Guide, wanted: &Wanted, sink: &mut Sink) -> Result<()> {
        let positions = uniting::positions(&wanted.names, &chunk.dialect.names);
        let positions: HashMap<&String, Option<usize>> = wanted.names.iter().zip(positions).collect();
        let plans = wanted
            .columns
            .iter()
            .map(|column| Ok((column, positions[&column.name], spelling_of(guide, column)?)));
        let plans: Vec<_> = plans.collect::<Result<_>>()?;
        chunk.each_row(&wanted.config, |row| {
            for (builder, (column, position, spelling)) in sink.columns().iter_mut().zip(&plans) {
                match position.and_then(|at| row.field(at)) {
                    Some(text) => spelling
                        .push(builder, &text)
                        .ok_or_else(|| chunk.dialect.file.unfit(row.line(), column))?,
                    None => builder.push_null(),
                }
            }
            sink.end_row()
        })
    }
}

fn spelling_of(guide: &HashMap<String, Result<Spelling>>, column: &Column) -> Result<Spelling> {
    let known = guide.get(&column.name).or_else(|| guide.get(&column.name.to_lowercase()));
    known.filter(|_| column.ty != Type::Text).cloned().unwrap_or_else(|| Ok(Spelling::default()))
}
