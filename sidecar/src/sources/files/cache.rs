//! Columns of a text table, kept as Parquet. A cache belongs to one version of its files and ends with it.
//!
//! It only saves time, so whatever goes wrong in filling it is no error.

use std::{
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use ::parquet::{
    arrow::ArrowWriter,
    basic::Compression,
    file::properties::{EnabledStatistics, WriterProperties},
};
use arrow::{
    array::RecordBatch,
    datatypes::{Field, Schema, SchemaRef},
};
use isoql_planner::{Dialect, Read, catalog::Column};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Reader, parquet::direct};
use crate::{
    columns::{arrow_type, holds_interval},
    scratch::{Filling, Held, Scratch},
};

/// DuckDB's own size, which it gives to one thread.
const GROUP_ROWS: usize = 122_880;
const GROUP_BYTES: usize = 64 << 20;

struct Entry {
    columns: Vec<usize>,
    file: Arc<Held>,
}

#[derive(Default)]
pub struct Cache {
    entries: Arc<Mutex<Vec<Entry>>>,
    /// Upgrades while a filler lives, since one at a time is enough.
    filling: Mutex<Weak<()>>,
    rest: OnceLock<Weak<()>>,
}

pub struct Filler {
    writer: ArrowWriter<Filling>,
    schema: SchemaRef,
    columns: Vec<usize>,
    entries: Arc<Mutex<Vec<Entry>>>,
    _turn: Arc<()>,
}

fn covers(held: &[usize], wanted: &[usize]) -> bool {
    wanted.iter().all(|column| held.contains(column))
}

impl Cache {
    pub fn reader(&self, read: &Read) -> Option<Reader> {
        let value = |entry: &Entry, at: usize| {
            let position = entry.columns.iter().position(|held| *held == at)?;
            Some(Dialect::DuckDb.cast(&direct::column(position), &read.table.columns[at].ty))
        };
        self.entries.lock().iter().find_map(|entry| {
            let values = read.columns.iter().map(|(at, _)| value(entry, *at)).collect::<Option<Vec<_>>>()?;
            let select =
                direct::select(read, &values, &[&entry.file.path().to_string_lossy()], entry.columns.len());
            Some(Reader::Sql {
                sql: format!("({select})"),
                files: Vec::new(),
                _kept: Some(entry.file.clone()),
            })
        })
    }

    /// The first call gives a token, to be held for as long as the other columns are being added.
    pub fn begin_the_rest(&self) -> Option<Arc<()>> {
        let token = Arc::new(());
        self.rest.set(Arc::downgrade(&token)).ok().map(|()| token)
    }

    /// Reading the text again would only slow what is about to make that needless.
    pub fn wait_for_the_rest(&self, cancelled: &CancellationToken) {
        while self.rest.get().is_some_and(|rest| rest.strong_count() > 0) && !cancelled.is_cancelled() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn filler(&self, scratch: &Arc<Scratch>, columns: &[usize], table: &[Column]) -> Option<Filler> {
        let (mut filling, turn) = (self.filling.lock(), Arc::new(()));
        let is_held = self.entries.lock().iter().any(|entry| covers(&entry.columns, columns));
        // Parquet keeps an interval only to the millisecond.
        if is_held || filling.strong_count() > 0 || columns.iter().any(|at| holds_interval(&table[*at].ty)) {
            return None;
        }
        *filling = Arc::downgrade(&turn);
        let fields = columns.iter().map(|at| Field::new(format!("c{at}"), arrow_type(&table[*at].ty), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let properties = WriterProperties::builder()
            .set_compression(Compression::UNCOMPRESSED)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_dictionary_page_size_limit(64 << 10)
            .set_max_row_group_row_count(Some(GROUP_ROWS));
        let writer =
            ArrowWriter::try_new(scratch.optional_file().ok()?, schema.clone(), Some(properties.build()))
                .ok()?;
        Some(Filler { writer, schema, columns: columns.to_vec(), entries: self.entries.clone(), _turn: turn })
    }
}

impl Filler {
    pub fn add(mut self, batch: &RecordBatch) -> Option<Self> {
        self.writer.write(&RecordBatch::try_new(self.schema.clone(), batch.columns().to_vec()).ok()?).ok()?;
        if self.writer.memory_size() > GROUP_BYTES {
            self.writer.flush().ok()?;
        }
        Some(self)
    }

    pub fn finish(self) -> Option<()> {
        let (file, mut entries) = (self.writer.into_inner().ok()?.finish(), self.entries.lock());
        entries.retain(|entry| !covers(&self.columns, &entry.columns));
        entries.push(Entry { columns: self.columns, file });
        Some(())
    }
}
