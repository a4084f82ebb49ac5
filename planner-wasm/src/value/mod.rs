//! Single values: the query's literals, its parameters, and cells on their way to or from text.
//!
//! Invariant: reading a value never rounds it. Text that does not fit its type is refused.

pub mod decimal;
mod interval;
pub mod time;

use std::hash::{Hash, Hasher};

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
pub use interval::Interval;
use serde_json::value::RawValue;

use crate::types::Type;

/// A value without its type, which always travels beside it.
#[derive(Debug, Clone, PartialEq, Hash)]
pub enum Value {
    Null,
    Boolean(bool),
    Int(i64),
    /// The digits, with as many of them after the point as the type's scale.
    Decimal(i128),
    Float(Float),
    /// Text or JSON.
    Text(String),
    Binary(Vec<u8>),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since 1970-01-01, with or without a zone.
    Timestamp(i64),
    Interval(Interval),
    List(Vec<Value>),
}

/// A float that equals only the same bits, so that expressions can be compared and hashed.
#[derive(Debug, Clone, Copy)]
pub struct Float(pub f64);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Value {
    /// Reads the text form of a scalar. Binary is base64.
    pub fn parse(text: &str, ty: &Type) -> Option<Value> {
        let bare = text.trim();
        Some(match ty {
            Type::Text | Type::Null => Value::Text(text.to_owned()),
            Type::Json => {
                serde_json::from_str::<&RawValue>(text).ok().map(|_| Value::Text(text.to_owned()))?
            }
            Type::Boolean => match bare.to_ascii_lowercase().as_str() {
                "true" | "t" | "yes" | "y" | "1" => Value::Boolean(true),
                "false" | "f" | "no" | "n" | "0" => Value::Boolean(false),
                _ => return None,
            },
            Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => {
                Value::integer(decimal::parse(bare, 19, 0)?, ty)?
            }
            Type::Decimal(precision, scale) => Value::Decimal(decimal::parse(bare, *precision, *scale)?),
            Type::Float32 | Type::Float64 => {
                let single = || bare.parse::<f32>().map(f64::from);
                let number = if *ty == Type::Float32 { single() } else { bare.parse() }.ok()?;
                let overflowed = number.is_infinite() && bare.contains(|c: char| c.is_ascii_digit());
                (!overflowed).then_some(Value::Float(Float(number)))?
            }
            Type::Binary => Value::Binary(BASE64.decode(bare).ok()?),
            Type::Date => match time::parse_date(bare) {
                Some(days) => Value::Date(days),
                None => Value::Timestamp(time::parse_timestamp(bare)?.0).convert(&Type::Timestamp, ty)?,
            },
            Type::Time => Value::Time(time::parse_time(bare)?),
            Type::Timestamp => Value::Timestamp(time::parse_timestamp(bare)?.0),
            Type::Timestamptz => {
                let (local, zone) = time::parse_timestamp(bare)?;
                Value::Timestamp(local.checked_sub(zone.unwrap_or(0))?)
            }
            Type::Interval => Value::Interval(Interval::parse(bare)?),
            Type::List(_) | Type::Map(..) | Type::Struct(_) => return None,
        })
    }

    /// Reads a parameter as results write it. A string may stand for a value of any type.
    pub fn from_json(json: &RawValue, ty: &Type) -> Option<Value> {
        let text = json.get().trim();
        let string = serde_json::from_str::<String>(text).ok();
        match (ty, string) {
            _ if text == "null" => Some(Value::Null),
            (Type::Json, _) => Some(Value::Text(text.to_owned())),
            (Type::List(element), string) => {
                let items: Vec<&RawValue> = serde_json::from_str(string.as_deref().unwrap_or(text)).ok()?;
                items
                    .into_iter()
                    .map(|item| Value::from_json(item, element))
                    .collect::<Option<_>>()
                    .map(Value::List)
            }
            (_, Some(string)) => Value::parse(&string, ty),
            (Type::Boolean, None) => text.parse().ok().map(Value::Boolean),
            (_, None) => ty.is_numeric().then(|| Value::parse(text, ty))?,
        }
    }

    fn integer(number: i128, ty: &Type) -> Option<Value> {
        let bits = match ty {
            Type::Int8 => 7,
            Type::Int16 => 15,
            Type::Int32 => 31,
            _ => 63,
        };
        (-(1i128 << bits)..1 << bits).contains(&number).then_some(Value::Int(number as i64))
    }

    /// The same value in another type, if that type holds it exactly. A float takes the nearest.
    pub fn convert(&self, from: &Type, to: &Type) -> Option<Value> {
        let exact = |digits: i128| match (from.digits()?, to) {
            ((_, scale), Type::Decimal(precision, new_scale)) => {
                decimal::rescale(digits, scale.into(), *precision, *new_scale).map(Value::Decimal)
            }
            ((_, scale), _) if to.is_integer() => {
                Value::integer(decimal::rescale(digits, scale.into(), 19, 0)?, to)
            }
            (_, Type::Float64) => Value::parse(&self.text(from), to),
            _ => None,
        };
        match (self, to) {
            _ if from == to => Some(self.clone()),
            (Value::Null, _) => Some(Value::Null),
            (Value::Int(number), _) => exact(i128::from(*number)),
            (Value::Decimal(digits), _) => exact(*digits),
            (Value::Float(_), Type::Float64) | (Value::Timestamp(_), Type::Timestamp | Type::Timestamptz) => {
                Some(self.clone())
            }
            (Value::Date(days), Type::Timestamp | Type::Timestamptz) => {
                time::midnight(*days).map(Value::Timestamp)
            }
            (Value::Timestamp(micros), Type::Date) if micros % time::MICROS_PER_DAY == 0 => {
                Some(Value::Date((micros / time::MICROS_PER_DAY) as i32))
            }
            _ => None,
        }
    }

    /// The text form that `parse` reads: ISO 8601 for dates and times.
    pub fn text(&self, ty: &Type) -> String {
        let mut out = String::new();
        match self {
            Value::Null => out.push_str("NULL"),
            Value::Boolean(truth) => return truth.to_string(),
            Value::Int(number) => return number.to_string(),
            Value::Decimal(digits) => decimal::write(&mut out, *digits, ty.digits().map_or(0, |d| d.1)),
            Value::Float(Float(number)) => {
                return non_finite_name(*number).map_or(format!("{number:e}"), Into::into);
            }
            Value::Text(text) => return text.clone(),
            Value::Binary(bytes) => return BASE64.encode(bytes),
            Value::Date(days) => time::write_date(&mut out, *days),
            Value::Time(micros) => time::write_time(&mut out, *micros),
            Value::Timestamp(micros) => time::write_timestamp(&mut out, *micros, *ty == Type::Timestamptz),
            Value::Interval(interval) => return interval.to_string(),
            Value::List(items) => {
                let element = if let Type::List(element) = ty { element } else { ty };
                let texts = items.iter().map(|item| (*item != Value::Null).then(|| item.text(element)));
                return serde_json::Value::from_iter(texts).to_string();
            }
        }
        out
    }
}

pub fn non_finite_name(number: f64) -> Option<&'static str> {
    match number {
        _ if number.is_nan() => Some("NaN"),
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => None,
    }
}
