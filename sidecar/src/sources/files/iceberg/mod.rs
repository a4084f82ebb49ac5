//! Apache Iceberg, versions 1 to 3, from a table's own files and with no catalog service.

mod deletes;
mod manifests;
mod metadata;

use std::{io::BufReader, sync::Arc};

use deletes::DeleteIndex;
use isoql_planner::catalog::Column;
use manifests::{Content, Entry};
use metadata::Metadata;

use super::{
    parquet::{DataFile, ParquetTable, Statistics},
    table::as_of,
};
use crate::{
    Result, config,
    storage::{Object, Storage, join},
};

const NEWEST_FORMAT: u8 = 3;

pub fn is_metadata(key: &str) -> bool {
    key.ends_with(".metadata.json") || key.ends_with(".metadata.json.gz")
}

/// The newest metadata file of a table's folder, if it is one.
pub fn current_metadata(storage: &Storage, folder: &str) -> Result<Option<Object>> {
    let files = storage.children(&join(folder, "metadata"))?.files;
    let candidates =
        || files.iter().filter(|file| is_metadata(&file.key) && !file.file_name().starts_with('.'));
    let version = |file: &Object| {
        file.file_name().trim_start_matches('v').split(['.', '-']).next().unwrap_or_default().to_owned()
    };
    // A hint is written after its commit, so a numbered one can lag behind.
    if let Some(hint) = files.iter().find(|file| file.file_name() == "version-hint.text") {
        let hint = String::from_utf8_lossy(&storage.whole(hint)?).trim().to_owned();
        let is_named = |file: &&Object| {
            version(file) == hint
                || file.file_name().strip_suffix(".metadata.json").is_some_and(|stem| stem == hint)
                || file.file_name() == hint
        };
        if let Some(named) = candidates().find(is_named).filter(|_| hint.parse::<u64>().is_err()) {
            return Ok(Some(named.clone()));
        }
    }
    // One with no number could be newer than any.
    let number = |file: &Object| version(file).parse::<u64>().ok();
    let newest = candidates().filter_map(number).max();
    match candidates().filter(|file| number(file).is_none_or(|own| Some(own) == newest)).collect::<Vec<_>>()[..]
    {
        [] => Ok(None),
        [only] => Ok(Some(only.clone())),
        [one, other, ..] => Err(storage
            .invalid(
                folder,
                format!("either {} or {} could be its current metadata", one.file_name(), other.file_name()),
            )
            .help("give the path of the metadata file")),
    }
}

/// Where a table is, and where its metadata says that it is.
#[derive(Clone)]
struct Table {
    root: String,
    location: String,
}

impl Table {
    /// A table that was moved or copied is read from where it is now.
    fn key_of(&self, storage: &Storage, path: &str) -> Result<String> {
        let bare =
            |path: &'_ str| path.split_once(":/").map_or(path, |(_, rest)| rest).trim_matches('/').to_owned();
        match bare(path).strip_prefix(&bare(&self.location)).and_then(|inside| inside.strip_prefix('/')) {
            Some(inside) => Ok(join(&self.root, inside.trim_start_matches('/'))),
            None => storage.key_of(path),
        }
    }
}

pub fn describe(storage: &Storage, file: &Object, name: &str, config: &config::File) -> Result<ParquetTable> {
    let invalid = |why: String| storage.invalid(&file.key, why);
    let metadata: Metadata =
        serde_json::from_reader(BufReader::new(storage.open(file)?)).map_err(|error| {
            match error.is_io() {
                true => storage.read_failure(&file.key, error.into()),
                false => invalid(format!("it is not Iceberg metadata: {error}")),
            }
        })?;
    if !(1..=NEWEST_FORMAT).contains(&metadata.format_version) {
        return Err(invalid(format!(
            "Iceberg's format-version {} is not supported",
            metadata.format_version
        )));
    }
    let table = Table {
        root: file.key.rsplitn(3, '/').nth(2).unwrap_or_default().to_owned(),
        location: metadata.location.clone(),
    };
    let (snapshot, schema) = metadata.choose(config.snapshot_id, as_of(config)).map_err(invalid)?;
    let aliases =
        metadata.aliases().map_err(|error| invalid(format!("its name mapping is not valid: {error}")))?;
    let column = |field: &metadata::SchemaField| {
        let (ty, mapping) = field
            .resolve(&aliases)
            .map_err(|what| invalid(format!("a type is not supported, in the column {what}")))?;
        Ok((Column::new(&field.name, ty, field.native()), mapping))
    };
    let found: Vec<_> = schema.fields.iter().map(column).collect::<Result<_>>()?;
    let entries = snapshot
        .map(|snapshot| manifests::entries(storage, &table, snapshot))
        .transpose()?
        .unwrap_or_default();
    let (data, deletes): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.content == Content::Data);
    let deletes = DeleteIndex::new(deletes, &metadata, &aliases, storage)?;
    ParquetTable::of_log(found.clone(), name, config, |columns, homes| {
        // The id and the Iceberg type of each column whose declared type keeps its order.
        let logged = |(column, home): (&Column, &Option<usize>)| {
            home.map(|at| (schema.fields[at].id, found[at].0.clone()))
                .filter(|(_, own)| own.ty.widens_to(&column.ty) && !own.ty.is_nested())
        };
        let logged: Arc<[_]> = columns.iter().zip(homes).map(logged).collect();
        let data_file = |entry: Entry| {
            let identities = metadata
                .partition_fields(entry.spec)
                .iter()
                .zip(&entry.partition)
                .filter(|(field, _)| field.transform == "identity");
            let constant = |(field, value): (&metadata::PartitionField, _)| {
                let (at, home) = homes
                    .iter()
                    .enumerate()
                    .find(|(_, home)| home.map(|own| schema.fields[own].id) == field.source_id)?;
                let own = &found[(*home)?].0;
                Some((
                    at,
                    crate::columns::converted(
                        &manifests::identity(value, &own.native, &own.ty)?,
                        &own.ty,
                        &columns[at].ty,
                    )?,
                ))
            };
            let (constants, deletes) = (identities.filter_map(constant).collect(), deletes.for_file(&entry));
            let (Entry { object, rows, columns: facts, .. }, logged) = (entry, logged.clone());
            let statistics: Statistics = Box::new(move |at| {
                let (id, own) = logged[at].as_ref()?;
                Some(facts.get(id)?.bounds(&own.native, &own.ty, rows))
            });
            DataFile { object, rows, constants, statistics: Some(statistics), deletes, ..DataFile::default() }
        };
        Ok(data.into_iter().map(data_file).collect())
    })
}
