//! Splits conditions into conjuncts, and moves each as far down as it keeps its meaning.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::{ColumnId, ColumnSet, Expr, JoinKind, Node, Op, Rel};

/// Copying an expression into a condition stops at this many nodes, which keeps chains linear.
const LARGEST_COPY: usize = 32;
const MOST_BRANCHES: usize = 64;

struct Condition {
    expr: Expr,
    columns: ColumnSet,
}

impl Condition {
    fn new(expr: Expr) -> Self {
        Self { columns: expr.columns(), expr }
    }

    /// The condition in terms of what its columns were computed from, if that is cheap.
    fn expand(&self, definitions: &FxHashMap<ColumnId, &Expr>) -> Option<Condition> {
        if self.expr.has_subquery() {
            return None;
        }
        let (mut expr, mut growth) = (self.expr.clone(), 0);
        expr.visit_columns(&mut |column| {
            if let Some(definition) =
                column.column().and_then(|id| definitions.get(&id)).filter(|_| growth <= LARGEST_COPY)
            {
                let repeatable = !definition.is_volatile() && !definition.has_subquery();
                growth += if repeatable { definition.nodes().count() - 1 } else { LARGEST_COPY + 1 };
                *column = Expr { span: column.span, ..(*definition).clone() };
            }
        });
        (growth <= LARGEST_COPY).then(|| Condition::new(expr))
    }
}

pub fn sink(rel: &mut Rel) {
    descend(rel, Vec::new());
}

fn exprs(conditions: Vec<Condition>) -> Vec<Expr> {
    conditions.into_iter().map(|condition| condition.expr).collect()
}

/// Applies `conditions` to `rel`, as low inside it as they can go.
fn descend(rel: &mut Rel, mut conditions: Vec<Condition>) {
    let mut staying = absorb_filters(rel, &mut conditions);
    let below = route(rel, conditions, &mut staying);
    for (input, conditions) in
        rel.inputs.iter_mut().zip(below.into_iter().chain(std::iter::repeat_with(Vec::new)))
    {
        descend(input, conditions);
    }
    *rel = std::mem::take(rel).filter(staying);
}

/// Removes the filters on top of `rel`. Returns the conditions that may not move.
#[inline(never)]
fn absorb_filters(rel: &mut Rel, conditions: &mut Vec<Condition>) -> Vec<Expr> {
    let mut staying = Vec::new();
    loop {
        for expr in rel.node.exprs_mut() {
            expr.subqueries_mut().into_iter().for_each(sink);
        }
        let Node::Filter(own) = &mut *rel.node else { return staying };
        let own = std::mem::take(own).into_iter().flat_map(factor).map(Condition::new);
        *rel = rel.take_input();
        let available = rel.columns();
        // One that uses an outer row stays, where an engine can most easily turn it into a join.
        let (moving, fixed): (Vec<_>, _) =
            own.partition(|c| c.columns.is_subset(&available) && !c.expr.is_volatile());
        conditions.splice(0..0, moving);
        staying.extend(exprs(fixed));
    }
}

/// `(a AND b) OR (a AND c)` is `a` and `b OR c`, which frees a join key written in every branch.
fn factor(condition: Expr) -> Vec<Expr> {
    if condition.op != Op::Or
        || condition.args.iter().any(|branch| branch.op != Op::And)
        || condition.is_volatile()
    {
        return vec![condition];
    }
    let span = condition.span;
    let branches: Vec<Vec<Expr>> = condition.args.into_iter().map(Expr::conjuncts).collect();
    let mut shared = branches[0].clone();
    for branch in &branches[1..] {
        let terms: FxHashSet<&Expr> = branch.iter().collect();
        shared.retain(|term| terms.contains(term));
    }
    let factored: FxHashSet<&Expr> = shared.iter().collect();
    let rest = |mut branch: Vec<Expr>| {
        branch.retain(|term| !factored.contains(term));
        (!branch.is_empty()).then(|| Expr::connect(Op::And, branch, span))
    };
    let rest: Option<Vec<Expr>> = branches.into_iter().map(rest).collect();
    shared.extend(rest.map(|branches| Expr::connect(Op::Or, branches, span)));
    shared
}

/// Decides which conditions go to each input.
#[inline(never)]
fn route(rel: &mut Rel, conditions: Vec<Condition>, staying: &mut Vec<Expr>) -> Vec<Vec<Condition>> {
    if matches!(*rel.node, Node::Join { .. }) {
        return route_join(rel, conditions, staying);
    }
    let mut below: Vec<Vec<Condition>> = rel.inputs.iter().map(|_| Vec::new()).collect();
    if conditions.is_empty() {
        return below;
    }
    let defined: ColumnSet = rel.node.defines().into_iter().copied().collect();
    let definitions: Vec<FxHashMap<ColumnId, &Expr>> = match &*rel.node {
        Node::Compute(items) | Node::Aggregate { keys: items, sets: None, .. } if !items.is_empty() => {
            vec![items.iter().map(|(id, expr)| (*id, expr)).collect()]
        }
        Node::Set { columns, .. } if rel.inputs.len() <= MOST_BRANCHES => {
            rel.inputs.iter().map(|branch| columns.iter().copied().zip(branch.output()).collect()).collect()
        }
        _ => Vec::new(),
    };
    for condition in conditions {
        let passes = match &*rel.node {
            Node::Sort(_) | Node::Output(_) => true,
            Node::Compute(_) | Node::Expand(_) => condition.columns.is_disjoint(&defined),
            // Removing whole partitions changes nothing in those that are left.
            Node::Window(calls) => {
                condition.columns.iter().all(|id| calls.iter().all(|(_, call)| partitions_by(call, *id)))
            }
            _ => false,
        };
        if passes {
            below[0].push(condition);
            continue;
        }
        let explained = |known: &&FxHashMap<_, _>| {
            condition.columns.intersection(&defined).all(|id| known.contains_key(id))
        };
        let expanded = definitions
            .iter()
            .map(|known| Some(known).filter(explained).and_then(|known| condition.expand(known)));
        match expanded.collect::<Option<Vec<_>>>().filter(|expanded| !expanded.is_empty()) {
            Some(expanded) => {
                below.iter_mut().zip(expanded).for_each(|(input, condition)| input.push(condition))
            }
            None => staying.push(condition.expr),
        }
    }
    below
}

fn partitions_by(call: &Expr, id: ColumnId) -> bool {
    matches!(&call.op, Op::Aggregate(window) if window.parts(&call.args).partition.iter().any(|key| key.column() == Some(id)))
}

fn route_join(rel: &mut Rel, conditions: Vec<Condition>, staying: &mut Vec<Expr>) -> Vec<Vec<Condition>> {
    let Node::Join { kind, on, .. } = &mut *rel.node else { return Vec::new() };
    let sides = [rel.inputs[0].columns(), rel.inputs[1].columns()];
    // A condition that rejects one side's NULLs removes the rows that the join padded with them.
    let rejected: ColumnSet =
        conditions.iter().flat_map(|condition| condition.expr.null_rejected()).collect();
    let keeps = [0, 1].map(|side| kind.keeps()[side] && rejected.is_disjoint(&sides[1 - side]));
    *kind = [JoinKind::Inner, JoinKind::Left, JoinKind::Right, JoinKind::Full]
        .into_iter()
        .find(|kind| kind.keeps() == keeps)
        .unwrap_or(*kind);
    let own: Vec<Condition> = std::mem::take(on).into_iter().flat_map(factor).map(Condition::new).collect();
    let mut below = vec![Vec::new(), Vec::new()];
    for (condition, is_own) in
        own.into_iter().map(|c| (c, true)).chain(conditions.into_iter().map(|c| (c, false)))
    {
        // ON must not thin out a side that is kept, and WHERE must see the padding of the other.
        let accepts = |side: &usize| {
            !keeps[if is_own { *side } else { 1 - side }] && condition.columns.is_subset(&sides[*side])
        };
        let is_local = condition.columns.iter().all(|id| sides.iter().any(|side| side.contains(id)));
        let joins =
            if *kind == JoinKind::Inner { is_local && !condition.expr.has_subquery() } else { is_own };
        match (0..2).find(accepts).filter(|_| !condition.expr.is_volatile()) {
            Some(side) => below[side].push(condition),
            None if joins => on.push(condition.expr),
            None => staying.push(condition.expr),
        }
    }
    below
}
