//! DuckDB, locked down: it loads no extension, and opens no file but those of the registered sources.

mod scan;

use std::{sync::Arc, time::Duration};

use arrow::array::RecordBatch;
use duckdb::Connection;
use futures::StreamExt;
use isoql_planner::{Bindings, Code, Dialect};
use parking_lot::Mutex;
pub use scan::Inputs;
use tokio::sync::mpsc;

use crate::{
    Error, Result,
    scratch::Scratch,
    sources::{self, Batches},
};

pub struct Duck {
    /// The files and folders that it may read, besides the private one.
    reach: Vec<String>,
    scratch: Arc<Scratch>,
    /// Opened on first use, since a query that one database runs whole needs no DuckDB.
    instance: Mutex<Option<Connection>>,
}

/// DuckDB's message, without its class and without the generated SQL that it quotes.
fn cause(error: &duckdb::Error) -> String {
    let message = error.to_string();
    let first = message.split("\n\n").next().unwrap_or_default();
    let first = first.split(" when casting from source column").next().unwrap_or_default();
    first.split_once("Error: ").map_or(first, |(_, rest)| rest).trim().to_owned()
}

impl Duck {
    pub fn new<'a>(reach: impl Iterator<Item = &'a str>, scratch: Arc<Scratch>) -> Self {
        Self {
            reach: reach.map(|path| Dialect::DuckDb.string(path)).collect(),
            scratch,
            instance: Mutex::new(None),
        }
    }

    fn open(&self, private: &std::path::Path) -> duckdb::Result<Connection> {
        let config = duckdb::Config::default()
            .enable_autoload_extension(false)?
            .with("allow_community_extensions", "false")?
            .with("allow_persistent_secrets", "false")?
            // One query's internal error must not fail every later query.
            .with("disable_database_invalidation", "true")?
            .with("temp_directory", private.join("spill").to_string_lossy())?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        connection.register_table_function::<scan::Scan>(scan::FUNCTION)?;
        // A path may be a file now and a folder later.
        let paths =
            [&self.reach[..], &[Dialect::DuckDb.string(&private.to_string_lossy())]].concat().join(", ");
        // The planner has its own limit on depth. The file cache would hold all that a scan reads.
        // A window rewritten as a self-join would read a stream twice.
        connection.execute_batch(&format!(
            "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET GLOBAL max_expression_depth = 100000;
             SET GLOBAL enable_external_file_cache = false; SET GLOBAL enable_geoparquet_conversion = false;
             SET GLOBAL disabled_optimizers = 'window_self_join';
             SET allowed_paths = [{paths}]; SET allowed_directories = [{paths}];
             SET enable_external_access = false; SET lock_configuration = true"
        ))?;
        Ok(connection)
    }

    fn connect(&self) -> Result<Connection> {
        let mut instance = self.instance.lock();
        let connection = match &mut *instance {
            Some(open) => open,
            None => {
                let private = self.scratch.folder().map_err(Error::internal)?;
                instance.insert(self.open(&private).map_err(Error::internal)?)
            }
        };
        connection.try_clone().map_err(Error::internal)
    }

    /// Opens it in the background, if it is not open, so that a query finds it ready.
    pub fn prepare(self: &Arc<Self>) {
        if self.instance.try_lock().is_some_and(|instance| instance.is_none()) {
            let duck = self.clone();
            tokio::task::spawn_blocking(move || drop(duck.connect()));
        }
    }

    /// Streams a query's result. Dropping the stream stops DuckDB and the inputs.
    pub fn query(self: &Arc<Self>, sql: String, bindings: Bindings, inputs: Arc<Inputs>) -> Batches {
        let (duck, (sender, receiver)) = (self.clone(), mpsc::channel(4));
        let cancel = inputs.cancelled.child_token();
        let stop_on_drop = inputs.cancelled.clone().drop_guard();
        tokio::task::spawn_blocking(move || {
            let outcome = duck.connect().and_then(|connection| {
                let interrupt = connection.interrupt_handle();
                // An interrupt that comes just before a query starts is forgotten, so it is repeated.
                let watcher = tokio::spawn(async move {
                    cancel.cancelled().await;
                    loop {
                        interrupt.interrupt();
                        tokio::time::sleep(Duration::from_millis(50)).await;
                    }
                });
                let outcome = stream(&connection, &sql, &bindings, &sender);
                watcher.abort();
                // A source's own error says more than DuckDB's echo of it.
                outcome.map_err(|error| inputs.failure().unwrap_or_else(|| failure(&error)))
            });
            drop(inputs);
            let _ = sender.blocking_send(outcome.map(|()| None));
        });
        sources::receive(receiver).inspect(move |_| _ = &stop_on_drop).boxed()
    }

    pub fn close(&self) {
        self.instance.lock().take();
    }
}

fn stream(
    connection: &Connection,
    sql: &str,
    bindings: &Bindings,
    sender: &mpsc::Sender<Result<Option<RecordBatch>>>,
) -> duckdb::Result<()> {
    let mut statement = connection.prepare(sql)?;
    let values = bindings.values.iter().map(|(value, ty)| Dialect::DuckDb.value_text(value, ty));
    // The iterator that this returns panics on an error in mid-stream, and `step` returns it.
    let _ = statement.stream_arrow(duckdb::params_from_iter(values))?;
    while let Some(chunk) = statement.step()? {
        if sender.blocking_send(Ok(Some(chunk.into()))).is_err() {
            break;
        }
    }
    Ok(())
}

fn failure(error: &duckdb::Error) -> Error {
    let code = match error.to_string().split(" Error").next() {
        Some("IO") => Code::SourceUnavailable,
        Some("INTERNAL" | "Parser" | "Catalog" | "Permission") => Code::Internal,
        _ => Code::QueryFailed,
    };
    Error::new(code, cause(error))
}
