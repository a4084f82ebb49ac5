//! What all databases share: the pool, timeouts, cancellation, and noticing that a table has changed.

mod describe;
mod inferred;
mod scan;
pub mod tls;

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::future::BoxFuture;
use indexmap::IndexMap;
pub use inferred::{Reach, Survey};
use isoql_planner::{
    Code, Dialect, Type,
    catalog::{SourceKind, Table},
};
use parking_lot::Mutex;
pub use scan::{Scan, Sink};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Facts;
use crate::{Error, Result, config, error::Recovery};

const DEFAULT_CONNECTIONS: u16 = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[async_trait]
pub trait Driver: Send + Sync {
    /// A read-only connection in UTC.
    async fn connect(&self) -> Result<Box<dyn Connection>>;
}

#[async_trait]
pub trait Connection: Send {
    /// Every table that the user may read, or those with this name. Paths are left empty.
    async fn describe(&mut self, only: Option<&str>) -> Result<Vec<(Table, Facts)>>;

    /// Checks the signatures of the scan's tables, runs it, and gives each row to the sink.
    async fn scan(&mut self, scan: &Scan, sink: &mut Sink) -> Result<()>;

    /// The most decimal places that any value of a column needs, or 0 if no decimal holds them all.
    async fn greatest_scale(&mut self, _table: &Table, _column: &str) -> Result<u8> {
        Ok(0)
    }

    /// For a store with no schema, whose `describe` gives no columns: those that some rows have.
    async fn survey(&mut self, _table: &Table, _reach: &Reach) -> Result<Survey> {
        Ok(Survey::default())
    }

    /// Stops whatever the connection is running when the future is polled.
    fn canceller(&self) -> BoxFuture<'static, ()>;
}

pub struct Database {
    name: String,
    pub kind: SourceKind,
    pub only_table: Option<String>,
    driver: Box<dyn Driver>,
    timeout: Option<Duration>,
    declared: IndexMap<String, Type>,
    listed: Mutex<Result<Vec<(Table, Facts)>>>,
    /// For a store with no schema.
    inferred: Option<inferred::Inferred>,
    /// The scales that unconstrained decimals turned out to need, by object and column.
    widened: Mutex<HashMap<(Vec<String>, String), u8>>,
    idle: Mutex<Vec<Box<dyn Connection>>>,
    size: usize,
    permits: Arc<Semaphore>,
}

/// The connections that one query may hold at once.
pub struct Reservation {
    _permit: OwnedSemaphorePermit,
    /// False when it has more scans than the pool has connections, so that each must start only when read.
    pub covers_all: bool,
}

impl Database {
    pub fn new(
        name: &str,
        kind: SourceKind,
        driver: Box<dyn Driver>,
        config: config::Database,
    ) -> Result<Self> {
        let invalid = || {
            Error::new(
                Code::InvalidConfig,
                format!("the timeout of {name} must be a positive number of seconds"),
            )
        };
        let size = config.connections.map_or(DEFAULT_CONNECTIONS, u16::from).into();
        let is_schemaless = Dialect::of(kind).takes_lookups();
        let misplaced = [
            ("sample_size, which is for MongoDB and Neo4j", config.sample_size.is_some() && !is_schemaless),
            (
                "schema, which is for one `table` of MongoDB or Neo4j",
                !config.schema.is_empty() && (!is_schemaless || config.table.is_none()),
            ),
            (
                "cosmos, which is for MongoDB",
                config.cosmos.is_some() && Dialect::of(kind) != Dialect::Mongodb,
            ),
        ];
        if let Some((setting, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
            return Err(Error::new(Code::InvalidConfig, format!("the source {name} cannot have {setting}")));
        }
        Ok(Self {
            listed: Mutex::new(Ok(Vec::new())),
            inferred: is_schemaless.then(|| inferred::Inferred::new(config.sample_size, config.schema)),
            name: name.to_owned(),
            kind,
            only_table: config.table.map(|table| table.0),
            driver,
            timeout: config
                .timeout
                .map(|seconds| {
                    Duration::try_from_secs_f64(seconds)
                        .ok()
                        .filter(|wait| !wait.is_zero())
                        .ok_or_else(invalid)
                })
                .transpose()?,
            declared: config.columns,
            widened: Mutex::default(),
            idle: Mutex::default(),
            size,
            permits: Arc::new(Semaphore::new(size)),
        })
    }

    /// Takes all of a query's connections together. Taken one by one, two queries could each hold half
    /// of the pool and wait for the rest.
    pub async fn reserve(&self, scans: usize) -> Result<Reservation> {
        let permit = self
            .permits
            .clone()
            .acquire_many_owned(scans.min(self.size) as u32)
            .await
            .map_err(Error::internal)?;
        Ok(Reservation { _permit: permit, covers_all: scans <= self.size })
    }

    /// A connection, and whether it has been used before.
    async fn connection(&self) -> Result<(Box<dyn Connection>, bool)> {
        if let Some(idle) = self.idle.lock().pop() {
            return Ok((idle, true));
        }
        let wait = self.timeout.map_or(CONNECT_TIMEOUT, |timeout| timeout.min(CONNECT_TIMEOUT));
        match tokio::time::timeout(wait, self.driver.connect()).await {
            Ok(connected) => Ok((connected?, false)),
            Err(_) => Err(unreachable(&self.name, format!("it did not answer within {wait:?}"))),
        }
    }

    fn release(&self, connection: Box<dyn Connection>) {
        let mut idle = self.idle.lock();
        if idle.len() < self.size {
            idle.push(connection);
        }
    }

    /// Whether to try again on a new connection. One dead connection means that the server went away,
    /// and so the others are dead too.
    fn should_reconnect(&self, error: &Error, was_pooled: bool) -> bool {
        let retries = was_pooled && error.recovery == Recovery::Reconnect;
        if retries {
            self.idle.lock().clear();
        }
        retries
    }

    fn timed_out(&self) -> Error {
        let message = format!(
            "{} gave no answer within its timeout of {:?}",
            self.name,
            self.timeout.unwrap_or_default()
        );
        Error::new(Code::Timeout, message)
    }
}

pub fn unreachable(source: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SourceUnavailable, format!("cannot connect to {source}: {cause}"))
}

pub fn disconnected(source: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SourceUnavailable, format!("the connection to {source} was lost: {cause}"))
        .recover(Recovery::Reconnect)
}

/// A fault in a URL, which is never quoted since it holds the password.
pub fn invalid_url(source: &str, why: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidConfig, format!("the url of {source} is not valid: {why}"))
        .help("characters such as @, / and # in a password must be percent-encoded")
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// A declared decimal. One wider than 38 digits keeps as many places as leave 18 digits before the point.
pub fn decimal_type(precision: u32, scale: i32) -> Type {
    let whole = (precision as i32 - scale).max(0);
    let scale = if whole + scale.max(0) > 38 { scale.min(38 - whole.min(18)) } else { scale };
    Type::decimal(whole.min(38) as u8, scale.max(0) as u8)
}

/// Removes a setting from a URL's query, and returns its value.
pub fn take_setting(url: &mut url::Url, names: &[&str]) -> Option<String> {
    let pairs: Vec<String> = url.query()?.split('&').map(str::to_owned).collect();
    let (taken, kept): (Vec<_>, Vec<_>) =
        pairs.into_iter().partition(|pair| names.contains(&pair.split('=').next().unwrap_or_default()));
    url.set_query(Some(kept.join("&")).as_deref().filter(|query| !query.is_empty()));
    url::form_urlencoded::parse(taken.last()?.as_bytes()).next().map(|(_, value)| value.into_owned())
}
