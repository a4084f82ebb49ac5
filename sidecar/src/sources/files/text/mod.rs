//! Text formats. One pass over every value decides the types, and each query makes another to read
//! them. Both cut the files into chunks of whole rows, which threads share.

mod csv;
pub mod infer;
mod input;
mod json;
pub mod spelling;
mod xml;

use std::sync::Arc;

use arrow::array::RecordBatch;
use input::Input;
pub use input::check_settings;
use isoql_planner::catalog::Column;

use crate::{
    Error, Result,
    columns::{BatchBuilder, ColumnBuilder},
    config::{self, FileFormat},
    parallel,
    storage::{Object, Storage},
};

const CHUNK_BYTES: usize = 1 << 20;
const LONGEST_ROW: usize = 256 << 20;
/// A head ends with the chunk that reaches either of these.
const HEAD_ROWS: u64 = 5_000;
const HEAD_CHUNKS: usize = 16;

type Chunks<C> = Box<dyn Iterator<Item = Result<C>> + Send>;
/// Batches, each with the position of its file.
pub type FileBatches = Box<dyn Iterator<Item = Result<(usize, RecordBatch)>> + Send>;

trait Format: 'static {
    type Chunk: Send;
    /// What some rows show of the columns.
    type Seen: Default + Send;
    /// What `fill` needs to know besides the types.
    type Guide: Send + Sync;

    fn split(input: Input) -> Result<Chunks<Self::Chunk>>;

    /// Also counts the rows.
    fn see(chunk: Self::Chunk, config: &config::File) -> Result<(Self::Seen, u64)>;

    fn merge(total: &mut Self::Seen, next: Self::Seen);

    fn conclude(seen: Self::Seen, config: &config::File) -> (Vec<Column>, Self::Guide);

    /// Fails for a column whose values can be read in two ways.
    fn check(guide: &Self::Guide, column: &Column) -> Result<()>;

    fn fill(chunk: Self::Chunk, guide: &Self::Guide, wanted: &Wanted, rows: &mut Sink) -> Result<()>;
}

pub struct Wanted {
    pub config: Arc<config::File>,
    pub columns: Vec<Column>,
    /// The names of all of the table's columns.
    pub names: Vec<String>,
}

/// Takes rows, and passes on each batch as it fills.
struct Sink<'a> {
    builder: BatchBuilder,
    give: &'a mut dyn FnMut(RecordBatch) -> bool,
}

impl Sink<'_> {
    fn columns(&mut self) -> &mut [ColumnBuilder] {
        &mut self.builder.columns
    }

    fn end_row(&mut self) -> Result<()> {
        if self.builder.end_row() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let is_wanted = self.builder.finish()?.is_none_or(&mut self.give);
        if is_wanted { Ok(()) } else { Err(Error::cancelled()) }
    }
}

/// How to read files that have been looked through.
pub trait Layout: Send + Sync {
    fn check(&self, column: &Column) -> Result<()>;

    fn read(self: Arc<Self>, storage: Storage, files: Vec<(usize, Object)>, wanted: Wanted) -> FileBatches;
}

pub struct Survey {
    pub columns: Vec<Column>,
    /// By file.
    pub rows: Vec<u64>,
    pub layout: Arc<dyn Layout>,
}

/// With `head_only` it looks at the start of the first file, and no more than that can be read.
pub fn survey(
    format: FileFormat,
    storage: &Storage,
    files: &[Object],
    config: &Arc<config::File>,
    head_only: bool,
) -> Result<Survey> {
    let survey = match format {
        FileFormat::Json => survey_as::<json::Json>,
        FileFormat::Xml => survey_as::<xml::Xml>,
        _ => survey_as::<csv::Csv>,
    };
    survey(storage, files, config, head_only)
}

fn chunks<F: Format>(
    storage: Storage,
    files: Vec<(usize, Object)>,
    config: Arc<config::File>,
) -> impl Iterator<Item = Result<(usize, F::Chunk)>> + Send {
    files.into_iter().flat_map(move |(at, file)| {
        let chunks = Input::open(&storage, file, &config).and_then(F::split);
        let chunks = chunks.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
        chunks.map(move |chunk| Ok((at, chunk?)))
    })
}

fn survey_as<F: Format>(
    storage: &Storage,
    files: &[Object],
    config: &Arc<config::File>,
    head_only: bool,
) -> Result<Survey> {
    let numbered = files.iter().cloned().enumerate().take(if head_only { 1 } else { files.len() }).collect();
    let (chunks, settings) = (chunks::<F>(storage.clone(), numbered, config.clone()), config.clone());
    let see = move |(file, chunk)| Ok((file, F::see(chunk, &settings)?));
    let sights: Box<dyn Iterator<Item = Result<(usize, _)>>> = match head_only {
        true => Box::new(chunks.take(HEAD_CHUNKS).map(move |chunk| see(chunk?))),
        false => Box::new(parallel::map(parallel::cores(), chunks, see)),
    };
    let (mut total, mut rows, mut count) = (F::Seen::default(), vec![0; files.len()], 0);
    for sight in sights {
        let (file, (seen, more)) = sight?;
        F::merge(&mut total, seen);
        (rows[file], count) = (rows[file] + more, count + 1);
        if head_only && rows[0] >= HEAD_ROWS {
            break;
        }
    }
    let (columns, guide) = F::conclude(total, config);
    Ok(Survey { columns, rows, layout: Arc::new(Surveyed::<F> { guide, head: head_only.then_some(count) }) })
}

struct Surveyed<F: Format> {
    guide: F::Guide,
    /// How many chunks were seen, if not all.
    head: Option<usize>,
}

impl<F: Format> Layout for Surveyed<F> {
    fn check(&self, column: &Column) -> Result<()> {
        F::check(&self.guide, column)
    }

    fn read(
        self: Arc<Self>,
        storage: Storage,
        mut files: Vec<(usize, Object)>,
        wanted: Wanted,
    ) -> FileBatches {
        files.retain(|(at, _)| self.head.is_none() || *at == 0);
        let past_head = self.head.map(|_| Err(Error::needs_every_row()));
        let chunks = chunks::<F>(storage, files, wanted.config.clone()).take(self.head.unwrap_or(usize::MAX));
        let types: Vec<_> = wanted.columns.iter().map(|column| column.ty.clone()).collect();
        Box::new(parallel::streams(parallel::cores(), chunks.chain(past_head), move |(file, chunk), give| {
            let mut sink =
                Sink { builder: BatchBuilder::new(&types), give: &mut |batch| give((file, batch)) };
            F::fill(chunk, &self.guide, &wanted, &mut sink)?;
            sink.flush()
        }))
    }
}
