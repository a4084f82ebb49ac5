//! What each source did for a query.

use std::{sync::Arc, time::Instant};

use arrow::array::RecordBatch;
use parking_lot::Mutex;
use serde::Serialize;

use crate::sources::files::Tally;

#[derive(Debug, Serialize)]
pub struct Analysis {
    /// One for each request of the plan.
    pub sources: Vec<SourceWork>,
    pub rows: u64,
    pub milliseconds: f64,
}

/// The rows, bytes and time are absent for a file that DuckDB reads itself.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SourceWork {
    pub source: String,
    pub rows: Option<u64>,
    /// Of the rows, as Arrow.
    pub bytes: Option<u64>,
    /// From its start to its last rows.
    pub milliseconds: Option<f64>,
    /// How many join keys it was sent.
    pub keys: Option<usize>,
    /// Of a file source, the bytes fetched from its storage.
    pub read: Option<u64>,
    /// How many were read, and how many there are.
    pub files: Option<[usize; 2]>,
    pub row_groups: Option<[usize; 2]>,
    /// Whether the rows came from the columnar cache.
    pub cached: bool,
}

#[derive(Clone)]
pub(super) struct Meter {
    work: Arc<Mutex<SourceWork>>,
    pub tally: Arc<Mutex<Tally>>,
}

impl Meter {
    pub fn new(source: &str) -> Self {
        let work = SourceWork { source: source.to_owned(), ..SourceWork::default() };
        Self { work: Arc::new(Mutex::new(work)), tally: Arc::default() }
    }

    /// Starts the clock, and returns what counts each batch.
    pub fn start(&self, keys: Option<usize>) -> impl Fn(&crate::Result<RecordBatch>) + Send + use<> {
        let (work, started) = (self.work.clone(), Instant::now());
        let mut start = work.lock();
        (start.rows, start.bytes, start.milliseconds, start.keys) = (Some(0), Some(0), Some(0.0), keys);
        drop(start);
        move |batch| {
            let (Ok(batch), mut work) = (batch, work.lock()) else { return };
            let bytes: usize = batch
                .columns()
                .iter()
                .map(|column| column.to_data().get_slice_memory_size().unwrap_or(0))
                .sum();
            work.rows = work.rows.map(|rows| rows + batch.num_rows() as u64);
            work.bytes = work.bytes.map(|total| total + bytes as u64);
            work.milliseconds = Some(started.elapsed().as_secs_f64() * 1e3);
        }
    }

    pub fn read(&self) -> SourceWork {
        let Tally { ref fetched, files, row_groups, cached } = *self.tally.lock();
        let read = (files.is_some() || cached).then(|| fetched.load(std::sync::atomic::Ordering::Relaxed));
        SourceWork { read, files, row_groups, cached, ..self.work.lock().clone() }
    }
}
