//! PostgreSQL's binary values, straight into Arrow builders.

use fallible_iterator::FallibleIterator;
use isoql_planner::{
    Type, Value,
    value::{Float, Interval, time},
};
use tokio_postgres::types::{FromSql, Kind, Type as Wire};

use crate::columns::ColumnBuilder;

/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;

pub struct Raw<'a>(pub &'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Wire, bytes: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Raw(bytes))
    }

    fn accepts(_: &Wire) -> bool {
        true
    }
}

pub enum Fault {
    /// What the value is.
    Unfit(&'static str),
    /// The column no longer has the type that was planned.
    OtherType,
}

fn bytes<const N: usize>(raw: &[u8], at: usize) -> Result<[u8; N], Fault> {
    raw.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or(Fault::OtherType)
}

pub fn push(column: &mut ColumnBuilder, wire: &Wire, raw: Option<&[u8]>) -> Result<(), Fault> {
    let Some(raw) = raw else {
        column.push_null();
        return Ok(());
    };
    let is_exact = column.ty.digits().is_some();
    let pushed = match (wire, &column.ty) {
        (&Wire::INT2, _) if is_exact => column.push_number(i16::from_be_bytes(bytes(raw, 0)?).into(), 0),
        (&Wire::INT4, _) if is_exact => column.push_number(i32::from_be_bytes(bytes(raw, 0)?).into(), 0),
        (&Wire::INT8, _) if is_exact => column.push_number(i64::from_be_bytes(bytes(raw, 0)?).into(), 0),
        (&Wire::NUMERIC, _) if is_exact => {
            let (digits, scale) = numeric(raw)?;
            return column.push_number(digits, scale).ok_or(Fault::Unfit("a number with too many digits"));
        }
        (&Wire::TEXT | &Wire::VARCHAR, Type::Text | Type::Json) | (&Wire::BYTEA, Type::Binary) => {
            column.push_bytes(raw)
        }
        (&Wire::BOOL, Type::Boolean) => column.push(&Value::Boolean(raw != [0])),
        (&Wire::FLOAT4, Type::Float32 | Type::Float64) => {
            column.push(&Value::Float(Float(f32::from_be_bytes(bytes(raw, 0)?).into())))
        }
        (&Wire::FLOAT8, Type::Float64) => {
            column.push(&Value::Float(Float(f64::from_be_bytes(bytes(raw, 0)?))))
        }
        (&Wire::DATE, Type::Date) => column.push(&Value::Date(match i32::from_be_bytes(bytes(raw, 0)?) {
            i32::MAX => time::INFINITE_DATE,
            i32::MIN => -time::INFINITE_DATE,
            days => days + EPOCH_DAYS,
        })),
        (&Wire::TIME, Type::Time) => column.push(&Value::Time(i64::from_be_bytes(bytes(raw, 0)?))),
        (&Wire::TIMESTAMP, Type::Timestamp) | (&Wire::TIMESTAMPTZ, Type::Timestamptz) => {
            let micros = match i64::from_be_bytes(bytes(raw, 0)?) {
                i64::MAX => Some(time::INFINITE_TIMESTAMP),
                i64::MIN => Some(-time::INFINITE_TIMESTAMP),
                micros => micros.checked_add(i64::from(EPOCH_DAYS) * time::MICROS_PER_DAY),
            };
            micros.and_then(|micros| column.push(&Value::Timestamp(micros)))
        }
        (&Wire::INTERVAL, Type::Interval) => {
            let (days, months) = (i32::from_be_bytes(bytes(raw, 8)?), i32::from_be_bytes(bytes(raw, 12)?));
            column.push(&Value::Interval(Interval {
                months,
                days,
                micros: i64::from_be_bytes(bytes(raw, 0)?),
            }))
        }
        (_, Type::List(_)) => return array(column, wire, raw),
        _ => return Err(Fault::OtherType),
    };
    pushed.ok_or(Fault::Unfit("a value out of range"))
}

/// The digits and scale of a number sent as base-10,000 groups, the first of which has `weight`.
fn numeric(raw: &[u8]) -> Result<(i128, i32), Fault> {
    let word = |at: usize| bytes(raw, 2 * at).map(i16::from_be_bytes);
    let (groups, weight) = (word(0)?, word(1)?);
    let sign = match word(2)? {
        0 => 1,
        0x4000 => -1,
        _ => return Err(Fault::Unfit("NaN or an infinity")),
    };
    let (mut digits, mut scale) = (0i128, 4 * (i32::from(groups) - 1 - i32::from(weight)));
    for at in 0..groups {
        let (mut group, mut width) = (word(4 + at as usize)?, 10_000);
        // The last group's zeros could take a number of 38 digits past 128 bits.
        while at + 1 == groups && groups > 8 && width > 1 && group % 10 == 0 {
            (group, width, scale) = (group / 10, width / 10, scale - 1);
        }
        let grown = digits.checked_mul(width).and_then(|digits| digits.checked_add(group.into()));
        digits = grown.ok_or(Fault::Unfit("a number with too many digits"))?;
    }
    Ok((sign * digits, scale))
}

fn array(column: &mut ColumnBuilder, wire: &Wire, raw: &[u8]) -> Result<(), Fault> {
    let (Kind::Array(element), Ok(array)) = (wire.kind(), postgres_protocol::types::array_from_sql(raw))
    else {
        return Err(Fault::OtherType);
    };
    if array.dimensions().count().unwrap_or_default() > 1 {
        return Err(Fault::Unfit("an array of several dimensions"));
    }
    let values: Vec<_> = array.values().collect().map_err(|_| Fault::OtherType)?;
    let elements = column.push_list(values.len()).ok_or(Fault::OtherType)?;
    values.into_iter().try_for_each(|value| push(elements, element, value))
}
