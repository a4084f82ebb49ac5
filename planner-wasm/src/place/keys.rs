//! Finds the scans that may be narrowed to the keys of whatever they are joined with.
//!
//! Invariant: a receiver loses only rows that could match nothing, and never those of a side that an
//! outer join keeps or that `NOT IN` reads.

use rustc_hash::FxHashMap;

use crate::{
    catalog::{Catalog, CollationClass},
    lookup::{self, Output, Stored},
    plan::{ColumnId, Expr, Node, Rel, SubqueryKind, Tree},
    render::Dialect,
    types::Type,
};

/// Rows whose `to` is none of the values of `from` can be left at their source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: ColumnId,
    pub to: ColumnId,
}

struct Finder<'a> {
    types: &'a [Type],
    /// For each column that a request gives: the request, and whether it can be filtered on the column.
    remote: FxHashMap<ColumnId, (usize, bool)>,
    /// Columns that DuckDB copies from another, such as group keys.
    copies: FxHashMap<ColumnId, ColumnId>,
    links: Vec<Link>,
}

pub fn links(tree: &Tree, catalog: &Catalog) -> Vec<Link> {
    let mut finder = Finder {
        types: &tree.types,
        remote: FxHashMap::default(),
        copies: FxHashMap::default(),
        links: Vec::new(),
    };
    let (mut local, mut requests) = (Vec::new(), 0);
    let mut pending: Vec<&Rel> = tree.rels().collect();
    while let Some(rel) = pending.pop() {
        if let Node::Remote { source, .. } = *rel.node {
            requests += 1;
            finder.note_request(rel, requests, Dialect::of(catalog.sources[source].kind));
            continue;
        }
        if let Node::Compute(items) | Node::Aggregate { keys: items, .. } = &*rel.node {
            finder.copies.extend(items.iter().filter_map(|(id, expr)| Some((*id, expr.column()?))));
        }
        pending.extend(rel.node.exprs().into_iter().flat_map(Expr::subqueries).chain(&rel.inputs));
        local.push(rel);
    }
    if finder.remote.values().any(|(_, receives)| *receives) {
        local.into_iter().for_each(|rel| finder.node(rel));
    }
    finder.links
}

fn is_stored_plainly(id: ColumnId, rel: &Rel) -> bool {
    let (Some(Output::Field(field)), Some((scan, _))) = (Output::behind(id, rel), lookup::bottom(rel)) else {
        return false;
    };
    field.facts(&scan.table).and_then(Stored::of).is_some_and(|stored| stored != Stored::Zoned)
}

impl Finder<'_> {
    fn note_request(&mut self, remote: &Rel, request: usize, dialect: Dialect) {
        let (mut opaque, mut receives) = (Vec::new(), dialect != Dialect::DuckDb);
        remote.walk(&mut |rel| match &*rel.node {
            Node::Limit { .. } => receives = false,
            Node::Scan(scan) => {
                let unknown = |at: usize| scan.table.columns[at].collation_class() == CollationClass::Unknown;
                opaque.extend(scan.columns.iter().filter(|(_, at)| unknown(*at)).map(|(id, _)| *id));
            }
            _ => {}
        });
        for id in remote.columns() {
            // A subquery that an alias repeats has the same ids in two places, where a link may not hold.
            let repeated = self.remote.contains_key(&id);
            let takes_keys = if dialect.takes_lookups() {
                is_stored_plainly(id, &remote.inputs[0])
            } else {
                !opaque.contains(&id)
            };
            self.remote.insert(id, (request, receives && !repeated && takes_keys));
        }
    }

    fn node(&mut self, rel: &Rel) {
        match &*rel.node {
            Node::Join { kind, on, .. } => {
                for (input, _) in rel.inputs.iter().zip(kind.keeps()).filter(|(_, kept)| !kept) {
                    on.iter().flat_map(Expr::equated).for_each(|(to, from)| self.link(from, to, input));
                }
            }
            Node::Filter(conditions) => {
                conditions.iter().for_each(|condition| self.condition(condition, &rel.inputs[0]))
            }
            _ => {}
        }
    }

    fn condition(&mut self, condition: &Expr, input: &Rel) {
        condition.equated().for_each(|(to, from)| self.link(from, to, input));
        let Some(subquery) = condition.subquery() else { return };
        let inner = &subquery.rel.inputs[0];
        match (subquery.kind, &*inner.node) {
            (SubqueryKind::IN, _) => {
                for (value, column) in condition.args.iter().zip(subquery.rel.output()) {
                    self.link(column.unwidened(), value.unwidened(), input);
                    self.link(value.unwidened(), column.unwidened(), inner);
                }
            }
            (SubqueryKind::Exists, Node::Filter(conditions)) => {
                conditions.iter().flat_map(Expr::equated).for_each(|(to, from)| self.link(from, to, input));
            }
            _ => {}
        }
    }

    /// Links two columns, if `to` comes from a request inside `input`.
    fn link(&mut self, from: &Expr, to: &Expr, input: &Rel) {
        let (Some(mut from), Some(to)) = (from.column(), to.column().and_then(|id| self.receiver(input, id)))
        else {
            return;
        };
        while let Some(original) = self.copies.get(&from) {
            from = *original;
        }
        let (sent, received) = (&self.types[from.index()], &self.types[to.index()]);
        let converts = (sent.digits().is_some() && received.digits().is_some())
            || (sent == received && (*sent == Type::Text || sent.is_instant()));
        let link = Link { from, to };
        if let (Some((sender, _)), Some((receiver, true))) = (self.remote.get(&from), self.remote.get(&to))
            && sender != receiver
            && converts
            && !self.links.contains(&link)
        {
            self.links.push(link);
        }
    }

    /// The request's column behind `id`, if dropping rows there drops only rows with those values here.
    fn receiver(&self, rel: &Rel, id: ColumnId) -> Option<ColumnId> {
        let mut pending = vec![(rel, id)];
        while let Some((rel, id)) = pending.pop() {
            let copied = || self.copies.get(&id).filter(|_| rel.node.defines().contains(&&id)).copied();
            let below = match &*rel.node {
                Node::Remote { .. } if rel.columns().contains(&id) => return Some(id),
                Node::Filter(_) | Node::Sort(_) | Node::Join { .. } | Node::Expand(_) => Some(id),
                Node::Compute(_) => copied().or(Some(id)),
                Node::Aggregate { sets: None, .. } => copied(),
                _ => None,
            };
            pending.extend(below.into_iter().flat_map(|id| rel.inputs.iter().map(move |input| (input, id))));
        }
        None
    }
}
