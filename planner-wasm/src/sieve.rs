//! A filter as tests of single fields against constants. Statistics can answer these for a file, and
//! MongoDB and Neo4j can run them.
//!
//! Invariant: every row that the filter keeps passes the test. What cannot be tested always passes.

use std::ops::Range;

pub use crate::plan::Comparison;
use crate::{
    catalog::{Column, Table},
    plan::{ColumnId, Expr, Op},
    render::Template,
    types::Type,
    value::Value,
};

#[derive(Debug, Clone, Default)]
pub struct Sieve {
    pub test: Test,
    pub operands: Vec<(Operand, Type)>,
}

/// A column by its position in the table, or a struct's field inside it.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub column: usize,
    pub path: Vec<String>,
}

/// No test passes for NULL but `IsNull`.
#[derive(Debug, Clone)]
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    IsNull(Field),
    IsNotNull(Field),
    /// Only `=` and `<>` have several operands, or a list as one: they are `IN` and `NOT IN`.
    Compare {
        field: Field,
        comparison: Comparison,
        operands: Range<usize>,
    },
    Like {
        field: Field,
        pattern: Vec<Piece>,
        negated: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    Text(String),
    /// `_`
    One,
    /// `%`
    Many,
}

impl Default for Test {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

#[derive(Debug, Clone)]
pub enum Operand {
    Literal(Value),
    Param(usize),
    /// An expression for DuckDB that has one value for the whole query.
    Computed(Template),
}

impl Field {
    /// What the catalog says of it.
    pub fn facts<'a>(&self, table: &'a Table) -> Option<&'a Column> {
        self.path.iter().try_fold(&table.columns[self.column], |outer, name| {
            outer.fields.iter().find(|field| field.name == *name)
        })
    }

    pub(crate) fn of(expr: &Expr, position: &dyn Fn(ColumnId) -> Option<usize>) -> Option<Self> {
        match &expr.unwidened() {
            Expr { op: Op::Column(id), .. } => Some(Self { column: position(*id)?, path: Vec::new() }),
            Expr { op: Op::Field(name), args, .. } if matches!(args[0].ty, Type::Struct(_)) => {
                Self::of(&args[0], position)
                    .map(|outer| Self { path: [outer.path, vec![name.clone()]].concat(), ..outer })
            }
            _ => None,
        }
    }
}

struct Builder<'a> {
    position: &'a dyn Fn(ColumnId) -> Option<usize>,
    render: &'a mut dyn FnMut(&Expr) -> Template,
    operands: Vec<(Operand, Type)>,
    is_exact: bool,
}

impl Sieve {
    /// Also says whether it passes only the rows that the conditions keep.
    pub(crate) fn of<'a>(
        conditions: impl Iterator<Item = &'a Expr>,
        position: &dyn Fn(ColumnId) -> Option<usize>,
        render: &mut dyn FnMut(&Expr) -> Template,
    ) -> (Self, bool) {
        let mut builder = Builder { position, render, operands: Vec::new(), is_exact: true };
        let tests = conditions.map(|condition| builder.test(condition, true)).collect();
        let test = builder.combined(true, tests).unwrap_or_default();
        (Self { test, operands: builder.operands }, builder.is_exact)
    }
}

fn pieces(pattern: &str, escape: Option<char>) -> Option<Vec<Piece>> {
    let (mut pieces, mut rest) = (Vec::new(), pattern.chars());
    while let Some(c) = rest.next() {
        let literal =
            if Some(c) == escape { Some(rest.next()?) } else { Some(c).filter(|c| !"%_".contains(*c)) };
        match (literal, pieces.last_mut()) {
            (Some(c), Some(Piece::Text(text))) => text.push(c),
            (Some(c), _) => pieces.push(Piece::Text(c.into())),
            (None, _) if c == '_' => pieces.push(Piece::One),
            (None, Some(Piece::Many)) => {}
            (None, _) => pieces.push(Piece::Many),
        }
    }
    Some(pieces)
}

impl Builder<'_> {
    fn combined(&mut self, needs_all: bool, tests: Vec<Option<Test>>) -> Option<Test> {
        self.is_exact &= tests.iter().all(Option::is_some);
        match needs_all {
            true => Some(Test::All(tests.into_iter().flatten().collect())),
            false => tests.into_iter().collect::<Option<_>>().map(Test::Any),
        }
    }

    /// A test that passes where `condition` is `truth`.
    fn test(&mut self, condition: &Expr, truth: bool) -> Option<Test> {
        use Comparison::*;
        let as_wanted = |comparison: Comparison| if truth { comparison } else { comparison.negated() };
        match (&condition.op, &condition.args[..]) {
            (Op::Not, [inner]) => self.test(inner, !truth),
            (op @ (Op::And | Op::Or), terms) => {
                let tests = terms.iter().map(|term| self.test(term, truth)).collect();
                self.combined((*op == Op::And) == truth, tests)
            }
            (Op::IsNull, [value]) => {
                Field::of(value, self.position).map(if truth { Test::IsNull } else { Test::IsNotNull })
            }
            (Op::Column(_) | Op::Field(_), _) => self.compare(
                condition,
                Eq,
                &[Expr::literal(Value::Boolean(truth), Type::Boolean, condition.span)],
            ),
            (Op::Compare(comparison), [left, right]) if !comparison.is_null_safe() => {
                let (comparison, one) = (as_wanted(*comparison), std::slice::from_ref);
                self.compare(left, comparison, one(right))
                    .or_else(|| self.compare(right, comparison.flipped(), one(left)))
            }
            (Op::Between, [value, ends @ ..]) => {
                let tests = vec![
                    self.compare(value, as_wanted(GtEq), &ends[..1]),
                    self.compare(value, as_wanted(LtEq), &ends[1..]),
                ];
                self.combined(truth, tests)
            }
            (Op::InList, [value, items @ ..]) => self.compare(value, as_wanted(Eq), items),
            // The negation is true of NULL too, where the list is empty.
            (Op::Quantified { comparison: Eq, all: false }, [value, list])
                if truth && matches!(list.op, Op::Param(_)) =>
            {
                self.compare(value, Eq, std::slice::from_ref(list))
            }
            (Op::Like { ignore_case: false, escape }, [value, pattern]) => Some(Test::Like {
                field: Field::of(value, self.position)?,
                pattern: pieces(pattern.text()?, *escape)?,
                negated: !truth,
            }),
            _ => None,
        }
    }

    fn compare(&mut self, value: &Expr, comparison: Comparison, others: &[Expr]) -> Option<Test> {
        let is_ordered = !value.unwidened().ty.is_nested() && others.iter().all(Expr::is_constant);
        let (field, first) = (Field::of(value, self.position).filter(|_| is_ordered)?, self.operands.len());
        for other in others.iter().map(Expr::unwidened) {
            let operand = match &other.op {
                Op::Literal(value) => Operand::Literal(value.clone()),
                Op::Param(position) => Operand::Param(*position),
                _ => Operand::Computed((self.render)(other)),
            };
            self.operands.push((operand, other.ty.clone()));
        }
        Some(Test::Compare { field, comparison, operands: first..self.operands.len() })
    }
}
