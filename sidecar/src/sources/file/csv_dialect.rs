//! Finds a CSV file's delimiter and header from its first lines.

use std::{io::Read, path::Path};

use csv::{ByteRecord, ReaderBuilder};

use super::{
    FileSource,
    csv_quotes::quoted_fields,
    csv_rows::{not_utf8, unpadded},
    invalid, spelling, unreadable,
};
use crate::{Result, columns::distinct_names, config::DecimalMark};

const HEAD_BYTES: u64 = 1 << 20;
const HEAD_ROWS: usize = 200;

pub struct Dialect {
    pub delimiter: u8,
    /// Rows that end before this byte are titles or the header.
    pub data_start: u64,
    /// Whether a space follows each delimiter.
    pub padded: bool,
    pub crlf: bool,
    /// Whether every name in the header is quoted.
    pub quotes_header: bool,
    pub names: Vec<String>,
    /// Which columns have no name in the header.
    pub unnamed: Vec<bool>,
}

pub fn tokenise<R: Read>(bytes: R, delimiter: u8) -> csv::Reader<R> {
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
            quotes_header: !quoted_fields(&head[header.start as usize..header.end as usize], delimiter)
                .contains(&false),
            names: distinct_names(names.collect()),
            unnamed,
        })
    }
}
