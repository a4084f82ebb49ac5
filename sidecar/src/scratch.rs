//! The private folder for copies, caches and spills. It is bounded, and ends with the process.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tempfile::{TempDir, TempPath};

pub const DEFAULT_MEGABYTES: u64 = 20_480;

pub struct Scratch {
    /// Made on first use.
    folder: Mutex<Option<TempDir>>,
    /// The bytes that may be kept for speed alone.
    pub budget: u64,
    used: AtomicU64,
    is_closed: AtomicBool,
}

/// A file in the folder. Dropping it removes it.
pub struct Held {
    path: TempPath,
    pub bytes: u64,
    scratch: Arc<Scratch>,
}

/// Fills a held file, and fails with `StorageFull` once the folder would pass its limit.
pub struct Filling {
    file: File,
    held: Held,
    limit: u64,
}

impl Scratch {
    pub fn new(megabytes: u64) -> Self {
        Self {
            folder: Mutex::new(None),
            budget: megabytes.saturating_mul(1 << 20),
            used: AtomicU64::new(0),
            is_closed: AtomicBool::new(false),
        }
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        let mut folder = self.folder.lock();
        if let Some(folder) = &*folder {
            return Ok(folder.path().to_owned());
        }
        if self.is_closed.load(Relaxed) {
            return Err(io::Error::other("the engine has closed"));
        }
        let mut private = tempfile::Builder::new();
        #[cfg(unix)]
        private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(folder.insert(private.prefix("isoql-").tempdir()?).path().to_owned())
    }

    pub fn room(&self) -> u64 {
        self.budget.saturating_sub(self.used.load(Relaxed))
    }

    /// A file that only saves time.
    pub fn optional_file(self: &Arc<Self>) -> io::Result<Filling> {
        self.file(self.budget)
    }

    /// A file without which the data cannot be read, so a small budget does not stop it.
    pub fn needed_file(self: &Arc<Self>) -> io::Result<Filling> {
        self.file(self.budget.max(DEFAULT_MEGABYTES << 20))
    }

    fn file(self: &Arc<Self>, limit: u64) -> io::Result<Filling> {
        let (file, path) = tempfile::NamedTempFile::with_prefix_in("copy-", self.folder()?)?.into_parts();
        Ok(Filling { file, held: Held { path, bytes: 0, scratch: self.clone() }, limit })
    }

    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.folder.lock().take();
    }
}

impl Held {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.scratch.used.fetch_sub(self.bytes, Relaxed);
    }
}

impl Filling {
    pub fn finish(self) -> Arc<Held> {
        Arc::new(self.held)
    }
}

impl Write for Filling {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len() as u64;
        self.held.bytes += count;
        if self.held.scratch.used.fetch_add(count, Relaxed) + count > self.limit {
            let why = format!(
                "its copy is past the limit of {} MB, which [cache] megabytes sets",
                self.limit >> 20
            );
            return Err(io::Error::new(io::ErrorKind::StorageFull, why));
        }
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
