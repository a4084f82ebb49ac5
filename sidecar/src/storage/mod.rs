//! Where files are kept, whatever their format. Every call blocks.
//!
//! Invariant: a read gives exactly the bytes of the version that was listed, or an error.

mod azure;
mod cloud;
mod http;
mod local;
mod location;
mod object_store_view;
mod s3;
mod sftp;
mod stream;

use std::{
    fmt::Display,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use async_trait::async_trait;
use bytes::Bytes;
use isoql_planner::Code;
pub use location::{Location, decoded};
pub use object_store_view::ObjectStoreView;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Result,
    scratch::{Held, Scratch},
};

/// Symbolic links can make a folder hold itself.
const DEEPEST_FOLDER: usize = 32;

/// One version of one file.
#[derive(Clone, Default)]
pub struct Object {
    /// Its path within the storage.
    pub key: String,
    pub bytes: u64,
    /// Changes when the content does. Empty for a file that a table's log promises never changes.
    pub version: String,
    modified: Option<SystemTime>,
    /// Until then a write could leave `version` as it is, since clocks tick.
    settles: Option<SystemTime>,
    /// A local copy, which is read in its place.
    pub copy: Option<Arc<Held>>,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        (&self.key, self.bytes, &self.version) == (&other.key, other.bytes, &other.version)
    }
}

impl Object {
    pub fn immutable(key: String, bytes: u64) -> Self {
        Self { key, bytes, ..Self::default() }
    }

    pub fn file_name(&self) -> &str {
        file_name(&self.key)
    }
}

pub fn file_name(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') {
        format!("{folder}{name}")
    } else {
        format!("{folder}/{name}")
    }
}

/// What a folder holds. A folder that does not exist holds nothing.
#[derive(Default)]
pub struct Children {
    pub files: Vec<Object>,
    pub folders: Vec<String>,
}

/// Why a store did not give what was asked. The text holds no secret.
#[derive(Debug)]
enum Fault {
    Missing,
    Changed,
    Failed(String),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

type Answer<T> = Result<T, Fault>;

#[async_trait]
trait Store: Send + Sync {
    /// `Missing` for a folder too.
    async fn stat(&self, key: &str) -> Answer<Object>;

    async fn children(&self, folder: &str) -> Answer<Children>;

    /// Every file under a folder, from a store that can list them all at once.
    async fn descendants(&self, _folder: &str) -> Option<Answer<Vec<Object>>> {
        None
    }

    async fn range(&self, object: &Object, range: Range<u64>) -> Answer<Bytes>;
}

/// A store, as one piece of work uses it: with its own count of bytes, and its own way to stop.
#[derive(Clone)]
pub struct Storage {
    store: Arc<dyn Store>,
    /// What comes before a key in a file's full name: nothing for a local file.
    pub origin: Arc<str>,
    pub scratch: Arc<Scratch>,
    pub fetched: Arc<AtomicU64>,
    cancelled: CancellationToken,
    runtime: tokio::runtime::Handle,
}

/// The bytes that the process has read from any storage, for a display of progress.
pub static TOTAL_FETCHED: AtomicU64 = AtomicU64::new(0);

impl Storage {
    pub fn for_work(&self, cancelled: CancellationToken, fetched: Arc<AtomicU64>) -> Self {
        Self { cancelled, fetched, ..self.clone() }
    }

    pub fn is_local(&self) -> bool {
        self.origin.is_empty()
    }

    /// How many reads are worth having under way at once.
    pub fn threads(&self) -> usize {
        crate::parallel::cores().max(if self.is_local() { 1 } else { 8 })
    }

    pub fn name(&self, key: &str) -> String {
        if self.is_local() {
            key.to_owned()
        } else {
            format!("{}/{}", self.origin, key.trim_start_matches('/'))
        }
    }

    /// The key of a file that a table's log names in full. It must be in this storage.
    pub fn key_of(&self, url: &str) -> Result<String> {
        let place = |url: &'_ str| url.split_once("://").map_or(url, |(_, rest)| rest).to_owned();
        let key = match url.strip_prefix("file:").or(url.starts_with('/').then_some(url)) {
            Some(path) => self.is_local().then(|| format!("/{}", path.trim_start_matches('/'))),
            None if self.is_local() => None,
            None => place(url).strip_prefix(&format!("{}/", place(&self.origin))).map(str::to_owned),
        };
        let outside = || {
            Error::new(Code::InvalidData, format!("the table refers to {url}, which is outside its storage"))
        };
        key.ok_or_else(outside)
    }

    pub fn unreadable(&self, key: &str, cause: impl Display) -> Error {
        Error::new(Code::SourceUnavailable, format!("cannot read {}: {cause}", self.name(key)))
    }

    pub fn invalid(&self, key: &str, fault: impl Display) -> Error {
        Error::new(Code::InvalidData, format!("{}: {fault}", self.name(key)))
    }

    /// `None` for what is missing.
    fn wait<T>(&self, key: &str, answer: impl Future<Output = Answer<T>>) -> Result<Option<T>> {
        match self.runtime.block_on(self.cancelled.run_until_cancelled(answer)) {
            Some(Ok(found)) => Ok(Some(found)),
            Some(Err(Fault::Missing)) => Ok(None),
            Some(Err(Fault::Changed)) => Err(Error::changed(self.name(key))),
            Some(Err(Fault::Failed(cause))) => Err(self.unreadable(key, cause)),
            None => Err(Error::cancelled()),
        }
    }

    pub fn stat(&self, key: &str) -> Result<Option<Object>> {
        self.wait(key, self.store.stat(key))
    }

    pub fn existing(&self, key: &str) -> Result<Object> {
        self.stat(key)?.ok_or_else(|| self.unreadable(key, "there is no such file"))
    }

    /// Both lists are sorted.
    pub fn children(&self, folder: &str) -> Result<Children> {
        let mut children = self.wait(folder, self.store.children(folder))?.unwrap_or_default();
        children.files.sort_by(|a, b| a.key.cmp(&b.key));
        children.folders.sort();
        Ok(children)
    }

    /// The files under a folder, sorted. It may leave out those past `levels`, or in a folder that is not `wanted`.
    pub fn descendants(
        &self,
        folder: &str,
        levels: usize,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Object>> {
        let at_once =
            async { if levels > 1 { self.store.descendants(folder).await.transpose() } else { Ok(None) } };
        let (mut files, mut pending) = match self.wait(folder, at_once)?.flatten() {
            Some(files) => (files, Vec::new()),
            None => (Vec::new(), vec![(folder.to_owned(), 1)]),
        };
        while let Some((inner, level)) = pending.pop() {
            if level > DEEPEST_FOLDER {
                return Err(
                    self.unreadable(folder, format!("its folders nest more than {DEEPEST_FOLDER} deep"))
                );
            }
            let children = self.children(&inner)?;
            files.extend(children.files);
            let deeper = children.folders.into_iter().filter(|key| level < levels && wanted(file_name(key)));
            pending.extend(deeper.map(|key| (key, level + 1)));
        }
        files.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(files)
    }

    pub fn range(&self, object: &Object, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > object.bytes {
            return Err(self.invalid(&object.key, "it refers to bytes past its end"));
        }
        let wanted = range.end - range.start;
        let read = async {
            match &object.copy {
                _ if wanted == 0 => Ok(Bytes::new()),
                Some(copy) => local::read_range(&mut std::fs::File::open(copy.path())?, range),
                None => self.store.range(object, range).await,
            }
        };
        let bytes = self.wait(&object.key, read)?.ok_or_else(|| {
            // A listed file that is gone has changed. A log that names a missing one is broken.
            if object.version.is_empty() {
                self.unreadable(&object.key, "the table needs this file, and it is missing")
            } else {
                Error::changed(self.name(&object.key))
            }
        })?;
        if bytes.len() as u64 != wanted {
            return Err(self.unreadable(&object.key, format!("{} of {wanted} bytes arrived", bytes.len())));
        }
        self.fetched.fetch_add(if object.copy.is_none() { wanted } else { 0 }, Relaxed);
        TOTAL_FETCHED.fetch_add(wanted, Relaxed);
        Ok(bytes)
    }

    pub fn whole(&self, object: &Object) -> Result<Bytes> {
        self.range(object, 0..object.bytes)
    }

    /// Fails if a file that was read by other means is no longer the version that was listed.
    pub fn check(&self, object: &Object) -> Result<()> {
        let is_fixed = object.copy.is_some() || object.version.is_empty();
        if is_fixed || self.stat(&object.key)?.as_ref() == Some(object) {
            return Ok(());
        }
        Err(Error::changed(self.name(&object.key)))
    }
}

/// Waits until any further write to these files is sure to change their versions.
pub fn settle(objects: &[Object]) {
    let waits = objects.iter().filter_map(|object| object.settles?.duration_since(SystemTime::now()).ok());
    // A time far ahead comes from a wrong clock, and waiting for it would prove nothing.
    std::thread::sleep(waits.filter(|wait| *wait <= Duration::from_secs(3)).max().unwrap_or_default());
}
