//! A table for a person to read.

use arrow::array::RecordBatch;
use comfy_table::{CellAlignment, presets};
use isoql_planner::protocol::ResultColumn;

use super::{Encoder, cell::Cells};
use crate::Result;

/// Column widths come from this many rows at a time, so that memory stays bounded.
const PAGE_ROWS: usize = 10_000;

pub struct Table {
    columns: Vec<ResultColumn>,
    page: Vec<Vec<String>>,
    rows: usize,
}

/// Control characters are shown, not sent to the terminal.
pub fn printable(text: &str) -> String {
    text.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}

/// `1 row`, `2 rows`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

impl Table {
    pub fn new(columns: &[ResultColumn]) -> Self {
        Self { columns: columns.to_vec(), page: Vec::new(), rows: 0 }
    }

    fn write_page(&mut self, out: &mut Vec<u8>) {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::UTF8_FULL_CONDENSED.with_solid_inner_borders());
        table
            .set_header(self.columns.iter().map(|column| printable(&column.name)))
            .add_rows(self.page.drain(..));
        for (drawn, _) in
            table.column_iter_mut().zip(&self.columns).filter(|(_, column)| column.ty.is_numeric())
        {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
        out.extend(format!("{table}\n").as_bytes());
    }
}

impl Encoder for Table {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        if self.page.len() >= PAGE_ROWS {
            self.write_page(out);
        }
        let mut cells = Cells::default();
        for row in 0..batch.num_rows() {
            let cell = |(array, column): (_, &ResultColumn)| {
                printable(cells.text(AsRef::as_ref(array), &column.ty, row).unwrap_or("NULL"))
            };
            self.page.push(batch.columns().iter().zip(&self.columns).map(cell).collect());
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    fn end(&mut self, truncated: bool, out: &mut Vec<u8>) -> Result<()> {
        self.write_page(out);
        out.extend(
            format!("{}{}\n", counted(self.rows, "row"), if truncated { ", truncated" } else { "" })
                .as_bytes(),
        );
        Ok(())
    }

    fn broken_end(&self) -> &'static [u8] {
        b""
    }
}
