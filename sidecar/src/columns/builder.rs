//! Builds batches a value at a time, for every source that reads rows.

use std::sync::Arc;

use arrow::{
    array::{
        ArrayRef, AsArray, BinaryBuilder, BooleanBuilder, Decimal128Builder, Float32Builder, Float64Builder,
        Int8Builder, Int16Builder, Int32Builder, Int64Builder, IntervalMonthDayNanoBuilder, ListArray,
        MapArray, NullBufferBuilder, RecordBatch, RecordBatchOptions, StringBuilder, StructArray, make_array,
    },
    buffer::OffsetBuffer,
    datatypes::{DataType, Field, Fields, IntervalMonthDayNano, Schema, SchemaRef},
    error::ArrowError,
};
use isoql_planner::{Type, Value};

use super::{arrow_type, element_field, struct_fields};
use crate::{Error, Result};

/// DuckDB takes this many rows at a time.
pub const BATCH_ROWS: usize = 2048;
const BATCH_BYTES: usize = 8 << 20;

pub struct ColumnBuilder {
    pub ty: Type,
    values: Values,
}

/// By width rather than by meaning: a date is an `I32`, a time or timestamp an `I64`.
enum Values {
    Boolean(BooleanBuilder),
    I8(Int8Builder),
    I16(Int16Builder),
    I32(Int32Builder),
    I64(Int64Builder),
    I128(Decimal128Builder),
    F32(Float32Builder),
    F64(Float64Builder),
    Text(StringBuilder),
    Binary(BinaryBuilder),
    Interval(IntervalMonthDayNanoBuilder),
    List(Box<ColumnBuilder>, Vec<usize>, NullBufferBuilder),
    Struct(Vec<ColumnBuilder>, NullBufferBuilder),
}

impl ColumnBuilder {
    pub fn new(ty: &Type) -> Self {
        let values = match ty {
            Type::Boolean => Values::Boolean(BooleanBuilder::with_capacity(0)),
            Type::Int8 => Values::I8(Int8Builder::with_capacity(0)),
            Type::Int16 => Values::I16(Int16Builder::with_capacity(0)),
            Type::Int32 | Type::Date => Values::I32(Int32Builder::with_capacity(0)),
            Type::Int64 | Type::Time | Type::Timestamp | Type::Timestamptz => {
                Values::I64(Int64Builder::with_capacity(0))
            }
            Type::Decimal(..) => Values::I128(Decimal128Builder::with_capacity(0)),
            Type::Float32 => Values::F32(Float32Builder::with_capacity(0)),
            Type::Float64 => Values::F64(Float64Builder::with_capacity(0)),
            Type::Binary => Values::Binary(BinaryBuilder::with_capacity(0, 0)),
            Type::Interval => Values::Interval(IntervalMonthDayNanoBuilder::with_capacity(0)),
            Type::List(element) => {
                Values::List(Box::new(Self::new(element)), Vec::new(), NullBufferBuilder::new(0))
            }
            Type::Struct(fields) => Values::Struct(
                fields.iter().map(|field| Self::new(&field.ty)).collect(),
                NullBufferBuilder::new(0),
            ),
            Type::Map(key, value) => {
                let part = |name: &str, ty: &Type| isoql_planner::Field { name: name.into(), ty: ty.clone() };
                Self::new(&Type::list(Type::Struct([part("key", key), part("value", value)].into()))).values
            }
            Type::Text | Type::Json | Type::Null => Values::Text(StringBuilder::with_capacity(0, 0)),
        };
        Self { ty: ty.clone(), values }
    }

    pub fn push_null(&mut self) {
        match &mut self.values {
            Values::Boolean(values) => values.append_null(),
            Values::I8(values) => values.append_null(),
            Values::I16(values) => values.append_null(),
            Values::I32(values) => values.append_null(),
            Values::I64(values) => values.append_null(),
            Values::I128(values) => values.append_null(),
            Values::F32(values) => values.append_null(),
            Values::F64(values) => values.append_null(),
            Values::Text(values) => values.append_null(),
            Values::Binary(values) => values.append_null(),
            Values::Interval(values) => values.append_null(),
            Values::List(_, lengths, present) => {
                lengths.push(0);
                present.append_null();
            }
            Values::Struct(fields, present) => {
                fields.iter_mut().for_each(Self::push_null);
                present.append_null();
            }
        }
    }

    /// Like the methods below, gives `None` for a value that the column cannot hold.
    #[inline]
    pub fn push(&mut self, value: &Value) -> Option<()> {
        match (&mut self.values, value) {
            (_, Value::Null) => self.push_null(),
            (Values::Boolean(values), Value::Boolean(truth)) => values.append_value(*truth),
            (Values::I8(values), Value::Int(number)) => values.append_value((*number).try_into().ok()?),
            (Values::I16(values), Value::Int(number)) => values.append_value((*number).try_into().ok()?),
            (Values::I32(values), Value::Int(number)) => values.append_value((*number).try_into().ok()?),
            (Values::I32(values), Value::Date(days)) => values.append_value(*days),
            (Values::I64(values), Value::Int(number) | Value::Time(number) | Value::Timestamp(number)) => {
                values.append_value(*number)
            }
            (Values::I128(values), Value::Decimal(digits)) => values.append_value(*digits),
            (Values::F32(values), Value::Float(number)) => values.append_value(number.0 as f32),
            (Values::F64(values), Value::Float(number)) => values.append_value(number.0),
            (Values::Text(values), Value::Text(text)) => values.append_value(text),
            (Values::Binary(values), Value::Binary(bytes)) => values.append_value(bytes),
            (Values::Interval(values), Value::Interval(by)) => {
                values.append_value(IntervalMonthDayNano::new(
                    by.months,
                    by.days,
                    by.micros.checked_mul(1000)?,
                ));
            }
            _ => return None,
        }
        Some(())
    }

    /// Pushes an exact number, given as its digits and how many of them follow the point.
    pub fn push_number(&mut self, digits: i128, scale: i32) -> Option<()> {
        let rescaled = |precision, to| isoql_planner::value::decimal::rescale(digits, scale, precision, to);
        let value = match self.ty {
            Type::Decimal(precision, to) => Value::Decimal(rescaled(precision, to)?),
            ref ty if ty.is_integer() => {
                Value::Int(if scale == 0 { digits } else { rescaled(19, 0)? }.try_into().ok()?)
            }
            _ => return None,
        };
        self.push(&value)
    }

    /// Pushes a value of another type, if this one holds it exactly.
    pub fn push_converted(&mut self, value: &Value, ty: &Type) -> Option<()> {
        self.push(&super::converted(value, ty, &self.ty)?)
    }

    /// Pushes text or binary as it is, and any other scalar from its text form.
    pub fn push_bytes(&mut self, bytes: &[u8]) -> Option<()> {
        match &mut self.values {
            Values::Binary(values) => values.append_value(bytes),
            Values::Text(values) => values.append_value(str::from_utf8(bytes).ok()?),
            _ => self.push(&Value::parse(str::from_utf8(bytes).ok()?, &self.ty)?)?,
        }
        Some(())
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) -> Option<()> {
        let Values::Text(values) = &mut self.values else { return None };
        values.append_value(text);
        Some(())
    }

    /// Starts a list or a map, and gives the builder for its `length` elements.
    pub fn push_list(&mut self, length: usize) -> Option<&mut ColumnBuilder> {
        let Values::List(elements, lengths, present) = &mut self.values else { return None };
        lengths.push(length);
        present.append_non_null();
        Some(elements)
    }

    /// Starts a struct, and gives the builders that each need one value.
    pub fn push_struct(&mut self) -> Option<&mut [ColumnBuilder]> {
        let Values::Struct(fields, present) = &mut self.values else { return None };
        present.append_non_null();
        Some(fields)
    }

    fn bytes(&self) -> usize {
        match &self.values {
            Values::Text(values) => values.values_slice().len(),
            Values::Binary(values) => values.values_slice().len(),
            Values::List(elements, ..) => elements.bytes(),
            Values::Struct(fields, _) => fields.iter().map(Self::bytes).sum(),
            Values::I64(values) => size_of_val(values.values_slice()),
            Values::F64(values) => size_of_val(values.values_slice()),
            Values::F32(values) => size_of_val(values.values_slice()),
            _ => 0,
        }
    }

    pub fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        let ty = arrow_type(&self.ty);
        let retyped =
            |array: ArrayRef| Ok(make_array(array.to_data().into_builder().data_type(ty.clone()).build()?));
        Ok(match (&mut self.values, &self.ty) {
            (Values::Boolean(values), _) => Arc::new(values.finish()),
            (Values::I8(values), _) => Arc::new(values.finish()),
            (Values::I16(values), _) => Arc::new(values.finish()),
            (Values::I32(values), _) => return retyped(Arc::new(values.finish())),
            (Values::I64(values), _) => return retyped(Arc::new(values.finish())),
            (Values::I128(values), _) => return retyped(Arc::new(values.finish())),
            (Values::F32(values), _) => Arc::new(values.finish()),
            (Values::F64(values), _) => Arc::new(values.finish()),
            (Values::Text(values), _) => Arc::new(values.finish()),
            (Values::Binary(values), _) => Arc::new(values.finish()),
            (Values::Interval(values), _) => Arc::new(values.finish()),
            (Values::List(entries, lengths, present), _) if let DataType::Map(field, _) = &ty => {
                let pair = if let DataType::Struct(pair) = field.data_type() {
                    pair.clone()
                } else {
                    Fields::empty()
                };
                let entries =
                    StructArray::try_new(pair, entries.finish()?.as_struct().columns().to_vec(), None)?;
                let offsets = OffsetBuffer::from_lengths(lengths.drain(..));
                Arc::new(MapArray::try_new(field.clone(), offsets, entries, present.finish(), false)?)
            }
            (Values::List(elements, lengths, present), _) => {
                let offsets = OffsetBuffer::from_lengths(lengths.drain(..));
                Arc::new(ListArray::try_new(
                    element_field(&elements.ty),
                    offsets,
                    elements.finish()?,
                    present.finish(),
                )?)
            }
            (Values::Struct(builders, present), ty) => {
                let fields =
                    if let Type::Struct(fields) = ty { struct_fields(fields) } else { Fields::empty() };
                Arc::new(StructArray::try_new(
                    fields,
                    builders.iter_mut().map(Self::finish).collect::<Result<_, _>>()?,
                    present.finish(),
                )?)
            }
        })
    }
}

/// A column that has one value in every row.
pub fn repeated(value: &Value, ty: &Type, rows: usize) -> Result<ArrayRef> {
    let mut builder = ColumnBuilder::new(ty);
    (0..rows)
        .try_for_each(|_| builder.push(value))
        .ok_or_else(|| Error::internal(format!("a constant is not a {ty}")))?;
    builder.finish().map_err(Error::internal)
}

pub struct BatchBuilder {
    schema: SchemaRef,
    pub columns: Vec<ColumnBuilder>,
    rows: usize,
}

impl BatchBuilder {
    pub fn new(types: &[Type]) -> Self {
        let fields: Fields = types.iter().map(|ty| Field::new("", arrow_type(ty), true)).collect();
        Self {
            schema: Arc::new(Schema::new(fields)),
            columns: types.iter().map(ColumnBuilder::new).collect(),
            rows: 0,
        }
    }

    /// Counts a row, once each column has its value, and says whether the batch is full.
    pub fn end_row(&mut self) -> bool {
        self.rows += 1;
        self.rows == BATCH_ROWS
            || (self.rows.is_multiple_of(16)
                && self.columns.iter().map(ColumnBuilder::bytes).sum::<usize>() > BATCH_BYTES)
    }

    /// The rows since the last call, if there are any.
    pub fn finish(&mut self) -> Result<Option<RecordBatch>> {
        if self.rows == 0 {
            return Ok(None);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(std::mem::take(&mut self.rows)));
        let arrays = self.columns.iter_mut().map(ColumnBuilder::finish).collect::<Result<_, _>>();
        arrays
            .and_then(|arrays| RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options))
            .map(Some)
            .map_err(Error::internal)
    }
}
