//! Reads a CSV file's rows, and refuses one that does not fit the header.

use std::{
    cell::OnceCell,
    io::Read,
    path::{Path, PathBuf},
};

use csv::ByteRecord;

use super::{
    FileSource,
    csv_dialect::{Dialect, tokenise},
    csv_quotes::{Remembering, quoted_fields},
    invalid, unreadable,
};
use crate::Result;

/// A last row of our own. The tokeniser accepts a quote that never closes, which would swallow this too.
const END: &[u8] = b"\n\x01isoql\x01\n";

/// After a delimiter and a space, the tokeniser leaves the space and any quotes in the field.
pub fn unpadded(field: &[u8], padded: bool) -> &[u8] {
    match field.strip_prefix(b" ").filter(|_| padded) {
        Some([b'"', quoted @ .., b'"']) if !quoted.contains(&b'"') => quoted,
        Some(field) => field,
        None => field,
    }
}

pub fn not_utf8(path: &Path, place: &str) -> crate::Error {
    invalid(path, format!("{place} is not UTF-8")).help("set encoding, for example to windows-1252")
}

pub struct Rows {
    reader: csv::Reader<Remembering<Box<dyn Read + Send>>>,
    record: ByteRecord,
    lines_before: u64,
    path: PathBuf,
    width: usize,
    padded: bool,
    crlf: bool,
    delimiter: u8,
    quotes_header: bool,
    /// Which fields of the row are quoted, once one of them is found empty.
    quoted: OnceCell<Vec<bool>>,
}

impl Rows {
    pub fn open(dialect: &Dialect, source: &FileSource, path: &Path) -> Result<Self> {
        let (mut text, mut skipped) = (source.open_text(path)?, Vec::new());
        text.by_ref()
            .take(dialect.data_start)
            .read_to_end(&mut skipped)
            .map_err(|error| unreadable(path, error))?;
        let &Dialect { delimiter, padded, crlf, quotes_header, .. } = dialect;
        let text: Box<dyn Read + Send> = Box::new(text.chain(if crlf { &b"\r"[..] } else { b"" }).chain(END));
        Ok(Self {
            reader: tokenise(Remembering::new(text), delimiter),
            record: ByteRecord::new(),
            lines_before: skipped.iter().filter(|byte| **byte == b'\n').count() as u64,
            path: path.to_owned(),
            width: dialect.names.len(),
            padded,
            crlf,
            delimiter,
            quotes_header,
            quoted: OnceCell::new(),
        })
    }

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
        self.quoted.take();
        loop {
            self.reader.get_mut().needed_from = self.reader.position().byte();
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

    /// A field of the current row. `None` is NULL.
    pub fn field(&self, at: usize) -> Result<Option<&str>> {
        let bytes = unpadded(&self.record[at], self.padded && at > 0);
        let text =
            str::from_utf8(bytes).map_err(|_| not_utf8(&self.path, &format!("line {}", self.line())))?;
        Ok(Some(text).filter(|text| !text.is_empty() || self.is_empty_text(at)))
    }

    /// `""` is empty text, except where it is the only way to write NULL: in a file of one column, or
    /// from a writer that quotes everything.
    fn is_empty_text(&self, at: usize) -> bool {
        let written = self.reader.get_ref().until(self.reader.position().byte());
        if self.width == 1 || !written.contains(&b'"') {
            return false;
        }
        let quoted = self.quoted.get_or_init(|| quoted_fields(written, self.delimiter));
        quoted.get(at) == Some(&true) && (!self.quotes_header || quoted.contains(&false))
    }
}
