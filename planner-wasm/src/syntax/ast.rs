//! The part of SQL that isoql runs, with special syntax reduced to calls and an exact span on each node.

use crate::{
    diagnostic::Span,
    names::Name,
    plan::{Comparison, FrameBound, FrameUnits, JoinKind, SetKind},
    types::Type,
};

pub struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub span: Span,
}

pub enum Kind {
    /// Stands for something that is already reported.
    Invalid,
    Name(Vec<Name>),
    Null,
    Boolean(bool),
    Number(String),
    Text(String),
    Binary(Vec<u8>),
    Param(String),
    /// The amount, in a unit if one follows it.
    Interval(Option<String>),
    Cast {
        ty: Type,
        or_null: bool,
    },
    And,
    Or,
    Not,
    IsNull,
    Compare(Comparison),
    /// A value and its two bounds.
    Between,
    /// A value, then the list.
    InList,
    /// A value against every row of a subquery or, with none, every element of the second argument.
    Quantified {
        comparison: Comparison,
        all: bool,
        query: Option<Box<Query>>,
    },
    /// A value, a pattern and perhaps an escape character.
    Like {
        ignore_case: bool,
    },
    /// Perhaps an operand, then conditions and results in turn, then the `ELSE` value.
    Case {
        operand: bool,
    },
    Call(Box<Call>),
    Field(Name),
    Index,
    List,
    /// Keys and values in turn.
    Map,
    Struct(Vec<Name>),
    Row,
    Subquery(Box<Query>),
    Exists(Box<Query>),
}

/// A function or an operator.
pub struct Call {
    pub name: Name,
    pub star: bool,
    pub distinct: bool,
    pub ignore_nulls: bool,
    pub order: Vec<Order>,
    pub filter: Option<Expr>,
    pub over: Option<Window>,
}

impl Call {
    pub fn plain(name: Name) -> Self {
        Self {
            name,
            star: false,
            distinct: false,
            ignore_nulls: false,
            order: Vec::new(),
            filter: None,
            over: None,
        }
    }
}

pub struct Order {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Default)]
pub struct Window {
    pub base: Option<Name>,
    pub partition: Vec<Expr>,
    pub order: Vec<Order>,
    pub frame: Option<Frame>,
}

pub struct Frame {
    pub units: FrameUnits,
    pub bounds: [FrameBound; 2],
    /// One for each bound that has an offset.
    pub offsets: Vec<Expr>,
}

pub struct Query {
    pub recursive: bool,
    pub ctes: Vec<Cte>,
    pub body: Body,
    pub order: Ordering,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    pub span: Span,
}

pub enum Ordering {
    By(Vec<Order>),
    All { descending: bool, nulls_first: bool },
}

pub struct Cte {
    pub alias: Alias,
    pub query: Query,
}

pub struct Alias {
    pub name: Name,
    pub columns: Vec<Name>,
}

pub enum Body {
    Invalid,
    Select(Box<Select>),
    Nested(Box<Query>),
    /// Each row is a `Kind::Row`.
    Values(Vec<Expr>),
    Set {
        kind: SetKind,
        all: bool,
        by_name: bool,
        branches: Vec<(Body, Span)>,
    },
}

pub struct Select {
    pub distinct: Distinct,
    pub items: Vec<Item>,
    pub from: Vec<From>,
    pub filter: Option<Expr>,
    pub group: Grouping,
    pub having: Option<Expr>,
    pub windows: Vec<(Name, Window)>,
    pub qualify: Option<Expr>,
    pub span: Span,
}

pub enum Distinct {
    No,
    Rows,
    On(Vec<Expr>),
}

pub enum Item {
    /// `written` is the expression's text, where it needs one for a name.
    Expr {
        expr: Expr,
        alias: Option<Name>,
        written: String,
    },
    Star(Star),
}

pub struct Star {
    pub qualifier: Vec<Name>,
    pub exclude: Vec<Vec<Name>>,
    pub replace: Vec<(Name, Expr)>,
    pub rename: Vec<(Name, Name)>,
    pub span: Span,
}

pub enum Grouping {
    All,
    By(Vec<Group>),
}

/// One item of `GROUP BY`. Each inner list is a set of keys that come and go together.
pub enum Group {
    Sets(Vec<Vec<Expr>>),
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
}

/// One comma-separated item of `FROM`.
pub struct From {
    pub first: Table,
    pub joins: Vec<Join>,
}

pub struct Table {
    pub kind: TableKind,
    pub alias: Option<Alias>,
    pub span: Span,
}

pub enum TableKind {
    Invalid,
    Named(Vec<Name>),
    Derived(Box<Query>),
    /// The elements of a list, under a default name.
    Unnest {
        name: String,
        list: Expr,
        ordinality: bool,
    },
    Joined(Box<From>),
}

pub struct Join {
    pub style: JoinStyle,
    pub table: Table,
    pub on: On,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JoinStyle {
    Pairs(JoinKind),
    Semi,
    Anti,
}

pub enum On {
    Always,
    Condition(Expr),
    Using(Vec<Name>),
    Natural,
}
