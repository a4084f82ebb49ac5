//! Works out which expressions can be NULL.
//!
//! Invariant: `nullable` may be true needlessly, but is never false for a value that can be NULL.

use rustc_hash::FxHashMap;

use crate::{
    functions::Nulls,
    plan::{Aggregate, ColumnId, Expr, FrameBound, JoinKind, Node, Op, Rel, SetKind, SubqueryKind, Tree},
    types::Type,
    value::Value,
};

/// Marks each expression, and says by column id which columns can be NULL where they are last seen.
pub fn infer(tree: &mut Tree) -> Vec<bool> {
    let columns = tree.types.len();
    let mut pass = Pass {
        nullable: vec![true; columns],
        defined: Vec::new(),
        order: vec![0; columns],
        ctes: FxHashMap::default(),
    };
    for (cte, rel) in &mut tree.ctes {
        pass.rel(rel);
        pass.ctes.insert(*cte, flags(rel));
    }
    pass.rel(&mut tree.root);
    pass.nullable
}

fn flags(rel: &Rel) -> Vec<bool> {
    rel.output().iter().map(|expr| expr.nullable).collect()
}

struct Pass {
    /// By column id, as it stands above the node last visited.
    nullable: Vec<bool>,
    /// The columns in the order in which they were met, and each one's position there.
    defined: Vec<ColumnId>,
    order: Vec<usize>,
    ctes: FxHashMap<usize, Vec<bool>>,
}

impl Pass {
    fn define(&mut self, id: ColumnId, nullable: bool) {
        (self.nullable[id.index()], self.order[id.index()]) = (nullable, self.defined.len());
        self.defined.push(id);
    }

    fn rel(&mut self, rel: &mut Rel) {
        let start = self.defined.len();
        match (&*rel.node, &mut rel.inputs[..]) {
            (Node::Recursive { cte, .. }, [anchor, step]) => self.recursive(*cte, anchor, step),
            (Node::Join { .. }, [left, right]) => {
                self.rel(left);
                let middle = self.defined.len();
                self.rel(right);
                return self.join(&mut rel.node, start, middle);
            }
            (_, inputs) => inputs.iter_mut().for_each(|input| self.rel(input)),
        }
        self.node(rel, start);
    }

    #[inline(never)]
    fn node(&mut self, Rel { node, inputs, span: _ }: &mut Rel, start: usize) {
        let may_be_empty = match &**node {
            Node::Aggregate { keys, sets, .. } => keys.is_empty() || sets.iter().flatten().any(Vec::is_empty),
            _ => false,
        };
        for expr in node.exprs_mut() {
            self.expr(expr);
            expr.nullable |= may_be_empty
                && matches!(&expr.op, Op::Aggregate(call) if call.callee.signature.nulls != Nulls::Never);
        }
        let nullable: Vec<bool> = match &**node {
            Node::Filter(conditions) => {
                return conditions.iter().for_each(|condition| self.assume(condition, start));
            }
            Node::Scan(scan) => scan.columns.iter().map(|(_, at)| scan.table.columns[*at].nullable).collect(),
            Node::Values { columns, rows } => {
                (0..columns.len()).map(|at| rows.iter().any(|row| row[at].nullable)).collect()
            }
            Node::CteRef { cte, .. } | Node::Recursive { cte, .. } => {
                self.ctes.get(cte).cloned().unwrap_or_default()
            }
            Node::Unnest { list, .. } => vec![has_null_elements(list), false],
            Node::Compute(items) | Node::Window(items) => {
                items.iter().map(|(_, expr)| expr.nullable).collect()
            }
            Node::Expand(lists) => {
                lists.iter().map(|(_, list)| lists.len() > 1 || has_null_elements(list)).collect()
            }
            Node::Aggregate { keys, sets, calls } => {
                let left_out = |at: usize| sets.iter().flatten().any(|set| !set.contains(&at));
                let keys = keys.iter().enumerate().map(|(at, (_, key))| key.nullable || left_out(at));
                keys.chain(calls.iter().map(|(_, call)| call.nullable)).collect()
            }
            Node::Set { kind, columns, .. } => {
                let branches = |at: usize| inputs.iter().map(move |input| input.output()[at].nullable);
                let column = |at| match kind {
                    SetKind::Union => branches(at).any(|nullable| nullable),
                    SetKind::Intersect => branches(at).all(|nullable| nullable),
                    SetKind::Except => branches(at).next() == Some(true),
                };
                (0..columns.len()).map(column).collect()
            }
            _ => return,
        };
        for (at, id) in node.defines().into_iter().enumerate() {
            self.define(*id, nullable.get(at).copied().unwrap_or(true));
        }
    }

    #[inline(never)]
    fn join(&mut self, node: &mut Node, start: usize, middle: usize) {
        let Node::Join { kind, on, .. } = node else { return };
        let sides = [middle..self.defined.len(), start..middle];
        on.iter_mut().for_each(|condition| self.expr(condition));
        if *kind == JoinKind::Inner {
            on.iter().for_each(|condition| self.assume(condition, start));
        }
        for (padded, _) in sides.into_iter().zip(kind.keeps()).filter(|(_, other_is_kept)| *other_is_kept) {
            self.defined[padded].iter().for_each(|id| self.nullable[id.index()] = true);
        }
    }

    /// Starts from the anchor's answer, and goes round until the step adds no nullable column.
    fn recursive(&mut self, cte: usize, anchor: &mut Rel, step: &mut Rel) {
        self.rel(anchor);
        let mut latest = flags(anchor);
        for round in 0.. {
            let known = self.ctes.entry(cte).or_insert_with(|| latest.clone());
            let before = known.clone();
            known.iter_mut().zip(&latest).for_each(|(known, new)| *known |= new | (round > 3));
            if round > 0 && *known == before {
                break;
            }
            self.rel(step);
            latest = flags(step);
        }
    }

    /// Notes the columns that cannot be NULL once a condition is true. Only those met since `start`
    /// count: a subquery's filter says nothing about the outer row.
    fn assume(&mut self, condition: &Expr, start: usize) {
        for id in condition.null_rejected() {
            let position = self.order[id.index()];
            if position >= start && self.defined.get(position) == Some(&id) {
                self.nullable[id.index()] = false;
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        expr.args.iter_mut().for_each(|arg| self.expr(arg));
        if let Op::Subquery(subquery) = &mut expr.op {
            self.rel(&mut subquery.rel);
        }
        expr.nullable = self.rule(expr);
    }

    #[inline(never)]
    fn rule(&self, Expr { op, args, ty, .. }: &Expr) -> bool {
        let any = args.iter().any(|arg| arg.nullable);
        match op {
            Op::Column(id) => self.nullable[id.index()],
            Op::Literal(value) => *value == Value::Null,
            Op::Invalid | Op::Param(_) | Op::Field(_) | Op::Unnest | Op::Quantified { .. } => true,
            Op::IsNull | Op::Grouping | Op::List | Op::Map | Op::Struct => false,
            // JSON's null, and the text NULL, become SQL's.
            Op::Cast { or_null } => {
                any || *or_null || args[0].ty == Type::Json || (args[0].ty == Type::Text && ty.is_nested())
            }
            Op::Compare(comparison) => any && !comparison.is_null_safe(),
            Op::And | Op::Or | Op::Not | Op::Between | Op::InList | Op::Like { .. } | Op::ExactKey => any,
            Op::Case { operand } => {
                let results = args.iter().skip(usize::from(*operand) + 1).step_by(2);
                results.chain(args.last()).any(|result| result.nullable)
            }
            Op::Call(callee) => by_rule(callee.signature.nulls, args),
            Op::Aggregate(call) => {
                let nulls = call.callee.signature.nulls;
                by_rule(nulls, call.parts(args).values) || (nulls != Nulls::Never && may_see_no_rows(call))
            }
            Op::Subquery(subquery) => {
                let gives_null = subquery.rel.output().iter().any(|column| column.nullable);
                match subquery.kind {
                    SubqueryKind::Exists => false,
                    SubqueryKind::Scalar => gives_null || !has_a_row(&subquery.rel),
                    SubqueryKind::Quantified { .. } => gives_null || any,
                }
            }
        }
    }
}

fn by_rule(nulls: Nulls, args: &[Expr]) -> bool {
    let any = args.iter().any(|arg| arg.nullable);
    match nulls {
        Nulls::IfAny => any,
        Nulls::IfAnyOrZero => any || !args.last().is_some_and(Expr::is_nonzero),
        Nulls::IfAll => args.iter().all(|arg| arg.nullable),
        Nulls::Maybe => true,
        Nulls::Never => false,
    }
}

fn may_see_no_rows(call: &Aggregate) -> bool {
    let frame = call.over.as_ref().and_then(|over| over.frame);
    call.filtered
        || frame.is_some_and(|(_, [start, end])| start > FrameBound::Current || end < FrameBound::Current)
}

fn has_null_elements(list: &Expr) -> bool {
    match &list.op {
        Op::List => list.args.iter().any(|element| element.nullable),
        Op::Call(callee) => !matches!(callee.function.name, "range" | "generate_series"),
        _ => true,
    }
}

fn has_a_row(rel: &Rel) -> bool {
    match &*rel.node {
        Node::OneRow | Node::Values { .. } => true,
        Node::Aggregate { keys, .. } => keys.is_empty(),
        Node::Compute(_) | Node::Output(_) | Node::Sort(_) | Node::Window(_) => has_a_row(&rel.inputs[0]),
        _ => false,
    }
}
