//! Files on a web server. One that serves no ranges, or cannot say when a file changed, is copied whole.

use std::{io::Write, ops::Range, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::{
    Client, Response, StatusCode, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::{
    Answer, Children, Fault, Object, Store,
    cloud::cause,
    location::{Network, decoded},
};
use crate::{config, scratch::Scratch};

const ATTEMPTS: u32 = 6;
const REDIRECTS: usize = 10;

pub struct Http {
    url: Url,
    headers: HeaderMap,
    network: Network,
    client: OnceCell<Client>,
    scratch: Arc<Scratch>,
    last_copy: Mutex<Option<Object>>,
}

enum Setback {
    /// Worth another try, perhaps after a wait that the server names.
    Passing(String, Option<Duration>),
    Final(Fault),
}

impl From<reqwest::Error> for Setback {
    fn from(error: reqwest::Error) -> Self {
        let cause = cause(&error.without_url());
        if cause.contains("certificate") {
            Self::Final(Fault::Failed(cause))
        } else {
            Self::Passing(cause, None)
        }
    }
}

fn failed(why: impl ToString) -> Setback {
    Setback::Final(Fault::Failed(why.to_string()))
}

fn text(reply: &Response, name: HeaderName) -> Option<&str> {
    reply.headers().get(name)?.to_str().ok()
}

/// Where a partial reply starts, and the size of the whole.
fn extent(reply: &Response) -> Option<(u64, u64)> {
    let (range, size) = text(reply, header::CONTENT_RANGE)?.strip_prefix("bytes ")?.split_once('/')?;
    let extent = (range.split_once('-')?.0.parse().ok()?, size.parse().ok()?);
    (reply.status() == StatusCode::PARTIAL_CONTENT).then_some(extent)
}

/// The file as a reply's headers tell of it. Its version is empty if they do not.
fn described(key: &str, bytes: u64, reply: &Response) -> Object {
    let (tag, date) = (text(reply, header::ETAG), text(reply, header::LAST_MODIFIED));
    let modified = date.and_then(|date| chrono::DateTime::parse_from_rfc2822(date).ok()).map(Into::into);
    Object {
        version: [tag, date].into_iter().flatten().collect(),
        modified,
        settles: modified.filter(|_| tag.is_none()).map(|time| time + Duration::from_secs(1)),
        ..Object::immutable(key.to_owned(), bytes)
    }
}

impl Http {
    pub fn new(
        url: Url,
        settings: &config::Http,
        network: Network,
        scratch: Arc<Scratch>,
    ) -> Result<Self, String> {
        let mut headers = HeaderMap::new();
        for (name, value) in &settings.headers {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.text()).ok());
            let (name, value) = parsed.ok_or_else(|| format!("has a header {name} that is not valid"))?;
            headers.append(name, value);
        }
        Ok(Self { url, headers, network, client: OnceCell::new(), scratch, last_copy: Mutex::new(None) })
    }

    async fn client(&self) -> reqwest::Result<&Client> {
        let build = async || {
            Client::builder()
                .user_agent(concat!("isoql/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .tls_certs_merge(reqwest::Certificate::from_pem_bundle(&self.network.authorities)?)
                .connect_timeout(self.network.timeout.min(Duration::from_secs(10)))
                .read_timeout(self.network.timeout)
                .build()
        };
        self.client.get_or_try_init(build).await
    }

    /// Follows redirects itself, so that the source's headers go to no other site.
    async fn get(&self, key: &str, range: Option<&Range<u64>>) -> Result<Response, Setback> {
        let mut url = self.url.clone();
        if decoded(url.path()) != key {
            url.set_path(&key.replace('%', "%25"));
        }
        for _ in 0..REDIRECTS {
            let mut request = self.client().await?.get(url.clone());
            if url.origin() == self.url.origin() {
                request = request.headers(self.headers.clone());
            }
            if let Some(range) = range {
                request = request.header(header::RANGE, format!("bytes={}-{}", range.start, range.end - 1));
            }
            let reply = request.send().await?;
            let (status, answer) = (reply.status(), format!("the server answered {}", reply.status()));
            match status.as_u16() {
                200 | 206 | 416 => return Ok(reply),
                300..=399
                    if let Some(next) =
                        text(&reply, header::LOCATION).and_then(|next| url.join(next).ok()) =>
                {
                    url = self
                        .network
                        .permit(next.as_str())
                        .map_err(|why| failed(format!("its redirect {why}")))?;
                }
                404 | 410 => return Err(Setback::Final(Fault::Missing)),
                408 | 429 | 500 | 502..=504 => {
                    let wait = text(&reply, header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
                    return Err(Setback::Passing(answer, wait.map(Duration::from_secs)));
                }
                _ => return Err(failed(answer)),
            }
        }
        Err(failed(format!("it redirects more than {REDIRECTS} times")))
    }

    async fn retried<T, F: Future<Output = Result<T, Setback>>>(&self, attempt: impl Fn() -> F) -> Answer<T> {
        let (started, mut failures) = (tokio::time::Instant::now(), 0);
        loop {
            let (cause, wait) = match attempt().await {
                Ok(done) => return Ok(done),
                Err(Setback::Final(fault)) => return Err(fault),
                Err(Setback::Passing(cause, wait)) => {
                    (cause, wait.unwrap_or(Duration::from_millis(100 << failures)))
                }
            };
            failures += 1;
            if failures == ATTEMPTS || started.elapsed().saturating_add(wait) > self.network.timeout {
                return Err(Fault::Failed(cause));
            }
            tokio::time::sleep(wait).await;
        }
    }

    /// Asks for one byte, since a signed URL allows no `HEAD`.
    async fn try_stat(&self, key: &str) -> Result<Object, Setback> {
        let mut reply = self.get(key, Some(&(0..1))).await?;
        match extent(&reply).map(|(_, size)| described(key, size, &reply)) {
            Some(object) if !object.version.is_empty() => return Ok(object),
            _ if reply.status() != StatusCode::OK => reply = self.get(key, None).await?,
            _ => {}
        }
        let mut object = described(key, reply.content_length().unwrap_or_default(), &reply);
        let is_settled = object.settles.is_none_or(|time| time.elapsed().is_ok());
        if let Some(copy) = self.last_copy.lock().clone().filter(|copy| *copy == object) {
            return Ok(copy);
        }
        let (mut filling, mut digest) = (self.scratch.needed_file().map_err(failed)?, Sha256::new());
        while let Some(piece) = reply.chunk().await? {
            digest.update(&piece);
            filling.write_all(&piece).map_err(failed)?;
        }
        if object.version.is_empty() || !is_settled {
            object.version = format!("{:x}", digest.finalize());
        }
        let copy = filling.finish();
        let object = Object { bytes: copy.bytes, settles: None, copy: Some(copy), ..object };
        Ok(self.last_copy.lock().insert(object).clone())
    }

    async fn try_range(&self, listed: &Object, range: &Range<u64>) -> Result<Bytes, Setback> {
        let reply = self.get(&listed.key, Some(range)).await?;
        let size = extent(&reply).map_or(listed.bytes, |(_, size)| size);
        let is_other = !listed.version.is_empty() && described(&listed.key, size, &reply) != *listed;
        match extent(&reply) {
            _ if is_other || reply.status() == StatusCode::RANGE_NOT_SATISFIABLE => {
                Err(Setback::Final(Fault::Changed))
            }
            Some((start, _)) if start == range.start => Ok(reply.bytes().await?),
            _ => Err(failed("the server did not send the range that was asked for")),
        }
    }
}

#[async_trait]
impl Store for Http {
    async fn stat(&self, key: &str) -> Answer<Object> {
        self.retried(|| self.try_stat(key)).await
    }

    async fn children(&self, _folder: &str) -> Answer<Children> {
        Err(Fault::Missing)
    }

    async fn range(&self, listed: &Object, range: Range<u64>) -> Answer<Bytes> {
        self.retried(|| self.try_range(listed, &range)).await
    }
}
