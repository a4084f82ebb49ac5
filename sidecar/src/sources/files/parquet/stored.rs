//! The columns of one Parquet file in isoql's types, and those of several files as one table's.

use std::{ops::Range, sync::Arc};

use arrow::datatypes::{DataType, Field as ArrowField, Fields};
use isoql_planner::{Field, Type, catalog::Column};
use parquet::{
    arrow::PARQUET_FIELD_ID_META_KEY,
    basic::{ConvertedType, LogicalType, Type as Physical},
    schema::types::{ColumnDescPtr, ColumnDescriptor},
};

use super::Mapping;
use crate::{columns::distinct_names, sources::files::uniting};

/// A column, or a part of one.
pub struct Stored {
    pub name: String,
    id: Option<i32>,
    pub ty: Type,
    nullable: bool,
    /// As arrow-rs gives it.
    pub arrow: DataType,
    native: String,
    /// A struct's fields, a list's element, or a map's key and value.
    pub children: Vec<Stored>,
    pub leaves: Range<usize>,
}

pub fn columns(fields: &Fields, leaves: &[ColumnDescPtr]) -> Vec<Stored> {
    let (mut next_leaf, names) =
        (0, distinct_names(fields.iter().map(|field| field.name().clone()).collect()));
    fields
        .iter()
        .zip(names)
        .map(|(field, name)| Stored { name, ..stored(field, leaves, &mut next_leaf) })
        .collect()
}

fn stored(field: &ArrowField, leaves: &[ColumnDescPtr], next_leaf: &mut usize) -> Stored {
    let (arrow, first) = (field.data_type(), *next_leaf);
    let parts = match arrow {
        DataType::Struct(fields) => &fields[..],
        DataType::List(element) => std::slice::from_ref(element),
        DataType::Map(entries, _) if let DataType::Struct(pair) = entries.data_type() => &pair[..],
        _ => &[],
    };
    let children: Vec<Stored> = parts.iter().map(|part| stored(part, leaves, next_leaf)).collect();
    let (ty, native) = match (arrow, &children[..]) {
        (DataType::List(_), [element]) => (Type::list(element.ty.clone()), "list".into()),
        (DataType::Map(..), [key, value]) => {
            (Type::Map(Arc::new(key.ty.clone()), Arc::new(value.ty.clone())), "map".into())
        }
        (DataType::Struct(_), _) => {
            let fields =
                children.iter().map(|child| Field { name: child.name.clone(), ty: child.ty.clone() });
            (Type::structure(fields.collect()).unwrap_or(Type::Json), "group".into())
        }
        _ => {
            *next_leaf += 1;
            (scalar(arrow, &leaves[first]), leaves[first].physical_type().to_string().to_lowercase())
        }
    };
    Stored {
        name: field.name().clone(),
        id: field.metadata().get(PARQUET_FIELD_ID_META_KEY).and_then(|id| id.parse().ok()),
        nullable: field.is_nullable() || ty == Type::Null,
        arrow: arrow.clone(),
        leaves: first..*next_leaf,
        ty,
        native,
        children,
    }
}

fn scalar(arrow: &DataType, leaf: &ColumnDescriptor) -> Type {
    match (arrow, leaf.converted_type()) {
        _ if leaf.physical_type() == Physical::INT96 => Type::Timestamp,
        _ if matches!(leaf.logical_type_ref(), Some(LogicalType::Uuid)) => Type::Text,
        (_, ConvertedType::INTERVAL) => Type::Interval,
        (_, ConvertedType::JSON) => Type::Json,
        (DataType::Utf8, _) | (_, ConvertedType::ENUM) => Type::Text,
        (DataType::Null, _) => Type::Null,
        (DataType::Boolean, _) => Type::Boolean,
        (DataType::Int8, _) => Type::Int8,
        (DataType::Int16 | DataType::UInt8, _) => Type::Int16,
        (DataType::Int32 | DataType::UInt16, _) => Type::Int32,
        (DataType::Int64 | DataType::UInt32, _) => Type::Int64,
        (DataType::UInt64, _) => Type::Decimal(20, 0),
        (DataType::Float16 | DataType::Float32, _) => Type::Float32,
        (DataType::Float64, _) => Type::Float64,
        (
            DataType::Decimal128(precision, scale @ 0..=38) | DataType::Decimal256(precision, scale @ 0..=38),
            _,
        ) => Type::Decimal(Type::MAX_PRECISION.min(*precision), *scale as u8),
        (DataType::Decimal128(..) | DataType::Decimal256(..), _) => Type::Text,
        (DataType::Date32, _) => Type::Date,
        (DataType::Time32(_) | DataType::Time64(_), _) => Type::Time,
        (DataType::Timestamp(_, None), _) => Type::Timestamp,
        (DataType::Timestamp(..), _) => Type::Timestamptz,
        _ => Type::Binary,
    }
}

impl Mapping {
    pub fn find(&self, among: &[Stored]) -> Option<usize> {
        if self.id.is_some() && among.iter().any(|stored| stored.id.is_some()) {
            return among.iter().position(|stored| stored.id == self.id);
        }
        self.names.iter().find_map(|name| named(name, among))
    }
}

pub fn named(name: &str, among: &[Stored]) -> Option<usize> {
    let exact = among.iter().position(|stored| stored.name == name);
    exact.or_else(|| among.iter().position(|stored| stored.name.eq_ignore_ascii_case(name)))
}

/// The type that holds every value of both.
fn holding(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        (Type::List(a), Type::List(b)) => holding(a, b).map(Type::list),
        (Type::Map(a_key, a), Type::Map(b_key, b)) => {
            Some(Type::Map(holding(a_key, b_key)?.into(), holding(a, b)?.into()))
        }
        (Type::Struct(a), Type::Struct(b)) => {
            let mut fields = a.to_vec();
            for field in b.iter() {
                match fields.iter_mut().find(|known| known.name.eq_ignore_ascii_case(&field.name)) {
                    Some(known) => known.ty = holding(&known.ty, &field.ty)?,
                    None => fields.push(field.clone()),
                }
            }
            Type::structure(fields)
        }
        _ => a.common(b).filter(|common| a.widens_to(common) && b.widens_to(common)),
    }
}

/// Adds a file's columns to a table's. The error says which column has types that nothing holds.
pub fn unite(
    table: &mut Vec<Column>,
    file: &[Stored],
    is_first: bool,
    is_declared: impl Fn(&str) -> bool,
) -> Result<(), String> {
    let homes =
        uniting::positions(file.iter().map(|stored| &stored.name), table.iter().map(|column| &column.name));
    let mut is_absent = vec![true; table.len()];
    for (Stored { name, ty, nullable, native, .. }, home) in file.iter().zip(homes) {
        let Some(at) = home else {
            table.push(Column { nullable: *nullable || !is_first, ..Column::new(name, ty.clone(), native) });
            continue;
        };
        let (column, known) = (&mut table[at], &mut is_absent[at]);
        (column.nullable, *known) = (column.nullable || *nullable, false);
        match holding(&column.ty, ty) {
            Some(both) => column.ty = both,
            None if is_declared(&column.name) => {}
            None => {
                return Err(format!("the column {name} is {ty} here, and {} in the files before", column.ty));
            }
        }
    }
    table.iter_mut().zip(is_absent).for_each(|(column, is_absent)| column.nullable |= is_absent);
    Ok(())
}
