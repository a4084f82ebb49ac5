//! Delta Lake. The kernel replays the log and refuses features that it does not know; the data files
//! are then read like any other Parquet.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use arrow::array::{Array, AsArray};
use delta_kernel::{
    Engine, Snapshot,
    engine::arrow_data::ArrowEngineData,
    history_manager::{HistoryCommitType, latest_version_as_of},
    scan::state::ScanFile,
    schema::{DataType, PrimitiveType, StructField},
    table_features::ColumnMappingMode,
};
use delta_kernel_default_engine::DefaultEngine;
use isoql_planner::{Field, Type, Value, catalog::Column};
use serde::Deserialize;
use serde_json::value::RawValue;
use url::Url;

use super::{
    parquet::{DataFile, Deletes, LoadDeletes, Mapping, ParquetTable, Statistics},
    prune::Bounds,
    table::as_of,
};
use crate::{
    Error, Result, config,
    storage::{Object, ObjectStoreView, Storage, decoded, join},
};

/// With its statistics as JSON.
type LiveFile = (ScanFile, Option<String>);

/// The kernel sees the table's folder as the root of a store.
struct Log {
    engine: Box<dyn Engine>,
    view: ObjectStoreView,
    url: Url,
    storage: Storage,
    root: String,
}

impl Log {
    fn new(storage: &Storage, root: &str) -> Result<Self> {
        let (view, url) =
            (ObjectStoreView::new(storage.clone(), root), Url::parse("memory:///").map_err(Error::internal)?);
        let engine = Box::new(DefaultEngine::builder(Arc::new(view.clone())).build());
        Ok(Self { engine, view, url, storage: storage.clone(), root: root.to_owned() })
    }

    fn failure(&self, error: impl ToString) -> Error {
        // A backtrace may follow the first line.
        let cause = error.to_string().lines().next().unwrap_or_default().replace(self.url.as_str(), "");
        self.view.failure.lock().take().unwrap_or_else(|| self.storage.invalid(&self.root, cause))
    }

    fn snapshot(&self, config: &config::File) -> Result<Arc<Snapshot>> {
        let at = |version: Option<u64>| {
            let builder =
                version.into_iter().fold(Snapshot::builder_for(self.url.clone()), |builder, version| {
                    builder.at_version(version)
                });
            builder.build(&*self.engine).map_err(|error| self.failure(error))
        };
        let missing = |mut error: Error| {
            let wanted = config
                .version
                .map(|version| format!("cannot read version {version} of "))
                .unwrap_or_default();
            error.diagnostics[0].message.insert_str(0, &wanted);
            error
        };
        let Some(time) = as_of(config) else { return at(config.version).map_err(missing) };
        let commit = latest_version_as_of(&*at(None)?, &*self.engine, time, HistoryCommitType::Recreatable);
        let unknown = |error| {
            self.failure(format!(
                "it has no version as_of {}: {error}",
                config.as_of.as_deref().unwrap_or_default()
            ))
        };
        at(Some(commit.map_err(unknown)?.version))
    }

    fn files(&self, snapshot: Arc<Snapshot>) -> Result<Vec<LiveFile>, Box<dyn std::error::Error>> {
        let mut files = Vec::new();
        for batch in snapshot.scan_builder().build()?.scan_metadata(&*self.engine)? {
            let batch = batch?;
            let live = batch.visit_scan_files(Vec::new(), |live, file| live.push(file))?;
            let (data, is_live) = batch.scan_files.into_parts();
            let data = ArrowEngineData::try_from_engine_data(data)?;
            let text = |name: &str| data.record_batch().column_by_name(name)?.as_string_opt::<i32>();
            let mut statistics = HashMap::new();
            if let Some((paths, texts)) = text("path").zip(text("stats")) {
                let rows = (0..paths.len()).filter(|row| {
                    is_live.get(*row) != Some(&false) && paths.is_valid(*row) && texts.is_valid(*row)
                });
                statistics.extend(rows.map(|row| (paths.value(row), texts.value(row))));
            }
            files.extend(live.into_iter().map(|file| {
                let text = statistics.get(file.path.as_str()).map(|text| (*text).to_owned());
                (file, text)
            }));
        }
        Ok(files)
    }
}

/// The error names what is not supported.
fn field(field: &StructField, mode: ColumnMappingMode) -> Result<(Type, Mapping), String> {
    let (ty, mapping) = part(&field.data_type, mode).map_err(|kind| format!("{}: {kind}", field.name))?;
    let id = field.column_mapping_id().filter(|_| mode == ColumnMappingMode::Id).map(|id| id as i32);
    Ok((ty, Mapping { id, names: vec![field.physical_name(mode).to_owned()], ..mapping }))
}

fn part(kind: &DataType, mode: ColumnMappingMode) -> Result<(Type, Mapping), String> {
    let (ty, children) = match kind {
        DataType::Array(list) => {
            part(&list.element_type, mode).map(|(ty, mapping)| (Type::list(ty), vec![mapping]))?
        }
        DataType::Map(map) => {
            let (key, value) = (part(&map.key_type, mode)?, part(&map.value_type, mode)?);
            (Type::Map(key.0.into(), value.0.into()), vec![key.1, value.1])
        }
        DataType::Struct(inner) => {
            let each = |own: &StructField| {
                field(own, mode).map(|(ty, mapping)| (Field { name: own.name.clone(), ty }, mapping))
            };
            let (fields, children) = inner.fields().map(each).collect::<Result<_, _>>()?;
            (Type::structure(fields).ok_or("a struct with no fields")?, children)
        }
        DataType::Primitive(primitive) => {
            let ty = match primitive {
                PrimitiveType::String | PrimitiveType::Void => Type::Text,
                PrimitiveType::Long => Type::Int64,
                PrimitiveType::Integer => Type::Int32,
                PrimitiveType::Short => Type::Int16,
                PrimitiveType::Byte => Type::Int8,
                PrimitiveType::Float => Type::Float32,
                PrimitiveType::Double => Type::Float64,
                PrimitiveType::Boolean => Type::Boolean,
                PrimitiveType::Binary => Type::Binary,
                PrimitiveType::Date => Type::Date,
                PrimitiveType::Timestamp => Type::Timestamptz,
                PrimitiveType::TimestampNtz => Type::Timestamp,
                PrimitiveType::Decimal(decimal) => Type::Decimal(decimal.precision(), decimal.scale()),
                other => return Err(other.to_string()),
            };
            (ty, Vec::new())
        }
        DataType::Variant(_) => return Err("variant".into()),
    };
    Ok((ty, Mapping { id: None, names: Vec::new(), children, default: Value::Null }))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Recorded {
    num_records: Option<u64>,
    min_values: HashMap<String, Box<RawValue>>,
    max_values: HashMap<String, Box<RawValue>>,
    null_count: HashMap<String, Box<RawValue>>,
}

impl Recorded {
    fn bounds(&self, name: &str, ty: &Type) -> Bounds {
        // Writers cut a timestamp to the millisecond, and some pass a decimal through a float.
        let is_exact = !ty.is_nested() && !matches!(ty, Type::Decimal(16.., _));
        let bound = |values: &HashMap<String, Box<RawValue>>, slack: i64| match Value::from_json(
            values.get(name).filter(|_| is_exact)?,
            ty,
        )? {
            Value::Timestamp(micros) => Some(Value::Timestamp(micros.saturating_add(slack))),
            value => Some(value).filter(|value| *value != Value::Null),
        };
        let nulls =
            self.null_count.get(name).filter(|_| !ty.is_nested()).and_then(|count| count.get().parse().ok());
        Bounds::recorded(
            ty,
            [bound(&self.min_values, -1000), bound(&self.max_values, 1000)],
            None,
            nulls,
            self.num_records,
        )
    }
}

pub fn describe(storage: &Storage, root: &str, name: &str, config: &config::File) -> Result<ParquetTable> {
    let log = Log::new(storage, root)?;
    let snapshot = log.snapshot(config)?;
    let (mode, partitions) = (
        snapshot.table_configuration().column_mapping_mode(),
        snapshot.table_configuration().logical_partition_columns(),
    );
    let column = |own: &StructField| {
        let (ty, mapping) = field(own, mode).map_err(|what| {
            storage.invalid(root, format!("a type is not supported, in the column {what}"))
        })?;
        Ok((Column::new(&own.name, ty, "delta"), mapping))
    };
    let schema: Vec<(Column, Mapping)> = snapshot.schema().fields().map(column).collect::<Result<_>>()?;
    let listed = log.files(snapshot.clone()).map_err(|error| log.failure(error))?;
    ParquetTable::of_log(schema.clone(), name, config, |columns, homes| {
        let logged = |(column, home): (&Column, &Option<usize>)| {
            home.map(|at| &schema[at])
                .filter(|(own, _)| own.ty.widens_to(&column.ty))
                .map(|(own, mapping)| (mapping.names[0].clone(), own.ty.clone()))
        };
        let logged: Arc<[_]> = columns.iter().zip(homes).map(logged).collect();
        let data_file = |(file, statistics): LiveFile| {
            let path = decoded(&file.path);
            let key = if Url::parse(&file.path).is_ok() || path.starts_with('/') {
                storage.key_of(&path)?
            } else {
                join(root, &path)
            };
            let mut constants = HashMap::new();
            for (at, (own, mapping)) in
                homes.iter().enumerate().filter_map(|(at, home)| Some((at, &schema[(*home)?])))
            {
                if partitions.contains(&own.name) {
                    let value = partition_value(&file.partition_values, &mapping.names[0], &columns[at].ty);
                    constants.insert(
                        at,
                        value.ok_or_else(|| {
                            storage.invalid(
                                &key,
                                format!("the partition {} is not a valid {}", own.name, columns[at].ty),
                            )
                        })?,
                    );
                }
            }
            let statistics = statistics.map(|text| -> Statistics {
                let (logged, parsed) = (logged.clone(), OnceLock::<Recorded>::new());
                Box::new(move |at| {
                    let (name, ty) = logged[at].as_ref()?;
                    Some(
                        parsed
                            .get_or_init(|| serde_json::from_str(&text).unwrap_or_default())
                            .bounds(name, ty),
                    )
                })
            });
            let deletes = file.dv_info.has_vector().then(|| deletion_vector(file.dv_info, root.to_owned()));
            // A row takes some tens of bytes.
            let rows = file.stats.map_or(file.size as u64 / 32, |stats| stats.num_records);
            Ok(DataFile {
                object: Object::immutable(key, file.size as u64),
                rows,
                constants,
                statistics,
                deletes,
                ..DataFile::default()
            })
        };
        listed.into_iter().map(data_file).collect()
    })
}

fn partition_value(values: &HashMap<String, String>, name: &str, ty: &Type) -> Option<Value> {
    let text = values
        .get(name)
        .or_else(|| values.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, text)| text));
    match text.filter(|text| !text.is_empty()) {
        None => Some(Value::Null),
        Some(text) if *ty == Type::Binary => Some(Value::Binary(text.clone().into_bytes())),
        Some(text) => Value::parse(text, ty),
    }
}

fn deletion_vector(vector: delta_kernel::scan::state::DvInfo, root: String) -> LoadDeletes {
    Box::new(move |storage| {
        let log = Log::new(storage, &root)?;
        let rows = vector.get_row_indexes(&*log.engine, &log.url).map_err(|error| log.failure(error))?;
        Ok(Deletes { positions: rows.into_iter().flatten().collect(), by_value: Vec::new() })
    })
}
