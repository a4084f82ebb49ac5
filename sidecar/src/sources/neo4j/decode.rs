//! Neo4j's values into Arrow, and the query's into Neo4j's.

use isoql_planner::{
    Type, Value,
    lookup::{Datum, Stored},
    value::{Float, Interval, non_finite_name, time},
};
use serde_json::{Value as Json, json};

use super::pack::Packed::{self, *};
use crate::columns::ColumnBuilder;

const DATE: u8 = b'D';
const ZONED_TIME: u8 = b'T';
const LOCAL_TIME: u8 = b't';
const LOCAL_DATETIME: u8 = b'd';
/// With an offset, and with a zone's name.
const DATETIME: u8 = b'I';
const NAMED_DATETIME: u8 = b'i';
const DURATION: u8 = b'E';

pub fn packed(datum: &Datum) -> Packed<'_> {
    let instant =
        |micros: &i64| vec![Int(micros.div_euclid(1_000_000)), Int(micros.rem_euclid(1_000_000) * 1000)];
    match datum {
        Datum::Boolean(truth) => Boolean(*truth),
        Datum::Int(number) => Int(*number),
        Datum::Float(number) => Packed::Float(*number),
        Datum::Text(text) => Text(text),
        Datum::Days(days) => Structure(DATE, vec![Int((*days).into())]),
        Datum::Local(micros) => Structure(LOCAL_DATETIME, instant(micros)),
        Datum::Zoned(micros) => Structure(DATETIME, [instant(micros), vec![Int(0)]].concat()),
        Datum::List(items) => List(items.iter().map(packed).collect()),
        _ => Null,
    }
}

/// A scalar in its own type, how it is stored, and the nanoseconds that the type has no room for.
fn natural(value: &Packed) -> Option<(Value, Type, Option<Stored>, i64)> {
    let micros =
        |seconds: &i64, nanos: &i64| seconds.checked_mul(1_000_000)?.checked_add(nanos.div_euclid(1000));
    Some(match value {
        Boolean(truth) => (Value::Boolean(*truth), Type::Boolean, Some(Stored::Boolean), 0),
        Int(number) => (Value::Int(*number), Type::Int64, Some(Stored::Integer), 0),
        Packed::Float(number) => (Value::Float(Float(*number)), Type::Float64, Some(Stored::Float), 0),
        Text(text) => (Value::Text((*text).to_owned()), Type::Text, Some(Stored::Text), 0),
        Bytes(bytes) => (Value::Binary(bytes.to_vec()), Type::Binary, None, 0),
        Structure(tag, fields) => match (*tag, &fields[..]) {
            (DATE, [Int(days)]) => (Value::Date((*days).try_into().ok()?), Type::Date, Some(Stored::Days), 0),
            (LOCAL_TIME | ZONED_TIME, [Int(nanos), ..]) => {
                (Value::Time(nanos / 1000), Type::Time, None, nanos % 1000)
            }
            (LOCAL_DATETIME, [Int(seconds), Int(nanos)]) => (
                Value::Timestamp(micros(seconds, nanos)?),
                Type::Timestamp,
                Some(Stored::Local),
                nanos % 1000,
            ),
            (DATETIME | NAMED_DATETIME, [Int(seconds), Int(nanos), _]) => (
                Value::Timestamp(micros(seconds, nanos)?),
                Type::Timestamptz,
                Some(Stored::Zoned),
                nanos % 1000,
            ),
            (DURATION, [Int(months), Int(days), Int(seconds), Int(nanos)]) => {
                let interval = Interval {
                    months: (*months).try_into().ok()?,
                    days: (*days).try_into().ok()?,
                    micros: micros(seconds, nanos)?,
                };
                (Value::Interval(interval), Type::Interval, None, nanos % 1000)
            }
            _ => return None,
        },
        Null | List(_) | Map(_) => return None,
    })
}

/// ISO 8601, to the nanosecond.
fn temporal_text(tag: u8, fields: &[Packed]) -> Option<String> {
    let clock = |nanos: i64| {
        let mut text = String::new();
        time::write_time(&mut text, nanos / 1_000_000_000 * 1_000_000);
        format!("{text}.{:09}", nanos % 1_000_000_000).trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let date = |days: i64| Some(Value::Date(days.try_into().ok()?).text(&Type::Date));
    let moment = |seconds: i64, nanos: i64| {
        Some(format!(
            "{}T{}",
            date(seconds.div_euclid(86_400))?,
            clock(seconds.rem_euclid(86_400) * 1_000_000_000 + nanos % 1_000_000_000)
        ))
    };
    Some(match (tag, fields) {
        (DATE, [Int(days)]) => date(*days)?,
        (LOCAL_TIME, [Int(nanos)]) => clock(*nanos),
        (ZONED_TIME, [Int(nanos), Int(offset)]) => {
            let (sign, seconds) = (if *offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
            let odd = if seconds % 60 == 0 { String::new() } else { format!(":{:02}", seconds % 60) };
            format!("{}{sign}{:02}:{:02}{odd}", clock(*nanos), seconds / 3600, seconds / 60 % 60)
        }
        (LOCAL_DATETIME, [Int(seconds), Int(nanos)]) => moment(*seconds, *nanos)?,
        (DATETIME | NAMED_DATETIME, [Int(seconds), Int(nanos), _]) => moment(*seconds, *nanos)? + "Z",
        (DURATION, [Int(months), Int(days), Int(seconds), Int(nanos)]) => {
            let seconds = Value::Decimal(i128::from(*seconds) * 1_000_000_000 + i128::from(*nanos))
                .text(&Type::Decimal(38, 9));
            format!("P{months}M{days}DT{}S", seconds.trim_end_matches('0').trim_end_matches('.'))
        }
        _ => return None,
    })
}

fn json(value: &Packed) -> Option<Json> {
    Some(match value {
        Null => Json::Null,
        Boolean(truth) => (*truth).into(),
        Int(number) => (*number).into(),
        Packed::Float(number) => non_finite_name(*number).map_or((*number).into(), Json::from),
        Text(text) => (*text).into(),
        Bytes(bytes) => Value::Binary(bytes.to_vec()).text(&Type::Binary).into(),
        List(items) => Json::Array(items.iter().map(json).collect::<Option<_>>()?),
        Structure(b'X', point) if let [srid, x, y] = &point[..] => {
            json!({ "srid": json(srid)?, "x": json(x)?, "y": json(y)? })
        }
        Structure(b'Y', point) if let [srid, x, y, z] = &point[..] => {
            json!({ "srid": json(srid)?, "x": json(x)?, "y": json(y)?, "z": json(z)? })
        }
        Structure(tag, fields) => temporal_text(*tag, fields)?.into(),
        Map(_) => return None,
    })
}

/// A column that the server may compare takes only the kind of value that those tests match. With no
/// `stored` it takes any that converts exactly.
pub fn push(
    column: &mut ColumnBuilder,
    stored: Option<Stored>,
    element: Option<Stored>,
    value: &Packed,
) -> Option<()> {
    match (value, &column.ty, stored) {
        (Null, ..) => column.push(&Value::Null),
        (Text(text), _, Some(Stored::Text)) => column.push_text(text),
        (Int(number), Type::Int64, _) => column.push(&Value::Int(*number)),
        (_, Type::Json, _) => column.push_text(&json(value)?.to_string()),
        (List(items), Type::List(_), _) => {
            let elements = column.push_list(items.len())?;
            items.iter().try_for_each(|item| push(elements, element, None, item))
        }
        (List(_) | Structure(..), Type::Text, None) => {
            let json = json(value)?;
            column.push_text(&json.as_str().map_or_else(|| json.to_string(), str::to_owned))
        }
        (Structure(ZONED_TIME, _), ..) => None,
        _ => {
            let (value, ty, own, nanos) = natural(value)?;
            let is_alike = stored.is_none()
                || own == stored
                || (own, stored) == (Some(Stored::Integer), Some(Stored::Float));
            (is_alike && nanos == 0 && (ty == Type::Binary || column.ty != Type::Binary))
                .then(|| column.push_converted(&value, &ty))?
        }
    }
}

/// What a value is, for an error.
pub fn kind(value: &Packed) -> String {
    match natural(value) {
        Some((_, ty, _, 0)) => format!("a value of type {ty}"),
        Some((_, ty, ..)) => format!("a {ty} with digits past the microsecond (text holds them)"),
        None => "a list, a point or a date out of range".into(),
    }
}
