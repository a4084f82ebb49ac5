//! SQL's many type names, as isoql types.

use std::sync::Arc;

use sqlparser::ast::{ArrayElemTypeDef, DataType, ExactNumberInfo, TimezoneInfo};

use crate::{
    limits,
    types::{Field, Type},
};

/// `free_decimal` is the type of a `DECIMAL` with no precision. The error says what is wrong.
pub fn convert(written: &DataType, free_decimal: &Type) -> Result<Type, String> {
    use DataType::*;
    let inner = |written: &DataType| convert(written, free_decimal);
    let ty = match written {
        Bool | Boolean | Bit(None | Some(1)) => Type::Boolean,
        TinyInt(_) => Type::Int8,
        SmallInt(_) | Int2(_) | Int16 | UTinyInt | TinyIntUnsigned(_) | UInt8 => Type::Int16,
        Int(_) | Integer(_) | Int4(_) | Int32 | MediumInt(_) | MediumIntUnsigned(_) => Type::Int32,
        USmallInt | SmallIntUnsigned(_) | Int2Unsigned(_) | UInt16 => Type::Int32,
        BigInt(_) | Int8(_) | Int64 | Signed | SignedInteger => Type::Int64,
        IntUnsigned(_) | IntegerUnsigned(_) | Int4Unsigned(_) | UInt32 => Type::Int64,
        BigIntUnsigned(_) | Int8Unsigned(_) | UBigInt | UInt64 => Type::Decimal(20, 0),
        HugeInt | Int128 => Type::Decimal(38, 0),
        Numeric(digits) | Decimal(digits) | Dec(digits) | DecimalUnsigned(digits) | DecUnsigned(digits) => {
            let (precision, scale) = match *digits {
                ExactNumberInfo::None => return Ok(free_decimal.clone()),
                ExactNumberInfo::Precision(precision) => (precision, 0),
                ExactNumberInfo::PrecisionAndScale(precision, scale) => (precision, scale),
            };
            if !(1..=38).contains(&precision) || !(0..=precision as i64).contains(&scale) {
                return Err(
                    "a decimal has a precision from 1 to 38, and a scale from 0 to its precision".into()
                );
            }
            Type::Decimal(precision as u8, scale as u8)
        }
        Float(ExactNumberInfo::Precision(25..)) => Type::Float64,
        Float(_) | FloatUnsigned(_) | Float4 | Float32 | Real | RealUnsigned => Type::Float32,
        Double(_) | DoubleUnsigned(_) | DoublePrecision | DoublePrecisionUnsigned | Float8 | Float64 => {
            Type::Float64
        }
        Character(_) | Char(_) | CharacterVarying(_) | CharVarying(_) | Varchar(_) | Nvarchar(_) | Uuid
        | Text | TinyText | MediumText | LongText | String(_) | Clob(_) | Enum(..) | Set(_) => Type::Text,
        Binary(_) | Varbinary(_) | Blob(_) | TinyBlob | MediumBlob | LongBlob | Bytes(_) | Bytea => {
            Type::Binary
        }
        Date => Type::Date,
        Time(_, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => Type::Time,
        Timestamp(_, TimezoneInfo::Tz | TimezoneInfo::WithTimeZone) => Type::Timestamptz,
        Timestamp(..) | TimestampNtz(_) | Datetime(_) => Type::Timestamp,
        Interval { .. } => Type::Interval,
        JSON | JSONB => Type::Json,
        Zerofill(number) => inner(number)?,
        Array(
            ArrayElemTypeDef::AngleBracket(element)
            | ArrayElemTypeDef::SquareBracket(element, _)
            | ArrayElemTypeDef::Qualified(element, _),
        ) => Type::list(inner(element)?),
        Map(key, value, _) => Type::Map(Arc::new(inner(key)?), Arc::new(inner(value)?)),
        Struct(fields, _) => {
            let fields = fields.iter().map(|field| {
                let name = field.field_name.as_ref().map(|name| name.value.clone()).unwrap_or_default();
                inner(&field.field_type).map(|ty| Field { name, ty })
            });
            Type::structure(fields.collect::<Result<_, _>>()?)
                .ok_or("a struct needs fields with distinct names")?
        }
        Custom(name, _) => {
            let name = name.0.last().and_then(|part| part.as_ident()).map_or("", |ident| &ident.value);
            match name.to_ascii_lowercase().as_str() {
                "smallserial" | "short" | "year" => Type::Int16,
                "serial" => Type::Int32,
                "bigserial" | "long" | "uinteger" => Type::Int64,
                "bpchar" | "citext" => Type::Text,
                "timestamp_s" | "timestamp_ms" | "timestamp_ns" => Type::Timestamp,
                "timestamptz_ns" => Type::Timestamptz,
                "time_ns" => Type::Time,
                "variant" => Type::Json,
                "interval" => Type::Interval,
                _ => return Err(format!("there is no type {name}")),
            }
        }
        _ => return Err("this type is not supported".into()),
    };
    ty.is_bounded()
        .then_some(ty)
        .ok_or(format!("the type is nested past the limit of {} levels", limits::NESTING))
}
