//! Local files: one, or those of a folder or a glob, as one table whose columns unite by name.

mod csv;
mod csv_dialect;
mod csv_quotes;
mod csv_rows;
mod infer;
mod json;
mod json_shape;
mod parquet;
mod spelling;

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use isoql_planner::{
    Code,
    catalog::{Column, Table},
};

use super::{BlockingBatches, Description, Facts};
use crate::{
    Error, Result,
    config::{self, FileFormat},
    duck::Duck,
};

pub struct FileSource {
    name: String,
    config: config::File,
    encoding: Option<&'static encoding_rs::Encoding>,
}

/// A file, and what changes when its content does.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    pub path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
    /// On Unix, the inode and its change time, which no tool can set back.
    inode: (u64, i64, i64),
}

/// How the files were laid out when they were described.
pub struct Layout {
    pub files: Vec<Stamp>,
    format: Format,
}

enum Format {
    Parquet(parquet::Layout),
    Csv(Arc<csv::Layout>),
    Json,
}

/// How DuckDB gets a file's rows.
pub enum Reader {
    /// A query that it runs itself.
    Sql(String),
    /// Batches of ours. Each call starts from the first row.
    Batches(Box<dyn Fn() -> Result<BlockingBatches> + Send + Sync>),
}

fn is_glob(path: &Path) -> bool {
    path.to_string_lossy().contains(['*', '?', '['])
}

fn format_of(path: &Path) -> Option<FileFormat> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "parquet" | "pq" => Some(FileFormat::Parquet),
        "csv" | "tsv" | "txt" => Some(FileFormat::Csv),
        "json" | "jsonl" | "ndjson" => Some(FileFormat::Json),
        _ => None,
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SourceUnavailable, format!("cannot read {}: {cause}", path.display()))
}

fn invalid(path: &Path, fault: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidData, format!("{}: {fault}", path.display()))
}

impl Stamp {
    fn of(path: PathBuf) -> Result<Self> {
        let facts = fs::metadata(&path).map_err(|error| unreadable(&path, error))?;
        if !facts.is_file() {
            return Err(unreadable(&path, "it is not a regular file"));
        }
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (facts.ino(), facts.ctime(), facts.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = Default::default();
        Ok(Self { path, bytes: facts.len(), modified: facts.modified().ok(), inode })
    }

    /// Fails if the file is no longer the one that was described.
    pub fn check(&self) -> Result<()> {
        if Stamp::of(self.path.clone())? == *self { Ok(()) } else { Err(Error::changed(self.path.display())) }
    }
}

impl FileSource {
    pub fn new(name: &str, mut config: config::File) -> Result<Self> {
        let invalid = |why: &str| Error::new(Code::InvalidConfig, format!("the source {name} {why}"));
        if config.path.to_string_lossy().contains("://") {
            return Err(invalid("is a URL, and only local files can be read"));
        }
        if config.delimiter.is_some_and(|delimiter| !delimiter.is_ascii()) {
            return Err(invalid("needs a delimiter that is an ASCII character"));
        }
        let encoding = config.encoding.as_ref().map(|label| {
            encoding_rs::Encoding::for_label(label.as_bytes())
                .ok_or_else(|| invalid("has an unknown encoding"))
        });
        config.path = std::path::absolute(&config.path).map_err(|_| invalid("has no path"))?;
        Ok(Self { name: name.to_owned(), encoding: encoding.transpose()?, config })
    }

    /// What DuckDB must be allowed to open: a file, or else a folder.
    pub fn reach(&self) -> (&Path, bool) {
        let path = &self.config.path;
        let plain = path.ancestors().find(|ancestor| !is_glob(ancestor)).unwrap_or(path);
        (plain, plain == path && !path.is_dir())
    }

    pub fn files(&self) -> Result<Vec<Stamp>> {
        let path = &self.config.path;
        let mut paths: Vec<PathBuf> = if path.is_dir() {
            let entries =
                fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut paths: Vec<PathBuf> = entries.map_err(|error| unreadable(path, error))?;
            // Reading around a table's log or its partitions would give wrong rows.
            if let Some(inner) = paths.iter().find(|inner| inner.is_dir()) {
                return Err(unreadable(
                    path,
                    format!("it holds the folder {}, and only a folder of files is a table", inner.display()),
                ));
            }
            paths.retain(|file| {
                !file.file_name().unwrap_or_default().to_string_lossy().starts_with(['.', '_'])
            });
            paths
        } else if is_glob(path) && !path.exists() {
            let matches = glob::glob(&path.to_string_lossy()).map_err(|error| unreadable(path, error))?;
            matches.collect::<Result<_, _>>().map_err(|error| unreadable(path, error))?
        } else {
            vec![path.clone()]
        };
        if paths.is_empty() {
            return Err(unreadable(path, "there are no files"));
        }
        paths.sort();
        paths.into_iter().map(Stamp::of).collect()
    }

    /// Reads every value of a text file, or the footer of a Parquet file.
    pub fn describe(&self, files: Vec<Stamp>, duck: &Duck) -> Result<Description> {
        let format_of = |file: &Stamp| self.config.format.or(format_of(&file.path));
        let is_compressed = |file: &&Stamp| {
            file.path
                .extension()
                .is_some_and(|ending| ["gz", "zst", "bz2", "xz", "zip"].iter().any(|known| ending == *known))
        };
        if let Some(file) = files.iter().find(is_compressed) {
            return Err(
                unreadable(&file.path, "compressed files are not supported").help("decompress it first")
            );
        }
        let kind = format_of(&files[0]);
        let (Some(kind), None) = (kind, files.iter().find(|file| format_of(file) != kind)) else {
            let why = "its name must end in .parquet, .csv, .tsv, .json or .jsonl, the same for every file";
            return Err(unreadable(&self.config.path, why)
                .help("or state the format, with --input-format or `format`"));
        };
        let (mut columns, rows, format): (Vec<Column>, _, _) = match kind {
            FileFormat::Parquet => parquet::describe(&files, duck)
                .map(|(columns, rows, layout)| (columns, rows, Format::Parquet(layout)))?,
            FileFormat::Csv => csv::describe(self, &files)
                .map(|(columns, rows, layout)| (columns, rows, Format::Csv(Arc::new(layout))))?,
            FileFormat::Json => {
                json::describe(self, &files).map(|(columns, rows)| (columns, rows, Format::Json))?
            }
        };
        for (name, ty) in &self.config.columns {
            let column = columns.iter_mut().find(|column| column.name == *name);
            column
                .ok_or_else(|| {
                    Error::new(Code::InvalidConfig, format!("{} has no column {name} to declare", self.name))
                })?
                .ty = ty.clone();
        }
        let path = vec![self.name.clone()];
        Ok(Description {
            facts: [(path.clone(), Facts { rows: rows as f64, signature: String::new() })].into(),
            tables: vec![Arc::new(Table { path, columns, ..Table::default() })],
            layout: Some(Layout { files, format }),
        })
    }

    pub fn reader(self: &Arc<Self>, layout: &Layout, read: &isoql_planner::Read) -> Reader {
        let (source, files, read) = (self.clone(), layout.files.clone(), read.clone());
        match &layout.format {
            Format::Parquet(parquet) => Reader::Sql(parquet.sql(&files, &read)),
            Format::Csv(csv) => {
                let csv = csv.clone();
                each_file(files, move |at, file| csv.read(&source, at, file, &read))
            }
            Format::Json => each_file(files, move |_, file| json::read(&source, file, &read)),
        }
    }

    /// The file's bytes as UTF-8: a byte order mark or the `encoding` setting says what they are.
    fn open_text(&self, path: &Path) -> Result<Box<dyn Read + Send>> {
        let file = fs::File::open(path).map_err(|error| unreadable(path, error))?;
        let mut decoding = encoding_rs_io::DecodeReaderBytesBuilder::new();
        Ok(Box::new(
            decoding
                .encoding(self.encoding)
                .bom_override(true)
                .strip_bom(true)
                .utf8_passthru(true)
                .build(file),
        ))
    }
}

/// Reads files in turn, and fails if one has changed by the time that it ends.
fn each_file(
    files: Vec<Stamp>,
    open: impl Fn(usize, &Path) -> Result<BlockingBatches> + Send + Sync + 'static,
) -> Reader {
    let open = Arc::new(open);
    Reader::Batches(Box::new(move || {
        let open = open.clone();
        Ok(Box::new(files.clone().into_iter().enumerate().flat_map(move |(at, file)| {
            let batches = file
                .check()
                .and_then(|()| open(at, &file.path))
                .unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
            batches.chain(std::iter::once_with(move || file.check().err().map(Err)).flatten())
        })))
    }))
}

/// Batches from a function that adds one row to a builder, and says false when there is none left.
fn batches(
    read: &isoql_planner::Read,
    mut next_row: impl FnMut(&mut [crate::columns::ColumnBuilder]) -> Result<bool> + Send + 'static,
) -> BlockingBatches {
    let types: Vec<_> = read.columns.iter().map(|(at, _)| read.table.columns[*at].ty.clone()).collect();
    let (mut builder, mut ended) = (crate::columns::BatchBuilder::new(&types), false);
    Box::new(std::iter::from_fn(move || {
        while !ended {
            match next_row(&mut builder.columns) {
                Ok(true) if builder.end_row() => break,
                Ok(more) => ended = !more,
                Err(error) => return Some(Err(error)),
            }
        }
        builder.finish().transpose()
    }))
}
