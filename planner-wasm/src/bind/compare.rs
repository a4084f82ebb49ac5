//! Comparisons of every form: `=`, `BETWEEN`, `IN`, `ANY` and `ALL`, on values, rows and subqueries.

use super::{
    Binder,
    coerce::{Purpose, common_type},
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    plan::{Comparison, Expr, Node, Op, SubqueryKind},
    syntax::ast,
    types::Type,
    value::Value,
};

impl<'a> Binder<'a> {
    /// Makes values comparable. `span` is the whole comparison.
    pub(super) fn comparable(&mut self, mut values: Vec<&mut Expr>, span: Span) {
        self.check_float32(&values, span);
        let common = match common_type(values.iter().map(|value| &**value), Purpose::Compare) {
            Ok(common) => common,
            Err((common, odd)) => {
                let first_is_odd = std::ptr::eq(odd, &*values[0]);
                let (left, right) = if first_is_odd { (&odd.ty, &common) } else { (&common, &odd.ty) };
                let at = if values.len() == 2 { span } else { odd.span };
                let fault =
                    Diagnostic::at(Code::TypeMismatch, at, format!("cannot compare {left} with {right}"));
                let number = odd.value().filter(|_| common == Type::Text && odd.ty.digits().is_some());
                self.report(match number {
                    Some(number) => fault.did_you_mean(odd.span, format!("'{}'", number.text(&odd.ty))),
                    None => fault.help("convert one side with CAST"),
                });
                return;
            }
        };
        let overflows = |value: &&mut Expr| {
            let fits = value.value().is_some_and(|literal| literal.convert(&value.ty, &common).is_some());
            value.ty.digits().is_some() && common.digits().is_some() && !fits && !value.ty.widens_to(&common)
        };
        let needs_key = values.iter().any(overflows);
        // With no type that holds them all, a parameter takes that of the value under test.
        let tested = values[0].ty.clone();
        for value in &mut values {
            if needs_key && self.is_untyped_param(value) {
                self.coerce(value, &tested);
            }
            if !needs_key || value.ty.digits().is_none() {
                self.coerce(value, &common);
            }
            if needs_key {
                let (ty, span) = (value.ty.clone(), value.span);
                **value = Expr::new(Op::ExactKey, vec![value.take()], ty, span);
            }
        }
    }

    fn check_float32(&mut self, values: &[&mut Expr], span: Span) {
        if values.iter().all(|value| value.ty != Type::Float32) {
            return;
        }
        for value in values.iter().filter(|value| value.ty != Type::Float32) {
            let Some(Value::Float(number)) = value.value().and_then(|v| v.convert(&value.ty, &Type::Float64))
            else {
                continue;
            };
            if f64::from(number.0 as f32) != number.0 && !number.0.is_nan() {
                let (written, stored) = (number.0, f64::from(number.0 as f32));
                let message =
                    format!("a float32 cannot hold {written}: the nearest that it holds is {stored}");
                let fault = Diagnostic::at(Code::InexactFloatComparison, span, message);
                self.report(fault.did_you_mean(value.span, format!("CAST({written} AS REAL)")));
            }
        }
    }

    #[inline(never)]
    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Expr {
        if matches!((&left.kind, &right.kind), (ast::Kind::Row, ast::Kind::Row)) {
            let left = self.exprs(&left.args);
            return self.compare_rows(comparison, left, right, span);
        }
        let (left, right) = (self.expr(left), self.expr(right));
        self.compare_values(comparison, left, right, span)
    }

    pub(super) fn compare_values(
        &mut self,
        comparison: Comparison,
        mut left: Expr,
        mut right: Expr,
        span: Span,
    ) -> Expr {
        let is_null = |expr: &Expr| expr.value() == Some(&Value::Null) && expr.ty == Type::Null;
        if !comparison.is_null_safe() && (is_null(&left) || is_null(&right)) {
            let fault = Diagnostic::at(Code::NullComparison, span, "a comparison with NULL is never true");
            let tail = Span { start: left.span.end, end: right.span.end };
            self.report(match comparison {
                Comparison::Eq if is_null(&right) => fault.help("write IS NULL").fix(tail, " IS NULL"),
                Comparison::NotEq if is_null(&right) => {
                    fault.help("write IS NOT NULL").fix(tail, " IS NOT NULL")
                }
                _ => fault.help("test for it with IS NULL"),
            });
        }
        self.comparable(vec![&mut left, &mut right], span);
        Expr::test(Op::Compare(comparison), vec![left, right], span)
    }

    /// `(a, b) < (c, d)` is `a < c OR (a = c AND b < d)`.
    fn compare_rows(
        &mut self,
        comparison: Comparison,
        left: Vec<Expr>,
        right: &'a ast::Expr,
        span: Span,
    ) -> Expr {
        const WIDEST_ORDERED_ROW: usize = 32;
        if !matches!(right.kind, ast::Kind::Row) || left.len() != right.args.len() || left.is_empty() {
            return self.error(
                Code::ColumnCount,
                right.span,
                format!("this must be a row of {} values", left.len()),
            );
        }
        let pairs = left.into_iter().zip(self.exprs(&right.args));
        let mut tests: Vec<Expr> =
            pairs.map(|(left, right)| self.compare_values(comparison, left, right, span)).collect();
        let strict = match comparison {
            Comparison::Eq | Comparison::NotDistinct => return Expr::connect(Op::And, tests, span),
            Comparison::NotEq | Comparison::Distinct => return Expr::connect(Op::Or, tests, span),
            Comparison::Lt | Comparison::LtEq => Comparison::Lt,
            Comparison::Gt | Comparison::GtEq => Comparison::Gt,
        };
        if tests.len() > WIDEST_ORDERED_ROW {
            self.halt(span, WIDEST_ORDERED_ROW, "values in a row compared by order");
        }
        if !self.may_repeat(&tests, span) {
            return Expr::invalid(span);
        }
        let last = tests.pop().unwrap_or(Expr::invalid(span));
        tests.into_iter().rfold(last, |rest, test| {
            let tied = Expr::test(
                Op::And,
                vec![Expr { op: Op::Compare(Comparison::Eq), ..test.clone() }, rest],
                span,
            );
            Expr::test(Op::Or, vec![Expr { op: Op::Compare(strict), ..test }, tied], span)
        })
    }

    /// Whether values may be computed twice, which a row comparison does.
    fn may_repeat(&mut self, values: &[Expr], span: Span) -> bool {
        if values.iter().any(|value| value.has_subquery() || value.is_volatile()) {
            self.error(
                Code::Unsupported,
                span,
                "a subquery or a random value is not supported in this row comparison",
            );
            return false;
        }
        self.spend(values.iter().map(|value| value.nodes().count()).sum(), span)
    }

    #[inline(never)]
    pub(super) fn in_list(&mut self, args: &'a [ast::Expr], span: Span) -> Expr {
        if matches!(args[0].kind, ast::Kind::Row) {
            let (row, mut tests) = (self.exprs(&args[0].args), Vec::new());
            for candidate in &args[1..] {
                if !self.may_repeat(&row, span) {
                    return Expr::invalid(span);
                }
                tests.push(self.compare_rows(Comparison::Eq, row.clone(), candidate, span));
            }
            return Expr::connect(Op::Or, tests, span);
        }
        self.among(Op::InList, args, span)
    }

    /// A test whose operands are all compared with one another.
    pub(super) fn among(&mut self, op: Op, args: &'a [ast::Expr], span: Span) -> Expr {
        let mut values = self.exprs(args);
        self.comparable(values.iter_mut().collect(), span);
        Expr::test(op, values, span)
    }

    #[inline(never)]
    pub(super) fn against_list(
        &mut self,
        comparison: Comparison,
        all: bool,
        args: &'a [ast::Expr],
        span: Span,
    ) -> Expr {
        let is_in = matches!((comparison, all), (Comparison::Eq, false) | (Comparison::NotEq, true));
        let (mut value, mut list) = (self.expr(&args[0]), self.expr(&args[1]));
        if is_in && list.op == Op::List && !list.args.is_empty() {
            let mut values: Vec<Expr> = [value].into_iter().chain(list.args).collect();
            self.comparable(values.iter_mut().collect(), span);
            let test = Expr::test(Op::InList, values, span);
            return if all { Expr::test(Op::Not, vec![test], span) } else { test };
        }
        let element = match &list.ty {
            Type::List(element) => (**element).clone(),
            Type::Null => Type::Null,
            other => {
                let fault = Diagnostic::at(
                    Code::TypeMismatch,
                    list.span,
                    format!("this must be a list, not {other}"),
                );
                return self.report(fault.help("write the values in parentheses, as in x IN (1, 2)"));
            }
        };
        let mut element = Expr::leaf(Op::Invalid, element, list.span);
        self.comparable(vec![&mut value, &mut element], span);
        if value.op == Op::ExactKey {
            value = value.args.remove(0);
            element.ty = value.ty.common(&element.ty).unwrap_or(Type::Null);
            self.coerce(&mut value, &element.ty);
        }
        self.coerce(&mut list, &Type::list(element.ty.common(&value.ty).unwrap_or(Type::Null).settled()));
        Expr::test(Op::Quantified { comparison, all }, vec![value, list], span)
    }

    #[inline(never)]
    pub(super) fn against_query(
        &mut self,
        kind: SubqueryKind,
        left: &'a ast::Expr,
        query: &'a ast::Query,
        span: Span,
    ) -> Expr {
        let is_row = matches!(left.kind, ast::Kind::Row);
        let mut values = self.exprs(if is_row { &left.args } else { std::slice::from_ref(left) });
        if is_row && kind != SubqueryKind::IN {
            return self.error(
                Code::Unsupported,
                span,
                "a row with ANY or ALL is not supported: use IN or EXISTS",
            );
        }
        let Some(mut rel) = self.subquery(query, Some(values.len())) else { return Expr::invalid(span) };
        if values.len() > 1 && !rel.outer_columns().is_empty() {
            let fault =
                Diagnostic::at(Code::Unsupported, span, "a row IN a correlated subquery is not supported");
            return self.report(fault.help("use EXISTS"));
        }
        if let Node::Output(columns) = &mut *rel.node {
            for (value, column) in values.iter_mut().zip(columns) {
                self.comparable(vec![value, column], span);
            }
        }
        Expr::test(self.subquery_op(kind, rel, span), values, span)
    }
}
