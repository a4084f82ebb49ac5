//! A result as a Parquet file.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, RecordBatch, StringArray},
    datatypes::SchemaRef,
};
use isoql_planner::{Type, protocol::ResultColumn};
use parquet::{
    arrow::{ArrowSchemaConverter, ArrowWriter, arrow_writer::ArrowWriterOptions},
    basic::{Compression, LogicalType},
    errors::ParquetError,
    file::properties::WriterProperties,
    schema::types::{SchemaDescriptor, Type as Node},
};

use super::{Caveats, Encoder, cell::Cells};
use crate::{
    Error, Result,
    columns::{distinct_names, holds_interval, result_schema},
};

const GROUP_BYTES: usize = 64 << 20;

pub struct Parquet {
    writer: ArrowWriter<Vec<u8>>,
    schema: SchemaRef,
    types: Vec<Type>,
}

/// The schema with its JSON columns marked, which Arrow holds as plain text.
fn annotated(schema: &SchemaRef, columns: &[ResultColumn]) -> Result<SchemaDescriptor, ParquetError> {
    let plain = ArrowSchemaConverter::new().convert(schema)?;
    let field = |(field, column): (&Arc<Node>, &ResultColumn)| match column.ty {
        Type::Json => Node::primitive_type_builder(field.name(), field.get_physical_type())
            .with_repetition(field.get_basic_info().repetition())
            .with_logical_type(Some(LogicalType::Json))
            .build()
            .map(Arc::new),
        _ => Ok(field.clone()),
    };
    let fields = plain.root_schema().get_fields().iter().zip(columns).map(field).collect::<Result<_, _>>()?;
    Ok(SchemaDescriptor::new(Node::group_type_builder(plain.name()).with_fields(fields).build()?.into()))
}

impl Parquet {
    /// Parquet's interval has no sign and no microseconds, so a column that holds one is written as text.
    pub fn new(columns: &[ResultColumn]) -> Result<Self> {
        let names = distinct_names(columns.iter().map(|column| column.name.clone()).collect());
        let written = |(column, name): (&ResultColumn, String)| ResultColumn {
            name,
            ty: if holds_interval(&column.ty) { Type::Text } else { column.ty.clone() },
            nullable: column.nullable,
        };
        let schema = result_schema(&columns.iter().zip(names).map(written).collect::<Vec<_>>());
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let options = ArrowWriterOptions::new().with_properties(properties);
        let options = options.with_parquet_schema(annotated(&schema, columns).map_err(Error::internal)?);
        let writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options)
            .map_err(Error::internal)?;
        Ok(Self { writer, schema, types: columns.iter().map(|column| column.ty.clone()).collect() })
    }
}

impl Encoder for Parquet {
    fn batch(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let mut cells = Cells::default();
        let written = |(array, ty): (&ArrayRef, &Type)| match holds_interval(ty) {
            true => Arc::new(
                (0..array.len())
                    .map(|row| cells.text(array, ty, row).map(str::to_owned))
                    .collect::<StringArray>(),
            ),
            false => array.clone(),
        };
        let batch = RecordBatch::try_new(
            self.schema.clone(),
            batch.columns().iter().zip(&self.types).map(written).collect(),
        );
        self.writer.write(&batch.map_err(Error::internal)?).map_err(Error::internal)?;
        if self.writer.memory_size() > GROUP_BYTES {
            self.writer.flush().map_err(Error::internal)?;
        }
        out.append(self.writer.inner_mut());
        Ok(())
    }

    fn end(&mut self, _: Caveats, out: &mut Vec<u8>) -> Result<()> {
        self.writer.finish().map_err(Error::internal)?;
        out.append(self.writer.inner_mut());
        Ok(())
    }

    /// A file with no footer cannot be read.
    fn broken_end(&self) -> &'static [u8] {
        b""
    }
}
