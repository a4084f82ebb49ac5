//! Requests to MongoDB and Neo4j: one table, filtered, and then grouped or cut to its first rows.
//!
//! The text is written twice by the same code: with placeholders for explain, and with the values as
//! the query runs, since a NULL or a NaN changes what the right test is.

mod cypher;
mod mongo;
mod regex;
mod stored;

use std::sync::Arc;

pub use cypher::{cypher_name, cypher_pattern};
pub use mongo::{UNFIT, Unfit};
pub(crate) use stored::Check;
pub use stored::{Datum, Stored};

use crate::{
    catalog::{Column, SourceKind, Table},
    plan::{ColumnId, Comparison, Direction, Expr, Node, Op, Rel, Scan},
    render::Hole,
    sieve::{Field, Operand, Sieve},
    types::Type,
    value::Value,
};

#[derive(Debug, Clone)]
pub struct Lookup {
    kind: SourceKind,
    pub table: Arc<Table>,
    /// Each link that may narrow it, with the type of its keys.
    links: Vec<(usize, Field, Type)>,
    groups: Option<Vec<Field>>,
    /// With whether the key can be NULL.
    order: Vec<(Field, Direction, bool)>,
    /// The offset and the limit.
    counts: [Option<Operand>; 2],
    outputs: Vec<Output>,
}

#[derive(Debug, Clone)]
pub(crate) enum Output {
    Field(Field),
    /// An aggregate by its name. Only `count` can have no field.
    Call(&'static str, Option<Field>),
}

/// What a run knows.
pub struct Values<'a> {
    /// For each operand of the sieve. `None` for one that could not be computed.
    pub operands: &'a [(Option<Value>, Type)],
    /// `None` for a link that has no keys.
    pub hole: &'a dyn Fn(Hole) -> Option<&'a Value>,
}

/// A request's text, and the values bound to `$p1`, `$p2` and so on.
pub struct Statement {
    pub text: String,
    pub params: Vec<Datum>,
}

/// The scan under some filters, and their conditions.
pub(crate) fn filtered_scan(mut rel: &Rel) -> Option<(&Scan, Vec<&Expr>)> {
    let mut conditions = Vec::new();
    while let Node::Filter(own) = &*rel.node {
        conditions.splice(0..0, own);
        rel = &rel.inputs[0];
    }
    if let Node::Scan(scan) = &*rel.node { Some((scan, conditions)) } else { None }
}

/// The scan at the bottom of a request that reads one table.
pub(crate) fn bottom(rel: &Rel) -> Option<(&Scan, Vec<&Expr>)> {
    std::iter::successors(Some(rel), |rel| rel.inputs.first()).find_map(filtered_scan)
}

impl Scan {
    pub(crate) fn position(&self, id: ColumnId) -> Option<usize> {
        self.columns.iter().find(|(own, _)| *own == id).map(|(_, at)| *at)
    }

    pub(crate) fn field(&self, expr: &Expr) -> Option<Field> {
        Field::of(expr, &|id| self.position(id))
    }
}

impl Output {
    pub(crate) fn of(expr: &Expr, scan: &Scan) -> Option<Self> {
        let Op::Aggregate(call) = &expr.op else {
            return scan.field(expr).filter(|_| expr.unwidened() == expr).map(Self::Field);
        };
        let (name, is_plain) = (
            call.callee.function.name,
            !call.distinct && call.arity == expr.args.len() && call.over.is_none(),
        );
        match (name, &expr.args[..]) {
            ("count", []) if is_plain => Some(Self::Call(name, None)),
            ("count" | "sum" | "avg" | "min" | "max", [value]) if is_plain => {
                Some(Self::Call(name, Some(scan.field(value)?)))
            }
            _ => None,
        }
    }

    /// What a request gives as a column.
    pub(crate) fn behind(id: ColumnId, rel: &Rel) -> Option<Self> {
        let (scan, _) = bottom(rel)?;
        match &*rel.node {
            Node::Aggregate { keys, calls, .. } => {
                Self::of(&keys.iter().chain(calls).find(|(own, _)| *own == id)?.1, scan)
            }
            _ => Some(Self::Field(Field { column: scan.position(id)?, path: Vec::new() })),
        }
    }
}

impl Lookup {
    /// `rel` has a shape that placement allows, and `links` has each link's number, column and type.
    pub(crate) fn new(
        kind: SourceKind,
        rel: &Rel,
        columns: &[ColumnId],
        links: Vec<(usize, ColumnId, Type)>,
    ) -> Option<Self> {
        let (scan, _) = bottom(rel)?;
        let link = |(at, id, ty)| {
            if let Output::Field(field) = Output::behind(id, rel)? { Some((at, field, ty)) } else { None }
        };
        let mut lookup = Self {
            kind,
            table: scan.table.clone(),
            links: links.into_iter().filter_map(link).collect(),
            groups: None,
            order: Vec::new(),
            counts: [None, None],
            outputs: columns.iter().map(|id| Output::behind(*id, rel)).collect::<Option<_>>()?,
        };
        let count = |count: &Option<Expr>| match &count.as_ref()?.op {
            Op::Param(position) => Some(Operand::Param(*position)),
            Op::Literal(value) => Some(Operand::Literal(value.clone())),
            _ => None,
        };
        for step in std::iter::successors(Some(rel), |rel| rel.inputs.first()) {
            match &*step.node {
                Node::Limit { count: limit, offset } => lookup.counts = [count(offset), count(limit)],
                Node::Aggregate { keys, .. } => {
                    lookup.groups = Some(keys.iter().map(|(_, key)| scan.field(key)).collect::<Option<_>>()?)
                }
                Node::Sort(keys) => {
                    for (key, direction) in keys {
                        let field = scan.field(key)?;
                        // A key that is repeated changes nothing, and MongoDB would take its last direction.
                        if lookup.order.iter().all(|(known, ..)| *known != field) {
                            lookup.order.push((field, *direction, key.nullable));
                        }
                    }
                }
                _ => {}
            }
        }
        Some(lookup)
    }

    /// Without values it has placeholders. `None` if the store cannot take one of them.
    pub fn statement<'a>(&'a self, sieve: &'a Sieve, values: Option<&'a Values<'a>>) -> Option<Statement> {
        let writer =
            Writer { lookup: self, sieve, values, params: Vec::new(), needs_simple_collation: false };
        if self.kind == SourceKind::Neo4j { writer.cypher() } else { writer.mongo() }
    }

    /// For each column of the answer, the key that it has in a MongoDB document, and the stored field that it is.
    pub fn columns(&self) -> Vec<(String, Option<&Column>)> {
        let column = |at: usize| {
            let facts = match &self.outputs[at] {
                Output::Field(field) | Output::Call("min" | "max", Some(field)) => field.facts(&self.table),
                Output::Call(..) => None,
            };
            (
                facts
                    .filter(|_| self.groups.is_none())
                    .map_or_else(|| format!("c{}", at + 1), |facts| facts.name.clone()),
                facts,
            )
        };
        (0..self.outputs.len()).map(column).collect()
    }

    /// Whether it asks for documents whole, so that a field which the catalog lacks would be missed.
    pub fn reads_all(&self) -> bool {
        self.groups.is_none() && self.order.is_empty() && self.outputs.len() >= self.table.columns.len()
    }

    /// The row that SQL gives, and MongoDB does not, for an aggregate of no rows.
    pub fn row_of_nothing(&self) -> Option<Vec<Value>> {
        let value = |output: &Output| {
            if matches!(output, Output::Call("count", _)) { Value::Int(0) } else { Value::Null }
        };
        self.groups.as_ref().is_some_and(Vec::is_empty).then(|| self.outputs.iter().map(value).collect())
    }

    /// The fields that an aggregate checks the types of, in the order that `Unfit` counts them.
    pub fn aggregated(&self) -> Vec<&Field> {
        let arguments = self
            .outputs
            .iter()
            .filter_map(|output| if let Output::Call(_, field) = output { field.as_ref() } else { None });
        let mut fields: Vec<&Field> = Vec::new();
        for field in self.groups.iter().flatten().chain(arguments) {
            if !fields.contains(&field) {
                fields.push(field);
            }
        }
        fields
    }

    pub(crate) fn count_params(&self) -> impl Iterator<Item = usize> {
        self.counts.iter().filter_map(|count| {
            if let Some(Operand::Param(position)) = count { Some(*position) } else { None }
        })
    }
}

struct Writer<'a> {
    lookup: &'a Lookup,
    sieve: &'a Sieve,
    values: Option<&'a Values<'a>>,
    params: Vec<Datum>,
    needs_simple_collation: bool,
}

impl<'a> Writer<'a> {
    fn facts(&self, field: &Field) -> Option<(&'a Column, Stored)> {
        let column = field.facts(&self.lookup.table)?;
        Some((column, Stored::of(column)?))
    }

    /// Also says whether all of its values are written in the query.
    fn check(
        &self,
        stored: Stored,
        comparison: Comparison,
        operands: std::ops::Range<usize>,
    ) -> Option<(Check, bool)> {
        let written = &self.sieve.operands[operands.clone()];
        let literals =
            written.iter().map(
                |(operand, ty)| if let Operand::Literal(value) = operand { Some((value, ty)) } else { None },
            );
        let known: Vec<_> = match (literals.collect::<Option<Vec<_>>>(), self.values) {
            (Some(literals), _) => return Some((stored.check(comparison, &literals)?, true)),
            (None, Some(values)) => values.operands[operands]
                .iter()
                .map(|(value, ty)| Some((value.as_ref()?, ty)))
                .collect::<Option<_>>()?,
            (None, None) => return Some((Check::of(comparison, vec![Datum::Unknown]), false)),
        };
        Some((stored.check(comparison, &known)?, false))
    }

    /// The keys of each link that has some. They only narrow the rows, so any that cannot be sent are left out.
    fn keys(&self) -> Vec<(&'a Field, Stored, Vec<Datum>)> {
        const MOST_BYTES: usize = 4 << 20;
        let keys = |(link, field, ty): &'a (usize, Field, Type)| {
            let (stored, Some(values)) = (self.facts(field)?.1, self.values) else {
                return Some((field, self.facts(field)?.1, vec![Datum::Unknown]));
            };
            let Check::In(keys) = stored
                .check(Comparison::Eq, &[((values.hole)(Hole::Keys(*link))?, &Type::list(ty.clone()))])?
            else {
                return None;
            };
            let bytes: usize =
                keys.iter().map(|key| if let Datum::Text(text) = key { 16 + text.len() } else { 24 }).sum();
            (bytes <= MOST_BYTES).then_some((field, stored, keys))
        };
        self.lookup.links.iter().filter_map(keys).collect()
    }

    /// The offset or the limit, and whether it is written in the query.
    fn count(&self, which: usize) -> Option<(Datum, bool)> {
        match (self.lookup.counts[which].as_ref()?, self.values) {
            (Operand::Literal(Value::Int(count)), _) => Some((Datum::Int(*count), true)),
            (Operand::Param(_), None) => Some((Datum::Unknown, false)),
            (Operand::Param(position), Some(values))
                if let Value::Int(count) = (values.hole)(Hole::Count(*position))? =>
            {
                Some((Datum::Int(*count), false))
            }
            _ => None,
        }
    }
}
