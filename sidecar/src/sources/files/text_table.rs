//! A table of text files, with its partitions and its cache.

use std::sync::Arc;

use isoql_planner::catalog::Column;

use super::{
    Reader, Scan,
    cache::{Cache, Filler},
    listing::Listing,
    partitions::{Constants, Partitions},
    prune::Bounds,
    table::{batch_of, declared},
    text::{self, FileBatches, Layout, Wanted},
    uniting,
};
use crate::{
    Result,
    columns::{BATCH_ROWS, repeated},
    config::{self, FileFormat},
    parallel,
    sources::BlockingBatches,
    storage::{Object, Storage},
};

/// Only a table larger than this may be previewed from its head.
const SAMPLED_BYTES: u64 = 64 << 20;
/// Compressed text is expected to grow this many times.
const INFLATION: u64 = 4;
/// A smaller table is read faster than its cache would be.
const CACHED_BYTES: u64 = 256 << 10;

pub struct TextTable {
    pub columns: Vec<Column>,
    pub is_sampled: bool,
    config: Arc<config::File>,
    layout: Arc<dyn Layout>,
    files: Vec<TextFile>,
    /// The columns whose types were inferred without doubt, so that reading them cannot fail.
    sure: Vec<usize>,
    cache: Option<Cache>,
}

struct TextFile {
    object: Object,
    rows: u64,
    constants: Constants,
}

impl TextTable {
    pub fn describe(
        format: FileFormat,
        storage: &Storage,
        listing: &Listing,
        name: &str,
        config: &Arc<config::File>,
        accepts_sample: bool,
    ) -> Result<Self> {
        let is_packed = |file: &Object| [".gz", ".zst"].iter().any(|ending| file.key.ends_with(ending));
        let bytes: u64 =
            listing.files.iter().map(|file| file.bytes * if is_packed(file) { INFLATION } else { 1 }).sum();
        let is_sampled = accepts_sample && bytes > SAMPLED_BYTES;
        let mut objects = listing.files.clone();
        if !is_sampled && !storage.is_local() {
            let copier = storage.clone();
            let copies = parallel::map(storage.threads(), objects.into_iter().map(Ok), move |file| {
                copier.copied(file)
            });
            objects = copies.collect::<Result<_>>()?;
        }
        let survey = text::survey(format, storage, &objects, config, is_sampled)?;
        let partitions = Partitions::of(listing, &survey.columns, config);
        let found = [survey.columns, partitions.columns.clone()].concat();
        let columns = declared(found.clone(), name, config)?;
        let homes = uniting::positions(
            columns.iter().map(|column| &column.name),
            found.iter().map(|column| &column.name),
        );
        let is_sure = |at: &usize| {
            homes[*at].is_none_or(|home| found[home].ty == columns[*at].ty)
                && survey.layout.check(&columns[*at]).is_ok()
        };
        let files =
            objects.into_iter().zip(survey.rows).zip(partitions.constants(&columns, listing, storage)?);
        Ok(Self {
            sure: (0..columns.len()).filter(is_sure).collect(),
            files: files.map(|((object, rows), constants)| TextFile { object, rows, constants }).collect(),
            cache: (!is_sampled && bytes >= CACHED_BYTES && storage.scratch.budget > 0).then(Cache::default),
            config: config.clone(),
            layout: survey.layout,
            columns,
            is_sampled,
        })
    }

    pub fn rows(&self) -> u64 {
        self.files.iter().map(|file| file.rows).sum()
    }

    pub fn is_partitioned(&self) -> bool {
        !self.files[0].constants.is_empty()
    }

    pub fn reader(self: &Arc<Self>, storage: Storage, scan: Scan) -> Result<Reader> {
        let wanted: Vec<usize> = scan.read.columns.iter().map(|(at, _)| *at).collect();
        wanted.iter().try_for_each(|at| self.layout.check(&self.columns[*at]))?;
        let may_match = |file: &&usize| {
            let bounds = |at: usize| {
                self.files[**file].constants.get(&at).map(|value| Bounds::only(value, &self.columns[at].ty))
            };
            scan.pruner.may_match(&|at| bounds(at).unwrap_or_else(Bounds::unknown))
        };
        let chosen: Vec<usize> =
            Vec::from_iter(0..self.files.len()).iter().filter(may_match).copied().collect();
        let cache = self.cache.as_ref().filter(|_| scan.caches && !wanted.is_empty());
        let is_whole = chosen.len() == self.files.len();
        let cached = |cache: &Cache| {
            let soon = || (cache.wait_for_the_rest(&scan.cancelled), cache.reader(&scan.read)).1;
            cache.reader(&scan.read).or_else(|| (is_whole && !scan.is_brief).then(soon)?)
        };
        if let Some(reader) = cache.and_then(cached) {
            scan.tally.lock().cached = true;
            return Ok(reader);
        }
        scan.tally.lock().files = Some([chosen.len(), self.files.len()]);
        let (table, fills_cache) = (self.clone(), cache.is_some() && is_whole);
        Ok(Reader::Batches(Arc::new(move || {
            let batches = table.batches(&storage, &chosen, &wanted);
            Ok(if fills_cache { table.caching(batches, &storage, &wanted) } else { batches })
        })))
    }

    fn batches(self: &Arc<Self>, storage: &Storage, chosen: &[usize], wanted: &[usize]) -> BlockingBatches {
        let stored = wanted.iter().filter(|at| !self.files[0].constants.contains_key(at));
        let columns: Vec<Column> = stored.map(|at| self.columns[*at].clone()).collect();
        let batches: FileBatches = if columns.is_empty() && !self.is_sampled {
            let counts: Vec<_> = chosen.iter().map(|file| (*file, self.files[*file].rows as usize)).collect();
            Box::new(counts.into_iter().flat_map(|(file, rows)| {
                (0..rows)
                    .step_by(BATCH_ROWS)
                    .map(move |start| Ok((file, batch_of(Vec::new(), BATCH_ROWS.min(rows - start))?)))
            }))
        } else {
            let files = chosen.iter().map(|file| (*file, self.files[*file].object.clone())).collect();
            let names = self.columns.iter().map(|column| column.name.clone()).collect();
            self.layout.clone().read(
                storage.clone(),
                files,
                Wanted { config: self.config.clone(), columns, names },
            )
        };
        let (table, wanted) = (self.clone(), wanted.to_vec());
        Box::new(batches.map(move |found| {
            let (file, batch) = found?;
            let mut stored = batch.columns().iter().cloned().map(Ok);
            let array = |at: &usize| match table.files[file].constants.get(at) {
                Some(value) => Some(repeated(value, &table.columns[*at].ty, batch.num_rows())),
                None => stored.next(),
            };
            batch_of(wanted.iter().filter_map(array).collect::<Result<_>>()?, batch.num_rows())
        }))
    }

    fn filler(&self, storage: &Storage, columns: &[usize]) -> Option<Filler> {
        self.cache.as_ref()?.filler(&storage.scratch, columns, &self.columns)
    }

    /// Keeps the columns of a scan that runs to its end, and then all others, in the background.
    fn caching(
        self: &Arc<Self>,
        mut batches: BlockingBatches,
        storage: &Storage,
        wanted: &[usize],
    ) -> BlockingBatches {
        let (table, storage, mut filler) = (self.clone(), storage.clone(), self.filler(storage, wanted));
        Box::new(std::iter::from_fn(move || {
            let next = batches.next();
            match (&next, filler.take()) {
                (Some(Ok(batch)), Some(open)) => filler = open.add(batch),
                (None, Some(full)) => full.finish().into_iter().for_each(|()| table.cache_the_rest(&storage)),
                _ => {}
            }
            next
        }))
    }

    fn cache_the_rest(self: &Arc<Self>, storage: &Storage) {
        let (table, storage) = (self.clone(), storage.for_work(Default::default(), Arc::default()));
        // A file that changes meanwhile fails the read, and so ends this.
        let fill = move || {
            let mut filler = table.filler(&storage, &table.sure)?;
            for batch in table.batches(&storage, &Vec::from_iter(0..table.files.len()), &table.sure) {
                filler = filler.add(&batch.ok()?)?;
            }
            filler.finish()
        };
        if let Some(token) = self.cache.as_ref().and_then(Cache::begin_the_rest) {
            let _ = std::thread::Builder::new()
                .name(parallel::THREAD.into())
                .spawn(move || drop((fill(), token)));
        }
    }
}
