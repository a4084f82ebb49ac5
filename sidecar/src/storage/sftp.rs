//! Files on an SFTP server, over one session that is opened again when it breaks.

mod login;

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use login::{Login, Session};
use russh_sftp::{
    client::{RawSftpSession, error::Error as SftpError},
    protocol::{FileAttributes, OpenFlags, SftpHandle, StatusCode},
};

use super::{Answer, Children, Fault, Object, Store, join};
use crate::config;

/// Every server gives this much at once.
const PACKET: u64 = 32 << 10;
const PACKETS_IN_FLIGHT: usize = 64;

pub struct Sftp {
    login: Login,
    session: tokio::sync::Mutex<Option<Arc<Session>>>,
}

type Reply<T> = Result<T, SftpError>;

fn object(key: String, facts: &FileAttributes) -> Object {
    let modified = facts.mtime.map(|seconds| UNIX_EPOCH + Duration::from_secs(seconds.into()));
    Object {
        version: format!("{:?}", facts.mtime),
        modified,
        settles: modified.map(|time| time + Duration::from_millis(1_020)),
        ..Object::immutable(key, facts.size.unwrap_or_default())
    }
}

/// `None` at the end of a file or a folder.
fn unless_ended<T>(reply: Reply<T>) -> Reply<Option<T>> {
    match reply {
        Err(SftpError::Status(status)) if status.status_code == StatusCode::Eof => Ok(None),
        other => other.map(Some),
    }
}

async fn packet(sftp: &RawSftpSession, file: &SftpHandle, range: Range<u64>) -> Reply<Vec<u8>> {
    let mut bytes = Vec::new();
    while let at = range.start + bytes.len() as u64
        && at < range.end
        && let Some(reply) = unless_ended(sftp.read(file.clone(), at, (range.end - at) as u32).await)?
        && !reply.data.is_empty()
    {
        bytes.extend(reply.data);
    }
    Ok(bytes)
}

async fn read(session: Arc<Session>, key: &str, range: Range<u64>) -> Reply<(Vec<u8>, Object)> {
    let sftp = &session.sftp;
    let file = sftp.open(key, OpenFlags::READ, FileAttributes::empty()).await?.handle;
    let starts = stream::iter(range.clone().step_by(PACKET as usize));
    let packets = starts.map(|start| packet(sftp, &file, start..range.end.min(start + PACKET)));
    let bytes = packets.buffered(PACKETS_IN_FLIGHT).try_concat().await;
    let facts = sftp.fstat(file.clone()).await;
    sftp.close(file).await?;
    Ok((bytes?, object(key.to_owned(), &facts?.attrs)))
}

async fn list(session: Arc<Session>, folder: &str) -> Reply<Children> {
    let (sftp, mut children) = (&session.sftp, Children::default());
    let listing = sftp.opendir(folder).await?.handle;
    while let Some(page) = unless_ended(sftp.readdir(listing.clone()).await)? {
        for entry in page.files.into_iter().filter(|entry| entry.filename != "." && entry.filename != "..") {
            let key = join(folder, &entry.filename.to_string());
            let facts =
                if entry.attrs.file_type().is_symlink() { sftp.stat(&key).await?.attrs } else { entry.attrs };
            if facts.file_type().is_dir() {
                children.folders.push(key)
            } else {
                children.files.push(object(key, &facts))
            }
        }
    }
    sftp.close(listing).await?;
    Ok(children)
}

impl Sftp {
    pub fn new(authority: &str, settings: &config::Sftp, timeout: Duration) -> Result<Self, String> {
        Ok(Self { login: Login::new(authority, settings, timeout)?, session: Default::default() })
    }

    async fn ask<T, F: Future<Output = Reply<T>>>(&self, request: impl Fn(Arc<Session>) -> F) -> Answer<T> {
        let mut broken: Option<Arc<Session>> = None;
        loop {
            let session = {
                let mut current = self.session.lock().await;
                let is_usable = |open: &&Arc<Session>| {
                    !open.is_closed() && !broken.as_ref().is_some_and(|old| Arc::ptr_eq(old, open))
                };
                match current.as_ref().filter(is_usable) {
                    Some(open) => open.clone(),
                    None => current.insert(Arc::new(self.login.connect().await?)).clone(),
                }
            };
            match request(session.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(SftpError::Status(status)) if status.status_code == StatusCode::NoSuchFile => {
                    return Err(Fault::Missing);
                }
                Err(error) if matches!(error, SftpError::Status(_)) || broken.is_some() => {
                    return Err(error.into());
                }
                Err(_) => broken = Some(session),
            }
        }
    }
}

#[async_trait]
impl Store for Sftp {
    async fn stat(&self, key: &str) -> Answer<Object> {
        let facts = self.ask(|session| async move { session.sftp.stat(key).await }).await?.attrs;
        if facts.file_type().is_dir() { Err(Fault::Missing) } else { Ok(object(key.to_owned(), &facts)) }
    }

    async fn children(&self, folder: &str) -> Answer<Children> {
        self.ask(|session| list(session, folder)).await
    }

    async fn range(&self, listed: &Object, range: Range<u64>) -> Answer<Bytes> {
        let (bytes, found) = self.ask(|session| read(session, &listed.key, range.clone())).await?;
        if listed.version.is_empty() || found == *listed { Ok(bytes.into()) } else { Err(Fault::Changed) }
    }
}
