//! Binds an expression by its kind.

use std::sync::Arc;

use super::Binder;
use crate::{
    diagnostic::{Code, Span},
    limits,
    names::Name,
    plan::{Comparison, Expr, Node, Op, Rel, Subquery, SubqueryKind},
    syntax::ast::{self, Kind},
    types::{Field, Type},
    value::Value,
};

impl<'a> Binder<'a> {
    pub(super) fn exprs(&mut self, exprs: &'a [ast::Expr]) -> Vec<Expr> {
        let mut bound = Vec::with_capacity(exprs.len());
        for expr in exprs {
            bound.push(self.expr(expr));
        }
        bound
    }

    pub(super) fn condition(&mut self, expr: &'a ast::Expr, what: &str) -> Expr {
        let mut condition = self.expr(expr);
        self.require(&mut condition, &Type::Boolean, what);
        condition
    }

    pub(super) fn expr(&mut self, expr: &'a ast::Expr) -> Expr {
        let bound = self.deeper(1, expr.span, |binder| match &expr.kind {
            // Operator chains are the deepest trees, so they get the smallest stack frames.
            Kind::Call(call) => binder.call(call, &expr.args, expr.span),
            _ => binder.other(expr),
        });
        match bound {
            Some(bound) if !bound.ty.is_nested() || bound.ty.is_bounded() => return bound,
            Some(_) => self.halt(expr.span, limits::NESTING, "levels, or 10000 fields, in one type"),
            None => {}
        }
        Expr::invalid(expr.span)
    }

    #[inline(never)]
    fn other(&mut self, ast::Expr { kind, args, span }: &'a ast::Expr) -> Expr {
        let span = *span;
        match kind {
            Kind::Call(call) => self.call(call, args, span),
            Kind::Invalid => {
                self.exprs(args);
                Expr::invalid(span)
            }
            Kind::Name(path) => self.clock_or_name(path, span),
            Kind::Null => Expr::literal(Value::Null, Type::Null, span),
            Kind::Boolean(truth) => Expr::literal(Value::Boolean(*truth), Type::Boolean, span),
            Kind::Number(written) => self.number(written, span),
            Kind::Text(text) => Expr::literal(Value::Text(text.clone()), Type::Text, span),
            Kind::Binary(bytes) => Expr::literal(Value::Binary(bytes.clone()), Type::Binary, span),
            Kind::Param(name) => self.param(name, span),
            Kind::Interval(unit) => {
                let amount = self.expr(&args[0]);
                self.interval(amount, unit.as_deref(), span)
            }
            Kind::Cast { ty, or_null } => {
                let value = self.expr(&args[0]);
                self.cast(value, ty, *or_null, span)
            }
            Kind::And => self.logic(Op::And, args, "an operand of AND", span),
            Kind::Or => self.logic(Op::Or, args, "an operand of OR", span),
            Kind::Not => self.logic(Op::Not, args, "the operand of NOT", span),
            Kind::IsNull => Expr::test(Op::IsNull, self.exprs(args), span),
            Kind::Compare(comparison) => self.compare(*comparison, &args[0], &args[1], span),
            Kind::Between => self.among(Op::Between, args, span),
            Kind::InList => self.in_list(args, span),
            &Kind::Quantified { comparison, all, query: None } => {
                self.against_list(comparison, all, args, span)
            }
            &Kind::Quantified { comparison, all, query: Some(ref query) } => {
                self.against_query(SubqueryKind::Quantified { comparison, all }, &args[0], query, span)
            }
            Kind::Like { ignore_case } => self.like(*ignore_case, args, span),
            Kind::Case { operand } => self.case(*operand, args, span),
            Kind::Field(name) => {
                let value = self.expr(&args[0]);
                self.field(value, name)
            }
            Kind::Index => self.index(args, span),
            Kind::List | Kind::Map | Kind::Struct(_) | Kind::Row => self.nested(kind, args, span),
            Kind::Subquery(query) => self.value_of(SubqueryKind::Scalar, query, span),
            Kind::Exists(query) => self.value_of(SubqueryKind::Exists, query, span),
        }
    }

    fn clock_or_name(&mut self, path: &[Name], span: Span) -> Expr {
        const CLOCKS: [&str; 5] =
            ["current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"];
        match path {
            [name]
                if let Some(clock) =
                    CLOCKS.iter().find(|clock| !name.quoted && name.text.eq_ignore_ascii_case(clock)) =>
            {
                self.apply(clock, Vec::new(), span)
            }
            _ => self.name(path, span),
        }
    }

    fn param(&mut self, name: &str, span: Span) -> Expr {
        match self.param_positions.get(name).filter(|_| self.open_views.is_empty()) {
            Some(&position) => {
                Expr::leaf(Op::Param(position), self.params[position].clone().unwrap_or(Type::Null), span)
            }
            None => self.error(Code::Unsupported, span, "a view cannot have parameters"),
        }
    }

    #[inline(never)]
    fn logic(&mut self, op: Op, args: &'a [ast::Expr], what: &str, span: Span) -> Expr {
        const LONG_LIST: usize = 16;
        let mut terms: Vec<Expr> = args.iter().map(|arg| self.condition(arg, what)).collect();
        // Every engine runs `x IN (1, 2, …)` far faster than `x = 1 OR x = 2 OR …`.
        let is_alternative = |term: &Expr| {
            term.op == Op::Compare(Comparison::Eq)
                && term.args[0] == terms[0].args[0]
                && term.args[1].value().is_some()
        };
        if op == Op::Or
            && terms.len() >= LONG_LIST
            && terms.iter().all(is_alternative)
            && !terms[0].is_volatile()
        {
            let value = terms[0].args[0].take();
            return Expr::test(
                Op::InList,
                [value].into_iter().chain(terms.iter_mut().map(|term| term.args[1].take())).collect(),
                span,
            );
        }
        Expr::test(op, terms, span)
    }

    #[inline(never)]
    fn like(&mut self, ignore_case: bool, args: &'a [ast::Expr], span: Span) -> Expr {
        let mut values = self.exprs(&args[..2]);
        for value in &mut values {
            self.require(value, &Type::Text, "each side of LIKE");
        }
        let escape = match args.get(2).map(|escape| (&escape.kind, escape.span)) {
            None => None,
            Some((Kind::Text(text), _)) if text.len() <= 1 && text != "\0" => text.chars().next(),
            Some((_, at)) => {
                return self.error(
                    Code::InvalidLiteral,
                    at,
                    "ESCAPE takes one ASCII character, as a literal",
                );
            }
        };
        if let (Some(escape), Some(pattern)) = (escape, values[1].text())
            && pattern.chars().rev().take_while(|c| *c == escape).count() % 2 == 1
        {
            return self.error(
                Code::InvalidLiteral,
                values[1].span,
                "a pattern cannot end in its escape character",
            );
        }
        Expr::test(Op::Like { ignore_case, escape }, values, span)
    }

    #[inline(never)]
    fn case(&mut self, operand: bool, args: &'a [ast::Expr], span: Span) -> Expr {
        let mut values = self.exprs(args);
        let (first_arm, last) = (usize::from(operand), values.len() - 1);
        let is_result = |at: usize| at == last || (at >= first_arm && (at - first_arm) % 2 == 1);
        let (results, tests): (Vec<_>, Vec<_>) =
            values.iter_mut().enumerate().partition(|(at, _)| is_result(*at));
        let [results, tests] =
            [results, tests].map(|part| part.into_iter().map(|(_, expr)| expr).collect::<Vec<_>>());
        if operand {
            self.comparable(tests, span);
        } else {
            tests.into_iter().for_each(|test| self.require(test, &Type::Boolean, "a condition of CASE"));
        }
        let ty = self.unify(results, "the results of CASE");
        Expr::new(Op::Case { operand }, values, ty, span)
    }

    #[inline(never)]
    fn index(&mut self, args: &'a [ast::Expr], span: Span) -> Expr {
        let mut values = self.exprs(args);
        let function = match (&values[0].ty, values[1].text()) {
            (Type::Struct(_), Some(text)) => {
                let name = Name { text: text.to_owned(), quoted: false, span: values[1].span };
                return Expr { span, ..self.field(values.remove(0), &name) };
            }
            (Type::Map(..), _) => "map_extract_value",
            (Type::Json, _) => "json_extract",
            (Type::List(_) | Type::Text | Type::Null, _) => "list_extract",
            (Type::Struct(_), None) => {
                return self.error(
                    Code::TypeMismatch,
                    values[1].span,
                    "a field's name must be a string literal",
                );
            }
            (other, _) => {
                return self.error(
                    Code::TypeMismatch,
                    span,
                    format!("a value of type {other} has no elements"),
                );
            }
        };
        self.apply(function, values, span)
    }

    #[inline(never)]
    fn nested(&mut self, kind: &Kind, args: &'a [ast::Expr], span: Span) -> Expr {
        let mut values = self.exprs(args);
        let (op, ty) = match kind {
            Kind::List => {
                (Op::List, Type::list(self.unify(values.iter_mut().collect(), "the elements of a list")))
            }
            Kind::Map => {
                let key = self.unify(values.iter_mut().step_by(2).collect(), "the keys of a map");
                let value = self.unify(values.iter_mut().skip(1).step_by(2).collect(), "the values of a map");
                (Op::Map, Type::Map(Arc::new(key), Arc::new(value)))
            }
            _ => {
                let name = |at: usize| {
                    if let Kind::Struct(names) = kind {
                        names[at].text.clone()
                    } else {
                        format!("f{}", at + 1)
                    }
                };
                let fields = values
                    .iter()
                    .enumerate()
                    .map(|(at, value)| Field { name: name(at), ty: value.ty.clone() });
                let Some(ty) = Type::structure(fields.collect()) else {
                    return self.error(
                        Code::DuplicateName,
                        span,
                        "a struct needs fields, with names that differ by more than case",
                    );
                };
                (Op::Struct, ty)
            }
        };
        Expr::new(op, values, ty, span)
    }

    #[inline(never)]
    fn value_of(&mut self, kind: SubqueryKind, query: &'a ast::Query, span: Span) -> Expr {
        let is_scalar = kind == SubqueryKind::Scalar;
        let Some(mut rel) = self.subquery(query, is_scalar.then_some(1)) else { return Expr::invalid(span) };
        let ty = match &mut *rel.node {
            Node::Output(columns) if is_scalar => columns[0].ty.clone(),
            node => {
                *node = Node::Output(Vec::new());
                Type::Boolean
            }
        };
        Expr::leaf(self.subquery_op(kind, rel, span), ty, span)
    }

    /// Binds a subquery that must give `width` columns, if that is known.
    pub(super) fn subquery(&mut self, query: &'a ast::Query, width: Option<usize>) -> Option<Rel> {
        let table = self.query(query);
        self.subquery_height = self.subquery_height.max(table.height + 2);
        match width.filter(|width| *width != table.columns.len()) {
            None => return Some(self.output(table, None)),
            Some(_) if table.open => {}
            Some(width) => {
                let message =
                    format!("this subquery gives {} columns, where {width} is needed", table.columns.len());
                self.error(Code::ColumnCount, query.span, message);
            }
        }
        None
    }

    pub(super) fn subquery_op(&self, kind: SubqueryKind, rel: Rel, identity: Span) -> Op {
        Op::Subquery(Box::new(Subquery { identity, kind, rel }))
    }
}
