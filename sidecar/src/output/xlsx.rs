//! A result as an Excel workbook. Text is never a formula, and a value that Excel would change is text.

use arrow::array::{Array, RecordBatch};
use isoql_planner::{Code, Type, Value, protocol::ResultColumn, value::time::MICROS_PER_DAY};
use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::{Caveats, Encoder, cell::Cells};
use crate::{Error, Result, columns::value_at};

/// Excel's numbers for 1970-01-01, and for the days that its calendar has right.
const DAY_OF_1970: i64 = 25_569;
const TRUE_DAYS: std::ops::RangeInclusive<i64> = 61..=2_958_465;
/// Excel keeps 15 digits.
const PAST_EXACT: u128 = 10u128.pow(15);

pub struct Xlsx {
    workbook: Workbook,
    columns: Vec<(ResultColumn, Format)>,
    row: u32,
}

fn refused(error: XlsxError, row: u32, column: &str) -> Error {
    let why = match error {
        XlsxError::RowColumnLimitError => {
            "a sheet holds at most 1,048,575 rows and 16,384 columns".to_owned()
        }
        XlsxError::MaxStringLengthExceeded => {
            format!("{column} in row {row} is longer than a cell's 32,767 characters")
        }
        other => return Error::internal(other),
    };
    Error::new(Code::LimitExceeded, format!("the result does not fit xlsx: {why}"))
        .help("use --format csv or parquet")
}

/// The value as Excel's number, if that is exact.
fn number(value: &Value, ty: &Type) -> Option<f64> {
    let moment = |micros: i64| {
        let is_exact =
            micros % 1000 == 0 && TRUE_DAYS.contains(&(micros.div_euclid(MICROS_PER_DAY) + DAY_OF_1970));
        is_exact.then(|| micros as f64 / MICROS_PER_DAY as f64 + DAY_OF_1970 as f64)
    };
    match (value, ty) {
        (Value::Int(number), _) => (u128::from(number.unsigned_abs()) < PAST_EXACT).then_some(*number as f64),
        (Value::Decimal(digits), Type::Decimal(_, scale)) => {
            let zeros =
                (0..*scale).take_while(|count| digits % 10i128.pow(u32::from(*count) + 1) == 0).count();
            (digits.unsigned_abs() / 10u128.pow(zeros as u32) < PAST_EXACT)
                .then(|| value.text(ty).parse().ok())?
        }
        (Value::Float(number), _) => Some(number.0).filter(|number| number.is_normal() || *number == 0.0),
        (Value::Date(days), _) => moment(i64::from(*days).checked_mul(MICROS_PER_DAY)?),
        (Value::Timestamp(micros), _) => moment(*micros),
        (Value::Time(micros), _) => {
            (micros % 1000 == 0 && *micros < MICROS_PER_DAY).then(|| *micros as f64 / MICROS_PER_DAY as f64)
        }
        _ => None,
    }
}

impl Xlsx {
    pub fn new(columns: &[ResultColumn]) -> Result<Self> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory().map_err(Error::internal)?;
        let mut formatted = Vec::new();
        for (at, column) in columns.iter().enumerate() {
            let pattern = match column.ty {
                Type::Date => "yyyy-mm-dd".to_owned(),
                Type::Timestamp => "yyyy-mm-dd hh:mm:ss".to_owned(),
                Type::Timestamptz => r#"yyyy-mm-dd hh:mm:ss "UTC""#.to_owned(),
                Type::Time => "hh:mm:ss".to_owned(),
                Type::Decimal(_, scale @ 1..=9) => format!("0.{}", "0".repeat(scale.into())),
                Type::Int64 | Type::Decimal(_, 0) => "0".to_owned(),
                _ => "General".to_owned(),
            };
            let (at, width) = (
                at.try_into().unwrap_or(u16::MAX),
                (column.name.chars().count().max(pattern.len()) + 3).clamp(12, 60),
            );
            let named = sheet.write_string_with_format(0, at, &column.name, &Format::new().set_bold());
            named
                .and_then(|sheet| sheet.set_column_width(at, width as f64))
                .map_err(|error| refused(error, 0, "a name"))?;
            formatted.push((column.clone(), Format::new().set_num_format(pattern)));
        }
        sheet.set_freeze_panes(1, 0).map_err(Error::internal)?;
        Ok(Self { workbook, columns: formatted, row: 0 })
    }
}

impl Encoder for Xlsx {
    fn batch(&mut self, batch: &RecordBatch, _: &mut Vec<u8>) -> Result<()> {
        let (sheet, mut cells) =
            (self.workbook.worksheet_from_index(0).map_err(Error::internal)?, Cells::default());
        for row in 0..batch.num_rows() {
            self.row += 1;
            for ((at, array), (ResultColumn { name, ty, .. }, format)) in
                (0..).zip(batch.columns()).zip(&self.columns)
            {
                let written = match value_at(array, ty, row) {
                    _ if array.is_null(row) => continue,
                    Value::Boolean(truth) => sheet.write_boolean(self.row, at, truth),
                    value if let Some(number) = number(&value, ty) => {
                        sheet.write_number_with_format(self.row, at, number, format)
                    }
                    _ => sheet.write_string(self.row, at, cells.text(array, ty, row).unwrap_or_default()),
                };
                written.map_err(|error| refused(error, self.row, name))?;
            }
        }
        Ok(())
    }

    fn end(&mut self, _: Caveats, out: &mut Vec<u8>) -> Result<()> {
        out.append(&mut self.workbook.save_to_buffer().map_err(Error::internal)?);
        Ok(())
    }

    /// Nothing is written before the end.
    fn broken_end(&self) -> &'static [u8] {
        b""
    }
}
