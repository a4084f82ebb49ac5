//! Drops the columns and CTEs that nothing uses.

use rustc_hash::FxHashMap;

use crate::{
    plan::{Expr, Node, Rel, SetKind, Tree},
    value::Value,
};

pub fn prune(tree: &mut Tree) {
    let mut pass = Pass { used: vec![false; tree.types.len()], ctes: FxHashMap::default() };
    pass.rel(&mut tree.root);
    for (cte, rel) in tree.ctes.iter_mut().rev() {
        if let Some(wanted) = pass.ctes.get(cte) {
            blank_unwanted(rel, wanted);
            pass.rel(rel);
        }
    }
    tree.ctes.retain(|(cte, _)| pass.ctes.contains_key(cte));
}

/// Results go by position, so an unused one becomes NULL rather than going away.
fn blank_unwanted(rel: &mut Rel, wanted: &[bool]) {
    for (expr, _) in rel.node.exprs_mut().into_iter().zip(wanted).filter(|(_, wanted)| !**wanted) {
        *expr = Expr::literal(Value::Null, expr.ty.clone(), expr.span);
    }
}

struct Pass {
    /// By column id. Every use of a column is visited before the node that defines it.
    used: Vec<bool>,
    /// The positions that are read of each CTE.
    ctes: FxHashMap<usize, Vec<bool>>,
}

impl Pass {
    fn rel(&mut self, rel: &mut Rel) {
        let mut pending = vec![rel];
        while let Some(rel) = pending.pop() {
            while self.trim(rel) {
                *rel = rel.take_input();
            }
            // A subquery or a lateral input uses the columns of what is pushed before it.
            pending.extend(&mut rel.inputs);
            for expr in rel.node.exprs_mut() {
                expr.nodes().filter_map(Expr::column).for_each(|id| self.used[id.index()] = true);
                pending.extend(expr.subqueries_mut());
            }
        }
    }

    /// Removes a node's unused columns, and says whether that leaves it with nothing to do.
    fn trim(&mut self, rel: &mut Rel) -> bool {
        let used = &self.used;
        match &mut *rel.node {
            Node::Scan(scan) => scan.columns.retain(|(id, _)| used[id.index()]),
            Node::Compute(items) | Node::Window(items) => {
                items.retain(|(id, _)| used[id.index()]);
                return items.is_empty();
            }
            Node::Aggregate { keys, sets, calls } => {
                calls.retain(|(id, _)| used[id.index()]);
                if keys.is_empty() && sets.is_none() && calls.is_empty() {
                    *rel = Rel::default();
                }
            }
            Node::Set { kind: SetKind::Union, all: true, columns } => {
                let wanted: Vec<bool> = columns.iter().map(|id| used[id.index()]).collect();
                rel.inputs.iter_mut().for_each(|branch| blank_unwanted(branch, &wanted));
            }
            Node::CteRef { cte, columns } => {
                let wanted = self.ctes.entry(*cte).or_insert_with(|| vec![false; columns.len()]);
                wanted.iter_mut().zip(columns).for_each(|(wanted, id)| *wanted |= used[id.index()]);
            }
            _ => {}
        }
        false
    }
}
