//! Literals and explicit casts.

use super::Binder;
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    plan::{Expr, Op},
    types::Type,
    value::{Interval, Value, decimal, time},
};

/// A whole number is an int64 if it fits, one with an exponent a float64, and any other a decimal.
pub(super) fn number(written: &str) -> Option<(Value, Type)> {
    let ty = if written.contains(['e', 'E']) {
        Type::Float64
    } else if written.parse::<i64>().is_ok() {
        Type::Int64
    } else {
        let exact = decimal::split(written).and_then(|(digits, scale)| {
            let scale = u8::try_from(scale).ok()?;
            let precision = decimal::digit_count(digits).max(scale);
            (precision <= Type::MAX_PRECISION).then_some(Type::Decimal(precision, scale))
        });
        exact?
    };
    Some((Value::parse(written, &ty)?, ty))
}

pub(super) fn invalid_literal(text: &str, ty: &Type, span: Span) -> Diagnostic {
    let shown: String = text.chars().take(60).collect();
    let fault = Diagnostic::at(Code::InvalidLiteral, span, format!("'{shown}' is not a valid {ty}"));
    match ty {
        Type::Date => fault.help("write a date as '2024-03-10'"),
        Type::Time => fault.help("write a time as '14:30:00', to the microsecond at most"),
        Type::Timestamp | Type::Timestamptz => {
            fault.help("write '2024-03-10 14:30:00', to the microsecond at most")
        }
        Type::Interval => fault.help("write an interval as '90 days' or '1 hour 30 minutes'"),
        _ => fault,
    }
}

impl Binder<'_> {
    pub(super) fn number(&mut self, written: &str, span: Span) -> Expr {
        match number(written) {
            Some((value, ty)) => Expr::literal(value, ty, span),
            None => {
                let fault = Diagnostic::at(Code::InvalidLiteral, span, "this number is out of range");
                self.report(
                    fault.help("a decimal has at most 38 digits; an exponent, as in 1e40, makes a float64"),
                )
            }
        }
    }

    #[inline(never)]
    pub(super) fn interval(&mut self, amount: Expr, unit: Option<&str>, span: Span) -> Expr {
        let (Some(unit), false) = (unit, amount.op == Op::Invalid) else {
            return self.cast(amount, &Type::Interval, false, span);
        };
        let Some(unit) = Interval::unit(unit) else {
            return self.error(Code::InvalidLiteral, span, format!("{unit} is not a unit of an interval"));
        };
        if amount.value().is_some() && amount.ty != Type::Null {
            let text = amount.value().map(|value| value.text(&amount.ty)).unwrap_or_default();
            return match Interval::of(text.trim(), unit) {
                Some(interval) => Expr::literal(Value::Interval(interval), Type::Interval, span),
                None => self.error(
                    Code::InvalidLiteral,
                    amount.span,
                    format!("this is not a valid number of {unit}s"),
                ),
            };
        }
        let one =
            Expr::literal(Value::Interval(Interval::of("1", unit).unwrap_or_default()), Type::Interval, span);
        self.apply("*", vec![one, amount], span)
    }

    #[inline(never)]
    pub(super) fn cast(&mut self, mut value: Expr, ty: &Type, or_null: bool, span: Span) -> Expr {
        if let (Op::Param(position), Type::Null, Some((29.., _))) = (&value.op, &value.ty, ty.digits()) {
            // The usual ten places would leave no room for the digits that the cast asks for.
            self.demands[*position] = self.demands[*position].common(ty).unwrap_or(ty.clone());
            value.ty = ty.clone();
        } else if self.is_untyped_param(&value) {
            let wanted =
                if or_null || ty.is_nested() && !matches!(ty, Type::List(_)) { &Type::Text } else { ty };
            self.coerce(&mut value, wanted);
        }
        if !value.ty.casts_to(ty) {
            self.error(Code::InvalidCast, span, format!("cannot cast {} to {ty}", value.ty));
            return Expr::leaf(Op::Invalid, ty.clone(), span);
        }
        if value.ty == *ty && value.text().is_none() {
            return Expr { span, ..value };
        }
        let folded = match (value.text().filter(|_| value.ty == Type::Text), value.value()) {
            (Some(text), _) if *ty != Type::Binary && !ty.is_nested() => {
                let parsed = Value::parse(text, ty);
                if parsed.is_none() && !or_null && !is_left_to_the_engine(text, ty) {
                    self.report(invalid_literal(text, ty, value.span));
                }
                parsed
            }
            (None, Some(literal)) => literal.convert(&value.ty, ty),
            _ => None,
        };
        match folded {
            Some(folded) => Expr::literal(folded, ty.clone(), span),
            None => Expr::new(Op::Cast { or_null }, vec![value], ty.clone(), span),
        }
    }
}

/// Whether a cast of this text can work though `Value::parse` refuses it: it rounds, or names a zone.
fn is_left_to_the_engine(text: &str, ty: &Type) -> bool {
    let text = text.trim();
    match ty.digits() {
        Some((whole, _)) => text.parse::<f64>().is_ok_and(|number| number.abs() < 10f64.powi(whole.into())),
        None if ty.is_instant() => {
            let without_zone =
                text.rsplit_once(' ').filter(|(_, zone)| zone.starts_with(char::is_alphabetic));
            time::parse_timestamp(without_zone.map_or(text, |(rest, _)| rest)).is_some()
        }
        None => false,
    }
}
