//! A text file as UTF-8, and the errors that name a place in it.

use std::{
    fmt::Display,
    io::{self, Read},
    sync::Arc,
};

use encoding_rs::Encoding;
use isoql_planner::Code;

use super::LONGEST_ROW;
use crate::{
    Error, Result, config,
    storage::{Object, Storage},
};

pub fn check_settings(config: &config::File) -> Result<(), &'static str> {
    let quote = config.quote.as_deref().unwrap_or("\"");
    let marks =
        || [config.delimiter, config.escape, config.comment].into_iter().flatten().chain(quote.chars());
    if quote.len() > 1 || marks().any(|mark| !mark.is_ascii() || matches!(mark, '\r' | '\n')) {
        return Err("needs one ASCII character as its delimiter, quote, escape or comment");
    }
    if config.delimiter.is_some_and(|delimiter| marks().filter(|mark| *mark == delimiter).count() > 1) {
        return Err("has a delimiter that is also its quote, escape or comment");
    }
    if config.encoding.as_ref().is_some_and(|label| Encoding::for_label(label.as_bytes()).is_none()) {
        return Err("has an unknown encoding");
    }
    match &config.date_format {
        Some(pattern) if chrono::format::StrftimeItems::new(pattern).parse().is_err() => {
            Err("has a date_format that is not a pattern such as %d/%m/%y")
        }
        _ => Ok(()),
    }
}

/// A file's full name.
#[derive(Clone)]
pub struct FileName(Arc<str>);

impl FileName {
    pub fn place(&self, line: u64) -> String {
        format!("{}: line {line}", self.0)
    }

    pub fn fault(&self, why: impl Display) -> Error {
        Error::new(Code::InvalidData, format!("{}: {why}", self.0))
    }

    pub fn fault_at(&self, line: u64, why: impl Display) -> Error {
        self.fault(format!("line {line}: {why}"))
    }

    pub fn not_utf8(&self, line: u64) -> Error {
        self.fault(format!("line {line} is not UTF-8")).help("set encoding, for example to windows-1252")
    }

    pub fn unfit(&self, line: u64, column: &isoql_planner::catalog::Column) -> Error {
        self.fault_at(line, format!("the value of {} is not a valid {}", column.name, column.ty))
    }
}

pub fn count_of(byte: u8, bytes: &[u8]) -> u64 {
    memchr::memchr_iter(byte, bytes).count() as u64
}

pub struct Input {
    pub name: FileName,
    pub config: Arc<config::File>,
    storage: Storage,
    object: Object,
    text: Box<dyn Read + Send>,
}

impl Input {
    /// A byte order mark or the `encoding` setting says what the bytes are.
    pub fn open(storage: &Storage, object: Object, config: &Arc<config::File>) -> Result<Self> {
        let (name, config) = (FileName(storage.name(&object.key).into()), config.clone());
        let label = config.encoding.clone();
        Self { name, config, storage: storage.clone(), object, text: Box::new(io::empty()) }
            .restart(label.as_deref())
    }

    pub fn restart(self, encoding: Option<&str>) -> Result<Self> {
        // UTF-8 passes through, to be checked where the line is known.
        let encoding = encoding.and_then(|label| Encoding::for_label(label.as_bytes()));
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|encoding| *encoding != encoding_rs::UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(self.storage.open(&self.object)?);
        Ok(Self { text: Box::new(text), ..self })
    }

    /// Adds at least a chunk to `buffer`, which starts on `line`, and says whether the file may have more.
    pub fn extend(&mut self, buffer: &mut Vec<u8>, line: u64) -> Result<bool> {
        if buffer.len() > LONGEST_ROW {
            let why = format!(
                "the row is longer than {} MB, or a quote or bracket in it is never closed",
                LONGEST_ROW >> 20
            );
            return Err(self.name.fault_at(line, why));
        }
        // Doubling keeps the work linear, though a long row is scanned again each time.
        let wanted = buffer.len().max(super::CHUNK_BYTES);
        buffer.reserve(wanted.min(self.object.bytes as usize + 1));
        let count = self.text.by_ref().take(wanted as u64).read_to_end(buffer);
        Ok(count.map_err(|error| self.failure(error))? == wanted)
    }

    pub fn failure(&self, error: io::Error) -> Error {
        self.storage.read_failure(&self.object.key, error)
    }
}
