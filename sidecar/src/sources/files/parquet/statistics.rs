//! What a row group's statistics prove about a column.

use arrow::datatypes::{DataType, TimeUnit};
use isoql_planner::{Type, Value, value::Float};
use parquet::file::{metadata::RowGroupMetaData, statistics::Statistics};

use super::stored::Stored;
use crate::{columns::big_endian, sources::files::prune::Bounds};

pub fn bounds(group: &RowGroupMetaData, stored: &Stored, ty: &Type) -> Option<Bounds> {
    // A declared type may order the values differently.
    if !stored.children.is_empty() || !stored.ty.widens_to(ty) {
        return None;
    }
    let statistics = group.columns().get(stored.leaves.start)?.statistics()?;
    let whole = |number: Option<i64>, round_up: bool| {
        let number = number?;
        Some(match (&stored.arrow, &stored.ty) {
            (DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64, _) => Value::Int(number),
            (DataType::Decimal128(..), _) => Value::Decimal(number.into()),
            (DataType::Date32, _) => Value::Date(number.try_into().ok()?),
            (DataType::Timestamp(TimeUnit::Millisecond, _), _) => Value::Timestamp(number.checked_mul(1000)?),
            (DataType::Timestamp(TimeUnit::Microsecond, _), _) => Value::Timestamp(number),
            (DataType::Timestamp(TimeUnit::Nanosecond, _), _) => {
                Value::Timestamp(number.div_euclid(1000) + i64::from(round_up))
            }
            _ => return None,
        })
    };
    let float = |number: f64| Value::Float(Float(number));
    let extremes = match statistics {
        Statistics::Boolean(own) => {
            [own.min_opt(), own.max_opt()].map(|truth| truth.copied().map(Value::Boolean))
        }
        Statistics::Int32(own) => {
            [own.min_opt(), own.max_opt()].map(|number| whole(number.map(|number| (*number).into()), false))
        }
        Statistics::Int64(own) => [whole(own.min_opt().copied(), false), whole(own.max_opt().copied(), true)],
        Statistics::Float(own) => {
            [own.min_opt(), own.max_opt()].map(|number| number.map(|number| float((*number).into())))
        }
        Statistics::Double(own) => [own.min_opt(), own.max_opt()].map(|number| number.copied().map(float)),
        // Old writers ordered bytes as if they had signs.
        _ if statistics.is_min_max_deprecated() => [None, None],
        _ => [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|bytes| {
            match (&stored.arrow, statistics) {
                (DataType::Utf8, _) => Some(Value::Binary(bytes?.to_vec())),
                (DataType::Decimal128(..), Statistics::FixedLenByteArray(_)) => {
                    big_endian(bytes?).map(Value::Decimal)
                }
                _ => None,
            }
        }),
    };
    let rows = u64::try_from(group.num_rows()).ok();
    Some(Bounds::recorded(
        &stored.ty,
        extremes,
        statistics.nan_count_opt(),
        statistics.null_count_opt(),
        rows,
    ))
}
