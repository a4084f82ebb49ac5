//! A file request's filter as tests that statistics can answer.
//!
//! Invariant: every row that the filter keeps passes the test. What cannot be tested always passes.

use std::ops::Range;

pub use crate::plan::Comparison;
use crate::{
    plan::{Expr, Node, Op, Rel, Scan},
    render::Template,
    types::Type,
    value::Value,
};

#[derive(Debug, Clone, Default)]
pub struct Sieve {
    pub test: Test,
    pub operands: Vec<(Operand, Type)>,
}

/// Columns are positions in the table.
#[derive(Debug, Clone)]
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    IsNull(usize),
    IsNotNull(usize),
    /// It holds with any of the operands or, where one is a list, with any of its elements.
    Compare {
        column: usize,
        comparison: Comparison,
        operands: Range<usize>,
    },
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

struct Builder<'a> {
    scan: &'a Scan,
    operands: Vec<(Operand, Type)>,
    render: &'a mut dyn FnMut(&Expr) -> Template,
}

pub(crate) fn of(mut rel: &Rel, render: &mut dyn FnMut(&Expr) -> Template) -> Sieve {
    let mut conditions = Vec::new();
    while let Node::Filter(own) = &*rel.node {
        conditions.extend(own);
        rel = &rel.inputs[0];
    }
    let Node::Scan(scan) = &*rel.node else { return Sieve::default() };
    let mut builder = Builder { scan, operands: Vec::new(), render };
    let tests = conditions.into_iter().filter_map(|condition| builder.test(condition, true)).collect();
    Sieve { test: Test::All(tests), operands: builder.operands }
}

impl Builder<'_> {
    fn column(&self, expr: &Expr) -> Option<usize> {
        let id = expr.unwidened().column()?;
        self.scan.columns.iter().find(|(own, _)| *own == id).map(|(_, at)| *at)
    }

    /// A test that passes where `condition` is `truth`.
    fn test(&mut self, condition: &Expr, truth: bool) -> Option<Test> {
        use Comparison::*;
        let as_wanted = |comparison: Comparison| if truth { comparison } else { comparison.negated() };
        let combined = |is_and: bool, tests: Vec<Option<Test>>| match is_and == truth {
            true => Some(Test::All(tests.into_iter().flatten().collect())),
            false => tests.into_iter().collect::<Option<_>>().map(Test::Any),
        };
        match (&condition.op, &condition.args[..]) {
            (Op::Not, [inner]) => self.test(inner, !truth),
            (op @ (Op::And | Op::Or), terms) => {
                combined(*op == Op::And, terms.iter().map(|term| self.test(term, truth)).collect())
            }
            (Op::IsNull, [value]) => {
                self.column(value).map(if truth { Test::IsNull } else { Test::IsNotNull })
            }
            (Op::Column(_), _) => self.with_literal(condition, Eq, Value::Boolean(truth), Type::Boolean),
            (Op::Compare(comparison), [left, right]) if !comparison.is_null_safe() => {
                let comparison = as_wanted(*comparison);
                self.compare(left, comparison, &[right])
                    .or_else(|| self.compare(right, comparison.flipped(), &[left]))
            }
            (Op::Between, [value, low, high]) => combined(
                true,
                vec![
                    self.compare(value, as_wanted(GtEq), &[low]),
                    self.compare(value, as_wanted(LtEq), &[high]),
                ],
            ),
            (Op::InList, [value, items @ ..]) if truth => {
                self.compare(value, Eq, &items.iter().collect::<Vec<_>>())
            }
            (Op::InList, [value, items @ ..]) => combined(
                false,
                items.iter().take(100).map(|item| self.compare(value, NotEq, &[item])).collect(),
            ),
            (Op::Quantified { comparison, all: false }, [value, list])
                if truth && matches!(list.op, Op::Param(_)) && !comparison.is_null_safe() =>
            {
                self.compare(value, *comparison, &[list])
            }
            (Op::Like { ignore_case: false, escape: None }, [value, pattern]) if truth => {
                let prefix = pattern.text()?.split(['%', '_']).next()?.as_bytes();
                // No text holds the byte 255, so every text with the prefix sorts before this.
                let ends = [(GtEq, prefix.to_vec()), (Lt, [prefix, b"\xff"].concat())];
                combined(
                    true,
                    ends.map(|(comparison, end)| {
                        self.with_literal(value, comparison, Value::Binary(end), Type::Binary)
                    })
                    .into(),
                )
            }
            _ => None,
        }
    }

    fn with_literal(
        &mut self,
        value: &Expr,
        comparison: Comparison,
        literal: Value,
        ty: Type,
    ) -> Option<Test> {
        self.compare(value, comparison, &[&Expr::literal(literal, ty, value.span)])
    }

    fn compare(&mut self, value: &Expr, comparison: Comparison, others: &[&Expr]) -> Option<Test> {
        let is_ordered = !value.ty.is_nested() || value.op == Op::ExactKey;
        let column =
            self.column(value).filter(|_| is_ordered && others.iter().all(|other| other.is_constant()))?;
        let first = self.operands.len();
        for other in others.iter().map(|other| other.unwidened()) {
            let operand = match &other.op {
                Op::Literal(value) => Operand::Literal(value.clone()),
                Op::Param(position) => Operand::Param(*position),
                _ => Operand::Computed((self.render)(other)),
            };
            self.operands.push((operand, other.ty.clone()));
        }
        Some(Test::Compare { column, comparison, operands: first..self.operands.len() })
    }
}
