//! A table for a person to read.

use arrow::array::RecordBatch;
use comfy_table::{CellAlignment, ContentLineStyle, presets};
use isoql_planner::protocol::ResultColumn;

use unicode_width::UnicodeWidthStr;

use super::{Caveats, Encoder, cell::Cells};
use crate::Result;

/// Column widths come from this many rows at a time, so that memory stays bounded.
const PAGE_ROWS: usize = 10_000;
/// A column is left out rather than cut to less than this.
const NARROWEST: usize = 12;
const BORDER: usize = 3;

pub struct Table {
    columns: Vec<ResultColumn>,
    page: Vec<Vec<String>>,
    rows: usize,
    room: Option<usize>,
    /// How many columns did not fit.
    hidden: usize,
}

/// Control characters, and those that reorder text, are shown and not sent to the terminal.
pub fn printable(text: &str) -> String {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().flat_map(|c| if is_active(c) { c.escape_default().collect() } else { vec![c] }).collect()
}

/// `1 row`, `2 rows`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The text, or as much of its start as fits with an ellipsis.
fn cut(text: String, width: usize) -> String {
    if text.width() <= width {
        return text;
    }
    let ends = text.char_indices().map(|(at, _)| at).take_while(|at| text[..*at].width() < width);
    format!("{}…", &text[..ends.last().unwrap_or(0)])
}

/// The widths of as many columns as fit in `room`, narrowing the widest first.
fn fitted(mut widths: Vec<usize>, room: usize) -> Vec<usize> {
    let total = |widths: &[usize], most: usize| {
        1 + widths.iter().map(|width| (*width).min(most) + BORDER).sum::<usize>()
    };
    let shown = (1..=widths.len()).take_while(|count| total(&widths[..*count], NARROWEST) <= room).last();
    widths.truncate(shown.unwrap_or(1));
    let most = (1..room).rev().find(|most| total(&widths, *most) <= room).unwrap_or(1);
    widths.into_iter().map(|width| width.min(most)).collect()
}

impl Table {
    /// `room` is the width of the terminal, if it is for one.
    pub fn new(columns: &[ResultColumn], room: Option<usize>) -> Self {
        Self { columns: columns.to_vec(), page: Vec::new(), rows: 0, room, hidden: 0 }
    }

    fn write_page(&mut self, out: &mut Vec<u8>) {
        let names: Vec<String> = self.columns.iter().map(|column| printable(&column.name)).collect();
        let widest =
            |at: usize| self.page.iter().chain([&names]).map(|row| row[at].width().max(1)).max().unwrap_or(1);
        let widths: Vec<usize> = (0..names.len()).map(widest).collect();
        let widths = self.room.into_iter().fold(widths, fitted);
        self.hidden = self.hidden.max(names.len() - widths.len());
        let fit = |row: Vec<String>| {
            row.into_iter().zip(&widths).map(|(text, width)| cut(text, *width)).collect::<Vec<_>>()
        };
        let mut table = comfy_table::Table::new();
        let bars = ContentLineStyle::new('│', '│', '│');
        table.load_style(presets::UTF8_FULL_CONDENSED.header_lines(bars).content_lines(bars));
        table.set_header(fit(names)).add_rows(self.page.drain(..).map(fit));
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

    fn end(&mut self, Caveats { truncated, .. }: Caveats, out: &mut Vec<u8>) -> Result<()> {
        self.write_page(out);
        let hidden = if self.hidden > 0 {
            format!(", {} not shown", counted(self.hidden, "column"))
        } else {
            String::new()
        };
        let truncated = if truncated { ", truncated" } else { "" };
        out.extend(format!("{}{truncated}{hidden}\n", counted(self.rows, "row")).as_bytes());
        Ok(())
    }

    fn broken_end(&self) -> &'static [u8] {
        b""
    }
}
