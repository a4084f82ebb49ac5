//! Folders named `key=value`, as Hive lays them out, are columns of the files under them.

use std::collections::HashMap;

use indexmap::IndexMap;
use isoql_planner::{Value, catalog::Column};

use super::{
    listing::{Listing, relative},
    text::infer::{Evidence, Habits},
};
use crate::{
    Result, config,
    storage::{Storage, decoded},
};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The value that every row of a file has, by column.
pub type Constants = HashMap<usize, Value>;

pub struct Partitions {
    /// By file, the text of each key.
    files: Vec<HashMap<String, String>>,
    /// Those that the files do not have themselves.
    pub columns: Vec<Column>,
    spellings: Vec<Result<super::text::spelling::Spelling>>,
}

impl Partitions {
    pub fn of(listing: &Listing, stored: &[Column], config: &config::File) -> Self {
        let (mut evidence, mut files) = (IndexMap::<String, Evidence>::new(), Vec::new());
        for file in &listing.files {
            let folders =
                relative(&file.key, &listing.root).rsplit_once('/').map_or("", |(folders, _)| folders);
            let mut values = HashMap::new();
            for (key, value) in folders.split('/').filter_map(|folder| folder.split_once('=')) {
                let (key, value) = (decoded(key), decoded(value));
                if key.is_empty() || stored.iter().any(|column| column.name.eq_ignore_ascii_case(&key)) {
                    continue;
                }
                values.insert(key.to_lowercase(), value.clone());
                let known = evidence.keys().position(|known| known.eq_ignore_ascii_case(&key));
                let at = known.unwrap_or_else(|| evidence.insert_full(key, Evidence::new(config, false)).0);
                evidence[at].see(if value == NULL { "" } else { &value }, &|| folders.to_owned());
            }
            files.push(values);
        }
        let column = |(name, evidence): (&String, &Evidence)| {
            let (ty, spelling) = evidence.verdict(name, Habits::default());
            (Column::new(name, ty, "partition"), spelling)
        };
        let (columns, spellings) = evidence.iter().map(column).unzip();
        Self { files, columns, spellings }
    }

    /// For each file, the values of the table's columns that are partitions.
    pub fn constants(
        &self,
        table: &[Column],
        listing: &Listing,
        storage: &Storage,
    ) -> Result<Vec<Constants>> {
        let mut constants = vec![Constants::new(); self.files.len()];
        for (at, Column { name, ty, .. }) in table.iter().enumerate() {
            let Some(own) = self.columns.iter().position(|own| own.name.eq_ignore_ascii_case(name)) else {
                continue;
            };
            let spelling = if ty.is_numeric() || ty.is_instant() {
                self.spellings[own].clone()?
            } else {
                Default::default()
            };
            for ((values, constants), file) in self.files.iter().zip(&mut constants).zip(&listing.files) {
                let text = values.get(&name.to_lowercase()).filter(|text| *text != NULL && !text.is_empty());
                let value = text.map_or(Some(Value::Null), |text| spelling.read(text, ty));
                let unfit =
                    || storage.invalid(&file.key, format!("the partition {name} is not a valid {ty}"));
                constants.insert(at, value.ok_or_else(unfit)?);
            }
        }
        Ok(constants)
    }
}
