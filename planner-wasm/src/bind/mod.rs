//! Resolves names, types expressions and builds the plan.
//!
//! A fault is reported and leaves an expression of `Type::Null`, which fits anywhere, so one run finds
//! every fault and none causes another.

mod aggregate;
mod call;
mod coerce;
mod compare;
mod cte;
mod expr;
mod from;
mod grouping;
mod join;
mod literal;
mod overload;
mod picture;
pub mod probe;
mod query;
mod resolve;
mod scope;
mod select;
mod star;
mod view;

use std::{borrow::Cow, sync::OnceLock};

use rustc_hash::FxHashMap;
use scope::{Frame, Named};

use crate::{
    catalog::Index,
    diagnostic::{Code, Diagnostic, Span},
    limits,
    plan::{ColumnId, Expr, Node, Op, Rel, Tree},
    syntax::Parsed,
    types::Type,
};

/// Each view's SQL, parsed when it is first used.
pub type ParsedViews = [OnceLock<Result<Parsed, Diagnostic>>];

pub struct Bound {
    pub tree: Tree,
    pub names: Vec<String>,
    pub params: Vec<Type>,
    pub diagnostics: Vec<Diagnostic>,
    /// What is in sight of the probe, if one was looked for.
    pub sight: Option<Box<probe::Sight>>,
}

pub fn bind(parsed: &Parsed, index: &Index, views: &ParsedViews, has_probe: bool) -> Bound {
    let run = |params| {
        Binder { sight: has_probe.then(Box::default), ..Binder::new(parsed, index, views, params) }
            .statement()
    };
    // A first run only gathers what each parameter's uses call for, as a later use can widen an earlier one.
    let gathered = run(vec![None; parsed.params.len()]);
    if parsed.params.is_empty() {
        return gathered;
    }
    let mut bound = run(gathered.params.iter().map(|ty| Some(ty.settled())).collect());
    let conflicts: Vec<_> =
        gathered.diagnostics.into_iter().filter(|d| d.code == Code::ParameterConflict).collect();
    if !conflicts.is_empty() {
        let spans: Vec<Span> = conflicts.iter().filter_map(|conflict| conflict.span).collect();
        let follows = |at: Span| spans.iter().any(|span| at.to(*span) == at);
        bound.diagnostics.retain(|fault| !fault.span.is_some_and(follows));
        bound.diagnostics.extend(conflicts);
    }
    bound
}

/// A relation and the names of its columns, each of which has an id of its own.
#[derive(Clone, Default)]
struct Table<'a> {
    rel: Rel,
    columns: Vec<Named<'a>>,
    /// Levels of plan, subqueries included.
    height: usize,
    /// Whether a fault hides some of its columns, so that a missing name is no news.
    open: bool,
}

struct Binder<'a> {
    /// The statement, or the view being expanded.
    parsed: &'a Parsed,
    index: &'a Index,
    views: &'a ParsedViews,
    open_views: Vec<usize>,
    /// The `FROM` clauses in scope, innermost last.
    frames: Vec<Frame<'a>>,
    frames_opened: u32,
    ctes: cte::Ctes<'a>,
    /// By column id: its type, and the last frame that had it in scope, or 0.
    types: Vec<Type>,
    owners: Vec<u32>,
    param_positions: FxHashMap<&'a str, usize>,
    /// `None` while the types are being gathered.
    params: Vec<Option<Type>>,
    demands: Vec<Type>,
    /// The columns that hold an untyped parameter, and whether they hold its elements instead.
    param_columns: FxHashMap<ColumnId, (usize, bool)>,
    /// The tallest subquery in the expressions of the current `SELECT`.
    subquery_height: usize,
    /// The select list that was finished last, which in the end is the statement's.
    select_list: Span,
    depth: usize,
    spent: usize,
    /// Set once a limit is passed, after which nothing more is expanded or reported.
    halted: bool,
    failed: bool,
    diagnostics: Vec<Diagnostic>,
    sight: Option<Box<probe::Sight>>,
}

impl<'a> Binder<'a> {
    /// Past this many, the search for suggestions would cost more than they are worth.
    const MOST_DIAGNOSTICS: usize = 100;

    fn new(parsed: &'a Parsed, index: &'a Index, views: &'a ParsedViews, params: Vec<Option<Type>>) -> Self {
        Self {
            parsed,
            index,
            views,
            open_views: Vec::new(),
            frames: Vec::new(),
            frames_opened: 0,
            ctes: cte::Ctes::default(),
            types: Vec::new(),
            owners: Vec::new(),
            param_positions: parsed.params.iter().enumerate().map(|(at, name)| (name.as_str(), at)).collect(),
            demands: params.iter().map(|ty| ty.clone().unwrap_or(Type::Null)).collect(),
            params,
            param_columns: FxHashMap::default(),
            subquery_height: 0,
            select_list: Span::default(),
            depth: 0,
            spent: 0,
            halted: false,
            failed: !parsed.diagnostics.is_empty(),
            diagnostics: Vec::new(),
            sight: None,
        }
    }

    fn statement(mut self) -> Bound {
        let table = self.query(&self.parsed.query);
        let names = table.columns.iter().map(|column| column.name.to_string()).collect();
        let root = Rel { span: self.select_list, ..self.output(table, None) };
        let tree = Tree { ctes: self.ctes.shared, root, types: self.types };
        Bound { tree, names, params: self.demands, diagnostics: self.diagnostics, sight: self.sight }
    }

    /// Reports a fault, and gives the expression that stands in its place.
    fn report(&mut self, diagnostic: Diagnostic) -> Expr {
        let span = diagnostic.span.unwrap_or_default();
        self.failed |= diagnostic.is_error();
        if !self.is_saturated()
            && (diagnostic.is_error() || self.diagnostics.len() < Self::MOST_DIAGNOSTICS / 2)
        {
            self.diagnostics.push(diagnostic);
        }
        Expr::invalid(span)
    }

    fn is_saturated(&self) -> bool {
        self.halted || self.diagnostics.len() >= Self::MOST_DIAGNOSTICS
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Expr {
        self.report(Diagnostic::at(code, span, message))
    }

    fn halt(&mut self, span: Span, limit: usize, what: &str) {
        self.error(Code::LimitExceeded, span, format!("the query is past the limit of {limit} {what}"));
        self.halted = true;
    }

    /// Counts work against the limit on expansion. False means stop.
    fn spend(&mut self, amount: usize, span: Span) -> bool {
        self.spent += amount;
        if self.spent > limits::EXPANSION {
            self.halt(
                span,
                limits::EXPANSION,
                "expressions and columns, with stars, views and aliases expanded",
            );
        }
        !self.halted
    }

    /// Runs `bind` some levels deeper, unless views have stacked the query past what its text could.
    fn deeper<T>(&mut self, levels: usize, span: Span, bind: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.depth += levels;
        if self.depth > 2 * limits::OPERATOR_DEPTH {
            self.halt(span, limits::NESTING, "levels of nesting, with views expanded");
        }
        let result = self.spend(1, span).then(|| bind(self));
        self.depth -= levels;
        result
    }

    fn new_column(&mut self, ty: Type) -> ColumnId {
        self.types.push(ty);
        self.owners.push(0);
        ColumnId(self.types.len() as u32 - 1)
    }

    fn named(&mut self, name: impl Into<Cow<'a, str>>, ty: Type) -> Named<'a> {
        Named::new(name.into(), self.new_column(ty))
    }

    fn column(&self, id: ColumnId, span: Span) -> Expr {
        Expr::leaf(Op::Column(id), self.types[id.index()].clone(), span)
    }

    fn types_of(&self, table: &Table) -> Vec<Type> {
        table.columns.iter().map(|column| self.types[column.id.index()].clone()).collect()
    }

    /// Ends a relation in `Output`, with its columns cast to `types` if they are given.
    fn output(&mut self, table: Table, types: Option<&[Type]>) -> Rel {
        let span = table.rel.span;
        let mut exprs: Vec<Expr> = table.columns.iter().map(|column| self.column(column.id, span)).collect();
        for (expr, ty) in exprs.iter_mut().zip(types.unwrap_or_default()) {
            self.coerce(expr, ty);
        }
        table.rel.under(Node::Output(exprs), span)
    }
}

impl Table<'_> {
    fn unknown() -> Self {
        Self { open: true, ..Self::default() }
    }
}
