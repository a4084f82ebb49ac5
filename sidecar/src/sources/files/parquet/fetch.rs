//! Gives the Parquet reader the column chunks of one row group, a window at a time, so that neither
//! a huge row group nor a short preview fetches much at once.

use std::{
    io::{self, Read},
    ops::Range,
    sync::Arc,
};

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use parquet::{
    errors::{ParquetError, Result as ParquetResult},
    file::reader::{ChunkReader, Length},
};

use crate::{
    Error, Result,
    storage::{Object, Storage},
};

/// Fetching a gap this small costs less than another request.
const SMALL_GAP: u64 = 4 << 10;
const BRIEF_WINDOW: u64 = 128 << 10;
const ALL_WINDOWS: u64 = 24 << 20;

struct Span {
    range: Range<u64>,
    /// The bytes at hand, and where they start.
    window: Mutex<(u64, Bytes)>,
}

struct Shared {
    storage: Storage,
    object: Object,
    spans: Vec<Span>,
    /// A span's windows double from the first size to the second.
    windows: [u64; 2],
    failure: Mutex<Option<Error>>,
}

#[derive(Clone)]
pub struct Chunks(Arc<Shared>);

impl Chunks {
    pub fn new(storage: &Storage, object: &Object, mut ranges: Vec<Range<u64>>, is_brief: bool) -> Self {
        let largest = (ALL_WINDOWS / ranges.len().max(1) as u64).max(BRIEF_WINDOW);
        let first = if is_brief { BRIEF_WINDOW } else { largest };
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end + SMALL_GAP && next.end - last.start <= first;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        let spans = ranges.into_iter().map(|range| Span { range, window: Mutex::default() }).collect();
        let (storage, object) = (storage.clone(), object.clone());
        Self(Arc::new(Shared {
            storage,
            object,
            spans,
            windows: [first, largest],
            failure: Mutex::new(None),
        }))
    }

    /// The storage's own error, or else the reader's.
    pub fn failure(&self, error: impl std::fmt::Display) -> Error {
        self.0.failure.lock().take().unwrap_or_else(|| self.0.storage.invalid(&self.0.object.key, error))
    }

    /// At least `length` bytes from `start` on.
    fn at(&self, start: u64, length: u64) -> io::Result<Bytes> {
        self.0
            .fetch(start, length)
            .map_err(|error| io::Error::other(self.0.failure.lock().insert(error).to_string()))
    }
}

impl Shared {
    fn fetch(&self, start: u64, length: u64) -> Result<Bytes> {
        let end = start.saturating_add(length);
        let span = self.spans[..self.spans.partition_point(|span| span.range.start <= start)].last();
        // Old writers understate a chunk's size.
        let Some(Span { range, window }) = span.filter(|span| end <= span.range.end) else {
            return self.storage.range(&self.object, start..end);
        };
        let (from, held) = &mut *window.lock();
        let until = *from + held.len() as u64;
        if start < *from || end > until {
            let size = (2 * held.len() as u64).clamp(self.windows[0], self.windows[1]);
            let first = if range.end - range.start <= size { range.start } else { start };
            let kept = if (*from..until).contains(&first) {
                held.slice((first - *from) as usize..)
            } else {
                Bytes::new()
            };
            let rest = self
                .storage
                .range(&self.object, first + kept.len() as u64..(first + size).clamp(end, range.end))?;
            (*from, *held) = (first, if kept.is_empty() { rest } else { [kept, rest].concat().into() });
        }
        Ok(held.slice((start - *from) as usize..))
    }
}

pub struct Cursor {
    chunks: Chunks,
    at: u64,
    ahead: Bytes,
}

impl Read for Cursor {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() && !out.is_empty() {
            self.ahead = self.chunks.at(self.at, 1)?;
        }
        let count = out.len().min(self.ahead.len());
        self.ahead.copy_to_slice(&mut out[..count]);
        self.at += count as u64;
        Ok(count)
    }
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.object.bytes
    }
}

impl ChunkReader for Chunks {
    type T = Cursor;

    fn get_read(&self, start: u64) -> ParquetResult<Cursor> {
        Ok(Cursor { chunks: self.clone(), at: start, ahead: Bytes::new() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        self.at(start, length as u64).map(|bytes| bytes.slice(..length)).map_err(ParquetError::from)
    }
}
