//! Calls by name: scalar functions and operators here, aggregates and windows in `aggregate`.

use super::{Binder, scope::Clause};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    functions::{self, Entry, FunctionKind},
    names::{self, Name},
    plan::{Expr, Op},
    syntax::ast,
    types::Type,
    value::{Interval, Value},
};

/// Functions of other databases, and ours that take the same arguments.
const ELSEWHERE: &[(&str, &str)] = &[
    ("isnull", "coalesce"),
    ("getdate", "now"),
    ("sysdate", "now"),
    ("curdate", "today"),
    ("rand", "random"),
    ("newid", "uuid"),
    ("stdev", "stddev_samp"),
    ("count_big", "count"),
    ("collect_list", "array_agg"),
    ("explode", "unnest"),
    ("size", "length"),
];

/// Functions of other databases, and what to do here.
const ADVICE: &[(&str, &str)] = &[
    ("list_transform", "lambdas are not supported: use UNNEST and array_agg"),
    ("list_filter", "lambdas are not supported: use UNNEST and array_agg"),
    ("date_format", "use strftime(value, '%Y-%m-%d')"),
    ("str_to_date", "use strptime(text, '%d/%m/%Y')"),
    ("dateadd", "add an interval, as in value + INTERVAL 3 DAY"),
    ("charindex", "use strpos(text, needle)"),
    ("locate", "use strpos(text, needle)"),
];

impl<'a> Binder<'a> {
    pub(super) fn call(&mut self, call: &'a ast::Call, args: &'a [ast::Expr], span: Span) -> Expr {
        let name = names::fold(&call.name.text);
        match functions::find(&name) {
            Some(entry) if entry.function.kind == FunctionKind::Scalar => {
                let values = self.exprs(args);
                self.scalar(entry, call, values, span)
            }
            Some(entry) => self.aggregate(entry, call, args, span),
            None => self.unlisted(&name, call, args, span),
        }
    }

    #[inline(never)]
    fn scalar(&mut self, entry: &'static Entry, call: &ast::Call, values: Vec<Expr>, span: Span) -> Expr {
        if !self.check_plain(call, span) {
            return Expr::invalid(span);
        }
        match (entry.function.name, &values[..]) {
            ("date_part", [part, _]) if part.text().is_some() => self.date_part(values, span),
            ("date_part", [part, _]) if !self.is_poisoned(part) => self.error(
                Code::WrongArguments,
                part.span,
                "the part decides the result's type, so it must be written as a string",
            ),
            _ => self.apply_entry(entry, values, span),
        }
    }

    /// Refuses what only an aggregate or a window function takes.
    fn check_plain(&mut self, call: &ast::Call, span: Span) -> bool {
        let ast::Call { name, star, distinct, ignore_nulls, order, filter, over } = call;
        let extras = [
            (*star, "*"),
            (*distinct, "DISTINCT"),
            (*ignore_nulls, "IGNORE NULLS"),
            (!order.is_empty(), "ORDER BY"),
            (filter.is_some(), "FILTER"),
            (over.is_some(), "OVER"),
        ];
        let Some((_, extra)) = extras.iter().find(|(present, _)| *present) else { return true };
        self.error(
            Code::WrongArguments,
            span,
            format!("{} is not an aggregate, so it takes no {extra}", name.text),
        );
        false
    }

    /// Calls a scalar function of the table.
    pub(super) fn apply(&mut self, name: &str, args: Vec<Expr>, span: Span) -> Expr {
        let entry = functions::find(name).expect("the binder names only functions of the table");
        self.apply_entry(entry, args, span)
    }

    fn apply_entry(&mut self, entry: &'static Entry, mut args: Vec<Expr>, span: Span) -> Expr {
        let Some((callee, ty)) = self.overload(entry, &mut args, span) else { return Expr::invalid(span) };
        match fold(callee.function.name, &args, &ty) {
            Some(value) => Expr::literal(value, ty, span),
            None => Expr::new(Op::Call(callee), args, ty, span),
        }
    }

    /// `date_part('year', x)` is `year(x)`, so that each part has its own type and its own spellings.
    fn date_part(&mut self, mut args: Vec<Expr>, span: Span) -> Expr {
        let part = args.remove(0);
        let written = part.text().unwrap_or_default().to_lowercase();
        let function = match written.as_str() {
            "dow" | "weekday" | "dayofweek" => "dayofweek",
            "doy" | "dayofyear" => "dayofyear",
            "isoweek" | "weekofyear" => "week",
            name @ ("epoch" | "isodow" | "isoyear" | "yearweek") => name,
            other => Interval::unit(other).unwrap_or_default(),
        };
        if function.is_empty() {
            let fault =
                Diagnostic::at(Code::WrongArguments, part.span, format!("{written} is not a part of a date"));
            return self.report(fault.help(
                "the parts include year, quarter, month, week, day, dow, doy, hour, minute, second and epoch",
            ));
        }
        self.apply(function, args, span)
    }

    /// The calls that shape the query itself, and those that do not exist.
    #[inline(never)]
    fn unlisted(&mut self, name: &str, call: &ast::Call, args: &'a [ast::Expr], span: Span) -> Expr {
        let clause = self.frame().clause;
        let (allowed, inside) = match name {
            "unnest" => (clause.unnest, Clause { unnest: false, name: "UNNEST", ..clause }),
            "grouping" | "grouping_id" => (clause.aggregates, Clause::plain("GROUPING")),
            _ => {
                // `x -> …` is a lambda here, and its `x` is no column.
                let is_lambda = |arg: &ast::Expr| matches!(&arg.kind, ast::Kind::Call(arrow) if arrow.name.text == "json_extract");
                args.iter().filter(|arg| !is_lambda(arg)).for_each(|arg| _ = self.expr(arg));
                return self.report(unknown_function(name, &call.name));
            }
        };
        let mut values = self.in_clause(inside, |binder| binder.exprs(args));
        if !allowed {
            return self.error(
                Code::MisplacedFunction,
                span,
                format!("{} is not allowed in {}", inside.name, clause.name),
            );
        }
        match (name, &mut values[..]) {
            _ if !self.check_plain(call, span) => Expr::invalid(span),
            ("unnest", [list]) => {
                let element = self.element_type(list);
                Expr::new(Op::Unnest, values, element, span)
            }
            ("grouping" | "grouping_id", keys) if (1..=63).contains(&keys.len()) => {
                Expr::new(Op::Grouping, values, Type::Int64, span)
            }
            _ => self.error(
                Code::WrongArguments,
                span,
                format!("{name} does not take {} arguments", values.len()),
            ),
        }
    }

    pub(super) fn element_type(&mut self, list: &mut Expr) -> Type {
        if list.ty == Type::Null {
            self.coerce(list, &Type::list(Type::Null));
        }
        match &list.ty {
            Type::List(element) => (**element).clone(),
            other => {
                self.error(Code::TypeMismatch, list.span, format!("UNNEST takes a list, not {other}")).ty
            }
        }
    }
}

fn unknown_function(name: &str, written: &Name) -> Diagnostic {
    let fault =
        Diagnostic::at(Code::UnknownFunction, written.span, format!("there is no function {}", written.text));
    let lookup = |table: &[(&str, &'static str)]| {
        table.iter().find(|(theirs, _)| *theirs == name).map(|(_, ours)| *ours)
    };
    if let Some(advice) = lookup(ADVICE) {
        return fault.help(advice);
    }
    let unqualified = name.rsplit('.').next().unwrap_or(name);
    match lookup(ELSEWHERE)
        .or_else(|| names::closest(unqualified, functions::names().chain(["unnest", "grouping"])))
    {
        Some(meant) => fault.did_you_mean(written.span, meant.to_owned()),
        None => fault,
    }
}

/// Computes the constant expressions that filters are commonly written with, so that every source
/// receives a plain value.
fn fold(name: &str, args: &[Expr], ty: &Type) -> Option<Value> {
    let values: Vec<&Value> = args.iter().map(Expr::value).collect::<Option<_>>()?;
    Some(match (name, &values[..]) {
        ("+", [Value::Timestamp(at), Value::Interval(by)]) => Value::Timestamp(by.after(*at)?),
        ("-", [Value::Timestamp(at), Value::Interval(by)]) => Value::Timestamp(by.negated()?.after(*at)?),
        ("+", [Value::Int(a), Value::Int(b)]) if *ty == Type::Int64 => Value::Int(a.checked_add(*b)?),
        ("-", [Value::Int(a), Value::Int(b)]) => Value::Int(a.checked_sub(*b)?),
        ("*", [Value::Int(a), Value::Int(b)]) => Value::Int(a.checked_mul(*b)?),
        ("uuid_text", [Value::Text(text)]) if names::is_uuid(&text.to_ascii_lowercase()) => {
            Value::Text(text.to_ascii_lowercase())
        }
        _ => return None,
    })
}
