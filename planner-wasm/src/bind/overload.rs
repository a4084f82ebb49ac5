//! Chooses the signature that takes some arguments most cheaply, and converts them to it.

use std::sync::Arc;

use super::{
    Binder,
    coerce::{Purpose, as_decimal, common_type, is_string},
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    functions::{Callee, Constness, Entry, Pattern, Shape},
    plan::{Expr, Op},
    types::Type,
    value::{Interval, Value},
};

/// The types that `T` and `U` stand for.
type Variables = [Type; 2];

/// How far an implicit conversion strays from the value's own type.
fn conversion_cost(from: &Type, to: &Type) -> Option<u32> {
    use Type::*;
    Some(match (from, to) {
        _ if from == to => 0,
        (Null, Text) => 1,
        (Null, _) => 2,
        (Int8 | Int16 | Int32, Int64) | (Float32, Float64) => 1,
        (Date, Timestamp) | (Timestamp, Timestamptz) => 2,
        (Date, Timestamptz) => 3,
        (_, Float64) if from.is_numeric() => 5,
        (Json, Text) | (Int8 | Int16 | Int32 | Int64 | Decimal(_, 0), Decimal(38, 0)) => 4,
        (Text, Json) => 6,
        (List(from), List(to)) => conversion_cost(from, to)?,
        _ => return None,
    })
}

fn cost(pattern: &Pattern, arg: &Expr) -> Option<u32> {
    let string = arg.text().filter(|_| is_string(arg));
    match (pattern, string) {
        (Pattern::Exactly(Type::Text), Some(_)) => Some(0),
        (Pattern::Exactly(Type::Binary), Some(_)) => Some(30),
        (Pattern::Exactly(ty), Some(text)) => Value::parse(text, ty).map(|_| 20),
        (Pattern::Decimal, Some(_)) => as_decimal(arg).map(|_| 21),
        (Pattern::Unit, _) => matches!(arg.ty, Type::Text | Type::Null).then_some(0),
        (Pattern::Part | Pattern::Picture, _) => string.map(|_| 0),
        _ => type_cost(pattern, &arg.ty),
    }
}

fn type_cost(pattern: &Pattern, ty: &Type) -> Option<u32> {
    match (pattern, ty) {
        (Pattern::Exactly(wanted), _) => conversion_cost(ty, wanted),
        (Pattern::Any, _) => Some(8),
        (Pattern::Variable(_), _) | (Pattern::Decimal, Type::Decimal(..)) => Some(0),
        (Pattern::Decimal, _) if ty.is_integer() => Some(3),
        (_, Type::Null) => Some(2),
        (Pattern::List(element), Type::List(ty)) => type_cost(element, ty),
        (Pattern::Map(..), Type::Map(..)) => Some(0),
        _ => None,
    }
}

/// Finds the part of a type that stands where a variable does in its pattern.
fn part_at(pattern: &Pattern, ty: &Type, variable: usize) -> Option<Type> {
    match (pattern, ty) {
        (Pattern::Variable(found), _) if *found == variable => Some(ty.clone()),
        (Pattern::List(element), Type::List(ty)) => part_at(element, ty, variable),
        (Pattern::Map(key, value), Type::Map(k, v)) => {
            part_at(key, k, variable).or(part_at(value, v, variable))
        }
        _ => None,
    }
}

fn solve(shape: &Shape, args: &[Expr], variable: usize) -> Option<Type> {
    let uses = || args.iter().enumerate().map(|(at, arg)| (&shape.param(at).pattern, arg));
    let is_whole = |pattern: &Pattern| *pattern == Pattern::Variable(variable);
    let inner = uses().filter(|(pattern, _)| !is_whole(pattern));
    let parts: Vec<Expr> = inner
        .filter_map(|(pattern, arg)| {
            Some(Expr::leaf(Op::Invalid, part_at(pattern, &arg.ty, variable)?, arg.span))
        })
        .collect();
    let whole = uses().filter(|(pattern, _)| is_whole(pattern)).map(|(_, arg)| arg);
    common_type(parts.iter().chain(whole), Purpose::Merge).ok()
}

/// The type that a pattern gives to an argument, or to the result.
fn instantiate(pattern: &Pattern, variables: &Variables, arg: Option<&Expr>) -> Type {
    let inner = |pattern| instantiate(pattern, variables, None);
    match pattern {
        Pattern::Exactly(ty) => ty.clone(),
        Pattern::Variable(variable) => variables[*variable].clone(),
        Pattern::List(element) => Type::list(inner(element)),
        Pattern::Map(key, value) => Type::Map(Arc::new(inner(key)), Arc::new(inner(value))),
        Pattern::Unit => Type::Text,
        Pattern::Decimal => arg.and_then(as_decimal).unwrap_or(Type::FREE_DECIMAL),
        _ => Type::Null,
    }
}

/// `None` when a product's scale would pass 38.
fn result_type(pattern: &Pattern, variables: &Variables, args: &[Expr]) -> Option<Type> {
    let digits = |at: usize| args.get(at).and_then(|arg| arg.ty.digits()).unwrap_or_default();
    let ((whole, scale), (other_whole, other_scale)) = (digits(0), digits(1));
    Some(match pattern {
        Pattern::DecimalTotal => Type::Decimal(Type::MAX_PRECISION, scale),
        Pattern::DecimalWhole => Type::decimal(whole + 1, 0),
        Pattern::DecimalRounded => {
            Type::decimal(whole + 1, args[1].integer().unwrap_or(scale.into()).clamp(0, scale.into()) as u8)
        }
        Pattern::DecimalCommon => Type::decimal(whole.max(other_whole), scale.max(other_scale)),
        Pattern::DecimalSum => Type::decimal(whole.max(other_whole) + 1, scale.max(other_scale)),
        Pattern::DecimalProduct if scale + other_scale > Type::MAX_PRECISION => return None,
        Pattern::DecimalProduct => Type::decimal(whole + other_whole, scale + other_scale),
        _ => instantiate(pattern, variables, args.first()),
    })
}

impl Binder<'_> {
    /// Converts the arguments in place. `None` means that a fault is reported, now or earlier.
    #[inline(never)]
    pub(super) fn overload(
        &mut self,
        entry: &'static Entry,
        args: &mut [Expr],
        span: Span,
    ) -> Option<(Callee, Type)> {
        if args.iter().any(|arg| self.is_poisoned(arg)) {
            return None;
        }
        let mut best: Option<(u32, Callee, &Shape, Variables)> = None;
        for (callee, shape) in entry.overloads().filter(|(_, shape)| shape.takes(args.len())) {
            let total = args
                .iter()
                .enumerate()
                .map(|(at, arg)| cost(&shape.param(at).pattern, arg))
                .sum::<Option<u32>>();
            if let Some(total) = total.filter(|total| best.as_ref().is_none_or(|best| *total < best.0))
                && let (Some(t), Some(u)) = (solve(shape, args, 0), solve(shape, args, 1))
            {
                best = Some((total, callee, shape, [t, u]));
            }
        }
        let Some((_, callee, shape, variables)) = best else {
            self.report(mismatch(entry, args, span));
            return None;
        };
        for (at, arg) in args.iter_mut().enumerate() {
            let param = shape.param(at);
            self.coerce(arg, &instantiate(&param.pattern, &variables, Some(arg)));
            if let Some(need) = unmet(&param.pattern, param.constness, arg) {
                self.error(
                    Code::WrongArguments,
                    arg.span,
                    format!("this argument of {} must be {need}", callee.function.name),
                );
                return None;
            }
        }
        let ty = result_type(&shape.result, &variables, args);
        if ty.is_none() {
            let fault = Diagnostic::at(
                Code::TypeMismatch,
                span,
                "this product would have more than 38 decimal places",
            );
            self.report(fault.help("ROUND one side, or CAST it to DOUBLE"));
        }
        Some((callee, ty?))
    }
}

/// What an argument of the right type still lacks. A unit is given its usual spelling.
fn unmet(pattern: &Pattern, constness: Constness, arg: &mut Expr) -> Option<&'static str> {
    if *pattern == Pattern::Unit && arg.value().is_some() {
        let Some(unit) = arg.text().and_then(|text| Interval::unit(&text.to_lowercase())) else {
            return Some("a unit of time, such as 'year', 'quarter', 'month', 'week', 'day' or 'hour'");
        };
        arg.op = Op::Literal(Value::Text(unit.to_owned()));
    }
    if *pattern == Pattern::Picture {
        let Some(format) = arg.text().and_then(super::picture::to_strftime) else {
            return Some(
                "made of YYYY, YY, MM, Mon, FMMonth, DD, DDD, Dy, FMDay, IW, HH24, HH12, AM, MI, SS, MS, US and \"quoted\" text",
            );
        };
        arg.op = Op::Literal(Value::Text(format));
    }
    let is_null = arg.value() == Some(&Value::Null);
    match constness {
        Constness::Literal if arg.value().is_none() || is_null => Some("a literal other than NULL"),
        Constness::Constant if !arg.is_constant() || is_null => {
            Some("a constant other than NULL, or a parameter")
        }
        _ => None,
    }
}

fn mismatch(entry: &Entry, args: &[Expr], span: Span) -> Diagnostic {
    let function = entry.function;
    let types: Vec<String> = args.iter().map(|arg| arg.ty.to_string()).collect();
    let signatures: Vec<String> =
        function.signatures.iter().map(|signature| function.describe(signature)).collect();
    let help = format!("it takes:\n{}", signatures.join("\n"));
    if !function.is_operator() {
        let message = format!("{} does not take ({})", function.name, types.join(", "));
        return Diagnostic::at(Code::WrongArguments, span, message).help(help);
    }
    let fault = Diagnostic::at(
        Code::TypeMismatch,
        span,
        format!("{} does not apply to {}", function.name, types.join(" and ")),
    );
    match args {
        [left, right] if function.name == "+" && left.ty == Type::Text && right.ty == Type::Text => {
            fault.help("join text with ||").fix(Span { start: left.span.end, end: right.span.start }, " || ")
        }
        _ => fault.help(help),
    }
}
