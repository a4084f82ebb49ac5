//! One version of a table of files: its columns, and how to read its rows.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use arrow::array::{RecordBatch, RecordBatchOptions};
use isoql_planner::{
    Code, Read, Type, Value,
    catalog::{Column, Table},
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    FileSource, Pruner, delta, iceberg, listing::Listing, parquet::ParquetTable, text_table::TextTable,
    uniting,
};
use crate::{
    Error, Result,
    config::{self, FileFormat},
    scratch::Held,
    sources::BlockingBatches,
    storage::{self, Object, Storage},
};

pub struct FileTable {
    pub table: Arc<Table>,
    /// An estimate.
    pub rows: u64,
    /// Differs for each description.
    pub serial: u64,
    pub(super) listing: Listing,
    storage: Storage,
    content: Content,
}

enum Content {
    Text(Arc<TextTable>),
    Parquet(Arc<ParquetTable>),
}

/// One request's use of a table.
pub struct Scan {
    pub read: Read,
    pub pruner: Pruner,
    /// Whether the query is likely to stop early, so that little should be fetched ahead.
    pub is_brief: bool,
    /// Whether the engine lives long enough for a cache to pay.
    pub caches: bool,
    pub tally: Arc<Mutex<Tally>>,
    pub cancelled: CancellationToken,
}

/// What a scan touched. Each pair is how many were read, and how many there are.
#[derive(Default)]
pub struct Tally {
    pub fetched: Arc<AtomicU64>,
    pub files: Option<[usize; 2]>,
    pub row_groups: Option<[usize; 2]>,
    pub cached: bool,
}

pub type Open = Arc<dyn Fn() -> Result<BlockingBatches> + Send + Sync>;

/// How DuckDB gets a table's rows.
#[derive(Clone)]
pub enum Reader {
    /// A query that it runs itself. `files` must be unchanged when it ends, and `_kept` held until then.
    Sql { sql: String, files: Vec<Object>, _kept: Option<Arc<Held>> },
    /// Batches of ours. Each call starts from the first row.
    Batches(Open),
}

/// The `as_of` setting, in milliseconds since 1970.
pub fn as_of(config: &config::File) -> Option<i64> {
    match Value::parse(config.as_of.as_deref()?, &Type::Timestamptz)? {
        Value::Timestamp(micros) => Some(micros.div_euclid(1000)),
        _ => None,
    }
}

/// The columns that the files have, as the `schema` and `columns` settings change them.
pub fn declared(found: Vec<Column>, table: &str, config: &config::File) -> Result<Vec<Column>> {
    let invalid = |why: String| Error::new(Code::InvalidConfig, format!("{table} {why}"));
    let mut columns = found;
    if !config.schema.is_empty() {
        let homes = uniting::positions(config.schema.keys(), columns.iter().map(|column| &column.name));
        if !columns.is_empty() && homes.iter().all(Option::is_none) {
            return Err(invalid(format!(
                "has none of the columns of its schema: its first is {}",
                columns[0].name
            )));
        }
        let column = |((name, ty), home): ((&String, &Type), Option<usize>)| match home {
            Some(at) => Column { name: name.clone(), ty: ty.clone(), ..columns[at].clone() },
            None => Column::new(name, ty.clone(), "declared"),
        };
        columns = config.schema.iter().zip(homes).map(column).collect();
    }
    let homes = uniting::positions(config.columns.keys(), columns.iter().map(|column| &column.name));
    for ((name, ty), home) in config.columns.iter().zip(homes) {
        match home {
            Some(at) => columns[at].ty = ty.clone(),
            None if config.namespace => {}
            None => return Err(invalid(format!("has no column {name} to declare"))),
        }
    }
    Ok(columns)
}

/// A batch that may have no columns.
pub fn batch_of(arrays: Vec<arrow::array::ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let fields: Vec<_> = arrays
        .iter()
        .map(|array| arrow::datatypes::Field::new("", array.data_type().clone(), true))
        .collect();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::new(arrow::datatypes::Schema::new(fields)), arrays, &options)
        .map_err(Error::internal)
}

impl FileTable {
    /// Reads every value of a text file, the footers of Parquet files, or a table's log.
    pub(super) fn describe(
        source: &FileSource,
        path: Vec<String>,
        storage: Storage,
        listing: Listing,
        accepts_sample: bool,
    ) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        storage::settle(&listing.files);
        let (config, format, name) = (&source.config, listing.format(&storage)?, path.join("."));
        let is_lake = matches!(format, FileFormat::Delta | FileFormat::Iceberg);
        let misplaced = [
            ("version", config.version.is_some() && format != FileFormat::Delta),
            ("snapshot_id", config.snapshot_id.is_some() && format != FileFormat::Iceberg),
            ("as_of", config.as_of.is_some() && !is_lake),
        ];
        if let Some((setting, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
            return Err(Error::new(
                Code::InvalidConfig,
                format!(
                    "{name} is in the format {}, which has no {setting}",
                    format!("{format:?}").to_lowercase()
                ),
            ));
        }
        let parquet = |table: ParquetTable| {
            (
                table.columns.clone(),
                table.rows(),
                false,
                Content::Parquet(Arc::new(table.reaching(source.reach()))),
            )
        };
        let (columns, rows, sampled, content) = match format {
            FileFormat::Parquet => parquet(ParquetTable::of_files(&storage, &listing, &name, config)?),
            FileFormat::Delta => parquet(delta::describe(&storage, &listing.root, &name, config)?),
            FileFormat::Iceberg => parquet(iceberg::describe(&storage, &listing.files[0], &name, config)?),
            _ => {
                let table = TextTable::describe(format, &storage, &listing, &name, config, accepts_sample)?;
                (table.columns.clone(), table.rows(), table.is_sampled, Content::Text(Arc::new(table)))
            }
        };
        if columns.is_empty() {
            let rows = config
                .row_tag
                .as_ref()
                .map_or("rows".to_owned(), |tag| format!("{tag} elements with values"));
            return Err(storage
                .invalid(&listing.root, format!("there are no {rows}, and so no columns"))
                .help("declare the columns under `schema`, or check row_tag or record_path"));
        }
        let table = Arc::new(Table { path, columns, sampled, ..Table::default() });
        Ok(Self { table, rows, serial: SERIAL.fetch_add(1, Relaxed), listing, storage, content })
    }

    /// Whether statistics could let a scan skip anything.
    pub fn can_prune(&self) -> bool {
        match &self.content {
            Content::Text(text) => text.is_partitioned(),
            Content::Parquet(parquet) => parquet.has_several_parts(),
        }
    }

    pub fn reader(&self, scan: Scan) -> Result<Reader> {
        let storage = self.storage.for_work(scan.cancelled.clone(), scan.tally.lock().fetched.clone());
        // The first query also pays for the description.
        storage.fetched.fetch_add(self.storage.fetched.swap(0, Relaxed), Relaxed);
        match &self.content {
            Content::Text(text) => text.reader(storage, scan),
            Content::Parquet(parquet) => parquet.reader(storage, scan),
        }
    }

    /// Rows that DuckDB read from a file that was replaced meanwhile could be of both versions, or mislabelled.
    pub fn check(&self, files: &[Object]) -> Result<()> {
        let storage = self.storage.for_work(CancellationToken::new(), Arc::default());
        files.iter().try_for_each(|file| storage.check(file))
    }
}
