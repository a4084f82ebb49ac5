//! Which delete files apply to a data file, and the rows that they remove.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use arrow::{array::AsArray, datatypes::Int64Type};
use isoql_planner::{Type, Value};
use parking_lot::Mutex;
use roaring::RoaringTreemap;

use super::{
    manifests::{Content, Entry},
    metadata::{Aliases, Metadata},
};
use crate::{
    Result,
    sources::files::parquet::{DeletedValues, Deletes, LoadDeletes, Mapping, key_rows, read_whole},
    storage::Storage,
};

/// The ids that the format gives the two columns of a file of positions.
const PATH_ID: i32 = 2_147_483_546;
const POSITION_ID: i32 = 2_147_483_545;
const VECTOR_MAGIC: [u8; 4] = [0xd1, 0xd3, 0x39, 0x64];

#[derive(Clone)]
enum Loaded {
    /// By data file.
    Positions(Arc<HashMap<String, RoaringTreemap>>),
    Values(Arc<DeletedValues>),
}

struct DeleteFile {
    entry: Entry,
    keys: Vec<(Mapping, Type)>,
    loaded: Mutex<Option<Loaded>>,
}

/// What a delete file is limited to.
#[derive(PartialEq, Eq, Hash)]
enum Scope {
    Table,
    Partition(i32, String),
    File(String),
}

/// A widened column gives the same partition another Avro type, so only the digits are compared.
fn partition_of(entry: &Entry) -> Scope {
    Scope::Partition(entry.spec, format!("{:?}", entry.partition).replace("Long(", "Int("))
}

pub struct DeleteIndex(HashMap<Scope, Vec<Arc<DeleteFile>>>);

impl DeleteIndex {
    pub fn new(
        entries: Vec<Entry>,
        metadata: &Metadata,
        aliases: &Aliases,
        storage: &Storage,
    ) -> Result<Self> {
        let mut files = HashMap::<Scope, Vec<_>>::new();
        for entry in entries {
            let key = |id: &i32| {
                let column = metadata.column(*id).ok_or("a nested field".to_owned())?;
                column.resolve(aliases).map(|(ty, mapping)| (mapping, ty))
            };
            let unsupported = |what| {
                storage.invalid(&entry.object.key, format!("equality deletes are not supported on {what}"))
            };
            let keys = entry.equality_ids.iter().map(key).collect::<Result<_, _>>().map_err(unsupported)?;
            let is_global =
                metadata.partition_fields(entry.spec).iter().all(|field| field.transform == "void");
            let scope = match &entry.referenced {
                Some(path) => Scope::File(path.clone()),
                None if is_global => Scope::Table,
                None => partition_of(&entry),
            };
            files.entry(scope).or_default().push(Arc::new(DeleteFile {
                entry,
                keys,
                loaded: Mutex::new(None),
            }));
        }
        Ok(Self(files))
    }

    pub fn for_file(&self, data: &Entry) -> Option<LoadDeletes> {
        let scopes = [Scope::Table, partition_of(data), Scope::File(data.path.clone())];
        // Positions can name rows of their own commit, and values only older ones.
        let applies = |file: &&Arc<DeleteFile>| {
            file.entry.sequence >= data.sequence + i64::from(file.entry.content == Content::EqualityDeletes)
        };
        let files: Vec<_> =
            scopes.iter().filter_map(|scope| self.0.get(scope)).flatten().filter(applies).cloned().collect();
        let path = data.path.clone();
        (!files.is_empty()).then(|| -> LoadDeletes {
            Box::new(move |storage| {
                let mut deletes = Deletes::default();
                for file in &files {
                    match file.loaded(storage)? {
                        Loaded::Positions(by_file) => {
                            by_file.get(&path).into_iter().for_each(|rows| deletes.positions |= rows)
                        }
                        Loaded::Values(values) => deletes.by_value.push(values),
                    }
                }
                Ok(deletes)
            })
        })
    }
}

impl DeleteFile {
    fn loaded(&self, storage: &Storage) -> Result<Loaded> {
        let mut loaded = self.loaded.lock();
        match &*loaded {
            Some(known) => Ok(known.clone()),
            None if self.entry.content == Content::EqualityDeletes => {
                Ok(loaded.insert(self.values(storage)?).clone())
            }
            None => Ok(loaded.insert(Loaded::Positions(self.positions(storage)?.into())).clone()),
        }
    }

    fn values(&self, storage: &Storage) -> Result<Loaded> {
        let mut keys = HashSet::new();
        if self.keys.is_empty() {
            return Err(storage.invalid(&self.entry.object.key, "its equality deletes name no columns"));
        }
        read_whole(storage, &self.entry.object, &self.keys, |batch| {
            key_rows(batch.columns()).map(|rows| keys.extend(rows.iter().map(|row| Box::from(row.as_ref()))))
        })?;
        Ok(Loaded::Values(Arc::new(DeletedValues { columns: self.keys.clone(), keys })))
    }

    fn positions(&self, storage: &Storage) -> Result<HashMap<String, RoaringTreemap>> {
        let Entry { object, vector, referenced, rows, .. } = &self.entry;
        if let Some((range, path)) = vector.clone().zip(referenced.clone()) {
            let blob = storage.range(object, range)?;
            // Its length comes first, and its checksum last.
            let checked = blob.get(4..).and_then(<[u8]>::split_last_chunk).filter(|(body, sum)| {
                let mut crc = flate2::Crc::new();
                crc.update(body);
                crc.sum() == u32::from_be_bytes(**sum)
            });
            let bitmap = checked.and_then(|(body, _)| body.strip_prefix(&VECTOR_MAGIC));
            let positions = bitmap
                .and_then(|bytes| RoaringTreemap::deserialize_from(bytes).ok())
                .filter(|positions| positions.len() == *rows);
            return Ok([(
                path,
                positions.ok_or_else(|| storage.invalid(&object.key, "a deletion vector is corrupt"))?,
            )]
            .into());
        }
        let column = |id, name: &str, ty| {
            (
                Mapping {
                    id: Some(id),
                    names: vec![name.into()],
                    children: Vec::new(),
                    default: Value::Null,
                },
                ty,
            )
        };
        let mut by_file = HashMap::<String, RoaringTreemap>::new();
        read_whole(
            storage,
            object,
            &[column(PATH_ID, "file_path", Type::Text), column(POSITION_ID, "pos", Type::Int64)],
            |batch| {
                let pairs = batch
                    .column(0)
                    .as_string::<i32>()
                    .iter()
                    .zip(batch.column(1).as_primitive::<Int64Type>());
                for (path, position) in pairs.filter_map(|(path, position)| path.zip(position)) {
                    by_file.entry(path.to_owned()).or_default().insert(position as u64);
                }
                Ok(())
            },
        )?;
        Ok(by_file)
    }
}
