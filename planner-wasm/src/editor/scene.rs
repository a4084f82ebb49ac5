//! What the binder sees at the cursor, with the table's column behind each name.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sqlparser::keywords::Keyword;

use super::{lexeme::Lexeme, outline::Focus, skeleton::Skeleton};
use crate::{
    Planner, bind,
    bind::probe::{SeenRelation, Sight},
    catalog::{Column, Table},
    names::{self, Name},
    nullability,
    plan::{ColumnId, Node, Tree},
    syntax,
    types::Type,
};

pub struct Scene {
    pub clause: Keyword,
    pub at_table: bool,
    pub sight: Sight,
    /// By column id.
    pub types: Vec<Type>,
    pub nullable: Vec<bool>,
    origins: FxHashMap<ColumnId, Origin>,
}

enum Origin {
    Stored(Arc<Table>, usize),
    Same(ColumnId),
}

impl Scene {
    /// `subject` is the value to ask about, and may be empty. `is_typing` leaves out what the cursor is in.
    pub fn new(planner: &Planner, focus: &Focus, subject: &[Lexeme], is_typing: bool) -> Self {
        let (probe, plain) = (Skeleton::probe_of(subject), Skeleton::probe_of(&[]));
        let (sight, types, nullable, origins) = Default::default();
        let mut scene = Self { clause: Keyword::NoKeyword, at_table: false, sight, types, nullable, origins };
        for (probe, is_wary) in [(&probe, false), (&probe, true), (&plain, true)] {
            let skeleton = Skeleton::new(&focus.lexemes, probe, !is_typing, is_wary);
            (scene.clause, scene.at_table) = (skeleton.clause, skeleton.at_table);
            let Ok(parsed) = syntax::parse(&skeleton.text) else { continue };
            let mut bound = bind::bind(&parsed, &planner.index, &planner.views, true);
            scene.sight = *bound.sight.unwrap_or_default();
            scene.sight.aliases.retain(|(name, _)| !name.starts_with('\u{1}'));
            for relation in &mut scene.sight.relations {
                relation.columns.retain(|column| !column.name.starts_with('\u{1}'));
            }
            if !is_typing {
                scene.nullable = nullability::infer(&mut bound.tree);
            }
            (scene.origins, scene.types) = (origins_in(&bound.tree), bound.tree.types);
            break;
        }
        scene
    }

    pub fn origin(&self, mut id: ColumnId) -> Option<(&Arc<Table>, &Column)> {
        loop {
            match self.origins.get(&id)? {
                Origin::Stored(table, at) => return Some((table, &table.columns[*at])),
                Origin::Same(earlier) => id = *earlier,
            }
        }
    }

    /// The nearest relation that a qualifier names.
    pub fn relation(&self, qualifier: &[Name]) -> Option<&SeenRelation> {
        let (last, outer) = qualifier.split_last()?;
        self.sight.relations.iter().find(|relation| {
            relation
                .path
                .split_last()
                .is_some_and(|(name, path)| last.matches(name) && names::qualifies(outer, path))
        })
    }
}

fn origins_in(tree: &Tree) -> FxHashMap<ColumnId, Origin> {
    let ctes: FxHashMap<_, _> = tree.ctes.iter().map(|(cte, rel)| (*cte, rel.output())).collect();
    let mut origins = FxHashMap::default();
    // A copy is always newer than its original, so following copies ends.
    let copy = |id: ColumnId, of: Option<ColumnId>| Some((id, Origin::Same(of.filter(|of| *of < id)?)));
    for rel in tree.rels() {
        rel.walk(&mut |rel| match &*rel.node {
            Node::Scan(scan) => origins
                .extend(scan.columns.iter().map(|(id, at)| (*id, Origin::Stored(scan.table.clone(), *at)))),
            Node::Compute(items) | Node::Aggregate { keys: items, .. } => {
                origins.extend(items.iter().filter_map(|(id, expr)| copy(*id, expr.column())))
            }
            Node::CteRef { cte, columns } => {
                let pairs = columns.iter().zip(ctes.get(cte).copied().unwrap_or_default());
                origins.extend(pairs.filter_map(|(id, expr)| copy(*id, expr.column())))
            }
            _ => {}
        });
    }
    origins
}
