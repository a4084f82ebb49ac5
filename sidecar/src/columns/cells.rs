//! Reads single values back out of a column.

use arrow::{
    array::{Array, AsArray},
    datatypes::*,
};
use isoql_planner::{
    Type, Value,
    value::{Float, Interval},
};

/// The scalar at a row of a column whose Arrow type is that of `ty`.
pub fn value_at(array: &dyn Array, ty: &Type, row: usize) -> Value {
    fn at<T: ArrowPrimitiveType>(array: &dyn Array, row: usize) -> T::Native {
        array.as_primitive::<T>().value(row)
    }
    match ty {
        _ if array.is_null(row) => Value::Null,
        Type::Boolean => Value::Boolean(array.as_boolean().value(row)),
        Type::Int8 => Value::Int(at::<Int8Type>(array, row).into()),
        Type::Int16 => Value::Int(at::<Int16Type>(array, row).into()),
        Type::Int32 => Value::Int(at::<Int32Type>(array, row).into()),
        Type::Int64 => Value::Int(at::<Int64Type>(array, row)),
        Type::Decimal(..) => Value::Decimal(at::<Decimal128Type>(array, row)),
        Type::Float32 => Value::Float(Float(at::<Float32Type>(array, row).into())),
        Type::Float64 => Value::Float(Float(at::<Float64Type>(array, row))),
        Type::Text | Type::Json | Type::Null => Value::Text(array.as_string::<i32>().value(row).to_owned()),
        Type::Binary => Value::Binary(array.as_binary::<i32>().value(row).to_vec()),
        Type::Date => Value::Date(at::<Date32Type>(array, row)),
        Type::Time => Value::Time(at::<Time64MicrosecondType>(array, row)),
        Type::Timestamp | Type::Timestamptz => Value::Timestamp(at::<TimestampMicrosecondType>(array, row)),
        Type::Interval => {
            let IntervalMonthDayNano { months, days, nanoseconds } =
                at::<IntervalMonthDayNanoType>(array, row);
            Value::Interval(Interval { months, days, micros: nanoseconds / 1000 })
        }
        Type::List(_) | Type::Map(..) | Type::Struct(_) => Value::Null,
    }
}

/// The value in another type, if that holds it. A float stands for its shortest digits, and a decimal
/// takes the nearest float.
pub fn converted(value: &Value, from: &Type, to: &Type) -> Option<Value> {
    let text = || match value {
        Value::Float(number) if number.0.is_finite() && *from == Type::Float32 => {
            format!("{:?}", number.0 as f32)
        }
        Value::Float(number) if number.0.is_finite() => format!("{:?}", number.0),
        _ => value.text(from),
    };
    let own = value.convert(from, to).or_else(|| Value::parse(&text(), to))?;
    let is_rounded = match (value, &own) {
        (Value::Int(number), Value::Float(float)) => float.0 as i128 != i128::from(*number),
        (Value::Float(before), Value::Float(after)) => before.0 != after.0 && !before.0.is_nan(),
        _ => false,
    };
    (!is_rounded).then_some(own)
}
