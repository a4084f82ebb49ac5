//! A Parquet file's footer.

use std::sync::Arc;

use parquet::{
    arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions},
    basic::{ConvertedType, Type as Physical},
    errors::Result as ParquetResult,
    file::metadata::{
        FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, RowGroupMetaData,
    },
    schema::types::{SchemaDescriptor, Type as Node},
};

use super::{
    dremio,
    stored::{self, Stored},
};
use crate::{
    Result,
    storage::{Object, Storage},
};

/// Most footers fit in this, and so take one request.
const USUAL_BYTES: u64 = 32 << 10;

pub struct Footer {
    pub metadata: ArrowReaderMetadata,
    pub columns: Vec<Stored>,
    /// DuckDB refuses the whole file for one.
    pub has_map_of_keys: bool,
}

/// arrow-rs wraps an INT96 past the year 2262 and drops an interval's months, so both are read as bytes.
fn with_raw_leaves(node: &Node) -> ParquetResult<Node> {
    let facts = node.get_basic_info();
    match node {
        Node::GroupType { fields, .. } => Ok(Node::GroupType {
            basic_info: facts.clone(),
            fields: fields
                .iter()
                .map(|field| with_raw_leaves(field).map(Arc::new))
                .collect::<ParquetResult<_>>()?,
        }),
        _ if node.get_physical_type() == Physical::INT96
            || facts.converted_type() == ConvertedType::INTERVAL =>
        {
            Node::primitive_type_builder(facts.name(), Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(12)
                .with_repetition(facts.repetition())
                .with_id(facts.has_id().then(|| facts.id()))
                .build()
        }
        _ => Ok(node.clone()),
    }
}

fn has_map_of_keys(node: &Node) -> bool {
    let Node::GroupType { basic_info, fields } = node else { return false };
    let is_map = matches!(basic_info.converted_type(), ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
    fields
        .iter()
        .any(|field| (is_map && field.is_group() && field.get_fields().len() == 1) || has_map_of_keys(field))
}

impl Footer {
    pub fn read(storage: &Storage, file: &Object) -> Result<Self> {
        let invalid = |why: &str| storage.invalid(&file.key, why);
        let tail = storage.range(file, file.bytes.saturating_sub(USUAL_BYTES)..file.bytes)?;
        let (tail, length) = match tail.split_last_chunk() {
            Some((rest, &[a, b, c, d, b'P', b'A', b'R', b'1'])) => {
                (rest, u32::from_le_bytes([a, b, c, d]) as usize)
            }
            Some((_, [.., b'P', b'A', b'R', b'E'])) => {
                return Err(invalid("encrypted Parquet is not supported"));
            }
            _ => return Err(invalid("it does not end as a Parquet file does, so it may be cut short")),
        };
        let decoded = match tail.len().checked_sub(length) {
            Some(start) => Self::decode(&tail[start..]),
            None => {
                let start = (file.bytes - 8)
                    .checked_sub(length as u64)
                    .ok_or_else(|| invalid("its footer is corrupt"))?;
                Self::decode(
                    &[&storage.range(file, start..file.bytes - 8 - tail.len() as u64)?, tail].concat(),
                )
            }
        };
        decoded.map_err(|error| invalid(&error.to_string()))
    }

    fn decode(bytes: &[u8]) -> ParquetResult<Self> {
        let written = ParquetMetaDataReader::decode_schema(bytes)?;
        let schema = SchemaDescriptor::new(Arc::new(with_raw_leaves(written.root_schema())?));
        let options = ParquetMetaDataOptions::new().with_schema(Arc::new(schema));
        let decode =
            |bytes: &[u8]| ParquetMetaDataReader::decode_metadata_with_options(bytes, Some(&options));
        let read = decode(bytes).or_else(|error| decode(&dremio::without_own_field(bytes).ok_or(error)?))?;
        // Some writers leave the total at zero, and the reader would then give no rows.
        let (file, groups) = (read.file_metadata(), read.row_groups());
        let rows = groups.iter().fold(0i64, |rows, group| rows.saturating_add(group.num_rows()));
        let file = FileMetaData::new(
            file.version(),
            rows,
            None,
            None,
            file.schema_descr_ptr(),
            file.column_orders().cloned(),
        );
        let mut groups = read.into_builder().take_row_groups();
        // Some write a zero where they mean that there is no dictionary.
        for chunk in groups
            .iter_mut()
            .flat_map(RowGroupMetaData::columns_mut)
            .filter(|chunk| chunk.dictionary_page_offset() == Some(0))
        {
            *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
        let metadata = Arc::new(ParquetMetaData::new(file, groups));
        // A writer's own Arrow types would make the same Parquet type read in several ways.
        let metadata =
            ArrowReaderMetadata::try_new(metadata, ArrowReaderOptions::new().with_skip_arrow_metadata(true))?;
        Ok(Self {
            columns: stored::columns(metadata.schema().fields(), written.columns()),
            has_map_of_keys: has_map_of_keys(written.root_schema()),
            metadata,
        })
    }

    pub fn groups(&self) -> &[RowGroupMetaData] {
        self.metadata.metadata().row_groups()
    }

    pub fn rows(&self) -> u64 {
        self.groups().iter().map(|group| group.num_rows().max(0) as u64).sum()
    }
}
