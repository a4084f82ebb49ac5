//! MongoDB, through its own driver, which keeps the connections.

mod decode;
mod json;
mod survey;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use futures::{FutureExt, StreamExt, TryStreamExt, future::BoxFuture};
use isoql_planner::{Code, catalog::Table};
use mongodb::{
    Client, Database,
    bson::{Bson, Document, doc},
    error::{Error as DriverError, ErrorKind},
    options::{ClientOptions, ConnectionString, HostInfo, ServerAddress, Tls, TlsOptions},
};
use tokio::sync::{OnceCell, mpsc};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Facts,
    database::{
        Connection, Driver, Reach, Scan, Sink, Survey, disconnected, invalid_url, is_loopback, unreachable,
    },
};
use crate::{Error, Result, config};

/// Long enough for an election, and shorter than the wait for a connection.
const SELECTION_TIMEOUT: Duration = Duration::from_secs(5);
/// The server answers once it has this many, or 16 MB. The next are asked for while they are decoded.
const BATCH_DOCUMENTS: u32 = 16_384;

pub struct Mongodb {
    name: Arc<str>,
    url: ConnectionString,
    is_cosmos: bool,
    is_inferred: bool,
    connections: Option<u32>,
    client: OnceCell<Client>,
}

/// A claim on the driver's pool.
struct Session {
    name: Arc<str>,
    database: Database,
    is_cosmos: bool,
    is_inferred: bool,
    /// The comment on its commands, by which they are found and stopped.
    label: String,
}

impl Mongodb {
    pub fn new(name: &str, config: &config::Database) -> Result<Self> {
        // The driver's message can quote the URL.
        let mut url = ConnectionString::parse(config.url.text()).map_err(|_| {
            invalid_url(
                name,
                "it must be mongodb://USER:PASSWORD@HOST/DATABASE, with only the driver's own options",
            )
        })?;
        url.default_database.as_ref().ok_or_else(|| invalid_url(name, "it names no database"))?;
        let hosts: Vec<&str> = match &url.host_info {
            HostInfo::HostIdentifiers(hosts) => hosts
                .iter()
                .map(
                    |host| {
                        if let ServerAddress::Tcp { host, .. } = host { host.as_str() } else { "localhost" }
                    },
                )
                .collect(),
            HostInfo::DnsRecord(host) => vec![host],
            _ => vec![""],
        };
        let is_azure = |host: &&str| {
            [".cosmos.azure.", ".documents.azure."].iter().any(|domain| host.to_lowercase().contains(domain))
        };
        let is_cosmos = config.cosmos.unwrap_or(hosts.iter().any(is_azure));
        if url.tls.is_none() && !hosts.iter().all(|host| is_loopback(host)) {
            url.tls = Some(Tls::Enabled(TlsOptions::default()));
        }
        let connections = config.connections.map(|count| count.get().into());
        Ok(Self {
            name: name.into(),
            url,
            is_cosmos,
            is_inferred: config.schema.is_empty(),
            connections,
            client: OnceCell::new(),
        })
    }

    pub fn is_cosmos(&self) -> bool {
        self.is_cosmos
    }

    async fn client(&self) -> Result<Client, DriverError> {
        let mut options = ClientOptions::parse(self.url.clone()).await?;
        options.app_name.get_or_insert_with(|| "isoql".into());
        options.server_selection_timeout.get_or_insert(SELECTION_TIMEOUT);
        // A cancellation needs a connection of its own.
        options.max_pool_size.get_or_insert(self.connections.unwrap_or(16) + 2);
        Client::with_options(options)
    }
}

#[async_trait]
impl Driver for Mongodb {
    async fn connect(&self) -> Result<Box<dyn Connection>> {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let client = self
            .client
            .get_or_try_init(|| self.client())
            .await
            .map_err(|error| unreachable(&self.name, &error.kind))?;
        let (started, count) = (chrono::Utc::now().timestamp_micros(), SESSIONS.fetch_add(1, Relaxed));
        Ok(Box::new(Session {
            name: self.name.clone(),
            database: client.database(self.url.default_database.as_deref().unwrap_or_default()),
            is_cosmos: self.is_cosmos,
            is_inferred: self.is_inferred,
            label: format!("isoql {} {started} {count}", std::process::id()),
        }))
    }
}

impl Session {
    fn failure(&self, error: DriverError) -> Error {
        match &*error.kind {
            ErrorKind::Command(refusal) => Error::new(
                Code::SourceFailed,
                format!("{} refused the request: {}", self.name, refusal.message),
            ),
            ErrorKind::Authentication { .. } => {
                unreachable(&self.name, "authentication failed: check the user, the password and authSource")
            }
            ErrorKind::ServerSelection { message, .. } => {
                let cause =
                    message.split_once("Error: Kind: ").and_then(|(_, cause)| cause.split(", labels").next());
                unreachable(&self.name, cause.unwrap_or("no server answered"))
            }
            other => disconnected(&self.name, other),
        }
    }

    fn labelled(&self, mut command: Document) -> Document {
        if !self.is_cosmos {
            command.extend(doc! { "comment": &self.label, "allowDiskUse": true });
        }
        command
    }

    async fn documents(&self, command: Document) -> Result<Vec<Document>> {
        let cursor = self.database.run_cursor_command(command).await.map_err(|error| self.failure(error))?;
        cursor.try_collect().await.map_err(|error| self.failure(error))
    }

    /// Needs no privilege beyond reading some collection.
    async fn collections(&self, filter: Document) -> Result<Vec<Document>> {
        self.documents(
            doc! { "listCollections": 1, "filter": filter, "nameOnly": true, "authorizedCollections": true },
        )
        .await
    }
}

#[async_trait]
impl Connection for Session {
    async fn describe(&mut self, only: Option<&str>) -> Result<Vec<(Table, Facts)>> {
        let table = |listed: &Document| {
            let name = listed.get_str("name").ok().filter(|name| !name.starts_with("system."))?;
            let table = Table {
                object: vec![name.to_owned()],
                view: listed.get_str("type").is_ok_and(|kind| kind == "view"),
                ..Table::default()
            };
            only.is_none_or(|only| only.eq_ignore_ascii_case(name))
                .then(|| (table, Facts { rows: 0.0, signature: String::new() }))
        };
        let mut tables: Vec<_> = self.collections(doc! {}).await?.iter().filter_map(table).collect();
        tables.sort_by(|a, b| a.0.object.cmp(&b.0.object));
        Ok(tables)
    }

    async fn survey(&mut self, table: &Table, reach: &Reach) -> Result<Survey> {
        self.columns_of(table, reach).await
    }

    async fn scan(&mut self, scan: &Scan, sink: &mut Sink) -> Result<()> {
        let lookup = scan
            .request
            .lookup
            .as_ref()
            .ok_or_else(|| Error::internal("a request to MongoDB is not a lookup"))?;
        let mut command: Document = serde_json::from_str(&scan.text).map_err(Error::internal)?;
        command.insert("cursor", doc! { "batchSize": BATCH_DOCUMENTS });
        let opening = self.database.run_cursor_command(self.labelled(command)).batch_size(BATCH_DOCUMENTS);
        let opening = if self.is_cosmos { opening } else { opening.comment(Bson::from(&self.label)) };
        let mut cursor = opening.batch().await.map_err(|error| self.failure(error))?;
        let (sender, mut batches) = mpsc::channel(1);
        let fetching = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(batch) = cursor.next().await
                && sender.send(batch).await.is_ok()
            {}
        }));
        let mut rows = decode::Rows::new(scan, lookup, self.is_inferred);
        while let Some(batch) = batches.recv().await {
            let batch = batch.map_err(|error| self.failure(error))?;
            for document in batch.doc_slices().map_err(|error| self.failure(error))? {
                let document = document.ok().and_then(|value| value.as_document());
                rows.push(document.ok_or_else(|| disconnected(&self.name, "its reply is malformed"))?, sink)?;
                if sink.end_row() {
                    sink.flush().await?;
                }
            }
        }
        fetching.await.map_err(Error::internal)?;
        // A collection that has been dropped reads as an empty one.
        if sink.rows == 0 && self.collections(doc! { "name": lookup.table.object.last() }).await?.is_empty() {
            return Err(scan.changed());
        }
        if let Some(row) = lookup.row_of_nothing().filter(|_| sink.rows == 0) {
            sink.batch.columns.iter_mut().zip(&row).for_each(|(column, value)| _ = column.push(value));
            sink.end_row();
        }
        Ok(())
    }

    fn canceller(&self) -> BoxFuture<'static, ()> {
        let (admin, label) = (self.database.client().database("admin"), self.label.clone());
        let kill = async move {
            let own = doc! { "$or": [{ "command.comment": &label }, { "cursor.originatingCommand.comment": &label }] };
            let mut running = admin.aggregate([doc! { "$currentOp": {} }, doc! { "$match": own }]).await?;
            while let Some(operation) = running.try_next().await? {
                admin.run_command(doc! { "killOp": 1, "op": operation.get("opid") }).await?;
            }
            Ok::<_, DriverError>(())
        };
        if self.is_cosmos { async {}.boxed() } else { kill.map(drop).boxed() }
    }
}
