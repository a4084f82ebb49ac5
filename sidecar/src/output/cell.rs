//! One value as JSON, or as plain text. Nothing is lost in either.

use arrow::array::{Array, AsArray, RecordBatch};
use isoql_planner::{
    Type, Value,
    protocol::ResultColumn,
    value::{decimal, non_finite_name, time},
};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::columns::value_at;

/// JavaScript holds every integer up to this exactly.
const LARGEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub fn serialize(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("text and numbers serialise, and a vector takes any bytes");
}

pub fn separated(
    items: impl Iterator<Item = usize>,
    brackets: &[u8; 2],
    out: &mut Vec<u8>,
    mut write: impl FnMut(usize, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for (written, item) in items.enumerate() {
        if written > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(brackets[1]);
}

/// Writes values, keeping one buffer for those that are formatted as text.
#[derive(Default)]
pub struct Cells {
    text: String,
}

impl Cells {
    pub fn json(&mut self, array: &dyn Array, ty: &Type, row: usize, out: &mut Vec<u8>) {
        let span = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match ty {
            _ if array.is_null(row) => out.extend(b"null"),
            Type::Text => serialize(array.as_string::<i32>().value(row), out),
            Type::Json => match array.as_string::<i32>().value(row) {
                // A line break in JSON is only white space, and would end a line of JSON Lines.
                text if serde_json::from_str::<&RawValue>(text).is_ok() => {
                    out.extend(text.bytes().filter(|byte| !b"\r\n".contains(byte)))
                }
                text => serialize(text, out),
            },
            Type::List(element) => {
                let list = array.as_list::<i32>();
                separated(span(list.value_offsets()), b"[]", out, |at, out| {
                    self.json(list.values(), element, at, out)
                });
            }
            Type::Map(key, value) => {
                let map = array.as_map();
                separated(span(map.value_offsets()), b"[]", out, |at, out| {
                    out.extend(br#"{"key":"#);
                    self.json(map.keys(), key, at, out);
                    out.extend(br#","value":"#);
                    self.json(map.values(), value, at, out);
                    out.push(b'}');
                });
            }
            Type::Struct(fields) => separated(0..fields.len(), b"{}", out, |at, out| {
                serialize(&fields[at].name, out);
                out.push(b':');
                self.json(array.as_struct().column(at), &fields[at].ty, row, out);
            }),
            _ => match value_at(array, ty, row) {
                Value::Boolean(truth) => serialize(&truth, out),
                Value::Int(number) if number.unsigned_abs() <= LARGEST_SAFE_INTEGER => {
                    serialize(&number, out)
                }
                Value::Float(number) if number.0.is_finite() => serialize(&number.0, out),
                value => {
                    out.push(b'"');
                    out.extend(self.scalar(&value, ty).as_bytes());
                    out.push(b'"');
                }
            },
        }
    }

    pub fn row(&mut self, batch: &RecordBatch, columns: &[ResultColumn], row: usize, out: &mut Vec<u8>) {
        separated(0..columns.len(), b"[]", out, |at, out| {
            self.json(batch.column(at), &columns[at].ty, row, out)
        });
    }

    /// `None` for NULL. Lists, maps and structs are JSON.
    pub fn text<'a>(&'a mut self, array: &'a dyn Array, ty: &Type, row: usize) -> Option<&'a str> {
        Some(match ty {
            _ if array.is_null(row) => return None,
            Type::Text | Type::Json => array.as_string::<i32>().value(row),
            _ if ty.is_nested() => {
                let mut json = Vec::new();
                self.json(array, ty, row, &mut json);
                self.text = String::from_utf8(json).unwrap_or_default();
                &self.text
            }
            _ => self.scalar(&value_at(array, ty, row), ty),
        })
    }

    fn scalar(&mut self, value: &Value, ty: &Type) -> &str {
        let text = &mut self.text;
        text.clear();
        match (value, ty) {
            (Value::Int(number), _) => text.push_str(itoa::Buffer::new().format(*number)),
            (Value::Decimal(digits), Type::Decimal(_, scale)) => decimal::write(text, *digits, *scale),
            (Value::Float(number), _) => {
                *text = non_finite_name(number.0).map_or_else(|| format!("{:?}", number.0), str::to_owned)
            }
            (Value::Date(days), _) => time::write_date(text, *days),
            (Value::Timestamp(micros), _) => time::write_timestamp(text, *micros, *ty == Type::Timestamptz),
            _ => *text = value.text(ty),
        }
        text
    }
}

/// Each row of a batch as a JSON array.
pub fn json_rows<'a>(
    batch: &'a RecordBatch,
    columns: &'a [ResultColumn],
) -> impl Iterator<Item = Vec<u8>> + 'a {
    let mut cells = Cells::default();
    (0..batch.num_rows()).map(move |row| {
        let mut json = Vec::new();
        cells.row(batch, columns, row, &mut json);
        json
    })
}
