//! Finds the files that a path stands for, and their format.

use std::io::Read;

use indexmap::IndexMap;

use super::iceberg;
use crate::{
    Result,
    config::FileFormat,
    storage::{Object, Storage, file_name, join},
};

const WILDCARDS: [char; 3] = ['*', '?', '['];

#[derive(PartialEq)]
pub struct Listing {
    /// The table's folder, or its only file.
    pub root: String,
    /// For a Delta table its log, and for an Iceberg table its metadata file.
    pub files: Vec<Object>,
    /// `None` where only the content can tell.
    format: Option<FileFormat>,
}

/// A name without the ending that its compression gave it, and without the one before that.
pub fn stem(name: &str) -> (&str, Option<FileFormat>) {
    let ending =
        |name: &str| name.rsplit_once('.').map_or(String::new(), |(_, ending)| ending.to_ascii_lowercase());
    let cut = |name: &str| name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len());
    let name = if matches!(ending(name).as_str(), "gz" | "gzip" | "zst" | "zstd") {
        &name[..cut(name)]
    } else {
        name
    };
    let format = match ending(name).as_str() {
        "parquet" | "parq" | "pq" => Some(FileFormat::Parquet),
        "csv" | "tsv" | "tab" | "psv" | "txt" => Some(FileFormat::Csv),
        "json" | "jsonl" | "ndjson" => Some(FileFormat::Json),
        "xml" => Some(FileFormat::Xml),
        _ => None,
    };
    (&name[..cut(name)], format)
}

/// Writers keep their markers and drafts under such names. A partition may have one too.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

/// A path up to its first part with a wildcard.
pub fn root(key: &str) -> &str {
    key.find(WILDCARDS)
        .map_or(key, |wildcard| &key[..key[..wildcard].rfind('/').map_or(0, |slash| slash + 1)])
}

pub fn relative<'a>(key: &'a str, root: &str) -> &'a str {
    key.strip_prefix(root.trim_end_matches('/')).unwrap_or(key).trim_start_matches('/')
}

pub fn table(storage: &Storage, key: &str, format: Option<FileFormat>) -> Result<Listing> {
    let listing = |files, format| Ok(Listing { root: key.to_owned(), files, format });
    let file = storage.stat(key)?;
    // In some stores an empty object stands for a folder.
    if let Some(file) = file.clone().filter(|file| file.bytes > 0) {
        let is_iceberg = iceberg::is_metadata(key) && !file_name(key).starts_with("metadata");
        return listing(
            vec![file],
            format.or(is_iceberg.then_some(FileFormat::Iceberg)).or(stem(file_name(key)).1),
        );
    }
    let log = storage.descendants(&join(key, "_delta_log"), usize::MAX, |_| true)?;
    let lake = match format {
        None | Some(FileFormat::Delta) if !log.is_empty() => return listing(log, Some(FileFormat::Delta)),
        None | Some(FileFormat::Iceberg) if let Some(metadata) = iceberg::current_metadata(storage, key)? => {
            return listing(vec![metadata], Some(FileFormat::Iceberg));
        }
        Some(FileFormat::Delta) => Some("a Delta table: it has no _delta_log"),
        Some(FileFormat::Iceberg) => Some("an Iceberg table: it has no metadata"),
        _ => None,
    };
    if let Some(lake) = lake {
        return Err(storage.unreadable(key, format!("it is not {lake}")));
    }
    let mut files = storage.descendants(key, usize::MAX, |name| !is_hidden(name) || name == "_delta_log")?;
    let root = if files.is_empty() { root(key) } else { key };
    if root == key {
        refuse_lakes(storage, key, &files)?;
        files.retain(|file| !relative(&file.key, key).split('/').any(is_hidden));
    } else {
        files = matches(storage, key)?;
    }
    // An empty Parquet file was cut short, and any other holds no rows.
    files.retain(|file| file.bytes > 0 || stem(file.file_name()).1 == Some(FileFormat::Parquet));
    let Some(first) = files.first() else {
        return Err(match file {
            Some(_) => storage.invalid(key, "the file is empty"),
            None => storage.unreadable(key, "there is no such file, or no files are there"),
        });
    };
    let named = stem(first.file_name()).1;
    if let Some(other) = files.iter().find(|file| format.is_none() && stem(file.file_name()).1 != named) {
        let why = format!("{} and {} are files of different formats", first.file_name(), other.file_name());
        return Err(storage
            .unreadable(key, why)
            .help("choose some with a glob, or set namespace for a table per file"));
    }
    Ok(Listing { root: root.to_owned(), files, format: format.or(named) })
}

/// A table's data files also hold the rows that its log has deleted.
fn refuse_lakes(storage: &Storage, folder: &str, files: &[Object]) -> Result<()> {
    let is_log = |key: &&str| {
        key.split('/').any(|part| part == "_delta_log")
            || (key.contains("metadata/") && iceberg::is_metadata(key))
    };
    match files.iter().map(|file| relative(&file.key, folder)).find(is_log) {
        Some(log) => Err(storage
            .unreadable(folder, format!("it holds a Delta or Iceberg table, as {log} shows"))
            .help("give that table's own folder and no other format, or set namespace")),
        None => Ok(()),
    }
}

fn matches(storage: &Storage, key: &str) -> Result<Vec<Object>> {
    let (root, written) = key.split_at(root(key).len());
    let pattern = glob::Pattern::new(written).map_err(|error| storage.unreadable(key, error))?;
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let is_shown = |name: &str| {
        !is_hidden(name) || written.split('/').any(|part| is_hidden(part) && part[..1] == name[..1])
    };
    let levels = if written.contains("**") { usize::MAX } else { written.split('/').count() };
    let mut files = storage.descendants(root, levels, is_shown)?;
    files.retain(|file| {
        let path = relative(&file.key, root);
        pattern.matches_with(path, options) && path.split('/').all(is_shown)
    });
    Ok(files)
}

/// The name and key of each table of a folder: its subfolders, and its files of known formats.
pub fn namespace(storage: &Storage, folder: &str) -> Result<IndexMap<String, String>> {
    let children = storage.children(folder)?;
    if children.files.is_empty() && children.folders.is_empty() {
        return Err(storage.unreadable(folder, "there is no such folder, or it is empty"));
    }
    let files = children.files.iter().map(|file| (stem(file.file_name()), &file.key));
    let files = files.filter_map(|((stem, format), key)| format.map(|_| (stem, key)));
    let mut keys = IndexMap::<&str, Vec<&String>>::new();
    for (name, key) in children.folders.iter().map(|key| (file_name(key), key)).chain(files) {
        keys.entry(name).or_default().push(key);
    }
    keys.retain(|name, _| !is_hidden(name));
    keys.sort_keys();
    // Files that share a stem go by their whole names.
    let named = keys.iter().flat_map(|(name, keys)| {
        keys.iter().map(move |key| {
            (
                if keys.len() == 1 { (*name).to_owned() } else { file_name(key).replace('.', "_") },
                (*key).clone(),
            )
        })
    });
    Ok(named.collect())
}

impl Listing {
    pub fn format(&self, storage: &Storage) -> Result<FileFormat> {
        if let Some(format) = self.format {
            return Ok(format);
        }
        let (file, mut head) = (&self.files[0], Vec::new());
        let read = storage.open(file)?.take(1024).read_to_end(&mut head);
        read.map_err(|error| storage.read_failure(&file.key, error))?;
        // A byte order mark and UTF-16's zeros come before the first character too.
        Ok(match head.iter().find(|byte| byte.is_ascii_graphic()) {
            _ if head.starts_with(b"PAR1") => FileFormat::Parquet,
            Some(b'{' | b'[') => FileFormat::Json,
            Some(b'<') => FileFormat::Xml,
            _ => FileFormat::Csv,
        })
    }
}
