//! Tells `""`, which is empty text, from an empty field, which is NULL. The tokeniser gives both as empty.

use std::io::{self, Read};

/// A reader that keeps what the tokeniser has taken and not yet finished with.
pub struct Remembering<R> {
    inner: R,
    bytes: Vec<u8>,
    /// Where in the file `bytes` starts, and before where nothing is needed any more.
    start: u64,
    pub needed_from: u64,
}

impl<R> Remembering<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, bytes: Vec::new(), start: 0, needed_from: 0 }
    }

    /// The bytes from `needed_from` up to a position.
    pub fn until(&self, end: u64) -> &[u8] {
        &self.bytes[(self.needed_from - self.start) as usize..(end - self.start) as usize]
    }
}

impl<R: Read> Read for Remembering<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..(self.needed_from - self.start) as usize);
        self.start = self.needed_from;
        let count = self.inner.read(out)?;
        self.bytes.extend(&out[..count]);
        Ok(count)
    }
}

/// For each field of a row as it was written, whether it starts with a quote.
pub fn quoted_fields(row: &[u8], delimiter: u8) -> Vec<bool> {
    let row = &row[row.iter().take_while(|byte| b"\r\n".contains(byte)).count()..];
    let (mut quoted, mut inside) = (vec![row.starts_with(b"\"")], false);
    for (at, byte) in row.iter().enumerate() {
        inside ^= *byte == b'"' && quoted.last() == Some(&true);
        if *byte == delimiter && !inside {
            quoted.push(row.get(at + 1) == Some(&b'"'));
        }
    }
    quoted
}
