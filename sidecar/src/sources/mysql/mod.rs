//! MySQL: connections, and requests as prepared statements with binary rows.

mod decode;
mod describe;

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use futures::future::BoxFuture;
use isoql_planner::{Code, Dialect, Type, Value, catalog::Table};
use mysql_async::{Conn, DriverError, Opts, OptsBuilder, SslOpts, prelude::Queryable};
use secrecy::ExposeSecret;

use super::{
    Facts,
    database::{self, Connection, Driver, Scan, Sink, take_setting},
};
use crate::{Error, Result, config::Secret, error::Recovery};

/// The planner's SQL relies on each of these. This `sql_mode` leaves `CHAR` unpadded and keeps a
/// bad date from becoming NULL; the write timeout lets a slow reader hold a result open.
const SETTINGS: [&str; 2] = [
    "SET NAMES utf8mb4 COLLATE utf8mb4_0900_bin, sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00', \
     sql_auto_is_null = 0, autocommit = 1, net_write_timeout = 86400, max_sort_length = 65535, group_concat_max_len = 4194304",
    "SET SESSION transaction_read_only = 1, sql_select_limit = 18446744073709551615",
];

pub struct Mysql {
    name: Arc<str>,
    options: Opts,
    /// Whether to go on without TLS when the server has none.
    tls_is_optional: bool,
}

impl Mysql {
    pub fn new(name: &str, url: &Secret) -> Result<Self> {
        let invalid = || {
            database::invalid_url(
                name,
                "expected mysql://USER:PASSWORD@HOST:PORT/DATABASE, with settings that the driver knows",
            )
        };
        let mut url = url::Url::parse(url.0.expose_secret()).map_err(|_| invalid())?;
        let (mode, root) = (
            take_setting(&mut url, &["ssl-mode", "sslmode", "ssl_mode"]),
            take_setting(&mut url, &["ssl-ca", "ssl_ca"]),
        );
        let options = Opts::from_url(url.as_str()).map_err(|_| invalid())?;
        if options.db_name().is_none() {
            return Err(database::invalid_url(name, "it names no database"));
        }
        let is_local = options.socket().is_some() || database::is_loopback(options.ip_or_hostname());
        let default = if is_local && root.is_none() { "PREFERRED" } else { "VERIFY_IDENTITY" };
        let trusting = SslOpts::default()
            .with_disable_built_in_roots(root.is_some())
            .with_root_certs(root.map(|path| PathBuf::from(path).into()).into_iter().collect());
        let stated = mode.is_some() || options.ssl_opts().is_none();
        let mode = mode.map_or(default.to_owned(), |mode| mode.to_uppercase());
        let tls = match mode.as_str() {
            _ if !stated => options.ssl_opts().cloned(),
            "DISABLED" => None,
            "PREFERRED" | "REQUIRED" => {
                Some(trusting.with_danger_accept_invalid_certs(true).with_danger_skip_domain_validation(true))
            }
            "VERIFY_CA" => Some(trusting.with_danger_skip_domain_validation(true)),
            "VERIFY_IDENTITY" => Some(trusting),
            _ => return Err(database::invalid_url(name, "its ssl-mode is unknown")),
        };
        // The driver would otherwise ask the server for a socket, and leave the address that was given.
        let options = OptsBuilder::from_opts(options)
            .ssl_opts(tls)
            .prefer_socket(false)
            .stmt_cache_size(64)
            .init(SETTINGS.to_vec());
        Ok(Self {
            name: name.into(),
            options: options.into(),
            tls_is_optional: stated && mode == "PREFERRED",
        })
    }
}

fn cause(error: &mysql_async::Error) -> String {
    match error {
        mysql_async::Error::Server(refusal) => refusal.message.clone(),
        _ => std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source())
            .last()
            .map(ToString::to_string)
            .unwrap_or_default(),
    }
}

#[async_trait]
impl Driver for Mysql {
    async fn connect(&self) -> Result<Box<dyn Connection>> {
        const UNKNOWN_COLLATION: u16 = 1273;
        let conn = match Conn::new(self.options.clone()).await {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
                if self.tls_is_optional =>
            {
                Conn::new(OptsBuilder::from_opts(self.options.clone()).ssl_opts(None)).await
            }
            connected => connected,
        };
        let mut conn = conn.map_err(|error| match &error {
            mysql_async::Error::Server(refusal) if refusal.code == UNKNOWN_COLLATION => {
                database::unreachable(&self.name, "isoql needs MySQL 8.0.17 or later")
            }
            _ => database::unreachable(&self.name, cause(&error)),
        })?;
        // MySQL would move an exact test below a view's grouping, and so split its groups. Versions that
        // refuse this setting do not do that.
        let _ = conn.query_drop("SET optimizer_switch = 'derived_condition_pushdown=off'").await;
        Ok(Box::new(Session { name: self.name.clone(), conn }))
    }
}

struct Session {
    name: Arc<str>,
    conn: Conn,
}

fn failure(name: &str, error: mysql_async::Error) -> Error {
    const SHUTTING_DOWN: u16 = 1053;
    const IDLE_TOO_LONG: u16 = 4031;
    /// Out of sort memory, too many tables or columns, out of stack, and subqueries nested too deep.
    const PAST_A_LIMIT: [u16; 5] = [1038, 1116, 1117, 1436, 1473];
    let failed = |code| Error::new(code, format!("{name} failed: {}", cause(&error)));
    match &error {
        mysql_async::Error::Server(refusal) => match (refusal.code, refusal.state.as_str()) {
            (SHUTTING_DOWN | IDLE_TOO_LONG, _) => database::disconnected(name, cause(&error)),
            (code, _) if PAST_A_LIMIT.contains(&code) => {
                failed(Code::SourceFailed).recover(Recovery::WithoutPushdown)
            }
            (_, "22003") => failed(Code::QueryFailed).recover(Recovery::WithoutPushdown),
            (_, state) if state.starts_with("22") || state.starts_with("21") => failed(Code::QueryFailed),
            _ => failed(Code::SourceFailed),
        },
        _ => database::disconnected(name, cause(&error)),
    }
}

fn bound((value, ty): &(Value, Type)) -> mysql_async::Value {
    match value {
        Value::Int(number) => (*number).into(),
        Value::Float(number) => number.0.into(),
        _ => Dialect::Mysql.value_text(value, ty).into(),
    }
}

#[async_trait]
impl Connection for Session {
    async fn describe(&mut self, only: Option<&str>) -> Result<Vec<(Table, Facts)>> {
        describe::tables(&mut self.conn, only).await.map_err(|error| failure(&self.name, error))
    }

    async fn scan(&mut self, scan: &Scan, sink: &mut Sink) -> Result<()> {
        let failure = |error| failure(&self.name, error);
        for (table, planned) in &scan.tables {
            if describe::signature(&mut self.conn, &table.object[0]).await.map_err(failure)? != *planned {
                return Err(scan.changed());
            }
        }
        let values: Vec<_> = scan.values.iter().map(bound).collect();
        let mut rows = self.conn.exec_iter(scan.text.as_str(), values).await.map_err(failure)?;
        while let Some(row) = rows.next().await.map_err(failure)? {
            for at in 0..sink.batch.columns.len() {
                if let Err(what) = decode::push(&mut sink.batch.columns[at], &row[at]) {
                    return Err(scan.unfit(sink, at, what));
                }
            }
            if sink.end_row() {
                sink.flush().await?;
            }
        }
        Ok(())
    }

    /// Every MySQL decimal has a declared scale.
    async fn greatest_scale(&mut self, table: &Table, column: &str) -> Result<u8> {
        Ok(table
            .columns
            .iter()
            .find(|known| known.name == column)
            .and_then(|known| known.ty.digits())
            .map_or(0, |(_, scale)| scale))
    }

    /// Closing a connection does not stop its query, so a second one ends it.
    fn canceller(&self) -> BoxFuture<'static, ()> {
        let (options, id) = (self.conn.opts().clone(), self.conn.id());
        Box::pin(async move {
            if let Ok(mut other) = Conn::new(options).await {
                let _ = other.query_drop(format!("KILL {id}")).await;
            }
        })
    }
}
