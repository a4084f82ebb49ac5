//! Sources. Each does two things: describe its tables, and turn a planned request into Arrow batches.

pub mod database;
pub mod files;
mod mongodb;
mod mysql;
mod neo4j;
mod postgres;

use std::{collections::HashMap, sync::Arc};

use arrow::array::RecordBatch;
use futures::stream::BoxStream;
use isoql_planner::{
    Name,
    catalog::{SourceKind, Table},
};

use crate::{Error, Result, config, scratch::Scratch};

pub type Batches = BoxStream<'static, Result<RecordBatch>>;
/// Batches for DuckDB's threads, which are not asynchronous.
pub type BlockingBatches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A source's tables as last seen, with what the catalog leaves out.
#[derive(Default)]
pub struct Description {
    pub tables: Vec<Arc<Table>>,
    /// By table path.
    pub facts: HashMap<Vec<String>, Facts>,
    /// How to read each table of a file source, by its path.
    pub files: HashMap<Vec<String>, Arc<files::FileTable>>,
    /// The tables that could not be described, by name.
    pub failures: Vec<(String, Error)>,
}

#[derive(Clone, PartialEq)]
pub struct Facts {
    /// An estimate.
    pub rows: f64,
    /// Changes whenever a database table's columns do, or a table's files.
    pub signature: String,
}

/// What a piece of work needs to know of a source.
#[derive(Clone, Default)]
pub struct Need {
    /// `None` for every table.
    pub tables: Option<Arc<[Name]>>,
    /// Whether a very large text file may be judged by its head.
    pub accepts_sample: bool,
    /// Names that the query uses and the catalog lacks, which a sample may have missed.
    pub fields: Vec<String>,
}

impl Need {
    fn includes(&self, table: &str) -> bool {
        self.tables.as_ref().is_none_or(|tables| tables.iter().any(|name| name.matches(table)))
    }
}

pub enum Source {
    Database(Arc<database::Database>),
    File(Arc<files::FileSource>),
}

impl Source {
    /// Checks the settings, and reaches no source.
    pub fn new(name: &str, config: config::Source, scratch: &Arc<Scratch>) -> Result<Self> {
        let (driver, kind, config): (Box<dyn database::Driver>, _, _) = match config {
            config::Source::File(file) => {
                return Ok(Source::File(Arc::new(files::FileSource::new(name, *file, scratch)?)));
            }
            config::Source::Postgres(config) => {
                (Box::new(postgres::Postgres::new(name, &config.url)?), SourceKind::Postgres, config)
            }
            config::Source::Mysql(config) => {
                (Box::new(mysql::Mysql::new(name, &config.url)?), SourceKind::Mysql, config)
            }
            config::Source::Mongodb(config) => {
                let driver = mongodb::Mongodb::new(name, &config)?;
                let kind = if driver.is_cosmos() { SourceKind::Cosmos } else { SourceKind::Mongodb };
                (Box::new(driver), kind, config)
            }
            config::Source::Neo4j(config) => {
                (Box::new(neo4j::Neo4j::new(name, &config.url)?), SourceKind::Neo4j, config)
            }
        };
        Ok(Source::Database(Arc::new(database::Database::new(name, kind, driver, config)?)))
    }

    pub fn kind(&self) -> SourceKind {
        match self {
            Source::Database(database) => database.kind,
            Source::File(_) => SourceKind::File,
        }
    }

    /// Whether it is one table under its own name, rather than a namespace.
    pub fn is_one_table(&self) -> bool {
        match self {
            Source::Database(database) => database.only_table.is_some(),
            Source::File(files) => !files.is_namespace(),
        }
    }
}

/// The batches that a task sends. It must send `None` at the end, so that its death is not taken for one.
pub fn receive(receiver: tokio::sync::mpsc::Receiver<Result<Option<RecordBatch>>>) -> Batches {
    Box::pin(futures::stream::try_unfold(receiver, |mut receiver| async {
        let message =
            receiver.recv().await.unwrap_or_else(|| Err(Error::internal("a reader stopped before its end")));
        Ok(message?.map(|batch| (batch, receiver)))
    }))
}
