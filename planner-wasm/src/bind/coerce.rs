//! Implicit conversions: finding one type for several values, and making each cast explicit.

use super::{Binder, literal};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    plan::{ColumnId, Expr, Op},
    types::Type,
    value::{Value, decimal},
};

/// A string literal takes the type that its place calls for.
pub(super) fn is_string(expr: &Expr) -> bool {
    expr.ty == Type::Text && expr.text().is_some()
}

/// The decimal type that holds a number: for a literal, only as many digits as it has.
pub(super) fn as_decimal(expr: &Expr) -> Option<Type> {
    match (expr.integer(), expr.text()) {
        (Some(number), _) => Some(Type::decimal(decimal::digit_count(number.into()), 0)),
        (_, Some(text)) => {
            literal::number(text.trim()).and_then(|(_, ty)| ty.digits()).map(|(w, s)| Type::decimal(w, s))
        }
        _ => expr.ty.digits().map(|(whole, scale)| Type::decimal(whole, scale)),
    }
}

/// The widest type of a family, which is what a parameter takes.
fn widest(ty: &Type) -> Type {
    ty.map_scalars(&|ty| match *ty {
        Type::Decimal(precision @ 29.., 0) => Type::Decimal(precision.max(38), 0),
        Type::Decimal(_, scale) => Type::Decimal(38, scale.max(10)),
        Type::Float32 => Type::Float64,
        _ if ty.is_integer() => Type::Int64,
        _ => ty.clone(),
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// The values become one column, as the arms of `CASE` do.
    Merge,
    /// Only their order matters, so a literal takes the other side's type whenever that holds it.
    Compare,
}

/// The type that all the values convert to, or the first that does not fit and the type before it.
pub(super) fn common_type<'e>(
    values: impl Iterator<Item = &'e Expr> + Clone,
    purpose: Purpose,
) -> Result<Type, (Type, &'e Expr)> {
    let adapts = |expr: &&Expr| {
        is_string(expr) || expr.integer().is_some() || (purpose == Purpose::Compare && expr.value().is_some())
    };
    let (strings, numbers) =
        (values.clone().filter(|e| is_string(e)), values.clone().filter(|e| adapts(e) && !is_string(e)));
    let mut common = Type::Null;
    for expr in values.filter(|expr| !adapts(expr)).chain(numbers).chain(strings) {
        let own = match (expr.value(), expr.text().filter(|_| is_string(expr))) {
            (_, Some(_)) if matches!(common, Type::Null | Type::Json) => Type::Text,
            (_, Some(text)) if Value::parse(text, &common).is_some() => continue,
            (_, Some(text)) if common == Type::Date && Value::parse(text, &Type::Timestamp).is_some() => {
                Type::Timestamp
            }
            (_, Some(text)) if common.is_numeric() => {
                literal::number(text.trim()).map_or(common.clone(), |(_, ty)| ty)
            }
            (_, Some(_)) => continue,
            (Some(value), _)
                if adapts(&expr) && common != Type::Null && value.convert(&expr.ty, &common).is_some() =>
            {
                continue;
            }
            _ if matches!(common, Type::Decimal(..)) => as_decimal(expr).unwrap_or(expr.ty.clone()),
            _ => expr.ty.clone(),
        };
        common = common.common(&own).ok_or((common, expr))?;
    }
    Ok(common)
}

impl Binder<'_> {
    pub(super) fn is_untyped_param(&self, expr: &Expr) -> bool {
        matches!(expr.op, Op::Param(_)) && expr.ty == Type::Null
    }

    /// Whether an earlier fault is the reason that this has no type.
    pub(super) fn is_poisoned(&self, expr: &Expr) -> bool {
        self.failed && expr.ty == Type::Null && !matches!(expr.op, Op::Literal(_) | Op::Param(_))
    }

    /// Converts an expression to a type that the caller has found it to fit.
    pub(super) fn coerce(&mut self, expr: &mut Expr, ty: &Type) {
        if expr.ty == *ty || *ty == Type::Null {
            return;
        }
        if expr.ty == Type::Int64 && ty.is_numeric() && !ty.is_integer() {
            self.widen_params(expr, ty);
        }
        if let Some(&(position, is_element)) = expr.column().and_then(|id| self.param_columns.get(&id)) {
            self.demand(position, &if is_element { Type::list(ty.clone()) } else { ty.clone() }, expr.span);
        }
        let is_written_out = |text: &str| text.trim_start().starts_with(['[', '{']);
        match (&expr.op, ty) {
            (Op::Literal(Value::Text(text)), _) if ty.is_nested() && !is_written_out(text) => {
                let fault = literal::invalid_literal(text, ty, expr.span);
                expr.op =
                    self.report(fault.help("to look for a value in a list, write value = ANY(list)")).op;
            }
            (Op::Param(position), _) if expr.ty == Type::Null => self.demand(*position, ty, expr.span),
            (Op::Literal(Value::Text(text)), _)
                if expr.ty == Type::Text && *ty != Type::Binary && !ty.is_nested() =>
            {
                expr.op = match Value::parse(text, ty) {
                    Some(value) => Op::Literal(value),
                    None => self.report(literal::invalid_literal(text, ty, expr.span)).op,
                };
            }
            (Op::Literal(value), _) if let Some(converted) = value.convert(&expr.ty, ty) => {
                expr.op = Op::Literal(converted)
            }
            (Op::List, Type::List(element)) => {
                expr.args.iter_mut().for_each(|item| self.coerce(item, element))
            }
            _ => {
                let span = expr.span;
                *expr = Expr::new(Op::Cast { or_null: false }, vec![expr.take()], Type::Null, span);
            }
        }
        expr.ty = ty.clone();
    }

    /// Lets the uses of a column type the parameter that it holds, or whose elements it holds.
    pub(super) fn note_param(&mut self, column: ColumnId, value: &Expr, is_element: bool) {
        if let Op::Param(position) = value.op
            && self.params[position].is_none()
            && self.types[column.index()] == Type::Null
        {
            self.param_columns.insert(column, (position, is_element));
        }
    }

    /// In `price > :half * 2`, it is the comparison that tells what the parameter may hold.
    fn widen_params(&mut self, sum: &Expr, ty: &Type) {
        let mut pending = vec![sum];
        while let Some(term) = pending.pop() {
            match &term.op {
                Op::Param(position) if self.params[*position].is_none() => {
                    self.demand(*position, ty, term.span)
                }
                Op::Call(callee)
                    if matches!(callee.function.name, "+" | "-" | "*") && term.ty == Type::Int64 =>
                {
                    pending.extend(&term.args)
                }
                _ => {}
            }
        }
    }

    fn demand(&mut self, position: usize, ty: &Type, span: Span) {
        let (name, earlier) = (&self.parsed.params[position], &self.demands[position]);
        let element = if let Type::List(element) = ty { element } else { ty };
        let message = match earlier.common(&widest(ty)) {
            _ if element.is_nested() => {
                format!("the parameter {name} would be a {ty}, which cannot be passed")
            }
            Some(both) => return self.demands[position] = both,
            None => format!("the parameter {name} is used as {ty} here, and as {earlier} before"),
        };
        self.report(
            Diagnostic::at(Code::ParameterConflict, span, message).help("use another parameter, or a CAST"),
        );
    }

    /// Converts values to one type. `what` names them in the error, as in "the results of CASE".
    pub(super) fn unify(&mut self, mut values: Vec<&mut Expr>, what: &str) -> Type {
        match common_type(values.iter().map(|value| &**value), Purpose::Merge) {
            Ok(ty) => {
                values.iter_mut().for_each(|value| self.coerce(value, &ty));
                ty
            }
            Err((common, odd)) => {
                let message =
                    format!("{what} must have one type, but this is {} and another is {common}", odd.ty);
                self.report(
                    Diagnostic::at(Code::TypeMismatch, odd.span, message).help("convert one with CAST"),
                )
                .ty
            }
        }
    }

    /// Converts a value to the type that a clause needs.
    pub(super) fn require(&mut self, expr: &mut Expr, ty: &Type, what: &str) {
        if is_string(expr) || expr.ty.common(ty).as_ref() == Some(ty) {
            return self.coerce(expr, ty);
        }
        let fault =
            Diagnostic::at(Code::TypeMismatch, expr.span, format!("{what} must be {ty}, not {}", expr.ty));
        let is_count = *ty == Type::Boolean && expr.ty.is_numeric();
        *expr = self.report(if is_count { fault.help("compare it, as in x <> 0") } else { fault });
    }
}
