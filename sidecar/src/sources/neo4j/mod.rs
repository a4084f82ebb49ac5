//! Neo4j: each label is a table of nodes, and each relationship type a table of relationships.

mod bolt;
mod decode;
mod pack;
mod survey;

use std::sync::Arc;

use async_trait::async_trait;
use bolt::{Bolt, Login, Socket};
use futures::{FutureExt, future::BoxFuture};
use isoql_planner::{catalog::Table, lookup::Stored};
pub use survey::id_kind;
use tokio::net::TcpStream;

use super::{
    Facts,
    database::{
        Connection, Driver, Reach, Scan, Sink, Survey, invalid_url, is_loopback, take_setting,
        tls::{self, Check},
        unreachable,
    },
};
use crate::{Error, Result, config::Secret, storage::decoded};

const DEFAULT_PORT: u16 = 7687;

pub struct Neo4j {
    name: String,
    host: String,
    port: u16,
    /// What to check, and the authority's file.
    tls: Option<(Check, Option<String>)>,
    login: Login,
}

impl Neo4j {
    pub fn new(name: &str, url: &Secret) -> Result<Self> {
        let mut url = url::Url::parse(url.text()).map_err(|error| invalid_url(name, error))?;
        let (switch, authority) = (take_setting(&mut url, &["tls"]), take_setting(&mut url, &["tlsCAFile"]));
        let host = url
            .host_str()
            .ok_or_else(|| invalid_url(name, "it names no host"))?
            .trim_matches(['[', ']'])
            .to_owned();
        let (protocol, security) = url.scheme().split_once('+').unwrap_or((url.scheme(), ""));
        let check = match (security, switch.as_deref()) {
            _ if !matches!(protocol, "bolt" | "neo4j") => {
                return Err(invalid_url(name, "it must start with bolt or neo4j"));
            }
            _ if url.query().is_some() => {
                return Err(invalid_url(name, "its only options are tls and tlsCAFile"));
            }
            ("", Some("false")) => None,
            ("", None) if is_loopback(&host) && authority.is_none() => None,
            ("" | "s", None | Some("true")) => Some(Check::AuthorityAndName),
            ("ssc", None | Some("true")) => Some(Check::Nothing),
            _ => {
                return Err(invalid_url(
                    name,
                    "its scheme must end in +s, +ssc or nothing, and agree with tls",
                ));
            }
        };
        let port = url.port().unwrap_or(DEFAULT_PORT);
        let login = Login {
            credentials: (!url.username().is_empty())
                .then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default()).into())),
            database: Some(decoded(url.path().trim_matches('/'))).filter(|database| !database.is_empty()),
            routing: (protocol == "neo4j").then(|| format!("{}:{port}", url.host_str().unwrap_or_default())),
        };
        Ok(Self { name: name.to_owned(), host, port, tls: check.map(|check| (check, authority)), login })
    }

    async fn socket(&self) -> Result<Box<dyn Socket>, Box<dyn std::error::Error + Send + Sync>> {
        let socket = TcpStream::connect((self.host.as_str(), self.port)).await?;
        socket.set_nodelay(true)?;
        let Some((check, authority)) = &self.tls else { return Ok(Box::new(socket)) };
        let connector =
            tokio_rustls::TlsConnector::from(Arc::new(tls::client(*check, authority.as_deref())?));
        let secured = connector.connect(self.host.clone().try_into()?, socket).await;
        Ok(Box::new(secured.map_err(|error| format!("TLS failed: {error}"))?))
    }
}

#[async_trait]
impl Driver for Neo4j {
    async fn connect(&self) -> Result<Box<dyn Connection>> {
        let socket = self.socket().await.map_err(|error| unreachable(&self.name, error))?;
        Ok(Box::new(Bolt::open(&self.name, socket, &self.login).await?))
    }
}

#[async_trait]
impl Connection for Bolt {
    async fn describe(&mut self, only: Option<&str>) -> Result<Vec<(Table, Facts)>> {
        let mut tables = Vec::new();
        for (kind, query) in [("nodes", "CALL db.labels()"), ("relationships", "CALL db.relationshipTypes()")]
        {
            self.run(query, Vec::new()).await?;
            while let Some(row) = self.next().await? {
                let name = row
                    .first()
                    .and_then(pack::Packed::text)
                    .filter(|name| only.is_none_or(|only| only.eq_ignore_ascii_case(name)));
                tables.extend(name.map(|name| vec![kind.to_owned(), name.to_owned()]));
            }
        }
        tables.sort();
        Ok(tables
            .into_iter()
            .map(|object| {
                (Table { object, ..Table::default() }, Facts { rows: 0.0, signature: String::new() })
            })
            .collect())
    }

    async fn survey(&mut self, table: &Table, reach: &Reach) -> Result<Survey> {
        survey::columns_of(self, table, reach).await
    }

    async fn scan(&mut self, scan: &Scan, sink: &mut Sink) -> Result<()> {
        let lookup = scan
            .request
            .lookup
            .as_ref()
            .ok_or_else(|| Error::internal("a request to Neo4j is not a lookup"))?;
        let kinds = |(_, facts): (_, Option<_>)| {
            (facts, facts.and_then(Stored::of), facts.and_then(|facts| Stored::of(facts.fields.first()?)))
        };
        let columns: Vec<_> = lookup.columns().into_iter().map(kinds).collect();
        let names: Vec<String> = (1..=scan.data.len()).map(|at| format!("p{at}")).collect();
        self.run(
            &scan.text,
            names.iter().map(String::as_str).zip(scan.data.iter().map(decode::packed)).collect(),
        )
        .await?;
        while let Some(row) = self.next().await? {
            for ((column, (facts, stored, element)), value) in
                sink.batch.columns.iter_mut().zip(&columns).zip(&row)
            {
                let unfit = || {
                    scan.drifted(
                        *facts,
                        &decode::kind(value),
                        &format!("in row {} of the scan", sink.rows + 1),
                    )
                };
                decode::push(column, *stored, *element, value).ok_or_else(unfit)?;
            }
            if sink.end_row() {
                sink.flush().await?;
            }
        }
        Ok(())
    }

    /// The server ends a transaction whose connection closes.
    fn canceller(&self) -> BoxFuture<'static, ()> {
        async {}.boxed()
    }
}
