//! Typed expressions. Every kind keeps its operands in `args`, so one walk serves them all.

use std::hash::{Hash, Hasher};

use super::{ColumnId, ColumnSet, Rel};
use crate::{diagnostic::Span, functions::Callee, types::Type, value::Value};

/// Two expressions are equal when they compute the same, wherever they were written.
#[derive(Clone)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// Set by the `nullability` pass.
    pub nullable: bool,
    pub span: Span,
}

#[derive(Clone, PartialEq, Hash)]
pub enum Op {
    /// Stands for something that is already reported; never leaves `bind`.
    Invalid,
    Column(ColumnId),
    Literal(Value),
    Param(usize),
    Cast {
        or_null: bool,
    },
    /// A decimal in a form that compares exactly with any other, though no 38 digits hold both.
    ExactKey,
    And,
    Or,
    Not,
    IsNull,
    Compare(Comparison),
    Between,
    InList,
    /// A value against the elements of a list.
    Quantified {
        comparison: Comparison,
        all: bool,
    },
    Like {
        ignore_case: bool,
        escape: Option<char>,
    },
    /// Perhaps an operand, then conditions and results in turn, then the `ELSE` value.
    Case {
        operand: bool,
    },
    Call(Callee),
    Aggregate(Box<Aggregate>),
    /// `GROUPING(…)` of some keys.
    Grouping,
    /// `UNNEST` in a select list; never leaves `bind`.
    Unnest,
    Field(String),
    List,
    /// Keys and values in turn.
    Map,
    Struct,
    /// The arguments are the values compared with its rows, if any.
    Subquery(Box<Subquery>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    Distinct,
    NotDistinct,
}

impl Comparison {
    pub fn is_ordering(self) -> bool {
        matches!(self, Self::Lt | Self::LtEq | Self::Gt | Self::GtEq)
    }

    pub fn is_null_safe(self) -> bool {
        matches!(self, Self::Distinct | Self::NotDistinct)
    }

    /// The test that is true where this one is false.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::NotEq,
            Self::NotEq => Self::Eq,
            Self::Lt => Self::GtEq,
            Self::LtEq => Self::Gt,
            Self::Gt => Self::LtEq,
            Self::GtEq => Self::Lt,
            Self::Distinct => Self::NotDistinct,
            Self::NotDistinct => Self::Distinct,
        }
    }

    /// The same test with its operands swapped.
    pub fn flipped(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::LtEq => Self::GtEq,
            Self::Gt => Self::Lt,
            Self::GtEq => Self::LtEq,
            symmetric => symmetric,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

/// An aggregate or window call. `parts` says which of the expression's arguments is what.
#[derive(Clone, PartialEq, Hash)]
pub struct Aggregate {
    pub callee: Callee,
    pub arity: usize,
    pub distinct: bool,
    pub ignore_nulls: bool,
    pub order: Vec<Direction>,
    pub filtered: bool,
    pub over: Option<Over>,
}

#[derive(Clone, PartialEq, Hash)]
pub struct Over {
    pub partitions: usize,
    pub order: Vec<Direction>,
    pub frame: Option<(FrameUnits, [FrameBound; 2])>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FrameUnits {
    Rows,
    Range,
    Groups,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FrameBound {
    First,
    Preceding,
    Current,
    Following,
    Last,
}

pub struct Parts<'a, T> {
    pub values: &'a [T],
    pub order: &'a [T],
    pub filter: Option<&'a T>,
    pub partition: &'a [T],
    pub window_order: &'a [T],
    pub offsets: &'a [T],
}

impl Aggregate {
    pub fn parts<'a, T>(&self, args: &'a [T]) -> Parts<'a, T> {
        let (values, rest) = args.split_at(self.arity);
        let (order, rest) = rest.split_at(self.order.len());
        let (filter, rest) = rest.split_at(self.filtered.into());
        let (partition, rest) = rest.split_at(self.over.as_ref().map_or(0, |over| over.partitions));
        let (window_order, offsets) = rest.split_at(self.over.as_ref().map_or(0, |over| over.order.len()));
        Parts { values, order, filter: filter.first(), partition, window_order, offsets }
    }
}

#[derive(Clone)]
pub struct Subquery {
    /// Where it was written, which stands for its content when expressions are compared.
    pub identity: Span,
    pub kind: SubqueryKind,
    /// Ends in `Output`.
    pub rel: Rel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SubqueryKind {
    Scalar,
    Exists,
    Quantified { comparison: Comparison, all: bool },
}

impl SubqueryKind {
    pub const IN: Self = Self::Quantified { comparison: Comparison::Eq, all: false };
}

impl PartialEq for Subquery {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Hash for Subquery {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.start.hash(state);
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.ty == other.ty && self.args == other.args
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.op.hash(state);
        self.args.hash(state);
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, ty: Type, span: Span) -> Self {
        Self { op, args, ty, nullable: true, span }
    }

    pub fn leaf(op: Op, ty: Type, span: Span) -> Self {
        Self::new(op, Vec::new(), ty, span)
    }

    pub fn literal(value: Value, ty: Type, span: Span) -> Self {
        Self::leaf(Op::Literal(value), ty, span)
    }

    pub fn invalid(span: Span) -> Self {
        Self::leaf(Op::Invalid, Type::Null, span)
    }

    pub fn test(op: Op, args: Vec<Expr>, span: Span) -> Self {
        Self::new(op, args, Type::Boolean, span)
    }

    /// `AND` or `OR` of one or more terms.
    pub fn connect(op: Op, mut terms: Vec<Expr>, span: Span) -> Self {
        if terms.len() == 1 { terms.remove(0) } else { Self::test(op, terms, span) }
    }

    pub fn take(&mut self) -> Expr {
        std::mem::replace(self, Expr::invalid(self.span))
    }

    pub fn column(&self) -> Option<ColumnId> {
        if let Op::Column(id) = self.op { Some(id) } else { None }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Op::Literal(value) = &self.op { Some(value) } else { None }
    }

    pub fn integer(&self) -> Option<i64> {
        if let Op::Literal(Value::Int(number)) = self.op { Some(number) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Op::Literal(Value::Text(text)) = &self.op { Some(text) } else { None }
    }

    pub fn subquery(&self) -> Option<&Subquery> {
        if let Op::Subquery(subquery) = &self.op { Some(subquery) } else { None }
    }

    /// Whether it is a literal number other than zero.
    pub fn is_nonzero(&self) -> bool {
        match self.value() {
            Some(Value::Int(number)) => *number != 0,
            Some(Value::Decimal(digits)) => *digits != 0,
            Some(Value::Float(number)) => number.0 != 0.0,
            _ => false,
        }
    }

    /// The expression under any casts that change neither equality nor order.
    pub fn unwidened(&self) -> &Expr {
        match &self.op {
            Op::Cast { .. } if self.args[0].ty.widens_to(&self.ty) && self.args[0].ty != Type::Null => {
                self.args[0].unwidened()
            }
            Op::ExactKey => self.args[0].unwidened(),
            _ => self,
        }
    }

    /// Itself and every operand beneath it, without entering subqueries.
    pub fn nodes(&self) -> impl Iterator<Item = &Expr> {
        let (mut next, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let expr = next.take().or_else(|| pending.pop())?;
            pending.extend(expr.args.iter().rev());
            Some(expr)
        })
    }

    pub fn has(&self, wanted: impl Fn(&Op) -> bool) -> bool {
        self.nodes().any(|expr| wanted(&expr.op))
    }

    pub fn has_subquery(&self) -> bool {
        self.has(|op| matches!(op, Op::Subquery(_)))
    }

    /// Whether computing it twice could give two values.
    pub fn is_volatile(&self) -> bool {
        let volatile =
            |expr: &Expr| expr.has(|op| matches!(op, Op::Call(callee) if callee.signature.volatile));
        let mut found = volatile(self);
        for rel in self.subqueries() {
            rel.walk(&mut |rel| found |= rel.node.exprs().into_iter().any(volatile));
        }
        found
    }

    /// Whether it has one value for the whole query.
    pub fn is_constant(&self) -> bool {
        !self.has(|op| {
            matches!(op, Op::Column(_) | Op::Subquery(_) | Op::Aggregate(_) | Op::Grouping | Op::Unnest)
        }) && !self.is_volatile()
    }

    pub fn subqueries(&self) -> impl Iterator<Item = &Rel> {
        self.nodes().filter_map(|expr| Some(&expr.subquery()?.rel))
    }

    pub fn subqueries_mut(&mut self) -> Vec<&mut Rel> {
        let (mut found, mut next, mut pending) = (Vec::new(), Some(self), Vec::new());
        while let Some(Expr { op, args, .. }) = next.take().or_else(|| pending.pop()) {
            if let Op::Subquery(subquery) = op {
                found.push(&mut subquery.rel);
            }
            pending.extend(args.iter_mut().rev());
        }
        found
    }

    /// Calls `enter` on itself and, where that returns true, on the operands, without entering subqueries.
    pub fn rewrite(&mut self, enter: &mut impl FnMut(&mut Expr) -> bool) {
        let (mut next, mut pending) = (Some(self), Vec::new());
        while let Some(expr) = next.take().or_else(|| pending.pop()) {
            if enter(expr) {
                pending.extend(expr.args.iter_mut().rev());
            }
        }
    }

    /// Visits every column reference, without entering subqueries.
    pub fn visit_columns(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.rewrite(&mut |expr| {
            let is_column = expr.column().is_some();
            if is_column {
                visit(expr);
            }
            !is_column
        });
    }

    /// The columns that it needs from around it.
    pub fn columns(&self) -> ColumnSet {
        let own = self.nodes().filter_map(Expr::column);
        own.chain(self.subqueries().flat_map(Rel::outer_columns)).collect()
    }

    /// Columns that cannot be NULL in a row for which this condition is true.
    pub fn null_rejected(&self) -> Vec<ColumnId> {
        let mut pending = match (&self.op, self.args.first()) {
            (Op::Not, Some(inner)) if inner.op == Op::IsNull => vec![&inner.args[0]],
            (Op::Between, _) => self.args.iter().collect(),
            (Op::Subquery(subquery), _) if subquery.kind == SubqueryKind::IN => self.args.iter().collect(),
            _ => vec![self],
        };
        let mut found = Vec::new();
        while let Some(expr) = pending.pop() {
            match &expr.op {
                Op::Column(id) => found.push(*id),
                Op::InList | Op::Between => pending.push(&expr.args[0]),
                Op::Compare(comparison) if !comparison.is_null_safe() => pending.extend(&expr.args),
                Op::Not | Op::Like { .. } | Op::Cast { .. } | Op::ExactKey | Op::Field(_) => {
                    pending.extend(&expr.args)
                }
                Op::Call(callee) if callee.function.is_operator() && !expr.ty.is_nested() => {
                    pending.extend(&expr.args)
                }
                _ => {}
            }
        }
        found
    }

    /// The operands of an equality, both ways round, without their widening casts.
    pub fn equated(&self) -> impl Iterator<Item = (&Expr, &Expr)> {
        let operands = (self.op == Op::Compare(Comparison::Eq))
            .then(|| (self.args[0].unwidened(), self.args[1].unwidened()));
        operands.into_iter().flat_map(|(a, b)| [(a, b), (b, a)])
    }

    /// The terms that must all be true for it to be true.
    pub fn conjuncts(self) -> Vec<Expr> {
        let (mut terms, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            if expr.op == Op::And { pending.extend(expr.args.into_iter().rev()) } else { terms.push(expr) }
        }
        terms
    }
}
