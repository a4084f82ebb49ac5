//! PostgreSQL: connections, and requests with bound values and binary rows.

mod decode;
mod describe;
mod tls;

use std::{error::Error as _, num::NonZeroUsize, sync::Arc};

use async_trait::async_trait;
use bytes::BytesMut;
use futures::{TryStreamExt, future::BoxFuture};
use isoql_planner::{Code, Dialect, Read, catalog::Table};
use lru::LruCache;
use secrecy::ExposeSecret;
use tokio_postgres::{
    Client, Statement,
    config::Host,
    error::SqlState,
    types::{Format, IsNull, ToSql, Type as Wire, to_sql_checked},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    Facts,
    database::{self, Connection, Driver, Scan, Sink, take_setting},
};
use crate::{Error, Result, config::Secret, error::Recovery};

/// Besides keeping the session read-only, these fix how values are read from text and written as text.
/// Compiling a query takes longer than most of ours run, and cannot be cancelled.
const SETTINGS: &str = "SET default_transaction_read_only = on; SET timezone = 'UTC'; SET datestyle = 'ISO, YMD'; \
    SET intervalstyle = 'postgres'; SET extra_float_digits = 3; SET standard_conforming_strings = on; \
    SET transform_null_equals = off; SET array_nulls = on; SET bytea_output = 'hex'; SET jit = off";

/// A cancellation that arrives between two statements is lost. With this, the server also stops once it
/// sees the connection close. Servers before version 14, and those on Windows, refuse it.
const WATCH_CLIENT: &str = "SET client_connection_check_interval = 250";

const CACHED_STATEMENTS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
const LONGEST_CACHED: usize = 16 << 10;

pub struct Postgres {
    name: Arc<str>,
    config: tokio_postgres::Config,
    tls: tls::Settings,
}

impl Postgres {
    pub fn new(name: &str, url: &Secret) -> Result<Self> {
        let written = url.0.expose_secret();
        // The driver does not know the settings that verify a server.
        let (rest, mode, root) = match url::Url::parse(written) {
            Ok(mut url) => {
                let (mode, root) =
                    (take_setting(&mut url, &["sslmode"]), take_setting(&mut url, &["sslrootcert"]));
                (url.to_string(), mode, root)
            }
            // Several hosts, or `host=… user=…`.
            Err(_) if written.contains("sslmode=") => {
                return Err(database::invalid_url(name, "sslmode needs the form postgres://HOST/DATABASE"));
            }
            Err(_) => (written.to_owned(), None, None),
        };
        let mut config: tokio_postgres::Config = rest.parse().map_err(|_| {
            database::invalid_url(name, "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE")
        })?;
        let is_local = config
            .get_hosts()
            .iter()
            .all(|host| !matches!(host, Host::Tcp(host) if !database::is_loopback(host)))
            && config.get_hostaddrs().iter().all(|address| address.is_loopback());
        let tls = tls::Settings::new(mode.as_deref(), root, is_local)
            .ok_or_else(|| database::invalid_url(name, "its sslmode is unknown"))?;
        config.ssl_mode(tls.mode);
        if config.get_application_name().is_none() {
            config.application_name("isoql");
        }
        Ok(Self { name: name.into(), config, tls })
    }
}

/// The server's own words, or else the driver's with their cause.
fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => source.to_string(),
        (None, None) => error.to_string(),
    }
}

#[async_trait]
impl Driver for Postgres {
    async fn connect(&self) -> Result<Box<dyn Connection>> {
        let unreachable = |error| database::unreachable(&self.name, cause(&error));
        let tls = self.tls.connector().map_err(|why| database::unreachable(&self.name, why))?;
        let (client, connection) = self.config.connect(tls.clone()).await.map_err(unreachable)?;
        let task = tokio::spawn(connection).abort_handle();
        let ready = futures::try_join!(client.batch_execute(SETTINGS), client.prepare(describe::SIGNATURES));
        let signatures = ready.map_err(unreachable)?.1;
        let _ = client.batch_execute(WATCH_CLIENT).await;
        Ok(Box::new(Session {
            name: self.name.clone(),
            client,
            signatures,
            statements: LruCache::new(CACHED_STATEMENTS),
            tls,
            task,
        }))
    }
}

struct Session {
    name: Arc<str>,
    client: Client,
    signatures: Statement,
    /// Recent statements by their text: `None` until one is seen again.
    statements: LruCache<String, Option<Statement>>,
    tls: MakeRustlsConnect,
    task: tokio::task::AbortHandle,
}

impl Drop for Session {
    /// Left alone, the driver would read an abandoned result to its end.
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Session {
    /// Preparing costs a round trip and saves planning, so it waits until a statement repeats. One with a
    /// list is never prepared, since its best plan depends on the list's length.
    async fn prepared(&mut self, scan: &Scan) -> Option<Statement> {
        // A prepared statement would go on meaning the enum value that a label had before a rename.
        let has_enum =
            |read: &Read| read.columns.iter().any(|(at, _)| read.table.columns[*at].labels.is_some());
        if scan.request.reads.iter().any(has_enum)
            || scan.text.len() > LONGEST_CACHED
            || scan.values.iter().any(|(_, ty)| ty.is_nested())
        {
            return None;
        }
        let Some(statement) = self.statements.get_mut(&scan.text) else {
            self.statements.put(scan.text.clone(), None);
            return None;
        };
        if statement.is_none() {
            // Running it reports the fault, after the check that may explain it.
            *statement = self.client.prepare(&scan.text).await.ok();
        }
        statement.clone()
    }

    async fn signature(&self, table: String) -> Result<Option<String>, tokio_postgres::Error> {
        Ok(self.client.query_one(&self.signatures, &[&table]).await?.get(0))
    }

    fn failure(&self, error: tokio_postgres::Error) -> Error {
        let failed = |code| Error::new(code, format!("{} failed: {}", self.name, cause(&error)));
        match error.code() {
            None => database::disconnected(&self.name, cause(&error)),
            Some(state) if state.code().starts_with("57P") || state.code().starts_with("08") => {
                database::disconnected(&self.name, cause(&error))
            }
            // A float sum overflows there, where DuckDB gives infinity.
            Some(
                &SqlState::NUMERIC_VALUE_OUT_OF_RANGE
                | &SqlState::DATETIME_FIELD_OVERFLOW
                | &SqlState::UNTRANSLATABLE_CHARACTER,
            ) => failed(Code::QueryFailed).recover(Recovery::WithoutPushdown),
            // A statement that was prepared before a column changed its type.
            Some(&SqlState::FEATURE_NOT_SUPPORTED) => failed(Code::SourceFailed).recover(Recovery::Reconnect),
            // The statement is past one of the server's limits, which plain scans are not.
            Some(state) if state.code().starts_with("54") => {
                failed(Code::SourceFailed).recover(Recovery::WithoutPushdown)
            }
            // An enum's label was renamed.
            Some(&SqlState::INVALID_TEXT_REPRESENTATION) => {
                failed(Code::QueryFailed).recover(Recovery::Replan)
            }
            Some(state) if state.code().starts_with("22") || state.code().starts_with("21") => {
                failed(Code::QueryFailed)
            }
            Some(_) => failed(Code::SourceFailed),
        }
    }
}

fn qualified(table: &Table) -> String {
    table.object.iter().map(|part| Dialect::Postgres.identifier(part)).collect::<Vec<_>>().join(".")
}

#[async_trait]
impl Connection for Session {
    async fn describe(&mut self, only: Option<&str>) -> Result<Vec<(Table, Facts)>> {
        describe::tables(&self.client, only).await.map_err(|error| self.failure(error))
    }

    async fn scan(&mut self, scan: &Scan, sink: &mut Sink) -> Result<()> {
        let prepared = self.prepared(scan).await;
        let values: Vec<_> =
            scan.values.iter().map(|(value, ty)| AsText(Dialect::Postgres.value_text(value, ty))).collect();
        let start = async {
            match &prepared {
                Some(statement) => self.client.query_raw(statement, &values).await,
                None => {
                    self.client
                        .query_typed_raw(&scan.text, values.iter().zip(std::iter::repeat(Wire::UNKNOWN)))
                        .await
                }
            }
        };
        // They go out together, so checking for a changed table costs no round trip.
        let checks: Vec<_> = scan.tables.iter().map(|(table, _)| self.signature(qualified(table))).collect();
        let (checks, rows) = futures::join!(futures::future::try_join_all(checks), start);
        for (found, (_, planned)) in checks.map_err(|error| self.failure(error))?.iter().zip(&scan.tables) {
            if found.as_ref() != Some(planned) {
                return Err(scan.changed());
            }
        }
        let mut rows = std::pin::pin!(rows.map_err(|error| self.failure(error))?);
        while let Some(row) = rows.try_next().await.map_err(|error| self.failure(error))? {
            for at in 0..sink.batch.columns.len() {
                let bytes =
                    row.try_get::<_, Option<decode::Raw>>(at).map_err(Error::internal)?.map(|raw| raw.0);
                match decode::push(&mut sink.batch.columns[at], row.columns()[at].type_(), bytes) {
                    Ok(()) => {}
                    Err(decode::Fault::Unfit(what)) => return Err(scan.unfit(sink, at, what)),
                    Err(decode::Fault::OtherType) => return Err(scan.changed()),
                }
            }
            if sink.end_row() {
                sink.flush().await?;
            }
        }
        Ok(())
    }

    async fn greatest_scale(&mut self, table: &Table, column: &str) -> Result<u8> {
        let (column, table) = (Dialect::Postgres.identifier(column), qualified(table));
        // More places would only push the largest value out, if 38 digits cannot hold both.
        let sql = format!(
            "SELECT coalesce(CASE WHEN max(abs({column})) < 10::numeric ^ (38 - max(min_scale({column}))) \
             THEN max(min_scale({column})) END, 0) FROM {table} WHERE {column} <> 'NaN'"
        );
        let row = self.client.query_one(&sql, &[]).await.map_err(|error| self.failure(error))?;
        Ok(row.get::<_, i32>(0).try_into().unwrap_or(u8::MAX))
    }

    fn canceller(&self) -> BoxFuture<'static, ()> {
        let (token, tls) = (self.client.cancel_token(), self.tls.clone());
        Box::pin(async move { token.cancel_query(tls).await.unwrap_or_default() })
    }
}

/// A value in text form, which the server reads as whatever type the statement casts it to.
#[derive(Debug)]
struct AsText(Option<String>);

impl ToSql for AsText {
    fn to_sql(
        &self,
        _: &Wire,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        out.extend_from_slice(self.0.as_deref().unwrap_or_default().as_bytes());
        Ok(if self.0.is_some() { IsNull::No } else { IsNull::Yes })
    }

    fn accepts(_: &Wire) -> bool {
        true
    }

    fn encode_format(&self, _: &Wire) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
