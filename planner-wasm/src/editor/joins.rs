//! Join conditions that follow from foreign keys.

use super::scene::Scene;
use crate::{bind::probe::SeenRelation, catalog::Table, names::spelled};

/// One side of a join: the columns of one table, under the names that the query has for them.
pub struct End<'s> {
    pub table: &'s Table,
    qualifier: String,
    /// Each column's name in the table and in the query. `None` where they are the same.
    columns: Option<Vec<(&'s str, &'s str)>>,
}

impl<'s> End<'s> {
    /// A table that is about to be joined, under its own name.
    pub fn whole(table: &'s Table) -> Self {
        Self { table, qualifier: spelled(table.path.last().map_or("", String::as_str)), columns: None }
    }

    /// A subquery or a CTE can hold columns of several tables.
    pub fn all_in(relation: &'s SeenRelation, scene: &'s Scene) -> Vec<Self> {
        let mut ends: Vec<Self> = Vec::new();
        for column in relation.columns.iter().filter(|_| !relation.path.is_empty()) {
            let Some((table, stored)) = scene.origin(column.id) else { continue };
            let at = ends.iter().position(|end| std::ptr::eq(end.table, &**table)).unwrap_or_else(|| {
                ends.push(Self { table, qualifier: spelled(relation.name()), columns: None });
                ends.len() - 1
            });
            ends[at].columns.get_or_insert_default().push((&stored.name, &column.name));
        }
        ends
    }

    fn column(&self, stored: &str) -> Option<String> {
        let name = match &self.columns {
            Some(columns) => columns.iter().find(|(name, _)| *name == stored)?.1,
            None => stored,
        };
        Some(format!("{}.{}", self.qualifier, spelled(name)))
    }

    /// A condition for each foreign key between the two, with this side's columns on the left.
    pub fn conditions(&self, other: &End) -> Vec<String> {
        let equate = |own: &[String], others: &[String]| {
            let pair =
                |(a, b): (&String, &String)| Some(format!("{} = {}", self.column(a)?, other.column(b)?));
            Some(own.iter().zip(others).map(pair).collect::<Option<Vec<_>>>()?.join(" AND "))
        };
        let outward = self.table.foreign_keys.iter().filter(|key| key.table == other.table.path);
        let inward = other.table.foreign_keys.iter().filter(|key| key.table == self.table.path);
        let outward = outward.filter_map(|key| equate(&key.columns, &key.references));
        outward.chain(inward.filter_map(|key| equate(&key.references, &key.columns))).collect()
    }
}
