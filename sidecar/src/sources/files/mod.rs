//! File sources: one table, or a folder with a table for each file and subfolder. Every call blocks.
//!
//! Invariant: a table's files are listed again for each query, so nothing stale is ever served.

mod cache;
mod delta;
mod iceberg;
mod listing;
mod parquet;
mod partitions;
mod prune;
mod table;
mod text;
mod text_table;
mod uniting;

use std::sync::Arc;

use indexmap::IndexMap;
use isoql_planner::{Code, catalog::Table};
pub use listing::stem;
use parking_lot::Mutex;
pub use prune::Pruner;
pub use table::{FileTable, Reader, Scan, Tally};
use tokio_util::sync::CancellationToken;

use super::{Description, Facts, Need};
use crate::{
    Error, Result, config,
    scratch::Scratch,
    storage::{Location, Storage},
};

pub struct FileSource {
    name: String,
    config: Arc<config::File>,
    location: Location,
    /// By name, as last listed.
    tables: Mutex<IndexMap<String, Arc<Entry>>>,
}

#[derive(Default)]
struct Entry {
    key: String,
    /// `None` until a query names the table.
    described: Mutex<Option<Result<Arc<FileTable>>>>,
    describing: Mutex<()>,
}

impl FileSource {
    pub fn new(name: &str, config: config::File, scratch: &Arc<Scratch>) -> Result<Self> {
        let travels = [config.version.is_some(), config.snapshot_id.is_some(), config.as_of.is_some()];
        let checked = match () {
            _ if travels.iter().filter(|given| **given).count() > 1 => {
                Err("can have only one of version, snapshot_id and as_of")
            }
            _ if config.as_of.is_some() && table::as_of(&config).is_none() => {
                Err("needs an as_of such as 2025-03-04T12:00:00Z")
            }
            _ if config.namespace && !config.schema.is_empty() => {
                Err("is a namespace, and a schema describes one table")
            }
            _ => text::check_settings(&config),
        };
        checked.map_err(|why| Error::new(Code::InvalidConfig, format!("the source {name} {why}")))?;
        let location = Location::new(name, &config, scratch)?;
        let only = (!config.namespace)
            .then(|| (name.to_owned(), Arc::new(Entry { key: location.key.clone(), ..Entry::default() })));
        Ok(Self {
            name: name.to_owned(),
            config: Arc::new(config),
            location,
            tables: Mutex::new(only.into_iter().collect()),
        })
    }

    pub fn is_namespace(&self) -> bool {
        self.config.namespace
    }

    /// The local file or folder that DuckDB must be allowed to open.
    pub fn reach(&self) -> Option<&str> {
        self.location.storage.is_local().then(|| listing::root(&self.location.key))
    }

    fn path_of(&self, table: &str) -> Vec<String> {
        self.is_namespace().then(|| self.name.clone()).into_iter().chain([table.to_owned()]).collect()
    }

    /// Brings the needed tables up to date. The error is the whole source's: a table's own is in `description`.
    pub fn refresh(&self, need: &Need, cancelled: &CancellationToken) -> Result<()> {
        let storage = || self.location.storage.for_work(cancelled.clone(), Arc::default());
        if self.is_namespace() {
            let (listed, mut tables) =
                (listing::namespace(&storage(), &self.location.key)?, self.tables.lock());
            let entry = |(name, key): (String, String)| {
                let known = tables.get(&name).filter(|entry| entry.key == key).cloned();
                (name, known.unwrap_or_else(|| Arc::new(Entry { key, ..Entry::default() })))
            };
            *tables = listed.into_iter().map(entry).collect();
        }
        let tables = self.tables.lock().clone();
        for (name, entry) in tables.iter().filter(|(name, _)| !self.is_namespace() || need.includes(name)) {
            if let Err(error) = self.refresh_table(name, entry, storage(), need.accepts_sample)
                && !cancelled.is_cancelled()
            {
                *entry.described.lock() = Some(Err(error));
            }
        }
        Ok(())
    }

    fn refresh_table(&self, name: &str, entry: &Entry, storage: Storage, accepts_sample: bool) -> Result<()> {
        let listing = listing::table(&storage, &entry.key, self.config.format)?;
        let is_current = || matches!(&*entry.described.lock(), Some(Ok(table)) if table.listing == listing && (accepts_sample || !table.table.sampled));
        if is_current() {
            return Ok(());
        }
        let _only_one = entry.describing.lock();
        if !is_current() {
            let table = FileTable::describe(self, self.path_of(name), storage, listing, accepts_sample)?;
            *entry.described.lock() = Some(Ok(Arc::new(table)));
        }
        Ok(())
    }

    /// The tables as they were last seen. One that no query has named has no columns yet.
    pub fn description(&self) -> Result<Description> {
        let mut description = Description::default();
        for (name, entry) in &*self.tables.lock() {
            match entry.described.lock().clone() {
                None => {
                    description.tables.push(Arc::new(Table { path: self.path_of(name), ..Table::default() }))
                }
                Some(Err(error)) if self.is_namespace() => description.failures.push((name.clone(), error)),
                Some(described) => {
                    let files = described?;
                    description.tables.push(files.table.clone());
                    let facts = Facts { rows: files.rows as f64, signature: files.serial.to_string() };
                    description.facts.insert(files.table.path.clone(), facts);
                    description.files.insert(files.table.path.clone(), files);
                }
            }
        }
        Ok(description)
    }
}
