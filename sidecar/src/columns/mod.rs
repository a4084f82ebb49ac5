//! isoql's values as Arrow columns.

mod builder;
mod cells;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use arrow::datatypes::{DataType, Field, FieldRef, Fields, IntervalUnit, Schema, SchemaRef, TimeUnit};
pub use builder::{BATCH_ROWS, BatchBuilder, ColumnBuilder, repeated};
pub use cells::{converted, value_at};
use isoql_planner::{Type, protocol::ResultColumn};

pub fn arrow_type(ty: &Type) -> DataType {
    match ty {
        Type::Boolean => DataType::Boolean,
        Type::Int8 => DataType::Int8,
        Type::Int16 => DataType::Int16,
        Type::Int32 => DataType::Int32,
        Type::Int64 => DataType::Int64,
        Type::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
        Type::Float32 => DataType::Float32,
        Type::Float64 => DataType::Float64,
        Type::Text | Type::Json | Type::Null => DataType::Utf8,
        Type::Binary => DataType::Binary,
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Microsecond),
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::Timestamptz => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
        Type::List(element) => DataType::List(element_field(element)),
        Type::Struct(fields) => DataType::Struct(struct_fields(fields)),
        Type::Map(key, value) => {
            let pair =
                vec![Field::new("key", arrow_type(key), false), Field::new("value", arrow_type(value), true)];
            DataType::Map(Arc::new(Field::new_struct("entries", pair, false)), false)
        }
    }
}

fn element_field(element: &Type) -> FieldRef {
    Arc::new(Field::new_list_field(arrow_type(element), true))
}

fn struct_fields(fields: &[isoql_planner::Field]) -> Fields {
    fields.iter().map(|field| Field::new(&field.name, arrow_type(&field.ty), true)).collect()
}

pub fn result_schema(columns: &[ResultColumn]) -> SchemaRef {
    let fields =
        columns.iter().map(|column| Field::new(&column.name, arrow_type(&column.ty), column.nullable));
    Arc::new(Schema::new(fields.collect::<Fields>()))
}

/// A two's complement number of up to 16 bytes, as Parquet and Iceberg store a decimal's digits.
pub fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = i128::from(*bytes.first()? as i8 >> 7);
    (bytes.len() <= 16).then(|| bytes.iter().fold(sign, |number, byte| number << 8 | i128::from(*byte)))
}

pub fn uuid_text(bytes: &[u8]) -> String {
    let piece = |(at, byte): (usize, &u8)| {
        format!("{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" })
    };
    bytes.iter().enumerate().map(piece).collect()
}

/// Gives each repeat of a name a suffix that no other name has: `note`, `note_1`.
pub fn distinct_names(mut names: Vec<String>) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for name in &mut names {
        let Some(count) = repeats.get_mut(name) else {
            repeats.insert(name.clone(), 0);
            continue;
        };
        *name = loop {
            *count += 1;
            if taken.insert(format!("{name}_{count}")) {
                break format!("{name}_{count}");
            }
        };
    }
    names
}

pub fn holds_interval(ty: &Type) -> bool {
    ty.map_scalars(&|scalar| if *scalar == Type::Interval { Type::Null } else { scalar.clone() }) != *ty
}
