//! What an editor needs from the binder: the names in scope where a marked name stands.

use super::Binder;
use crate::{
    names::Name,
    plan::{ColumnId, Expr},
    types::Type,
};

/// The marked name. As the field of a value, it also asks what that value is.
pub const PROBE: &str = "\u{1}probe";

#[derive(Default)]
pub struct Sight {
    /// Those of the innermost `FROM` first, each in the order written.
    pub relations: Vec<SeenRelation>,
    /// The items of the innermost select list.
    pub aliases: Vec<(String, Type)>,
    pub ctes: Vec<String>,
    /// The value whose field the probe is, and the column that it is, if it is one.
    pub subject: Option<(Type, Option<ColumnId>)>,
}

pub struct SeenRelation {
    /// Its alias or its full name; empty for a subquery with no alias.
    pub path: Vec<String>,
    /// How many queries out it is.
    pub distance: usize,
    pub columns: Vec<SeenColumn>,
}

pub struct SeenColumn {
    pub name: String,
    pub id: ColumnId,
    /// False for the twin that `USING` hides.
    pub is_unqualified: bool,
}

impl SeenRelation {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

impl Binder<'_> {
    pub(super) fn is_probe(&self, name: &Name) -> bool {
        self.sight.is_some() && name.text == PROBE
    }

    #[inline(never)]
    pub(super) fn look_around(&mut self, name: &Name) {
        if !self.is_probe(name) {
            return;
        }
        let mut sight = Sight { ctes: self.ctes.names().map(str::to_owned).collect(), ..Sight::default() };
        for (distance, frame) in self.frames.iter().rev().enumerate() {
            for relation in &frame.scope.relations {
                let columns = relation.columns.iter().map(|column| SeenColumn {
                    name: column.name.to_string(),
                    id: column.id,
                    is_unqualified: column.unqualified.is_some(),
                });
                let path = relation.path.to_vec();
                sight.relations.push(SeenRelation { path, distance, columns: columns.collect() });
            }
        }
        let items = &self.frame().outputs.items;
        sight.aliases = items.iter().map(|(name, item)| (name.to_string(), item.ty.clone())).collect();
        self.sight = Some(Box::new(sight));
    }

    /// Whether `field` is the probe.
    pub(super) fn look_at(&mut self, value: &Expr, field: &Name) -> bool {
        let is_probe = self.is_probe(field);
        if let Some(sight) = self.sight.as_mut().filter(|_| is_probe) {
            sight.subject = Some((value.ty.clone(), value.column()));
        }
        is_probe
    }
}
