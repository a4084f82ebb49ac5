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

use super::Engine;
use crate::{
    Error, Result,
    duck::Duck,
    sources::{Description, Source},
};

type Described = Arc<Result<Description>>;

pub(super) struct Slot {
    pub name: String,
    pub source: Source,
    /// `None` until something needs it.
    described: Mutex<Option<Described>>,
    /// Set when a scan finds that a table has changed.
    pub stale: Arc<AtomicBool>,
    /// Held while describing. It holds when the last description began.
    describing: tokio::sync::Mutex<Option<Instant>>,
}

/// The sources' descriptions at one moment, and a planner over them.
pub(super) struct Snapshot {
    described: Vec<Option<Described>>,
    pub planner: Planner,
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
}

impl Slot {
    pub fn new(source: Source, name: String) -> Self {
        Self {
            name,
            source,
            described: Mutex::new(None),
            stale: Arc::default(),
            describing: Default::default(),
        }
    }

    /// A file is checked each time, and a database's tables by each scan, or here when `again`.
    fn is_current(&self, again: bool) -> bool {
        let described = self.described.lock().clone();
        match (&self.source, described.as_deref()) {
            (Source::File(file), Some(Ok(Description { layout: Some(layout), .. }))) => {
                file.files().is_ok_and(|files| files == layout.files)
            }
            // A dead database is tried again only for a query that cannot do without it.
            (Source::Database(_), Some(_)) => !again && !self.stale.load(Ordering::Relaxed),
            _ => false,
        }
    }

    async fn refresh(&self, again: bool, duck: &Arc<Duck>) {
        if self.is_current(again) {
            return;
        }
        let asked = Instant::now();
        let mut began = self.describing.lock().await;
        // Whoever held the lock may have done the work.
        if began.is_some_and(|began| began > asked) || self.is_current(again) {
            return;
        }
        let started = Instant::now();
        let described = match &self.source {
            Source::Database(database) => database.describe().await,
            Source::File(file) => {
                let (file, duck) = (file.clone(), duck.clone());
                tokio::task::spawn_blocking(move || file.describe(file.files()?, &duck))
                    .await
                    .unwrap_or_else(|error| Err(Error::internal(error)))
            }
        };
        *began = Some(started);
        self.stale.store(false, Ordering::Relaxed);
        let mut current = self.described.lock();
        // Keeping the old one, when nothing differs, keeps the plans made from it.
        let is_same = match (current.as_deref(), &described) {
            (Some(Ok(old)), Ok(new)) => {
                new.layout.is_none() && old.tables == new.tables && old.facts == new.facts
            }
            _ => false,
        };
        if !is_same {
            *current = Some(Arc::new(described));
        }
    }
}

impl Engine {
    /// Brings some sources up to date, and gives the catalog as it then stands.
    pub(super) async fn refresh(&self, sources: &[usize], again: bool) -> Arc<Snapshot> {
        futures::future::join_all(
            sources.iter().map(|source| self.slots[*source].refresh(again, &self.duck)),
        )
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
        Snapshot { described, planner: Planner::new(catalog) }
    }
}
