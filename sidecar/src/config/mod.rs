//! The configuration file. An unknown key is an error, and no error quotes a value.

mod file;

use std::{env, fs, net::SocketAddr, path::Path};

pub use file::*;
use indexmap::IndexMap;
use isoql_planner::{Code, Type};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::{Error, Result};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Config {
    pub server: Server,
    pub cache: Cache,
    pub sources: IndexMap<String, Source>,
    /// SQL by name.
    pub views: IndexMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Server {
    pub listen: Option<Expanded<SocketAddr>>,
    pub token: Option<Secret>,
    pub allowed_origins: Vec<Expanded<String>>,
    pub allowed_hosts: Vec<Expanded<String>>,
    /// Says that a proxy ends TLS, which allows an address other than loopback.
    pub behind_tls_proxy: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Cache {
    /// The most that copies of files may take on disk.
    pub megabytes: Option<u64>,
}

#[derive(Debug)]
pub enum Source {
    Postgres(Database),
    Mysql(Database),
    Mongodb(Database),
    Neo4j(Database),
    File(Box<File>),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Database {
    pub url: Secret,
    /// Makes the source this one table or view.
    pub table: Option<Expanded<String>>,
    /// Seconds to wait for a connection, or for the next rows.
    pub timeout: Option<f64>,
    pub connections: Option<std::num::NonZeroU16>,
    /// Types that replace the source's own, by `table.column`.
    #[serde(default)]
    pub columns: IndexMap<String, Type>,
    /// How many documents or nodes of a table its columns are inferred from.
    pub sample_size: Option<std::num::NonZeroU32>,
    /// All of `table`'s columns, so that none is inferred.
    #[serde(default)]
    pub schema: IndexMap<String, Type>,
    /// Whether a MongoDB source is Azure Cosmos DB, where its host does not say so.
    pub cosmos: Option<bool>,
}

/// A setting in which `${VAR}` reads the environment.
#[derive(Debug, Clone)]
pub struct Expanded<T>(pub T);

/// An expanded setting that `Debug` does not show.
#[derive(Debug, Clone)]
pub struct Secret(pub SecretString);

impl Secret {
    pub fn text(&self) -> &str {
        self.0.expose_secret()
    }
}

fn expanded<'de, D: Deserializer<'de>, T: std::str::FromStr<Err: std::fmt::Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let written = String::deserialize(deserializer)?;
    let (mut text, mut rest) = (String::new(), written.as_str());
    while let Some((before, after)) = rest.split_once("${") {
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (name, after) = after
            .split_once('}')
            .filter(|(name, _)| is_name(name))
            .ok_or_else(|| D::Error::custom("${ must be followed by a variable's name and }"))?;
        let value = env::var(name)
            .map_err(|_| D::Error::custom(format!("the environment variable {name} is not set")))?;
        text.extend([before, &value]);
        rest = after;
    }
    (text + rest).parse().map_err(D::Error::custom)
}

impl<'de, T: std::str::FromStr<Err: std::fmt::Display>> Deserialize<'de> for Expanded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        expanded(deserializer).map(Self)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        expanded(deserializer).map(|text: String| Self(text.into()))
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const TYPES: &str = "file, postgres, mysql, mongodb or neo4j";
        let mut table = toml::Table::deserialize(deserializer)?;
        let source = match table.remove("type").as_ref().and_then(toml::Value::as_str) {
            Some("postgres") => table.try_into().map(Source::Postgres),
            Some("mysql") => table.try_into().map(Source::Mysql),
            Some("mongodb") => table.try_into().map(Source::Mongodb),
            Some("neo4j") => table.try_into().map(Source::Neo4j),
            Some("file") => table.try_into().map(Source::File),
            Some(word) if word.chars().all(char::is_alphabetic) => {
                return Err(D::Error::custom(format!("the type {word} is not {TYPES}")));
            }
            _ => return Err(D::Error::custom(format!("a source needs a `type` that is {TYPES}"))),
        };
        match source.map_err(|error| D::Error::custom(error.to_string().trim().replace('\n', " ")))? {
            Source::File(file) if file.path.is_none() => Err(D::Error::missing_field("path")),
            source => Ok(source),
        }
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let invalid = |why: String| Error::new(Code::InvalidConfig, format!("{}{why}", path.display()));
        let text = fs::read_to_string(path).map_err(|error| invalid(format!(" cannot be read: {error}")))?;
        let mut config: Config = toml::from_str(&text).map_err(|error| {
            let line = 1 + text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|byte| *byte == b'\n')
                .count();
            invalid(format!(":{line}: {}", without_value(error.message())))
        })?;
        for source in config.sources.values_mut() {
            if let Source::File(file) = source {
                file.anchor(path.parent().unwrap_or(path));
            }
        }
        Ok(config)
    }

    pub fn add(&mut self, name: String, source: Source) -> Result<()> {
        if self.sources.contains_key(&name) {
            return Err(Error::new(Code::InvalidConfig, format!("two sources are named {name}"))
                .help("name one yourself, as in -f NAME=PATH"));
        }
        self.sources.insert(name, source);
        Ok(())
    }
}

/// Serde quotes a value of the wrong kind, which may be a URL with its password.
fn without_value(message: &str) -> String {
    let quotes_value = ["invalid type", "invalid value", "unknown variant"]
        .into_iter()
        .find(|start| message.starts_with(start));
    match (quotes_value, message.rsplit_once(", expected ")) {
        (Some(_), Some((_, expected))) => format!("expected {expected}"),
        _ => message.to_owned(),
    }
}
