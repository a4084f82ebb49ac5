//! S3 and Azure, through `object_store`.

use std::{error::Error, ops::Range, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{TryStreamExt, future::BoxFuture};
use object_store::{
    BackoffConfig, Certificate, ClientOptions, GetOptions, ObjectMeta, ObjectStore, RetryConfig, path::Path,
};
use tokio::sync::OnceCell;

use super::{Answer, Children, Fault, Object, Store, location::Network};

/// Builds the client, which may read credential files and ask for a bucket's region.
pub type Connector = Box<dyn Fn() -> BoxFuture<'static, Answer<Arc<dyn ObjectStore>>> + Send + Sync>;

pub struct Cloud {
    connector: Connector,
    client: OnceCell<Arc<dyn ObjectStore>>,
}

impl Network {
    /// An endpoint must be permitted before it is used with these.
    pub fn client_options(&self) -> Answer<ClientOptions> {
        let options = ClientOptions::new()
            .with_allow_http(true)
            .with_timeout_disabled()
            .with_read_timeout(self.timeout)
            .with_connect_timeout(self.timeout.min(Duration::from_secs(10)));
        let authorities = Certificate::from_pem_bundle(&self.authorities).map_err(fault)?;
        Ok(authorities.into_iter().fold(options, ClientOptions::with_root_certificate))
    }

    pub fn retries(&self) -> RetryConfig {
        RetryConfig { backoff: BackoffConfig::default(), max_retries: 8, retry_timeout: self.timeout }
    }
}

/// The deepest cause, without URLs or a reply's body, either of which can hold a signature or a token.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    let deepest =
        std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string();
    let code = deepest.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    let words = deepest.split(['<', '{', '\u{feff}']).next().unwrap_or_default().split_whitespace();
    words.filter(|word| !word.contains("://")).chain(code).collect::<Vec<_>>().join(" ")
}

pub fn fault(error: object_store::Error) -> Fault {
    use object_store::Error::*;
    match (&error, cause(&error)) {
        (NotFound { .. }, _) => Fault::Missing,
        (Precondition { .. }, _) => Fault::Changed,
        (PermissionDenied { .. } | Unauthenticated { .. }, cause) => {
            Fault::Failed(format!("access is denied: {cause}"))
        }
        (_, cause) => Fault::Failed(cause),
    }
}

fn object(meta: ObjectMeta) -> Object {
    // Azure quotes an ETag in a header, and not in a listing.
    let version = meta.e_tag.map_or_else(
        || format!("@{}", meta.last_modified.timestamp()),
        |tag| tag.trim_matches('"').to_owned(),
    );
    Object {
        version,
        modified: Some(meta.last_modified.into()),
        ..Object::immutable(meta.location.into(), meta.size)
    }
}

impl Cloud {
    pub fn new(connector: Connector) -> Self {
        Self { connector, client: OnceCell::new() }
    }

    async fn client(&self) -> Answer<&Arc<dyn ObjectStore>> {
        self.client.get_or_try_init(&self.connector).await
    }
}

#[async_trait]
impl Store for Cloud {
    async fn stat(&self, key: &str) -> Answer<Object> {
        if key.is_empty() || key.ends_with('/') {
            return Err(Fault::Missing);
        }
        let head = GetOptions { head: true, ..GetOptions::default() };
        Ok(object(self.client().await?.get_opts(&Path::parse(key)?, head).await.map_err(fault)?.meta))
    }

    async fn children(&self, folder: &str) -> Answer<Children> {
        let listed =
            self.client().await?.list_with_delimiter(Some(&Path::parse(folder)?)).await.map_err(fault)?;
        Ok(Children {
            files: listed
                .objects
                .into_iter()
                .map(object)
                .filter(|file| file.key != folder.trim_matches('/'))
                .collect(),
            folders: listed.common_prefixes.into_iter().map(String::from).collect(),
        })
    }

    async fn descendants(&self, folder: &str) -> Option<Answer<Vec<Object>>> {
        let list = async {
            let listed = self.client().await?.list(Some(&Path::parse(folder)?));
            listed.map_ok(object).try_collect().await.map_err(fault)
        };
        Some(list.await)
    }

    async fn range(&self, listed: &Object, range: Range<u64>) -> Answer<Bytes> {
        let is_tag = !listed.version.is_empty() && !listed.version.starts_with('@');
        let if_match = is_tag.then(|| format!("\"{}\"", listed.version));
        let options = GetOptions { range: Some(range.into()), if_match, ..GetOptions::default() };
        let reply =
            self.client().await?.get_opts(&Path::parse(&listed.key)?, options).await.map_err(fault)?;
        // Not every compatible store honours If-Match.
        if !listed.version.is_empty() && object(reply.meta.clone()) != *listed {
            return Err(Fault::Changed);
        }
        reply.bytes().await.map_err(fault)
    }
}
