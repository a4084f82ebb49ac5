//! How a store holds a field's values, and a comparison restated in those terms.

use crate::{
    catalog::Column,
    names,
    plan::Comparison,
    types::Type,
    value::{Float, Value, decimal, time},
};

/// Decimal128 keeps this many digits.
const BSON_DIGITS: u8 = 34;

/// A field of any other kind is read with conversions, which the store would not make, so it is never compared there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stored {
    Boolean,
    Integer,
    Float,
    Decimal,
    Text,
    ObjectId,
    Uuid,
    /// Declared as text, so it may be any of the three above.
    AnyText,
    /// MongoDB's date.
    Millis,
    Days,
    Local,
    Zoned,
}

/// A value as a store takes it.
#[derive(Debug, Clone, PartialEq)]
pub enum Datum {
    /// Stands for one value or a list of them, until the query runs.
    Unknown,
    Boolean(bool),
    Int(i64),
    Float(f64),
    Decimal(String),
    Text(String),
    ObjectId(String),
    Uuid(u128),
    Millis(i64),
    Days(i32),
    /// Microseconds since 1970.
    Local(i64),
    Zoned(i64),
    List(Vec<Datum>),
}

pub(crate) enum Check {
    In(Vec<Datum>),
    /// With nothing in the list, any value passes.
    NotIn(Vec<Datum>),
    /// Never against NaN.
    Ordered(Comparison, Datum),
}

impl Check {
    pub fn of(comparison: Comparison, mut data: Vec<Datum>) -> Self {
        match comparison {
            Comparison::Eq => Self::In(data),
            Comparison::NotEq => Self::NotIn(data),
            _ => data.pop().map_or(Self::In(Vec::new()), |datum| Self::Ordered(comparison, datum)),
        }
    }
}

enum Fit {
    Exact(Datum),
    /// No stored value equals it, and this is the greatest below it.
    Above(Datum),
    /// No stored value equals it.
    Unequal,
}

fn lower_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn uuid(text: &str) -> Option<Datum> {
    names::is_uuid(text).then(|| u128::from_str_radix(&text.replace('-', ""), 16).ok().map(Datum::Uuid))?
}

impl Stored {
    pub fn of(column: &Column) -> Option<Self> {
        Some(match (column.native.as_str(), &column.ty) {
            ("bool" | "BOOLEAN", Type::Boolean) => Self::Boolean,
            ("long" | "INTEGER", ty) if ty.digits().is_some() => Self::Integer,
            ("long" | "double" | "INTEGER" | "FLOAT", Type::Float64) => Self::Float,
            ("decimal", ty) if ty.digits().is_some() => Self::Decimal,
            ("string" | "STRING" | "id" | "start id" | "end id", Type::Text) => Self::Text,
            ("objectId", Type::Text) => Self::ObjectId,
            ("uuid", Type::Text) => Self::Uuid,
            ("text", Type::Text) => Self::AnyText,
            ("date", ty) if ty.is_instant() => Self::Millis,
            ("DATE", Type::Date) => Self::Days,
            ("LOCAL DATETIME", Type::Timestamp | Type::Timestamptz) => Self::Local,
            ("ZONED DATETIME", Type::Timestamp | Type::Timestamptz) => Self::Zoned,
            _ => return None,
        })
    }

    /// `None` where no test in the store's terms is known to be the same.
    fn fit(self, value: &Value, ty: &Type) -> Option<Fit> {
        let on_grid = |number: i128, step: i128, datum: fn(i64) -> Option<Datum>| {
            let floor = datum(number.div_euclid(step).try_into().ok()?)?;
            Some(if number % step == 0 { Fit::Exact(floor) } else { Fit::Above(floor) })
        };
        let micros = || match value {
            Value::Date(days) => time::midnight(*days),
            Value::Timestamp(micros) => Some(*micros),
            _ => None,
        };
        let scale = ty.digits().map_or(0, |(_, scale)| scale);
        Some(Fit::Exact(match (self, value) {
            (Self::Boolean, Value::Boolean(truth)) => Datum::Boolean(*truth),
            (Self::Integer | Self::Decimal, Value::Int(number)) => Datum::Int(*number),
            (Self::Integer, Value::Decimal(digits)) => {
                return on_grid(*digits, 10i128.pow(scale.into()), |number| Some(Datum::Int(number)));
            }
            (Self::Integer, Value::Float(Float(number))) if number.abs() < 1e15 => {
                return Some(if number.fract() == 0.0 { Fit::Exact } else { Fit::Above }(Datum::Int(
                    number.floor() as i64,
                )));
            }
            (Self::Decimal, Value::Decimal(digits)) => {
                let zeros = (1..=38)
                    .take_while(|count| *digits != 0 && digits % 10i128.pow(*count) == 0)
                    .count() as u32;
                let short = Some(digits / 10i128.pow(zeros))
                    .filter(|short| decimal::digit_count(*short) <= BSON_DIGITS)?;
                Datum::Decimal(if decimal::digit_count(*digits) <= BSON_DIGITS {
                    value.text(ty)
                } else {
                    format!("{short}E{}", zeros as i32 - i32::from(scale))
                })
            }
            (Self::Float, _) if let Value::Float(Float(number)) = value.convert(ty, &Type::Float64)? => {
                Datum::Float(number)
            }
            (Self::Text | Self::AnyText, Value::Text(text)) => Datum::Text(text.clone()),
            (Self::ObjectId, Value::Text(text)) if lower_hex(text, 24) => Datum::ObjectId(text.clone()),
            (Self::Uuid, Value::Text(text)) if let Some(id) = uuid(text) => id,
            (Self::ObjectId | Self::Uuid, Value::Text(_)) => return Some(Fit::Unequal),
            (Self::Millis, _) => {
                return on_grid(micros()?.into(), 1000, |millis| Some(Datum::Millis(millis)));
            }
            (Self::Days, _) => {
                return on_grid(micros()?.into(), time::MICROS_PER_DAY.into(), |days| {
                    days.try_into().ok().map(Datum::Days)
                });
            }
            (Self::Local, _) => Datum::Local(micros()?),
            (Self::Zoned, _) => Datum::Zoned(micros()?),
            _ => return None,
        }))
    }

    pub(crate) fn check(self, comparison: Comparison, operands: &[(&Value, &Type)]) -> Option<Check> {
        use Comparison::*;
        let (mut data, nothing) = (Vec::new(), Check::In(Vec::new()));
        let values = operands.iter().flat_map(|&(value, ty)| match (value, ty) {
            (Value::List(items), Type::List(element)) => {
                items.iter().map(|item| (item, &**element)).collect()
            }
            _ => vec![(value, ty)],
        });
        for (value, ty) in values {
            let fit = match value {
                Value::Null if comparison == Eq => continue,
                Value::Null => return Some(nothing),
                _ => self.fit(value, ty)?,
            };
            match (fit, comparison) {
                (_, Lt | LtEq | Gt | GtEq) if self == Self::AnyText => return None,
                // NaN is the greatest value, and the stores take it for no value or the least.
                (Fit::Exact(nan @ Datum::Float(number)), Lt | LtEq | Gt | GtEq) if number.is_nan() => {
                    let nan = if matches!(comparison, Lt | GtEq) { vec![nan] } else { Vec::new() };
                    return Some(Check::of(if matches!(comparison, Lt | LtEq) { NotEq } else { Eq }, nan));
                }
                (Fit::Exact(datum), _) => data.push(datum),
                (_, Eq | NotEq) => {}
                (Fit::Above(floor), _) => {
                    return Some(Check::Ordered(
                        if matches!(comparison, Lt | LtEq) { LtEq } else { Gt },
                        floor,
                    ));
                }
                (Fit::Unequal, _) => return None,
            }
            for other in [Self::ObjectId, Self::Uuid].into_iter().filter(|_| self == Self::AnyText) {
                if let Some(Fit::Exact(datum)) = other.fit(value, ty) {
                    data.push(datum);
                }
            }
        }
        Some(Check::of(comparison, data))
    }
}
