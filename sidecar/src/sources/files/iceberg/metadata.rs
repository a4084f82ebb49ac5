//! An Iceberg table's metadata file: its schemas, partitions and snapshots.

use std::collections::HashMap;

use isoql_planner::{Field, Type, Value};
use serde::Deserialize;

use crate::sources::files::parquet::Mapping;

/// Some writers pass the 64 signed bits that the format gives an id.
type Id = i128;

/// Version 1 has the singular forms.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Metadata {
    pub format_version: u8,
    pub location: String,
    schema: Option<Schema>,
    schemas: Vec<Schema>,
    current_schema_id: Option<i32>,
    partition_spec: Vec<PartitionField>,
    partition_specs: Vec<PartitionSpec>,
    properties: HashMap<String, String>,
    current_snapshot_id: Option<Id>,
    snapshots: Vec<Snapshot>,
    snapshot_log: Vec<LogEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Schema {
    schema_id: Option<i32>,
    pub fields: Vec<SchemaField>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SchemaField {
    pub id: i32,
    pub name: String,
    #[serde(rename = "type")]
    kind: Kind,
    initial_default: Option<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Kind {
    Primitive(String),
    Struct { fields: Vec<SchemaField> },
    List { element: Box<Kind> },
    Map { key: Box<Kind>, value: Box<Kind> },
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct PartitionSpec {
    spec_id: i32,
    fields: Vec<PartitionField>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct PartitionField {
    pub source_id: Option<i32>,
    pub transform: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Snapshot {
    snapshot_id: Id,
    schema_id: Option<i32>,
    pub manifest_list: Option<String>,
    #[serde(default)]
    pub manifests: Vec<String>,
    #[serde(default)]
    pub summary: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct LogEntry {
    snapshot_id: Id,
    timestamp_ms: i64,
}

/// The names that a field has in files that carry no ids.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct NameMapping {
    field_id: Option<i32>,
    names: Vec<String>,
    #[serde(default)]
    fields: Vec<NameMapping>,
}

pub type Aliases = HashMap<i32, Vec<String>>;

impl Metadata {
    /// The snapshot to read, of which a new table has none, and its schema. The error says what is missing.
    pub fn choose(
        &self,
        id: Option<i64>,
        as_of: Option<i64>,
    ) -> Result<(Option<&Snapshot>, &Schema), String> {
        let at_time = as_of.map(|time| {
            let entry = self.snapshot_log.iter().rfind(|entry| entry.timestamp_ms <= time);
            entry.map(|entry| entry.snapshot_id).ok_or("it has no snapshot as old as as_of")
        });
        let past = id.map(Id::from).or(at_time.transpose()?);
        let find = |id: Id| {
            self.snapshots
                .iter()
                .find(|snapshot| snapshot.snapshot_id == id)
                .ok_or(format!("it has no snapshot {id}"))
        };
        let snapshot = past.or(self.current_snapshot_id.filter(|id| *id != -1)).map(find).transpose()?;
        let schema_id = snapshot
            .filter(|_| past.is_some())
            .and_then(|snapshot| snapshot.schema_id)
            .or(self.current_schema_id);
        let schema =
            self.schemas.iter().find(|schema| schema.schema_id == schema_id).or(self.schema.as_ref());
        Ok((snapshot, schema.ok_or("it has no schema")?))
    }

    /// A column of any version of the table, in its latest form.
    pub fn column(&self, id: i32) -> Option<&SchemaField> {
        self.schemas
            .iter()
            .rev()
            .chain(&self.schema)
            .flat_map(|schema| &schema.fields)
            .find(|field| field.id == id)
    }

    pub fn partition_fields(&self, spec: i32) -> &[PartitionField] {
        self.partition_specs
            .iter()
            .find(|own| own.spec_id == spec)
            .map_or(&self.partition_spec, |own| &own.fields)
    }

    pub fn aliases(&self) -> Result<Aliases, serde_json::Error> {
        let text = self.properties.get("schema.name-mapping.default").map_or("[]", String::as_str);
        let (mut pending, mut aliases) = (serde_json::from_str::<Vec<NameMapping>>(text)?, Aliases::new());
        while let Some(NameMapping { field_id, names, fields }) = pending.pop() {
            aliases.extend(field_id.map(|id| (id, names)));
            pending.extend(fields);
        }
        Ok(aliases)
    }
}

impl SchemaField {
    /// The error names what is not supported.
    pub fn resolve(&self, aliases: &Aliases) -> Result<(Type, Mapping), String> {
        let (ty, mapping) = self.kind.resolve(aliases).map_err(|kind| format!("{}: {kind}", self.name))?;
        let default = match self.initial_default.as_ref().filter(|json| !json.is_null()) {
            None => Some(Value::Null),
            Some(_) if ty.is_nested() || ty == Type::Binary => None,
            Some(serde_json::Value::String(text)) => Value::parse(text, &ty),
            Some(other) => Value::parse(&other.to_string(), &ty),
        };
        let default = default.ok_or_else(|| format!("{}: an initial default of type {ty}", self.name))?;
        let names = aliases.get(&self.id).cloned().unwrap_or_else(|| vec![self.name.clone()]);
        Ok((ty, Mapping { id: Some(self.id), names, default, ..mapping }))
    }

    pub fn native(&self) -> &str {
        if let Kind::Primitive(name) = &self.kind { name } else { "nested" }
    }
}

impl Kind {
    fn resolve(&self, aliases: &Aliases) -> Result<(Type, Mapping), String> {
        let (ty, children) = match self {
            Kind::Primitive(name) => (primitive(name).ok_or(name)?, Vec::new()),
            Kind::List { element } => {
                element.resolve(aliases).map(|(ty, mapping)| (Type::list(ty), vec![mapping]))?
            }
            Kind::Map { key, value } => {
                let (key, value) = (key.resolve(aliases)?, value.resolve(aliases)?);
                (Type::Map(key.0.into(), value.0.into()), vec![key.1, value.1])
            }
            Kind::Struct { fields } => {
                let each = |own: &SchemaField| {
                    own.resolve(aliases).map(|(ty, mapping)| (Field { name: own.name.clone(), ty }, mapping))
                };
                let (fields, children) = fields.iter().map(each).collect::<Result<_, _>>()?;
                (
                    Type::structure(fields)
                        .ok_or("a struct with no fields, or names that differ only by case")?,
                    children,
                )
            }
        };
        Ok((ty, Mapping { id: None, names: Vec::new(), children, default: Value::Null }))
    }
}

fn primitive(name: &str) -> Option<Type> {
    Some(match name {
        "int" => Type::Int32,
        "long" => Type::Int64,
        "float" => Type::Float32,
        "double" => Type::Float64,
        "string" | "uuid" | "unknown" => Type::Text,
        _ if name.starts_with("fixed") => Type::Binary,
        _ => name.trim_end_matches("_ns").parse().ok()?,
    })
}
