//! Finds a CSV file's delimiter and header from its first lines, and reads its rows.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use csv::{ByteRecord, ReaderBuilder};

use super::{FileSource, invalid, spelling, unreadable};
use crate::{Result, columns::distinct_names, config::DecimalMark};

const HEAD_BYTES: u64 = 1 << 20;
const HEAD_ROWS: usize = 200;
/// A last row of our own. The tokeniser accepts a quote that never closes, which would swallow this too.
const END: &[u8] = b"\n\x01isoql\x01\n";

pub struct Dialect {
    pub delimiter: u8,
    /// Rows that end before this byte are titles or the header.
    data_start: u64,
    /// Whether a space follows each delimiter.
    padded: bool,
    crlf: bool,
    pub names: Vec<String>,
    /// Which columns have no name in the header.
    pub unnamed: Vec<bool>,
}

fn tokenise<R: Read>(bytes: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(bytes)
}

fn filled(record: &ByteRecord) -> usize {
    record.iter().filter(|field| !field.trim_ascii().is_empty()).count()
}

/// A row of the head, with the bytes that it covers.
struct HeadRow {
    record: ByteRecord,
    start: u64,
    end: u64,
    follows_blank: bool,
}

fn head_rows(head: &[u8], skip: usize, delimiter: u8) -> Vec<HeadRow> {
    let (mut reader, mut rows, mut follows_blank) = (tokenise(&head[skip..], delimiter), Vec::new(), false);
    let mut record = ByteRecord::new();
    loop {
        let start = skip as u64 + reader.position().byte();
        if rows.len() == HEAD_ROWS || !reader.read_byte_record(&mut record).unwrap_or(false) {
            return rows;
        }
        let end = skip as u64 + reader.position().byte();
        let before = &head[start.saturating_sub(1) as usize..];
        follows_blank |= before
            .iter()
            .take_while(|byte| byte.is_ascii_whitespace())
            .filter(|byte| **byte == b'\n')
            .count()
            > 1;
        match filled(&record) {
            0 => follows_blank = true,
            _ => rows.push(HeadRow {
                record: record.clone(),
                start,
                end,
                follows_blank: std::mem::take(&mut follows_blank),
            }),
        }
    }
}

/// The commonest number of fields, and the share of rows, in thousandths, that have it.
fn usual_width(rows: &[HeadRow]) -> (usize, usize) {
    let share =
        |width: usize| 1000 * rows.iter().filter(|row| row.record.len() == width).count() / rows.len();
    rows.iter()
        .map(|row| (share(row.record.len()), row.record.len()))
        .max()
        .map_or((0, 0), |(share, width)| (width, share))
}

fn is_value(field: &[u8]) -> bool {
    let text = str::from_utf8(field).unwrap_or_default().trim();
    spelling::number(text, DecimalMark::Point).or(spelling::number(text, DecimalMark::Comma)).is_some()
}

/// How many rows are a title: those above the first row that looks like a header, if each is a lone
/// cell, or is narrower than the table and set off from it by a blank line.
fn title_rows(rows: &[HeadRow], width: usize) -> usize {
    let is_header = |row: &HeadRow| row.record.len() == width && filled(&row.record) > 1;
    let Some(header) = rows.iter().position(is_header).filter(|at| !rows[*at].record.iter().any(is_value))
    else {
        return 0;
    };
    let is_lone = |row: &HeadRow| filled(&row.record) == 1 && !row.record[0].is_empty();
    let is_title = |row: &HeadRow| is_lone(row) || (rows[header].follows_blank && row.record.len() < width);
    if rows[..header].iter().all(is_title) { header } else { 0 }
}

impl Dialect {
    pub fn detect(source: &FileSource, path: &Path) -> Result<Self> {
        let (config, mut head) = (&source.config, Vec::new());
        source
            .open_text(path)?
            .take(HEAD_BYTES)
            .read_to_end(&mut head)
            .map_err(|error| unreadable(path, error))?;
        let skip = head
            .split_inclusive(|byte| *byte == b'\n')
            .take(config.skip_lines.unwrap_or(0) as usize)
            .map(<[u8]>::len)
            .sum();
        let candidates = config.delimiter.map_or(b"|;\t,".to_vec(), |delimiter| vec![delimiter as u8]);
        let readings = candidates.into_iter().map(|delimiter| (delimiter, head_rows(&head, skip, delimiter)));
        // A delimiter that splits the rows evenly beats one that only occurs in some values.
        let fit = |(_, rows): &(u8, Vec<HeadRow>)| {
            let (width, share) = usual_width(rows);
            let has_header = rows.get(title_rows(rows, width)).is_some_and(|header| header.record.len() > 1);
            if width > 1 && has_header { (share, width) } else { (0, 0) }
        };
        let (delimiter, rows) = readings.max_by_key(fit).unwrap_or_default();
        let titles = if config.skip_lines.is_some() { 0 } else { title_rows(&rows, usual_width(&rows).0) };
        let header = rows.get(titles).ok_or_else(|| invalid(path, "the file has no rows"))?;
        if config.header.is_none() && header.record.iter().all(is_value) {
            return Err(invalid(path, "the first row holds only numbers, so it may not be a header")
                .help("set header to true or false"));
        }
        let mut later = header.record.iter().skip(1).filter(|field| !field.is_empty()).peekable();
        let padded = later.peek().is_some() && later.all(|field| field.starts_with(b" "));
        let has_header = config.header.unwrap_or(true);
        let name = |field: &[u8]| {
            str::from_utf8(unpadded(field, padded))
                .map(|name| if has_header { name.trim() } else { "" }.to_owned())
        };
        let names: Vec<String> = header
            .record
            .iter()
            .map(name)
            .collect::<Result<_, _>>()
            .map_err(|_| not_utf8(path, "the header"))?;
        let unnamed = names.iter().map(|name| has_header && name.is_empty()).collect();
        let names = names
            .into_iter()
            .enumerate()
            .map(|(at, name)| if name.is_empty() { format!("column{}", at + 1) } else { name });
        let data_start = if has_header { header.end } else { header.start };
        Ok(Self {
            delimiter,
            data_start,
            padded,
            crlf: head[header.end as usize - 1] == b'\r',
            names: distinct_names(names.collect()),
            unnamed,
        })
    }

    pub fn rows(&self, source: &FileSource, path: &Path) -> Result<Rows> {
        let mut text = source.open_text(path)?;
        let mut skipped = Vec::new();
        text.by_ref()
            .take(self.data_start)
            .read_to_end(&mut skipped)
            .map_err(|error| unreadable(path, error))?;
        Ok(Rows {
            reader: tokenise(
                Box::new(text.chain(if self.crlf { &b"\r"[..] } else { b"" }).chain(END)),
                self.delimiter,
            ),
            record: ByteRecord::new(),
            lines_before: skipped.iter().filter(|byte| **byte == b'\n').count() as u64,
            path: path.to_owned(),
            width: self.names.len(),
            padded: self.padded,
            crlf: self.crlf,
        })
    }
}

/// After a delimiter and a space, the tokeniser leaves the space and any quotes in the field.
fn unpadded(field: &[u8], padded: bool) -> &[u8] {
    match field.strip_prefix(b" ").filter(|_| padded) {
        Some([b'"', quoted @ .., b'"']) if !quoted.contains(&b'"') => quoted,
        Some(field) => field,
        None => field,
    }
}

fn not_utf8(path: &Path, place: &str) -> crate::Error {
    invalid(path, format!("{place} is not UTF-8")).help("set encoding, for example to windows-1252")
}

pub struct Rows {
    reader: csv::Reader<Box<dyn Read + Send>>,
    record: ByteRecord,
    lines_before: u64,
    path: PathBuf,
    width: usize,
    padded: bool,
    crlf: bool,
}

impl Rows {
    /// The line on which the current row starts.
    pub fn line(&self) -> u64 {
        let inside = self.record.as_slice().iter().filter(|byte| **byte == b'\n').count() as u64;
        if self.record.as_slice().ends_with(END) {
            return (self.lines_before + self.reader.position().line()).saturating_sub(inside);
        }
        // Counted back from the row's end, since its start includes any blank lines before it. The
        // tokeniser has by then passed a line feed, but stops at a carriage return.
        (self.lines_before + self.reader.position().line()).saturating_sub(inside + u64::from(!self.crlf))
    }

    /// Moves to the next row that is not blank, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.reader.read_byte_record(&mut self.record).map_err(|error| unreadable(&self.path, error))?;
            let (record, fault) =
                (&self.record, |why: String| invalid(&self.path, format!("line {} {why}", self.line())));
            if record.as_slice() == END.trim_ascii() {
                return Ok(false);
            } else if record.as_slice().ends_with(END) || record.is_empty() {
                return Err(fault("opens a quote that is never closed".into()));
            } else if record.as_slice().trim_ascii().is_empty()
                && (self.width > 1 || !record.as_slice().is_empty())
            {
                // In a file of one column, `""` is how writers tell a row with no value from a blank line.
                continue;
            }
            // Empty fields past the last column hold nothing to lose.
            if record.len() < self.width
                || record.iter().skip(self.width).any(|extra| !extra.trim_ascii().is_empty())
            {
                let fault = fault(format!(
                    "is ragged: it has {} fields, and the header has {}",
                    record.len(),
                    self.width
                ));
                return Err(
                    fault.help("quote values that hold the delimiter, or set delimiter or skip_lines")
                );
            }
            return Ok(true);
        }
    }

    /// A field of the current row. An empty one is NULL.
    pub fn field(&self, at: usize) -> Result<Option<&str>> {
        let bytes = unpadded(&self.record[at], self.padded && at > 0);
        let text =
            str::from_utf8(bytes).map_err(|_| not_utf8(&self.path, &format!("line {}", self.line())))?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}
