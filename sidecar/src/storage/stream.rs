//! Reads a file from start to end, fetching ahead, and decompresses it.

use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};

use super::{Object, Storage};
use crate::{Error, Result, parallel};

const FIRST_PIECE: u64 = 1 << 20;
const LARGEST_PIECE: u64 = 4 << 20;

/// The starts of files that look like text to nothing but a tool of their own.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip archive or an Excel workbook"),
    (b"\xfd7zXZ\0", "compressed with xz"),
    (b"BZh91AY&SY", "compressed with bzip2"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
];

struct Pieces {
    rest: Box<dyn Iterator<Item = Result<Bytes>> + Send>,
    current: Bytes,
}

impl BufRead for Pieces {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.current.is_empty() {
            self.current = self.rest.next().transpose().map_err(io::Error::other)?.unwrap_or_default();
        }
        Ok(&self.current)
    }

    fn consume(&mut self, count: usize) {
        self.current.advance(count);
    }
}

impl Read for Pieces {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl Storage {
    fn pieces(&self, object: &Object) -> Pieces {
        let (size, is_near) = (object.bytes, self.is_local() || object.copy.is_some());
        // Far pieces grow, so that a reader of the head fetches little and a long one makes few requests.
        let largest = if is_near { FIRST_PIECE } else { LARGEST_PIECE };
        let after = move |start: u64| {
            (start < size).then(|| start..size.min(start + (start / 4).clamp(FIRST_PIECE, largest)))
        };
        let ranges = std::iter::successors(after(0), move |last| after(last.end));
        let (storage, object) = (self.clone(), object.clone());
        let fetch = move |range| storage.range(&object, range);
        let rest: Box<dyn Iterator<Item = _> + Send> = if is_near {
            Box::new(ranges.map(fetch))
        } else {
            Box::new(parallel::map(3, ranges.map(Ok), fetch))
        };
        Pieces { rest, current: Bytes::new() }
    }

    /// The error behind a failed read of `open`'s result.
    pub fn read_failure(&self, key: &str, error: io::Error) -> Error {
        error
            .downcast()
            .unwrap_or_else(|error| self.invalid(key, format!("it is cut short or corrupt: {error}")))
    }

    /// The file's bytes, without their gzip or zstd compression.
    pub fn open(&self, object: &Object) -> Result<Box<dyn Read + Send>> {
        let (mut pieces, failed) = (self.pieces(object), |error| self.read_failure(&object.key, error));
        Ok(match pieces.fill_buf().map_err(failed)? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(pieces)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::with_buffer(pieces).map_err(failed)?)
            }
            start => match FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
                Some((_, kind)) => {
                    return Err(self
                        .invalid(&object.key, format!("it is {kind}, which cannot be read"))
                        .help("unpack it or save it as CSV; gzip and zstd files are read as they are"));
                }
                None => Box::new(pieces),
            },
        })
    }

    /// The same object with a local copy, if it is remote and there is room for one.
    pub fn copied(&self, object: Object) -> Result<Object> {
        if self.is_local() || object.copy.is_some() || object.bytes > self.scratch.room() / 2 {
            return Ok(object);
        }
        let Ok(mut filling) = self.scratch.optional_file() else { return Ok(object) };
        for piece in self.pieces(&object).rest {
            if io::Write::write_all(&mut filling, &piece?).is_err() {
                return Ok(object);
            }
        }
        Ok(Object { copy: Some(filling.finish()), ..object })
    }
}
