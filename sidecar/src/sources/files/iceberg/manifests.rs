//! The Avro files that list a snapshot's data and delete files.

use std::collections::HashMap;

use apache_avro::types::Value as Avro;
use isoql_planner::{Type, Value, value::Float};

use super::Table;
use crate::{
    Result,
    columns::{big_endian, uuid_text},
    parallel,
    sources::files::prune::Bounds,
    storage::{Object, Storage},
};

#[derive(PartialEq)]
pub enum Content {
    Data,
    PositionDeletes,
    EqualityDeletes,
}

/// A file that the snapshot has.
pub struct Entry {
    pub content: Content,
    /// As the table wrote it, which is how deletes refer to it.
    pub path: String,
    pub object: Object,
    pub rows: u64,
    pub sequence: i64,
    pub spec: i32,
    pub partition: Vec<Avro>,
    pub equality_ids: Vec<i32>,
    /// The only data file that its deletes apply to, if it says.
    pub referenced: Option<String>,
    /// The bytes of a deletion vector in a Puffin file.
    pub vector: Option<std::ops::Range<u64>>,
    pub columns: HashMap<i32, ColumnFacts>,
}

#[derive(Default)]
pub struct ColumnFacts {
    extremes: [Option<Vec<u8>>; 2],
    nulls: Option<u64>,
    nans: Option<u64>,
}

struct Manifest {
    path: String,
    bytes: Option<u64>,
    sequence: i64,
    spec: Option<i32>,
}

fn plain(value: &Avro) -> &Avro {
    if let Avro::Union(_, inner) = value { inner } else { value }
}

fn get<'a>(record: &'a Avro, name: &str) -> Option<&'a Avro> {
    let Avro::Record(fields) = record else { return None };
    fields
        .iter()
        .find(|(own, _)| own == name)
        .map(|(_, value)| plain(value))
        .filter(|value| **value != Avro::Null)
}

fn integer(value: &Avro) -> Option<i64> {
    match value {
        Avro::Int(number) => Some((*number).into()),
        Avro::Long(number) => Some(*number),
        _ => None,
    }
}

fn number(record: &Avro, name: &str) -> Option<i64> {
    integer(get(record, name)?)
}

fn count(record: &Avro, name: &str) -> Option<u64> {
    number(record, name)?.try_into().ok()
}

fn text(record: &Avro, name: &str) -> Option<String> {
    if let Avro::String(text) = get(record, name)? { Some(text.clone()) } else { None }
}

fn items<'a>(record: &'a Avro, name: &str) -> &'a [Avro] {
    if let Some(Avro::Array(items)) = get(record, name) { items } else { &[] }
}

/// A file's records, and the partition spec that its header names.
fn records(storage: &Storage, file: &Object) -> Result<(Vec<Avro>, Option<i32>)> {
    let (bytes, invalid) = (storage.whole(file)?, |error| storage.invalid(&file.key, error));
    let reader = apache_avro::Reader::new(&bytes[..]).map_err(invalid)?;
    let spec =
        reader.user_metadata().get("partition-spec-id").and_then(|id| str::from_utf8(id).ok()?.parse().ok());
    Ok((reader.collect::<Result<_, _>>().map_err(invalid)?, spec))
}

pub fn entries(storage: &Storage, table: &Table, snapshot: &super::metadata::Snapshot) -> Result<Vec<Entry>> {
    let inline = |path: &String| Manifest { path: path.clone(), bytes: None, sequence: 0, spec: None };
    let mut manifests: Vec<Manifest> = snapshot.manifests.iter().map(inline).collect();
    if let Some(list) = &snapshot.manifest_list {
        let list = storage.existing(&table.key_of(storage, list)?)?;
        for record in records(storage, &list)?.0 {
            manifests.push(Manifest {
                path: text(&record, "manifest_path")
                    .ok_or_else(|| storage.invalid(&list.key, "it is not a manifest list"))?,
                bytes: count(&record, "manifest_length"),
                sequence: number(&record, "sequence_number").unwrap_or(0),
                spec: number(&record, "partition_spec_id").map(|id| id as i32),
            });
        }
    }
    let (reader, place) = (storage.clone(), table.clone());
    let lists = parallel::map(storage.threads(), manifests.into_iter().map(Ok), move |manifest| {
        read(&reader, &place, &manifest)
    });
    let entries: Vec<Entry> = lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    // An Avro file that is cut between two blocks looks whole.
    let promised = ["total-data-files", "total-delete-files"]
        .iter()
        .filter_map(|total| snapshot.summary.get(*total)?.parse::<usize>().ok());
    if entries.len() < promised.sum() {
        return Err(storage.invalid(
            &table.root,
            "its manifests list fewer files than its snapshot has, so one is cut short",
        ));
    }
    Ok(entries)
}

fn read(storage: &Storage, table: &Table, manifest: &Manifest) -> Result<Vec<Entry>> {
    const DELETED: i64 = 2;
    let file = storage.existing(&table.key_of(storage, &manifest.path)?)?;
    if manifest.bytes.is_some_and(|bytes| file.bytes < bytes) {
        return Err(storage.invalid(&file.key, "the manifest is cut short"));
    }
    let (records, spec) = records(storage, &file)?;
    let malformed = || storage.invalid(&file.key, "it is not a manifest");
    let entry = |record: &Avro| {
        let listed = get(record, "data_file").ok_or_else(malformed)?;
        let (path, format) =
            text(listed, "file_path").zip(text(listed, "file_format")).ok_or_else(malformed)?;
        let (bytes, rows) =
            count(listed, "file_size_in_bytes").zip(count(listed, "record_count")).ok_or_else(malformed)?;
        let vector = count(listed, "content_offset")
            .zip(count(listed, "content_size_in_bytes"))
            .map(|(start, size)| start..start + size);
        let object = Object::immutable(table.key_of(storage, &path)?, bytes);
        if get(listed, "key_metadata").is_some() {
            return Err(storage.invalid(&object.key, "encrypted Iceberg files are not supported"));
        } else if vector.is_none() && !format.eq_ignore_ascii_case("parquet") {
            return Err(storage
                .invalid(&object.key, format!("Iceberg files in the format {format} are not supported")));
        }
        Ok(Entry {
            content: match number(listed, "content").unwrap_or(0) {
                0 => Content::Data,
                1 => Content::PositionDeletes,
                2 => Content::EqualityDeletes,
                _ => return Err(malformed()),
            },
            sequence: number(record, "sequence_number").unwrap_or(manifest.sequence),
            spec: manifest.spec.or(spec).unwrap_or(0),
            partition: match get(listed, "partition") {
                Some(Avro::Record(fields)) => fields.iter().map(|(_, value)| plain(value).clone()).collect(),
                _ => Vec::new(),
            },
            equality_ids: items(listed, "equality_ids")
                .iter()
                .filter_map(|id| Some(integer(id)? as i32))
                .collect(),
            referenced: text(listed, "referenced_data_file"),
            columns: column_facts(listed),
            path,
            object,
            rows,
            vector,
        })
    };
    records.iter().filter(|record| number(record, "status") != Some(DELETED)).map(entry).collect()
}

fn column_facts(listed: &Avro) -> HashMap<i32, ColumnFacts> {
    let mut columns = HashMap::<i32, ColumnFacts>::new();
    for (which, name) in
        ["lower_bounds", "upper_bounds", "null_value_counts", "nan_value_counts"].into_iter().enumerate()
    {
        for (id, pair) in items(listed, name).iter().filter_map(|pair| Some((number(pair, "key")?, pair))) {
            let facts = columns.entry(id as i32).or_default();
            match (which, get(pair, "value")) {
                (0 | 1, Some(Avro::Bytes(bytes))) => facts.extremes[which] = Some(bytes.clone()),
                (2, _) => facts.nulls = count(pair, "value"),
                (3, _) => facts.nans = count(pair, "value"),
                _ => {}
            }
        }
    }
    columns
}

impl ColumnFacts {
    /// A column may have been widened since the file was written, so a bound's length decides how it is read.
    pub fn bounds(&self, native: &str, ty: &Type, rows: u64) -> Bounds {
        let bound = |bytes: &[u8]| {
            Some(match (native, bytes.try_into(), bytes.try_into()) {
                ("int" | "long", Ok(four), _) => Value::Int(i32::from_le_bytes(four).into()),
                ("long", _, Ok(eight)) => Value::Int(i64::from_le_bytes(eight)),
                ("float" | "double", Ok(four), _) => Value::Float(Float(f32::from_le_bytes(four).into())),
                ("double", _, Ok(eight)) => Value::Float(Float(f64::from_le_bytes(eight))),
                ("date", Ok(four), _) => Value::Date(i32::from_le_bytes(four)),
                ("timestamp" | "timestamptz", _, Ok(eight)) => Value::Timestamp(i64::from_le_bytes(eight)),
                ("boolean", ..) => Value::Boolean(*bytes.first()? != 0),
                ("string", ..) => Value::Binary(bytes.to_vec()),
                _ if matches!(ty, Type::Decimal(..)) => Value::Decimal(big_endian(bytes)?),
                _ => return None,
            })
        };
        let extremes = self.extremes.each_ref().map(|bytes| bound(bytes.as_ref()?));
        Bounds::recorded(ty, extremes, self.nans, self.nulls, Some(rows))
    }
}

/// The value of a partition that is a column's own, where it is sure to be read right.
pub fn identity(value: &Avro, native: &str, ty: &Type) -> Option<Value> {
    Some(match (value, ty) {
        (Avro::Null, _) => Value::Null,
        (Avro::Boolean(truth), Type::Boolean) => Value::Boolean(*truth),
        (Avro::Int(_) | Avro::Long(_), Type::Int32 | Type::Int64) => Value::Int(integer(value)?),
        (Avro::Float(number), _) if ty.is_float() => Value::Float(Float((*number).into())),
        (Avro::Double(number), Type::Float64) => Value::Float(Float(*number)),
        (Avro::Date(days) | Avro::Int(days), Type::Date) => Value::Date(*days),
        (Avro::TimeMicros(micros), Type::Time) => Value::Time(*micros),
        (
            Avro::TimestampMicros(micros) | Avro::LocalTimestampMicros(micros),
            Type::Timestamp | Type::Timestamptz,
        ) => Value::Timestamp(*micros),
        (Avro::String(text), Type::Text) => Value::Text(text.clone()),
        (Avro::Uuid(id), Type::Text) => Value::Text(id.to_string()),
        (Avro::Fixed(16, bytes), _) if native == "uuid" => Value::Text(uuid_text(bytes)),
        (Avro::Bytes(bytes) | Avro::Fixed(_, bytes), Type::Binary) => Value::Binary(bytes.clone()),
        (Avro::Decimal(number), Type::Decimal(..)) => {
            Value::Decimal(big_endian(&Vec::try_from(number).ok()?)?)
        }
        _ => return None,
    })
}
