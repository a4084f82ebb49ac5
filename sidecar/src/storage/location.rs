//! Turns a source's `path` into a store and a key in it.

use std::{sync::Arc, time::Duration};

use isoql_planner::Code;
use percent_encoding::percent_decode_str;

use super::{Storage, Store, azure, cloud::Cloud, http::Http, local::Local, s3, sftp::Sftp};
use crate::{Error, Result, config, scratch::Scratch, sources::database::is_loopback};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Location {
    pub storage: Storage,
    /// A file, a folder or a glob.
    pub key: String,
}

/// The settings that every remote store shares.
#[derive(Clone)]
pub(super) struct Network {
    pub timeout: Duration,
    allow_http: bool,
    /// PEM, or empty.
    pub authorities: Vec<u8>,
}

impl Network {
    fn new(config: &config::File) -> Result<Self, String> {
        let timeout = config.timeout.map(|seconds| {
            let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero());
            timeout.ok_or("needs a timeout above zero")
        });
        let authorities = config.ca_file.as_ref().map(|path| std::fs::read(&path.0)).transpose();
        Ok(Self {
            timeout: timeout.transpose()?.unwrap_or(DEFAULT_TIMEOUT),
            allow_http: config.allow_http,
            authorities: authorities
                .map_err(|error| format!("has a ca_file that cannot be read: {error}"))?
                .unwrap_or_default(),
        })
    }

    pub fn permit(&self, url: &str) -> Result<url::Url, String> {
        let url = url::Url::parse(url).map_err(|error| format!("has a URL that is not valid: {error}"))?;
        match url.scheme() {
            "https" => Ok(url),
            "http" if self.allow_http || url.host_str().is_some_and(is_loopback) => Ok(url),
            _ => Err("would be read without TLS: use https, or set allow_http".into()),
        }
    }
}

/// Without its percent-encoding.
pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Location {
    /// Checks the settings, and reaches no store.
    pub fn new(source: &str, config: &config::File, scratch: &Arc<Scratch>) -> Result<Self> {
        let (store, origin, key) = open(config, scratch)
            .map_err(|why| Error::new(Code::InvalidConfig, format!("the source {source} {why}")))?;
        let storage = Storage {
            store,
            origin: origin.into(),
            scratch: scratch.clone(),
            fetched: Arc::default(),
            cancelled: Default::default(),
            runtime: tokio::runtime::Handle::try_current().map_err(Error::internal)?,
        };
        Ok(Self { storage, key })
    }
}

fn open(config: &config::File, scratch: &Arc<Scratch>) -> Result<(Arc<dyn Store>, String, String), String> {
    let path = config
        .path
        .as_ref()
        .map(config::Secret::text)
        .filter(|path| !path.is_empty())
        .ok_or("has no path")?;
    let (scheme, rest) = path.split_once("://").unwrap_or(("", path));
    let (scheme, network) = (scheme.to_ascii_lowercase(), Network::new(config)?);
    // A key is taken as it is written, since `?` is a wildcard and `%` is common in partitions.
    let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
    Ok(match scheme.as_str() {
        "" | "file" => {
            let path = if scheme.is_empty() { rest.to_owned() } else { decoded(rest) };
            let absolute = std::path::absolute(&path).map_err(|error| format!("has a bad path: {error}"))?;
            let key = absolute.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
            let key = if path == "-" { super::local::STANDARD_INPUT.to_owned() } else { key };
            (Arc::new(Local::new(scratch.clone())), String::new(), key)
        }
        "s3" | "s3a" if authority.contains('@') => {
            return Err("has keys in its URL: set them under `s3`".into());
        }
        "s3" | "s3a" => {
            let store = Cloud::new(s3::connector(authority, &config.s3, network)?);
            (Arc::new(store), format!("s3://{authority}"), key.to_owned())
        }
        "az" | "azure" | "abfs" | "abfss" | "wasbs" => {
            let store = Cloud::new(azure::connector(authority, &config.azure, network)?);
            (Arc::new(store), format!("{scheme}://{authority}"), key.to_owned())
        }
        "http" | "https" => {
            let url = network.permit(path)?;
            let (origin, key) = (url.origin().ascii_serialization(), decoded(url.path()));
            (Arc::new(Http::new(url, &config.http, network, scratch.clone())?), origin, key)
        }
        "sftp" => {
            let store = Sftp::new(authority, &config.sftp, network.timeout)?;
            let key =
                key.strip_prefix("~/").map_or_else(|| format!("/{key}"), |at_home| format!("./{at_home}"));
            (Arc::new(store), format!("sftp://{}", authority.rsplit('@').next().unwrap_or_default()), key)
        }
        _ => return Err("has a URL that does not start with s3, az, abfss, https, http, sftp or file".into()),
    })
}
