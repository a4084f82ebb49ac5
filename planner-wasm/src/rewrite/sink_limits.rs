//! Moves a limit, with its sort, below columns that are only computed for the rows that remain.

use crate::plan::{Node, Rel};

pub fn sink(rel: &mut Rel) {
    let mut pending = vec![rel];
    while let Some(rel) = pending.pop() {
        if matches!(*rel.node, Node::Limit { .. }) {
            lift_compute(rel);
        }
        rel.node.exprs_mut().into_iter().for_each(|expr| pending.extend(expr.subqueries_mut()));
        pending.extend(&mut rel.inputs);
    }
}

fn lift_compute(limit: &mut Rel) {
    let holder =
        if matches!(*limit.inputs[0].node, Node::Sort(_)) { &mut limit.inputs[0] } else { &mut *limit };
    let Node::Compute(items) = &*holder.inputs[0].node else { return };
    let keys: Vec<_> = holder.node.exprs().into_iter().filter_map(|key| key.column()).collect();
    if items.iter().any(|(id, _)| keys.contains(id)) {
        return;
    }
    let mut compute = holder.take_input();
    holder.inputs.push(compute.take_input());
    compute.inputs.push(std::mem::take(limit));
    *limit = compute;
}
