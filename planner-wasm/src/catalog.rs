//! What the planner knows of the sources: names, types, collations and keys, and no secrets.
//!
//! Users store this format, so a change that an older file would not survive needs a new `VERSION`
//! and a migration.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    diagnostic::{Code, Diagnostic},
    names::{self, Name},
    types::Type,
};

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Catalog {
    pub version: u32,
    pub sources: Vec<Source>,
    #[serde(default)]
    pub views: Vec<View>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Source {
    pub name: String,
    pub kind: SourceKind,
    pub tables: Vec<Arc<Table>>,
    /// Why the source could not be described. Its tables are then missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    File,
    Postgres,
    Mysql,
    Mongodb,
    /// Azure Cosmos DB's MongoDB API, which runs less.
    Cosmos,
    Neo4j,
    /// Known only from `CREATE TABLE` text.
    Declared,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Table {
    /// The table's full name in queries. Any part but the last may be left out where that is unique.
    pub path: Vec<String>,
    /// Its name inside a database.
    #[serde(default)]
    pub object: Vec<String>,
    pub columns: Vec<Column>,
    /// Whether the database computes it from a query each time.
    #[serde(default)]
    pub view: bool,
    /// Whether its columns were judged from only some of its rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "ts", ts(as = "Option<bool>", optional))]
    pub sampled: bool,
    /// Sets of columns that no two rows share, the primary key first.
    #[serde(default)]
    pub keys: Vec<Vec<String>>,
    #[serde(default)]
    pub foreign_keys: Vec<ForeignKey>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ForeignKey {
    pub columns: Vec<String>,
    pub table: Vec<String>,
    pub references: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    #[cfg_attr(feature = "ts", ts(type = "string"))]
    pub ty: Type,
    pub nullable: bool,
    /// The source's own name for the type, with domains resolved.
    #[serde(default)]
    pub native: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collation: Option<Collation>,
    /// Whether an index starts with it.
    #[serde(default)]
    pub indexed: bool,
    /// The values of an enum.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<String>>,
    /// In a document, what is known of a struct's fields or of a list's element.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<Column>>", optional))]
    pub fields: Vec<Column>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Collation {
    pub name: String,
    pub class: CollationClass,
}

/// How a collation departs from comparing code points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CollationClass {
    /// Equality and order are those of code points.
    Bytewise,
    /// Equality is exact; order is a language's.
    Deterministic,
    /// Different texts can be equal.
    Folding,
    /// The source cannot be made to compare by code point.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct View {
    pub name: String,
    pub sql: String,
    /// Names for its first columns, in place of those that the SQL gives.
    #[serde(default)]
    pub columns: Vec<String>,
}

impl Catalog {
    pub fn new(sources: Vec<Source>, views: Vec<View>) -> Self {
        Self { version: VERSION, sources, views }
    }

    pub fn from_json(json: &str) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let invalid =
            |why: String| Diagnostic::new(Code::InvalidCatalog, format!("cannot read the catalog: {why}"));
        let parsed = serde_json::from_str::<Catalog>(json);
        let version = match &parsed {
            Ok(catalog) => catalog.version,
            // A newer format need not parse, and its version is the real cause.
            Err(_) => serde_json::from_str::<Header>(json).map_or(VERSION, |header| header.version),
        };
        if version != VERSION {
            return Err(invalid(format!(
                "it has version {version}, and this release reads version {VERSION}"
            )));
        }
        parsed.map_err(|error| invalid(error.to_string()))
    }

    /// Reads `CREATE TABLE`, `CREATE VIEW` and `ALTER TABLE` statements, and passes over others.
    pub fn from_ddl(ddl: &str) -> Result<Self, Diagnostic> {
        crate::ddl::catalog(ddl)
    }
}

impl Column {
    pub fn new(name: impl Into<String>, ty: Type, native: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ty,
            nullable: true,
            native: native.into(),
            collation: None,
            indexed: false,
            labels: None,
            fields: Vec::new(),
        }
    }
}

/// Something that `FROM` can name.
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Table { source: usize, table: usize },
    View(usize),
}

/// A catalog with its tables indexed by name.
pub(crate) struct Index {
    pub catalog: Catalog,
    by_name: FxHashMap<String, Vec<Entry>>,
}

impl Index {
    pub fn new(catalog: Catalog) -> Self {
        let mut index = Self { catalog, by_name: FxHashMap::default() };
        for entry in index.entries().collect::<Vec<_>>() {
            let name = names::fold(index.name(entry)).into_owned();
            index.by_name.entry(name).or_default().push(entry);
        }
        index
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let tables = self.catalog.sources.iter().enumerate().flat_map(|(source, described)| {
            (0..described.tables.len()).map(move |table| Entry::Table { source, table })
        });
        tables.chain((0..self.catalog.views.len()).map(Entry::View))
    }

    pub fn path(&self, entry: Entry) -> &[String] {
        match entry {
            Entry::Table { source, table } => &self.catalog.sources[source].tables[table].path,
            Entry::View(view) => std::slice::from_ref(&self.catalog.views[view].name),
        }
    }

    pub fn name(&self, entry: Entry) -> &str {
        self.path(entry).last().map_or("", String::as_str)
    }

    /// The entries that a dotted name can mean. A full name beats one with parts left out.
    pub fn find(&self, written: &[Name]) -> Vec<Entry> {
        let Some((last, qualifiers)) = written.split_last() else { return Vec::new() };
        let mut found = self.by_name.get(&*names::fold(&last.text)).cloned().unwrap_or_default();
        found.retain(|&entry| {
            let parts = self.path(entry).split_last();
            parts.is_some_and(|(name, outer)| last.matches(name) && names::qualifies(qualifiers, outer))
        });
        let mut prefer = |better: &dyn Fn(&[String]) -> bool| {
            if found.iter().any(|&entry| better(self.path(entry))) {
                found.retain(|&entry| better(self.path(entry)));
            }
        };
        prefer(&|path| path.len() == written.len());
        prefer(&|path| path.last() == Some(&last.text));
        prefer(&|path| written.iter().all(|name| path.contains(&name.text)));
        found
    }
}
