//! Turns an array, as a Parquet file has it, into the type that the table announces.
//!
//! Invariant: each value arrives exactly, or there is an error.

use std::sync::Arc;

use arrow::{
    array::{
        Array, ArrayRef, AsArray, Int64Array, ListArray, MapArray, StringArray, StructArray, make_array,
        new_null_array,
    },
    compute::{CastOptions, cast_with_options},
    datatypes::{DataType, Int64Type, TimeUnit},
    error::ArrowError,
};
use isoql_planner::{
    Type, Value,
    value::{Interval, time::MICROS_PER_DAY},
};

use super::{
    Mapping,
    stored::{Stored, named},
};
use crate::columns::{ColumnBuilder, arrow_type, converted, repeated, value_at};

const JULIAN_DAY_OF_1970: i64 = 2_440_588;

type Outcome<T = ArrayRef> = Result<T, ArrowError>;

fn unfit(why: impl Into<String>) -> ArrowError {
    ArrowError::ExternalError(why.into().into())
}

fn cast(array: &dyn Array, to: &DataType) -> Outcome {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
}

fn relabelled(array: &dyn Array, ty: &Type) -> Outcome {
    Ok(make_array(array.to_data().into_builder().data_type(arrow_type(ty)).build()?))
}

pub fn conform(array: &ArrayRef, stored: &Stored, ty: &Type, mapping: Option<&Mapping>) -> Outcome {
    let inner = |at: usize| mapping.and_then(|mapping| mapping.children.get(at));
    let nulls = array.nulls().cloned();
    Ok(match (array.data_type(), ty, arrow_type(ty)) {
        (DataType::Null, _, wanted) => new_null_array(&wanted, array.len()),
        (DataType::List(_), Type::List(element), DataType::List(field)) => {
            let list = array.as_list::<i32>();
            let values = conform(list.values(), &stored.children[0], element, inner(0))?;
            Arc::new(ListArray::try_new(field, list.offsets().clone(), values, nulls)?)
        }
        (DataType::Map(..), Type::Map(key, value), DataType::Map(ref field, _))
            if let DataType::Struct(pair) = field.data_type() =>
        {
            let map = array.as_map();
            let keys = conform(map.keys(), &stored.children[0], key, inner(0))?;
            let values = conform(map.values(), &stored.children[1], value, inner(1))?;
            let entries = StructArray::try_new(pair.clone(), vec![keys, values], None)?;
            Arc::new(MapArray::try_new(field.clone(), map.offsets().clone(), entries, nulls, false)?)
        }
        (DataType::Struct(_), Type::Struct(fields), DataType::Struct(wanted)) => {
            let child = |(at, field): (usize, &isoql_planner::Field)| match inner(at)
                .map_or_else(|| named(&field.name, &stored.children), |inner| inner.find(&stored.children))
            {
                Some(own) => {
                    conform(array.as_struct().column(own), &stored.children[own], &field.ty, inner(at))
                }
                None => {
                    repeated(inner(at).map_or(&Value::Null, |inner| &inner.default), &field.ty, array.len())
                        .map_err(|error| unfit(error.to_string()))
                }
            };
            Arc::new(StructArray::try_new(
                wanted,
                fields.iter().enumerate().map(child).collect::<Outcome<_>>()?,
                nulls,
            )?)
        }
        (DataType::Struct(_), ..) if stored.ty == Type::Json => {
            return Err(unfit("its fields' names differ only by case"));
        }
        (found, ..) if found.is_nested() || ty.is_nested() => {
            return Err(unfit(format!("it is {}", stored.ty)));
        }
        // Text holds the digits that a timestamp or a decimal has no room for.
        (
            DataType::Decimal256(..)
            | DataType::Timestamp(TimeUnit::Nanosecond, _)
            | DataType::Time64(TimeUnit::Nanosecond),
            Type::Text,
            text,
        ) => cast(array, &text)?,
        (DataType::FixedSizeBinary(12), Type::Text, text) if stored.ty == Type::Timestamp => {
            let nanos = |bytes| {
                let (days, nanos) = int96(bytes);
                days.checked_mul(MICROS_PER_DAY * 1000)?.checked_add(nanos)
            };
            let nanos =
                each(array, |bytes| nanos(bytes).ok_or_else(|| unfit("a timestamp is past the year 2262")))?;
            cast(&cast(&nanos, &DataType::Timestamp(TimeUnit::Nanosecond, None))?, &text)?
        }
        (DataType::Binary, Type::Text, text) => cast(array, &text)?,
        _ => widened(in_own_type(array, &stored.ty)?, &stored.ty, ty)?,
    })
}

/// Days since 1970, and nanoseconds since midnight.
fn int96(bytes: &[u8]) -> (i64, i64) {
    let days = bytes.last_chunk().copied().map_or(0, i32::from_le_bytes);
    (i64::from(days) - JULIAN_DAY_OF_1970, bytes.first_chunk().copied().map_or(0, i64::from_le_bytes))
}

fn each<'a>(array: &'a ArrayRef, read: impl Fn(&'a [u8]) -> Outcome<i64>) -> Outcome<Int64Array> {
    array.as_fixed_size_binary().iter().map(|bytes| bytes.map(&read).transpose()).collect()
}

fn whole_micros(nanos: i64) -> Outcome<i64> {
    (nanos % 1000 == 0).then_some(nanos / 1000).ok_or_else(|| unfit("it has digits past the microsecond"))
}

fn in_own_type(array: &ArrayRef, ty: &Type) -> Outcome {
    match (array.data_type(), ty) {
        (found, _) if *found == arrow_type(ty) => Ok(array.clone()),
        (DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit), _) => {
            let counts = if matches!(array.data_type(), DataType::Time32(_)) {
                cast(array, &DataType::Int32)?
            } else {
                array.clone()
            };
            let micros = cast(&counts, &DataType::Int64)?
                .as_primitive::<Int64Type>()
                .try_unary::<_, Int64Type, _>(|count| match unit {
                    TimeUnit::Nanosecond => whole_micros(count),
                    TimeUnit::Microsecond => Ok(count),
                    _ => count.checked_mul(1000).ok_or_else(|| unfit("it is out of range")),
                });
            relabelled(&micros?, ty)
        }
        (DataType::FixedSizeBinary(_), Type::Timestamp) => {
            // Spark lets this wrap as it writes the last years, and wrapping again undoes that.
            let micros = |(days, nanos): (i64, i64)| {
                Ok(days.wrapping_mul(MICROS_PER_DAY).wrapping_add(whole_micros(nanos)?))
            };
            relabelled(&each(array, |bytes| micros(int96(bytes)))?, ty)
        }
        (DataType::FixedSizeBinary(_), Type::Interval) => {
            let interval = |bytes: &[u8]| {
                let &[months, days, millis] = bytes.as_chunks().0 else { return None };
                let micros = i64::from(u32::from_le_bytes(millis)) * 1000;
                Some(Value::Interval(Interval {
                    months: i32::from_le_bytes(months),
                    days: i32::from_le_bytes(days),
                    micros,
                }))
            };
            built(
                array.as_fixed_size_binary().iter().map(|bytes| bytes.map_or(Some(Value::Null), interval)),
                ty,
            )
        }
        (DataType::FixedSizeBinary(_), Type::Text) => Ok(Arc::new(
            array
                .as_fixed_size_binary()
                .iter()
                .map(|bytes| bytes.map(crate::columns::uuid_text))
                .collect::<StringArray>(),
        )),
        _ => cast(array, &arrow_type(ty)),
    }
}

fn widened(array: ArrayRef, from: &Type, to: &Type) -> Outcome {
    match (from, to) {
        _ if from == to => Ok(array),
        (Type::Json, Type::Text) | (Type::Text | Type::Json, Type::Binary) => cast(&array, &arrow_type(to)),
        (Type::Timestamp | Type::Timestamptz, Type::Timestamp | Type::Timestamptz) => relabelled(&array, to),
        _ if from.is_numeric() && from.widens_to(to) => cast(&array, &arrow_type(to)),
        _ => built((0..array.len()).map(|row| converted(&value_at(&array, from, row), from, to)), to),
    }
}

fn built(mut values: impl Iterator<Item = Option<Value>>, ty: &Type) -> Outcome {
    let mut builder = ColumnBuilder::new(ty);
    values.try_for_each(|value| builder.push(&value?)).ok_or_else(|| unfit("it would change"))?;
    builder.finish()
}
