//! Tables whose rows are in Parquet files: a set of plain files, or a version of a Delta or Iceberg table.

mod conform;
pub mod direct;
mod dremio;
mod fetch;
mod footer;
mod scan;
mod statistics;
mod stored;

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use footer::Footer;
use isoql_planner::{Type, Value, catalog::Column};
use roaring::RoaringTreemap;
pub use scan::{key_rows, read_whole};

use super::{
    listing::Listing,
    partitions::{Constants, Partitions},
    prune::Bounds,
    table::declared,
    uniting,
};
use crate::{
    Result,
    columns::converted,
    config, parallel,
    storage::{Object, Storage},
};

pub struct ParquetTable {
    pub columns: Vec<Column>,
    /// By column. `None` where the files are matched by the columns' own names.
    mappings: Option<Vec<Mapping>>,
    files: Vec<DataFile>,
    /// What DuckDB may open.
    reach: Option<String>,
}

/// How a table's log says to find a column or a field in a file.
#[derive(Clone)]
pub struct Mapping {
    /// Used in files that have ids.
    pub id: Option<i32>,
    pub names: Vec<String>,
    /// Of a struct's fields, a list's element, or a map's key and value.
    pub children: Vec<Mapping>,
    /// Its value in a file that lacks it.
    pub default: Value,
}

/// What a log records of a file's columns, by position in the table.
pub type Statistics = Box<dyn Fn(usize) -> Option<Bounds> + Send + Sync>;
pub type LoadDeletes = Box<dyn Fn(&Storage) -> Result<Deletes> + Send + Sync>;

#[derive(Default)]
pub struct DataFile {
    pub object: Object,
    pub rows: u64,
    pub constants: Constants,
    pub statistics: Option<Statistics>,
    pub deletes: Option<LoadDeletes>,
    pub footer: OnceLock<Arc<Footer>>,
}

/// The rows of a file that the table no longer has.
#[derive(Default)]
pub struct Deletes {
    pub positions: RoaringTreemap,
    pub by_value: Vec<Arc<DeletedValues>>,
}

pub struct DeletedValues {
    pub columns: Vec<(Mapping, Type)>,
    /// As `key_rows` writes them.
    pub keys: HashSet<Box<[u8]>>,
}

impl DataFile {
    fn footer(&self, storage: &Storage) -> Result<Arc<Footer>> {
        if let Some(footer) = self.footer.get() {
            return Ok(footer.clone());
        }
        let footer = Arc::new(Footer::read(storage, &self.object)?);
        Ok(self.footer.get_or_init(|| footer).clone())
    }
}

impl ParquetTable {
    /// `files` makes them once the columns are known. It gets each column's position in the log's schema.
    pub fn of_log(
        schema: Vec<(Column, Mapping)>,
        name: &str,
        config: &config::File,
        files: impl FnOnce(&[Column], &[Option<usize>]) -> Result<Vec<DataFile>>,
    ) -> Result<Self> {
        let columns = declared(schema.iter().map(|(column, _)| column.clone()).collect(), name, config)?;
        let homes = uniting::positions(
            columns.iter().map(|column| &column.name),
            schema.iter().map(|(column, _)| &column.name),
        );
        let absent = Mapping { id: None, names: Vec::new(), children: Vec::new(), default: Value::Null };
        let mapping = |(column, home): (&Column, &Option<usize>)| match home.map(|at| &schema[at]) {
            Some((own, mapping)) if own.ty == column.ty => mapping.clone(),
            // The fields of a declared type are matched by name.
            Some((own, mapping)) => {
                let default = converted(&mapping.default, &own.ty, &column.ty).unwrap_or(Value::Null);
                Mapping { children: Vec::new(), default, ..mapping.clone() }
            }
            None => absent.clone(),
        };
        let mappings = Some(columns.iter().zip(&homes).map(mapping).collect());
        Ok(Self { files: files(&columns, &homes)?, columns, mappings, reach: None })
    }

    pub fn of_files(storage: &Storage, listing: &Listing, name: &str, config: &config::File) -> Result<Self> {
        let reader = storage.clone();
        let open = move |object: Object| {
            let footer = Arc::new(Footer::read(&reader, &object)?);
            Ok(DataFile { object, rows: footer.rows(), footer: footer.into(), ..DataFile::default() })
        };
        let files = parallel::map(storage.threads(), listing.files.clone().into_iter().map(Ok), open);
        let mut files: Vec<DataFile> = files.collect::<Result<_>>()?;
        let mut found = Vec::new();
        for (at, file) in files.iter().enumerate() {
            let is_declared = |name: &str| !config.schema.is_empty() || config.columns.contains_key(name);
            stored::unite(&mut found, &file.footer(storage)?.columns, at == 0, is_declared).map_err(
                |clash| storage.invalid(&file.object.key, clash).help("declare its type under `columns`"),
            )?;
        }
        for column in &mut found {
            column.ty = column.ty.settled();
        }
        let partitions = Partitions::of(listing, &found, config);
        let columns = declared([found, partitions.columns.clone()].concat(), name, config)?;
        for (file, constants) in files.iter_mut().zip(partitions.constants(&columns, listing, storage)?) {
            file.constants = constants;
        }
        Ok(Self { columns, mappings: None, files, reach: None })
    }

    pub fn reaching(self, reach: Option<&str>) -> Self {
        Self { reach: reach.map(str::to_owned), ..self }
    }

    pub fn rows(&self) -> u64 {
        self.files.iter().map(|file| file.rows).sum()
    }

    pub fn has_several_parts(&self) -> bool {
        !matches!(&self.files[..], [only] if only.footer.get().is_some_and(|footer| footer.groups().len() < 2))
    }
}
