//! The typed relational tree that every pass after `bind` works on.
//!
//! Invariants: a column's id is unique in the query, so passing a column on or renaming it needs no
//! node; every coercion is an explicit `Cast`; a correlated subquery simply uses outer ids.

mod expr;

use std::sync::Arc;

pub use expr::*;
use rustc_hash::FxHashSet;

use crate::{catalog::Table, diagnostic::Span, types::Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnId(pub u32);

impl ColumnId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type ColumnSet = FxHashSet<ColumnId>;
/// A new column and what it holds.
pub type Item = (ColumnId, Expr);

/// A whole query.
#[derive(Clone)]
pub struct Tree {
    /// CTEs that are computed once, each after those that it reads. Each ends in `Output`.
    pub ctes: Vec<(usize, Rel)>,
    /// Ends in `Output`.
    pub root: Rel,
    /// By column id.
    pub types: Vec<Type>,
}

impl Tree {
    pub fn rels_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Rel> {
        self.ctes.iter_mut().map(|(_, rel)| rel).chain([&mut self.root])
    }

    pub fn rels(&self) -> impl Iterator<Item = &Rel> {
        self.ctes.iter().map(|(_, rel)| rel).chain([&self.root])
    }
}

#[derive(Clone, Default)]
pub struct Rel {
    pub node: Box<Node>,
    pub inputs: Vec<Rel>,
    pub span: Span,
}

#[derive(Clone, Default)]
pub enum Node {
    /// One row with no columns.
    #[default]
    OneRow,
    Scan(Scan),
    Values {
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Expr>>,
    },
    /// The rows of a shared CTE or, inside a recursive step, of the previous step.
    CteRef {
        cte: usize,
        columns: Vec<ColumnId>,
    },
    /// A row for each element of a list.
    Unnest {
        list: Expr,
        element: ColumnId,
        position: Option<ColumnId>,
    },
    /// Keeps the rows for which every condition is true.
    Filter(Vec<Expr>),
    /// Adds columns.
    Compute(Vec<Item>),
    /// Adds the results of window functions.
    Window(Vec<Item>),
    /// Repeats each row for the elements of some lists, taken side by side.
    Expand(Vec<Item>),
    /// `DISTINCT` is this with no calls.
    Aggregate {
        keys: Vec<Item>,
        sets: Option<Vec<Vec<usize>>>,
        calls: Vec<Item>,
    },
    /// When `lateral`, the right input uses columns of the left.
    Join {
        kind: JoinKind,
        on: Vec<Expr>,
        lateral: bool,
    },
    Sort(Vec<(Expr, Direction)>),
    Limit {
        count: Option<Expr>,
        offset: Option<Expr>,
    },
    /// Each input ends in `Output`.
    Set {
        kind: SetKind,
        all: bool,
        columns: Vec<ColumnId>,
    },
    /// The inputs are the anchor and the step, and end in `Output`.
    Recursive {
        cte: usize,
        all: bool,
        columns: Vec<ColumnId>,
    },
    /// The columns of a result, by position.
    Output(Vec<Expr>),
    /// Placement's mark: a source runs the input.
    Remote {
        source: usize,
        /// The position of the input's topmost decision.
        top: usize,
    },
}

#[derive(Clone)]
pub struct Scan {
    pub source: usize,
    pub table: Arc<Table>,
    /// Each with its position in the table.
    pub columns: Vec<(ColumnId, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

impl JoinKind {
    /// Whether rows of the left and of the right input are kept when they match nothing.
    pub fn keeps(self) -> [bool; 2] {
        [matches!(self, Self::Left | Self::Full), matches!(self, Self::Right | Self::Full)]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetKind {
    Union,
    Intersect,
    Except,
}

/// The body of `exprs` and `exprs_mut`, which differ only in how they borrow.
macro_rules! node_exprs {
    ($node:expr, $iter:ident) => {
        match $node {
            Node::OneRow | Node::Scan(_) | Node::CteRef { .. } => Vec::new(),
            Node::Set { .. } | Node::Recursive { .. } | Node::Remote { .. } => Vec::new(),
            Node::Values { rows, .. } => rows.$iter().flatten().collect(),
            Node::Unnest { list, .. } => vec![list],
            Node::Filter(exprs) | Node::Output(exprs) | Node::Join { on: exprs, .. } => {
                exprs.$iter().collect()
            }
            Node::Compute(items) | Node::Window(items) | Node::Expand(items) => {
                items.$iter().map(|(_, e)| e).collect()
            }
            Node::Aggregate { keys, calls, .. } => keys.$iter().chain(calls).map(|(_, e)| e).collect(),
            Node::Sort(keys) => keys.$iter().map(|(e, _)| e).collect(),
            Node::Limit { count, offset } => count.$iter().chain(offset).collect(),
        }
    };
}

/// Likewise for `defines` and `defines_mut`.
macro_rules! node_ids {
    ($node:expr, $iter:ident) => {
        match $node {
            Node::Scan(scan) => scan.columns.$iter().map(|(id, _)| id).collect(),
            Node::Values { columns, .. }
            | Node::CteRef { columns, .. }
            | Node::Set { columns, .. }
            | Node::Recursive { columns, .. } => columns.$iter().collect(),
            Node::Unnest { element, position, .. } => [element].into_iter().chain(position).collect(),
            Node::Compute(items) | Node::Window(items) | Node::Expand(items) => {
                items.$iter().map(|(id, _)| id).collect()
            }
            Node::Aggregate { keys, calls, .. } => keys.$iter().chain(calls).map(|(id, _)| id).collect(),
            _ => Vec::new(),
        }
    };
}

impl Node {
    pub fn exprs(&self) -> Vec<&Expr> {
        node_exprs!(self, iter)
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        node_exprs!(self, iter_mut)
    }

    /// The columns that this node creates.
    pub fn defines(&self) -> Vec<&ColumnId> {
        node_ids!(self, iter)
    }

    pub fn defines_mut(&mut self) -> Vec<&mut ColumnId> {
        node_ids!(self, iter_mut)
    }

    /// Whether the columns of its inputs are still there above it.
    pub fn passes_columns(&self) -> bool {
        !matches!(self, Node::Aggregate { .. } | Node::Set { .. } | Node::Recursive { .. } | Node::Output(_))
    }
}

impl Rel {
    pub fn new(node: Node, inputs: Vec<Rel>, span: Span) -> Self {
        Self { node: Box::new(node), inputs, span }
    }

    pub fn under(self, node: Node, span: Span) -> Self {
        Self::new(node, vec![self], span)
    }

    /// Adds a node made from a list, unless the list is empty.
    fn under_list<T>(self, node: fn(Vec<T>) -> Node, list: Vec<T>, span: fn(&T) -> Span) -> Self {
        match list.iter().map(span).reduce(Span::to) {
            Some(span) => self.under(node(list), span),
            None => self,
        }
    }

    pub fn filter(self, conditions: Vec<Expr>) -> Self {
        self.under_list(Node::Filter, conditions, |condition| condition.span)
    }

    pub fn add(self, node: fn(Vec<Item>) -> Node, items: Vec<Item>) -> Self {
        self.under_list(node, items, |(_, expr)| expr.span)
    }

    pub fn sort(self, keys: Vec<(Expr, Direction)>) -> Self {
        self.under_list(Node::Sort, keys, |(key, _)| key.span)
    }

    pub fn take_input(&mut self) -> Rel {
        self.inputs.pop().unwrap_or_default()
    }

    /// The expressions of the `Output` that it ends in.
    pub fn output(&self) -> &[Expr] {
        match &*self.node {
            Node::Output(exprs) => exprs,
            Node::Remote { .. } => self.inputs[0].output(),
            _ => &[],
        }
    }

    /// The columns that a node above it can use.
    pub fn columns(&self) -> ColumnSet {
        let (mut columns, mut pending) = (ColumnSet::default(), vec![self]);
        while let Some(rel) = pending.pop() {
            columns.extend(rel.node.defines());
            pending.extend(rel.inputs.iter().filter(|_| rel.node.passes_columns()));
        }
        columns
    }

    /// Visits every node, those of subqueries too.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Rel)) {
        let mut pending = vec![self];
        while let Some(rel) = pending.pop() {
            visit(rel);
            rel.node.exprs().into_iter().for_each(|expr| pending.extend(expr.subqueries()));
            pending.extend(&rel.inputs);
        }
    }

    /// Visits every node, parents first, those of subqueries too.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Node, &mut Span)) {
        let mut pending = vec![self];
        while let Some(Rel { node, inputs, span }) = pending.pop() {
            visit(node, span);
            node.exprs_mut().into_iter().for_each(|expr| pending.extend(expr.subqueries_mut()));
            pending.extend(inputs);
        }
    }

    /// Visits every column reference, those in subqueries too.
    pub fn visit_columns(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.walk_mut(&mut |node, _| node.exprs_mut().into_iter().for_each(|expr| expr.visit_columns(visit)));
    }

    /// The columns that it takes from an enclosing query.
    pub fn outer_columns(&self) -> ColumnSet {
        let (mut used, mut defined) = (ColumnSet::default(), Vec::<ColumnId>::new());
        self.walk(&mut |rel| {
            defined.extend(rel.node.defines());
            used.extend(rel.node.exprs().into_iter().flat_map(Expr::nodes).filter_map(Expr::column));
        });
        for id in defined {
            used.remove(&id);
        }
        used
    }

    /// Whether it can never give more than one row.
    pub fn is_single_row(&self) -> bool {
        match &*self.node {
            Node::OneRow => true,
            Node::Values { rows, .. } => rows.len() == 1,
            Node::Aggregate { keys, sets: None, .. } if keys.is_empty() => true,
            Node::Limit { count: Some(count), .. } if count.integer().is_some_and(|count| count <= 1) => true,
            Node::Filter(_) | Node::Compute(_) | Node::Window(_) | Node::Sort(_) | Node::Output(_) => {
                self.inputs[0].is_single_row()
            }
            _ => false,
        }
    }
}
