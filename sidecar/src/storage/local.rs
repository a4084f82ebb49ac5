//! This machine's files. A pipe can be read only once, so it is copied when it is first seen.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read, Seek},
    ops::Range,
    sync::{Arc, OnceLock},
    time::{Duration, UNIX_EPOCH},
};

use async_trait::async_trait;
use bytes::Bytes;

use super::{Answer, Children, Fault, Object, Store, join};
use crate::scratch::Scratch;

pub const STANDARD_INPUT: &str = "standard input";

pub struct Local {
    scratch: Arc<Scratch>,
    /// A failure is kept too, since a second try would see only the rest of the data.
    piped: OnceLock<Result<Object, String>>,
}

fn fault(error: io::Error) -> Fault {
    use io::ErrorKind::{NotADirectory, NotFound};
    if matches!(error.kind(), NotFound | NotADirectory) { Fault::Missing } else { error.into() }
}

fn object(key: String, facts: &Metadata) -> Object {
    let modified =
        facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    // The inode's change time is one that no tool can set back.
    #[cfg(unix)]
    let (inode, changed) = {
        use std::os::unix::fs::MetadataExt;
        (facts.ino(), Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32))
    };
    #[cfg(not(unix))]
    let (inode, changed) = (0, modified);
    let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(11) };
    Object {
        key,
        bytes: facts.len(),
        version: format!("{inode} {modified:?} {changed:?}"),
        modified: facts.modified().ok(),
        settles: UNIX_EPOCH.checked_add(changed + tick),
        copy: None,
    }
}

pub fn read_range(file: &mut File, range: Range<u64>) -> Answer<Bytes> {
    let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
    file.seek(io::SeekFrom::Start(range.start))?;
    file.take(range.end - range.start).read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

impl Local {
    pub fn new(scratch: Arc<Scratch>) -> Self {
        Self { scratch, piped: OnceLock::new() }
    }

    fn piped(&self, key: &str) -> Answer<Object> {
        let copy = || -> io::Result<Object> {
            let mut filling = self.scratch.needed_file()?;
            let pipe: Box<dyn Read> =
                if key == STANDARD_INPUT { Box::new(io::stdin()) } else { Box::new(File::open(key)?) };
            let bytes = io::copy(&mut io::BufReader::with_capacity(1 << 16, pipe), &mut filling)?;
            Ok(Object { copy: Some(filling.finish()), ..Object::immutable(key.to_owned(), bytes) })
        };
        self.piped.get_or_init(|| copy().map_err(|error| error.to_string())).clone().map_err(Fault::Failed)
    }
}

#[async_trait]
impl Store for Local {
    async fn stat(&self, key: &str) -> Answer<Object> {
        if key == STANDARD_INPUT {
            return self.piped(key);
        }
        match fs::metadata(key).map_err(fault)? {
            facts if facts.is_file() => Ok(object(key.to_owned(), &facts)),
            #[cfg(unix)]
            facts if std::os::unix::fs::FileTypeExt::is_fifo(&facts.file_type()) => self.piped(key),
            facts if facts.is_dir() => Err(Fault::Missing),
            _ => Err(Fault::Failed("it is not a file, a folder or a pipe".into())),
        }
    }

    async fn children(&self, folder: &str) -> Answer<Children> {
        let mut children = Children::default();
        for entry in fs::read_dir(folder).map_err(fault)? {
            let name = entry?.file_name().into_string();
            let name =
                name.map_err(|name| Fault::Failed(format!("the name {} is not UTF-8", name.display())))?;
            let key = join(folder, &name);
            match fs::metadata(&key) {
                Ok(facts) if facts.is_dir() => children.folders.push(key),
                Ok(facts) if facts.is_file() => children.files.push(object(key, &facts)),
                // Writers and editors leave hidden files and links that come and go.
                Err(error) if !name.starts_with(['.', '_']) => {
                    return Err(Fault::Failed(format!("{name}: {error}")));
                }
                _ => {}
            }
        }
        Ok(children)
    }

    async fn range(&self, listed: &Object, range: Range<u64>) -> Answer<Bytes> {
        let mut file = File::open(&listed.key).map_err(fault)?;
        let bytes = read_range(&mut file, range)?;
        if !listed.version.is_empty() && object(listed.key.clone(), &file.metadata()?) != *listed {
            return Err(Fault::Changed);
        }
        Ok(bytes)
    }
}
