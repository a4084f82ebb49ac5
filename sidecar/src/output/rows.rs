//! The formats that write a row at a time: JSON, JSON Lines and CSV.

use arrow::array::RecordBatch;
use isoql_planner::protocol::ResultColumn;

use super::{
    Caveats, Encoder,
    cell::{Cells, separated, serialize},
};
use crate::{Result, columns::distinct_names};

pub struct Json {
    columns: Vec<ResultColumn>,
    started: bool,
}

impl Json {
    pub fn new(columns: &[ResultColumn], out: &mut Vec<u8>) -> Self {
        out.extend(br#"{"columns":"#);
        serialize(columns, out);
        out.extend(br#","rows":["#);
        Self { columns: columns.to_vec(), started: false }
    }
}

impl Encoder for Json {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let mut cells = Cells::default();
        for row in 0..batch.num_rows() {
            if std::mem::replace(&mut self.started, true) {
                out.push(b',');
            }
            cells.row(batch, &self.columns, row, out);
        }
        Ok(())
    }

    fn end(&mut self, Caveats { truncated, sampled }: Caveats, out: &mut Vec<u8>) -> Result<()> {
        let sampled = if sampled { r#","sampled":true"# } else { "" };
        out.extend(format!("],\"truncated\":{truncated}{sampled}}}\n").as_bytes());
        Ok(())
    }

    fn broken_end(&self) -> &'static [u8] {
        b""
    }
}

pub struct JsonLines {
    columns: Vec<ResultColumn>,
}

impl JsonLines {
    pub fn new(columns: &[ResultColumn]) -> Self {
        let keys = distinct_names(columns.iter().map(|column| column.name.clone()).collect());
        Self {
            columns: columns
                .iter()
                .zip(keys)
                .map(|(column, name)| ResultColumn { name, ..column.clone() })
                .collect(),
        }
    }
}

impl Encoder for JsonLines {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let mut cells = Cells::default();
        for row in 0..batch.num_rows() {
            separated(0..self.columns.len(), b"{}", out, |at, out| {
                serialize(&self.columns[at].name, out);
                out.push(b':');
                cells.json(batch.column(at), &self.columns[at].ty, row, out);
            });
            out.push(b'\n');
        }
        Ok(())
    }

    fn end(&mut self, _: Caveats, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn broken_end(&self) -> &'static [u8] {
        b"{"
    }
}

pub struct Csv {
    columns: Vec<ResultColumn>,
}

/// NULL is an empty field and empty text is `""`, a difference that the `csv` crate cannot write.
fn field(text: Option<&str>, is_last: bool, out: &mut Vec<u8>) {
    match text {
        Some(text) if text.is_empty() || text.contains([',', '"', '\n', '\r']) => {
            out.extend(format!("\"{}\"", text.replace('"', "\"\"")).as_bytes());
        }
        text => out.extend(text.unwrap_or_default().as_bytes()),
    }
    out.push(if is_last { b'\n' } else { b',' });
}

impl Csv {
    pub fn new(columns: &[ResultColumn], out: &mut Vec<u8>) -> Self {
        for (at, column) in columns.iter().enumerate() {
            field(Some(&column.name), at + 1 == columns.len(), out);
        }
        Self { columns: columns.to_vec() }
    }
}

impl Encoder for Csv {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let mut cells = Cells::default();
        for row in 0..batch.num_rows() {
            for (at, column) in self.columns.iter().enumerate() {
                // A row of one NULL would be a blank line, which readers skip.
                let text =
                    cells.text(batch.column(at), &column.ty, row).or((self.columns.len() == 1).then_some(""));
                field(text, at + 1 == self.columns.len(), out);
            }
        }
        Ok(())
    }

    fn end(&mut self, _: Caveats, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn broken_end(&self) -> &'static [u8] {
        b"\""
    }
}
