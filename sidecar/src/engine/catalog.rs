//! Keeps each source's description current, and the planner built from them all.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use isoql_planner::{Catalog, Planner, catalog};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Engine;
use crate::{
    Error, Result,
    sources::{Description, Need, Source, database::Database},
};

type Described = Arc<Result<Description>>;

pub(super) struct Slot {
    pub name: String,
    pub source: Source,
    /// `None` until something needs it.
    described: Mutex<Option<Described>>,
    /// Set when a scan finds that a table has changed.
    pub stale: Arc<AtomicBool>,
    updating: Mutex<()>,
    /// Held while describing. It holds when the last description began.
    describing: tokio::sync::Mutex<Option<Instant>>,
}

/// The sources' descriptions at one moment, and a planner over them.
pub(super) struct Snapshot {
    described: Vec<Option<Described>>,
    pub planner: Arc<Planner>,
}

impl Snapshot {
    /// The description behind a plan's request.
    pub fn description(&self, source: usize) -> Result<&Description> {
        let described = self.described[source]
            .as_deref()
            .ok_or_else(|| Error::internal("a plan reads a source that is not described"))?;
        described.as_ref().map_err(Error::clone)
    }

    pub fn failures<'a>(&'a self, sources: &'a [usize]) -> impl Iterator<Item = &'a Error> {
        sources.iter().filter_map(|source| self.described[*source].as_deref()?.as_ref().err())
    }

    /// The tables of a source that could not be described, by name.
    pub fn broken_tables(&self, source: usize) -> &[(String, Error)] {
        self.description(source).map_or(&[], |description| &description.failures)
    }
}

impl Slot {
    pub fn new(source: Source, name: String) -> Self {
        Self {
            name,
            source,
            described: Mutex::new(None),
            stale: Arc::default(),
            updating: Mutex::default(),
            describing: Default::default(),
        }
    }

    /// Keeping the old description, when nothing differs, keeps the plans made from it.
    fn update(&self, describe: impl FnOnce() -> Result<Description>) {
        let mut current = self.described.lock();
        let described = describe();
        let is_same = match (current.as_deref(), &described) {
            (Some(Ok(old)), Ok(new)) => {
                new.failures.is_empty()
                    && old.failures.is_empty()
                    && old.facts == new.facts
                    && old.tables == new.tables
            }
            _ => false,
        };
        if !is_same {
            *current = Some(Arc::new(described));
        }
    }

    /// Files are checked each time, and a database's tables by each scan, or here when `again`.
    async fn refresh(&self, need: &Need, again: bool) {
        match &self.source {
            Source::File(files) => {
                let (source, need, cancelled) = (files.clone(), need.clone(), CancellationToken::new());
                let _stop_on_drop = cancelled.clone().drop_guard();
                let listed = tokio::task::spawn_blocking(move || source.refresh(&need, &cancelled)).await;
                self.update(|| listed.map_err(Error::internal).flatten().and_then(|()| files.description()));
            }
            Source::Database(database) => {
                self.list(database, again).await;
                database.infer(need, again).await;
                // Another query may have inferred what this one needs, and been cancelled before it got here.
                let _one_at_a_time = self.updating.lock();
                if database.has_news() {
                    self.update(|| database.description());
                }
            }
        }
    }

    /// A dead database is tried again only for a query that cannot do without it.
    async fn list(&self, database: &Database, again: bool) {
        let is_current = || !again && self.described.lock().is_some() && !self.stale.load(Ordering::Relaxed);
        if is_current() {
            return;
        }
        let asked = Instant::now();
        let mut began = self.describing.lock().await;
        // Whoever held the lock may have done the work.
        if began.is_none_or(|began| began <= asked) && !is_current() {
            let started = Instant::now();
            database.list().await;
            *began = Some(started);
            self.update(|| database.description());
            self.stale.store(false, Ordering::Relaxed);
        }
    }
}

impl Engine {
    /// Brings some sources up to date, and gives the catalog as it then stands.
    pub(super) async fn refresh(&self, sources: &[usize], need: &Need, again: bool) -> Arc<Snapshot> {
        futures::future::join_all(sources.iter().map(|source| self.slots[*source].refresh(need, again)))
            .await;
        let mut snapshot = self.snapshot.lock();
        let described: Vec<_> = self.slots.iter().map(|slot| slot.described.lock().clone()).collect();
        let address = |described: &Option<Described>| described.as_ref().map(Arc::as_ptr);
        match &*snapshot {
            Some(current) if current.described.iter().map(address).eq(described.iter().map(address)) => {
                current.clone()
            }
            _ => snapshot.insert(Arc::new(self.snapshot_of(described))).clone(),
        }
    }

    fn snapshot_of(&self, described: Vec<Option<Described>>) -> Snapshot {
        let source = |(slot, described): (&Slot, &Option<Described>)| {
            let (tables, unavailable) = match described.as_deref() {
                Some(Ok(description)) => (description.tables.clone(), None),
                Some(Err(error)) => (Vec::new(), Some(error.to_string())),
                // No query has named it yet, but its name can be suggested.
                None if slot.source.is_one_table() => (
                    vec![Arc::new(catalog::Table { path: vec![slot.name.clone()], ..Default::default() })],
                    None,
                ),
                None => (Vec::new(), None),
            };
            catalog::Source { name: slot.name.clone(), kind: slot.source.kind(), tables, unavailable }
        };
        let catalog =
            Catalog::new(self.slots.iter().zip(&described).map(source).collect(), self.views.clone());
        Snapshot { described, planner: Planner::new(catalog).into() }
    }
}
