//! Turns a result into bytes, a batch at a time.

mod cell;
mod parquet;
mod rows;
mod table;
mod xlsx;

use arrow::{array::RecordBatch, ipc::writer::StreamWriter};
pub use cell::json_rows;
use isoql_planner::protocol::ResultColumn;
pub use table::{Table, counted, printable};

use crate::{Error, Result, columns};

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Jsonl,
    Arrow,
    Parquet,
    Xlsx,
}

/// What a reader of a result must know of it.
#[derive(Clone, Copy)]
pub struct Caveats {
    /// A preview left rows out.
    pub truncated: bool,
    /// A table's columns were judged from some of its rows.
    pub sampled: bool,
}

pub trait Encoder: Send {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()>;

    fn end(&mut self, caveats: Caveats, out: &mut Vec<u8>) -> Result<()>;

    /// Bytes that no reader takes for a whole result, for when it fails after its start has gone out.
    fn broken_end(&self) -> &'static [u8];
}

impl Format {
    pub fn is_binary(self) -> bool {
        matches!(self, Format::Arrow | Format::Parquet | Format::Xlsx)
    }

    /// Writes the start of a result, and gives what writes the rest.
    pub fn begin(self, columns: &[ResultColumn], out: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        Ok(match self {
            Format::Table => Box::new(Table::new(columns, None)),
            Format::Parquet => Box::new(parquet::Parquet::new(columns)?),
            Format::Xlsx => Box::new(xlsx::Xlsx::new(columns)?),
            Format::Csv => Box::new(rows::Csv::new(columns, out)),
            Format::Json => Box::new(rows::Json::new(columns, out)),
            Format::Jsonl => Box::new(rows::JsonLines::new(columns)),
            Format::Arrow => Box::new(
                StreamWriter::try_new(Vec::new(), &columns::result_schema(columns))
                    .map_err(Error::internal)?,
            ),
        })
    }
}

impl Encoder for StreamWriter<Vec<u8>> {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        out.append(self.get_mut());
        std::mem::swap(self.get_mut(), out);
        let written = self.write(batch).map_err(Error::internal);
        std::mem::swap(self.get_mut(), out);
        written
    }

    fn end(&mut self, _: Caveats, out: &mut Vec<u8>) -> Result<()> {
        self.finish().map_err(Error::internal)?;
        out.append(self.get_mut());
        Ok(())
    }

    /// The start of a message, since readers accept a stream that stops between two.
    fn broken_end(&self) -> &'static [u8] {
        b"\xff\xff\xff\xff\x40\0\0\0\0"
    }
}
