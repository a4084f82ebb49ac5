//! Finds where each row of a JSON file starts and ends, without holding the file. A row's own
//! syntax is checked when it is parsed.

use memchr::memchr2;
use serde::de::IgnoredAny;

use crate::{
    Error, Result,
    sources::files::text::{
        CHUNK_BYTES,
        input::{FileName, Input, count_of},
    },
};

/// Rows, one after another.
pub struct Chunk {
    pub file: FileName,
    bytes: Vec<u8>,
    /// Where each ends, and the line on which it starts.
    rows: Vec<(usize, u64)>,
}

impl Chunk {
    /// Python writes NaN and the infinities bare, which is not JSON. In quotes they are isoql's own spelling.
    fn quote_non_finite(&mut self) {
        const WORDS: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];
        if WORDS[..2].iter().all(|word| memchr::memmem::find(&self.bytes, word).is_none()) {
            return;
        }
        let (written, mut at) = (std::mem::take(&mut self.bytes), 0);
        for (end, _) in &mut self.rows {
            while let rest @ [first, ..] = &written[at..*end] {
                let word = WORDS.iter().find(|word| rest.starts_with(word));
                let length = if *first == b'"' {
                    value_length(rest).unwrap_or(rest.len())
                } else {
                    word.map_or(1, |word| word.len())
                };
                let quote = word.map(|_| &b'"');
                self.bytes.extend(quote.into_iter().chain(&rest[..length]).chain(quote));
                at += length;
            }
            *end = self.bytes.len();
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Result<(&str, u64)>> {
        self.rows.iter().scan(0, |start, &(end, line)| {
            let bytes = &self.bytes[std::mem::replace(start, end)..end];
            let line_of = |error: std::str::Utf8Error| line + count_of(b'\n', &bytes[..error.valid_up_to()]);
            Some(
                str::from_utf8(bytes)
                    .map(|text| (text, line))
                    .map_err(|error| self.file.not_utf8(line_of(error))),
            )
        })
    }
}

/// A fault that the parser found in a value that starts on `line`.
pub fn malformed(file: &FileName, line: u64, error: &serde_json::Error) -> Error {
    let line = line + error.line().saturating_sub(1) as u64;
    file.fault_at(line, error.to_string().split(" at line ").next().unwrap_or_default()).help(
        "the file may be cut short; JSON has no comments, single quotes or commas before a closing bracket",
    )
}

/// An array or object that is open on the way to the rows.
struct Open {
    closer: u8,
    /// How many keys of the record path lead to it.
    keys: usize,
    is_empty: bool,
}

pub struct Records {
    input: Input,
    buffer: Vec<u8>,
    at: usize,
    line: u64,
    has_more: bool,
    path: Vec<String>,
    open: Vec<Open>,
    /// Whether an object was searched for the path, and whether the path was found.
    searched: bool,
    found: bool,
}

/// The length of the value that `bytes` starts with, if it ends within them.
fn value_length(bytes: &[u8]) -> Option<usize> {
    if !matches!(bytes[0], b'{' | b'[' | b'"') {
        return bytes[1..]
            .iter()
            .position(|byte| byte.is_ascii_whitespace() || b",]}[{\"".contains(byte))
            .map(|at| at + 1);
    }
    let (mut at, mut depth) = (0, 0);
    loop {
        match bytes.get(at)? {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => loop {
                at += 1 + memchr2(b'"', b'\\', bytes.get(at + 1..)?)?;
                if bytes[at] == b'"' {
                    break;
                }
                at += 1;
            },
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

impl Records {
    pub fn new(input: Input) -> Self {
        let written = input.config.record_path.as_deref().unwrap_or_default();
        let keys = written
            .strip_prefix('$')
            .filter(|rest| rest.is_empty() || rest.starts_with('.'))
            .unwrap_or(written);
        let path = keys.split('.').filter(|key| !key.is_empty()).map(str::to_owned).collect();
        Self {
            input,
            buffer: Vec::new(),
            at: 0,
            line: 1,
            has_more: true,
            path,
            open: Vec::new(),
            searched: false,
            found: false,
        }
    }

    fn fault(&self, why: &str) -> Error {
        self.input.name.fault_at(self.line, why)
    }

    fn extend(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.at));
        self.has_more = self.input.extend(&mut self.buffer, self.line)?;
        Ok(())
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.buffer.get(self.at).copied() {
                Some(space @ (b' ' | b'\t' | b'\r' | b'\n')) => {
                    (self.at, self.line) = (self.at + 1, self.line + u64::from(space == b'\n'))
                }
                None if self.has_more => self.extend()?,
                next => return Ok(next),
            }
        }
    }

    fn eat(&mut self, wanted: u8) -> Result<bool> {
        let found = self.peek()? == Some(wanted);
        self.at += usize::from(found);
        Ok(found)
    }

    /// The next value and its first line. One that is cut short runs to the end, for the parser to refuse.
    fn value(&mut self) -> Result<(&[u8], u64)> {
        self.peek()?.ok_or_else(|| self.fault("the file ends where a value should be"))?;
        let length = loop {
            match value_length(&self.buffer[self.at..]) {
                Some(length) => break length,
                None if self.has_more => self.extend()?,
                None => break self.buffer.len() - self.at,
            }
        };
        let (bytes, line) = (&self.buffer[self.at..][..length], self.line);
        (self.at, self.line) = (self.at + length, line + count_of(b'\n', bytes));
        Ok((bytes, line))
    }

    fn parsed<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        let (bytes, line) = self.value()?;
        serde_json::from_slice(bytes).map_err(|error| malformed(&self.input.name, line, &error))
    }

    /// Moves to the start of the next row, and says whether there is one.
    fn seek(&mut self) -> Result<bool> {
        loop {
            let mut keys = 0;
            if let Some(Open { closer, keys: outer, is_empty }) = self.open.pop() {
                if self.eat(closer)? {
                    continue;
                } else if !is_empty && !self.eat(b',')? {
                    let kind = if closer == b']' { "array" } else { "object" };
                    return Err(self.fault(&format!("expected a comma or the end of the {kind}")));
                }
                self.open.push(Open { closer, keys: outer, is_empty: false });
                keys = outer;
                if closer == b'}' {
                    let key: String = self.parsed()?;
                    self.eat(b':')?.then_some(()).ok_or_else(|| self.fault("expected a colon"))?;
                    if key != self.path[keys] {
                        self.parsed::<IgnoredAny>()?;
                        continue;
                    }
                    keys += 1;
                } else if keys == self.path.len() {
                    return Ok(true);
                }
            }
            self.found |= keys == self.path.len();
            let closer = match self.peek()? {
                None if self.open.is_empty() => return Ok(false),
                Some(b'[') if self.open.len() < 64 => b']',
                Some(b'{') if keys < self.path.len() => b'}',
                Some(b'n') if keys > 0 => {
                    self.parsed::<()>()?;
                    continue;
                }
                _ if keys == self.path.len() => return Ok(true),
                _ => {
                    return Err(self.fault(&format!(
                        "expected an object with the key {} of record_path",
                        self.path[keys]
                    )));
                }
            };
            self.searched |= closer == b'}';
            self.at += 1;
            self.open.push(Open { closer, keys, is_empty: true });
        }
    }

    pub fn chunk(&mut self) -> Result<Option<Chunk>> {
        let mut chunk = Chunk { file: self.input.name.clone(), bytes: Vec::new(), rows: Vec::new() };
        while chunk.bytes.len() < CHUNK_BYTES && self.seek()? {
            let (bytes, line) = self.value()?;
            chunk.bytes.extend(bytes);
            chunk.rows.push((chunk.bytes.len(), line));
        }
        if self.searched && !self.found {
            return Err(chunk.file.fault(format!("nothing is at the record_path {}", self.path.join("."))));
        }
        chunk.quote_non_finite();
        Ok((!chunk.rows.is_empty()).then_some(chunk))
    }
}
