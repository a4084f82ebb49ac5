//! MySQL's values into Arrow builders.

use isoql_planner::{
    Type, Value,
    value::{Float, Interval, time},
};
use mysql_async::Value as Wire;

use crate::columns::ColumnBuilder;

/// The error says what the value is.
pub fn push(column: &mut ColumnBuilder, wire: &Wire) -> Result<(), &'static str> {
    let micros = |hours: i64, minutes: u8, seconds: u8, micros: u32| {
        ((hours * 60 + i64::from(minutes)) * 60 + i64::from(seconds)) * 1_000_000 + i64::from(micros)
    };
    let pushed = match (wire, &column.ty) {
        (Wire::NULL | Wire::Date(0, 0, 0, ..), _) => column.push(&Value::Null),
        (Wire::Int(number), Type::Boolean) => column.push(&Value::Boolean(*number != 0)),
        (Wire::Int(number), _) => column.push_number((*number).into(), 0),
        (Wire::UInt(number), _) => column.push_number((*number).into(), 0),
        (Wire::Float(number), _) => column.push(&Value::Float(Float((*number).into()))),
        (Wire::Double(number), _) => column.push(&Value::Float(Float(*number))),
        (Wire::Bytes(bytes), Type::Decimal(..)) => {
            return column.push_bytes(bytes).ok_or("a number with too many digits");
        }
        (Wire::Bytes(bytes), _) => column.push_bytes(bytes),
        (&Wire::Date(year, month, day, hour, minute, second, micro), ty) => {
            let days = time::days_of(year.into(), month.into(), day.into())
                .ok_or("a date that is not on the calendar")?;
            let instant = i64::from(days) * time::MICROS_PER_DAY + micros(hour.into(), minute, second, micro);
            Value::Timestamp(instant).convert(&Type::Timestamp, ty).and_then(|value| column.push(&value))
        }
        (&Wire::Time(negative, days, hours, minutes, seconds, micro), ty) => {
            let length = micros(i64::from(days) * 24 + i64::from(hours), minutes, seconds, micro);
            match ty {
                Type::Interval => column.push(&Value::Interval(Interval {
                    micros: if negative { -length } else { length },
                    ..Interval::default()
                })),
                Type::Time if !negative && length <= time::MICROS_PER_DAY => {
                    column.push(&Value::Time(length))
                }
                _ => return Err("a duration that is not a time of day"),
            }
        }
    };
    pushed.ok_or("a value out of range")
}
