//! Lowers expressions. Operators and special syntax become calls to the function table.

use sqlparser::{
    ast::{self as sql, BinaryOperator as Binary, Expr as Sql},
    keywords::Keyword,
};

use super::{
    Lowering, apart,
    ast::{Call, Expr, Kind},
    data_type,
    tokens::Mark,
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    names::{self, Name},
    plan::Comparison,
    types::Type,
};

/// DuckDB's meaning of a cast to a bare `DECIMAL`.
const CAST_DECIMAL: Type = Type::Decimal(18, 3);

pub(super) fn leaf(kind: Kind, span: Span) -> Expr {
    Expr { kind, args: Vec::new(), span }
}

/// A node that spans its operands.
fn around(kind: Kind, args: Vec<Expr>) -> Expr {
    let span = args.iter().map(|arg| arg.span).reduce(Span::to).unwrap_or_default();
    Expr { kind, args, span }
}

pub(super) fn call(name: &str, args: Vec<Expr>, span: Span) -> Expr {
    let name = Name { text: name.to_owned(), quoted: false, span };
    Expr { kind: Kind::Call(Box::new(Call::plain(name))), args, span }
}

fn negate_if(negated: bool, expr: Expr) -> Expr {
    if negated { around(Kind::Not, vec![expr]) } else { expr }
}

fn comparison(op: &Binary) -> Option<Comparison> {
    Some(match op {
        Binary::Eq => Comparison::Eq,
        Binary::NotEq => Comparison::NotEq,
        Binary::Lt => Comparison::Lt,
        Binary::LtEq => Comparison::LtEq,
        Binary::Gt => Comparison::Gt,
        Binary::GtEq => Comparison::GtEq,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = Sql>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// This is on the stack once for each level of an expression, so it only dispatches, commonest first.
    pub(super) fn expr(&mut self, mut expr: Sql) -> Expr {
        self.expand_value(&mut expr);
        match expr {
            Sql::BinaryOp { left, op: op @ (Binary::And | Binary::Or), right } => {
                self.connective(left, op, right)
            }
            Sql::BinaryOp { left, op, right } => apart(|| {
                let args = vec![self.expr(*left), self.expr(*right)];
                self.binary(&op, args)
            }),
            Sql::Nested(inner) => apart(|| {
                let inner = self.expr(*inner);
                Expr { span: self.places.enclosing(inner.span), ..inner }
            }),
            Sql::UnaryOp { op, expr } => apart(|| {
                let operand = self.expr(*expr);
                self.unary(op, operand)
            }),
            Sql::Cast { kind, expr, data_type, format: None } => apart(|| {
                let value = self.expr(*expr);
                self.cast(kind, value, &data_type)
            }),
            other => self.other(other),
        }
    }

    #[inline(never)]
    fn other(&mut self, expr: Sql) -> Expr {
        match expr {
            Sql::Function(function) => self.function(function),
            Sql::Case { case_token, end_token, operand, conditions, else_result } => apart(|| {
                let (start, kind) = (self.span(case_token.0.span), Kind::Case { operand: operand.is_some() });
                let mut args = self.exprs(operand.map(|operand| *operand));
                for sql::CaseWhen { condition, result } in conditions {
                    args.extend([self.expr(condition), self.expr(result)]);
                }
                let otherwise = else_result.map(|value| self.expr(*value));
                let end = self.span(end_token.0.span);
                args.push(otherwise.unwrap_or(leaf(Kind::Null, end)));
                Expr { kind, args, span: start.to(end) }
            }),
            Sql::Subquery(query) => apart(|| {
                let (query, span) = self.subquery(*query);
                leaf(Kind::Subquery(query), span)
            }),
            Sql::Exists { subquery, negated } => apart(|| {
                let (query, span) = self.subquery(*subquery);
                let exists = leaf(Kind::Exists(query), self.places.widen(span, 1, 0));
                Expr { span: self.places.widen(exists.span, negated.into(), 0), ..negate_if(negated, exists) }
            }),
            Sql::In { expr, target, negated, global: _ } => {
                apart(|| negate_if(negated, self.membership(*expr, target)))
            }
            other => self.test(other),
        }
    }

    /// The postfix tests, which can be chained like operators.
    #[inline(never)]
    fn test(&mut self, expr: Sql) -> Expr {
        let (value, truth, negated) = match expr {
            Sql::IsNull(value) | Sql::IsUnknown(value) => (value, None, false),
            Sql::IsNotNull(value) | Sql::IsNotUnknown(value) => (value, None, true),
            Sql::IsTrue(value) => (value, Some(true), false),
            Sql::IsNotTrue(value) => (value, Some(true), true),
            Sql::IsFalse(value) => (value, Some(false), false),
            Sql::IsNotFalse(value) => (value, Some(false), true),
            other => return self.rare(other),
        };
        let value = self.expr(*value);
        self.is(value, truth, negated)
    }

    #[inline(never)]
    fn rare(&mut self, expr: Sql) -> Expr {
        match expr {
            Sql::Identifier(ident) => self.column(vec![ident]),
            Sql::CompoundIdentifier(idents) => self.column(idents),
            Sql::CompoundFieldAccess { root, access_chain } => self.access(*root, access_chain),
            Sql::Value(value) => self.literal(value),
            Sql::IsDistinctFrom(a, b) => around(Kind::Compare(Comparison::Distinct), self.exprs([*a, *b])),
            Sql::IsNotDistinctFrom(a, b) => {
                around(Kind::Compare(Comparison::NotDistinct), self.exprs([*a, *b]))
            }
            Sql::Between { expr, negated, low, high } => {
                negate_if(negated, around(Kind::Between, self.exprs([*expr, *low, *high])))
            }
            Sql::Like { negated, any, expr, pattern, escape_char } => {
                negate_if(negated, self.like(false, any, [Some(expr), Some(pattern), escape_char]))
            }
            Sql::ILike { negated, any, expr, pattern, escape_char } => {
                negate_if(negated, self.like(true, any, [Some(expr), Some(pattern), escape_char]))
            }
            Sql::SimilarTo { negated, expr, pattern, escape_char: None } => {
                let args = self.exprs([*expr, *pattern]);
                negate_if(negated, self.operator("regexp_full_match", args))
            }
            Sql::AnyOp { left, compare_op, right, is_some: _ } => {
                self.quantified(*left, &compare_op, *right, false)
            }
            Sql::AllOp { left, compare_op, right } => self.quantified(*left, &compare_op, *right, true),
            Sql::TypedString(sql::TypedString { data_type, value, uses_odbc_syntax: _ }) => {
                let text = self.literal(value);
                let span = self.places.back_through_type(text.span);
                self.cast_to(&data_type, false, text, span)
            }
            Sql::Interval(interval) => self.interval(interval),
            Sql::AtTimeZone { timestamp, time_zone } => {
                let mut args = self.exprs([*timestamp, *time_zone]);
                args.reverse();
                self.operator("timezone", args)
            }
            Sql::Tuple(values) => self.bracketed(Kind::Row, values, 0),
            Sql::Array(sql::Array { elem, named }) => self.bracketed(Kind::List, elem, named.into()),
            Sql::Map(sql::Map { entries }) => {
                let values = entries.into_iter().flat_map(|sql::MapEntry { key, value }| [*key, *value]);
                self.bracketed(Kind::Map, values.collect(), 1)
            }
            Sql::Dictionary(fields) => {
                let field = |sql::DictionaryField { key, value }| (self.name(key), *value);
                let (names, values) = fields.into_iter().map(field).unzip();
                self.bracketed(Kind::Struct(names), values, 0)
            }
            other => self.special_form(other),
        }
    }

    fn column(&mut self, idents: Vec<sql::Ident>) -> Expr {
        let path: Vec<Name> = idents.into_iter().map(|ident| self.name(ident)).collect();
        let span = names::span_of(&path);
        leaf(Kind::Name(path), span)
    }

    pub(super) fn literal(&mut self, sql::ValueWithSpan { value, span }: sql::ValueWithSpan) -> Expr {
        let span = self.span(span);
        let kind = match value {
            sql::Value::Null => Kind::Null,
            sql::Value::Boolean(truth) => Kind::Boolean(truth),
            sql::Value::Number(digits, _) => Kind::Number(digits.replace('_', "")),
            sql::Value::SingleQuotedString(text) => Kind::Text(text),
            sql::Value::Placeholder(name) => Kind::Param(name),
            sql::Value::HexStringLiteral(hex) if !self.places.text(span).starts_with('0') => {
                let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
                match (0..hex.len()).step_by(2).map(byte).collect() {
                    Some(bytes) => Kind::Binary(bytes),
                    None => return self.invalid(span, "a binary literal that is not pairs of hex digits"),
                }
            }
            _ => return self.invalid(span, "this kind of literal"),
        };
        leaf(kind, span)
    }

    pub(super) fn invalid(&mut self, span: Span, what: &str) -> Expr {
        self.unsupported(span, what);
        leaf(Kind::Invalid, span)
    }

    fn operator(&mut self, name: &str, args: Vec<Expr>) -> Expr {
        let Expr { args, span, kind: _ } = around(Kind::Invalid, args);
        call(name, args, span)
    }

    #[inline(never)]
    fn connective(&mut self, left: Box<Sql>, op: Binary, right: Box<Sql>) -> Expr {
        let (mut pending, mut terms) = (vec![*right, *left], Vec::new());
        while let Some(next) = pending.pop() {
            match next {
                Sql::BinaryOp { left, op: inner, right } if inner == op => pending.extend([*right, *left]),
                term => terms.push(self.expr(term)),
            }
        }
        around(if op == Binary::And { Kind::And } else { Kind::Or }, terms)
    }

    #[inline(never)]
    fn binary(&mut self, op: &Binary, mut args: Vec<Expr>) -> Expr {
        if let Some(comparison) = comparison(op) {
            return around(Kind::Compare(comparison), args);
        }
        let at = self.places.span(self.places.after(args[0].span));
        let negated = matches!(
            op,
            Binary::PGRegexNotMatch
                | Binary::PGRegexNotIMatch
                | Binary::PGNotLikeMatch
                | Binary::PGNotILikeMatch
        );
        let name = match op {
            Binary::Plus => "+",
            Binary::Minus => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
            Binary::Modulo => "%",
            Binary::DuckIntegerDivide => "//",
            Binary::StringConcat => "||",
            Binary::BitwiseAnd => "&",
            Binary::BitwiseOr => "|",
            Binary::PGBitwiseShiftLeft => "<<",
            Binary::PGBitwiseShiftRight => ">>",
            // The parser's name for `^`.
            Binary::BitwiseXor => "pow",
            Binary::Arrow => "json_extract",
            Binary::LongArrow => "json_extract_string",
            Binary::PGRegexMatch | Binary::PGRegexNotMatch => "regexp_matches",
            Binary::PGRegexIMatch | Binary::PGRegexNotIMatch => {
                args.push(leaf(Kind::Text("i".into()), at));
                "regexp_matches"
            }
            Binary::AtArrow => "list_has_all",
            Binary::ArrowAt => {
                args.reverse();
                "list_has_all"
            }
            Binary::PGLikeMatch | Binary::PGNotLikeMatch | Binary::PGILikeMatch | Binary::PGNotILikeMatch => {
                let ignore_case = matches!(op, Binary::PGILikeMatch | Binary::PGNotILikeMatch);
                return negate_if(negated, around(Kind::Like { ignore_case }, args));
            }
            Binary::Spaceship => {
                let fault = Diagnostic::at(Code::OtherDialect, at, "<=> is MySQL's null-safe equality");
                self.diagnostics.push(fault.did_you_mean(at, "IS NOT DISTINCT FROM".into()));
                return around(Kind::Compare(Comparison::NotDistinct), args);
            }
            _ => {
                self.unsupported(at, &format!("the operator {}", self.places.text(at)));
                return around(Kind::Invalid, args);
            }
        };
        negate_if(negated, self.operator(name, args))
    }

    #[inline(never)]
    fn unary(&mut self, op: sql::UnaryOperator, operand: Expr) -> Expr {
        let span = self.places.widen(operand.span, 1, 0);
        match (op, &operand.kind) {
            (sql::UnaryOperator::Not, _) => Expr { kind: Kind::Not, args: vec![operand], span },
            // The lowest int64 has no positive twin to negate.
            (sql::UnaryOperator::Minus, Kind::Number(digits))
                if !self.places.text(operand.span).starts_with(['-', '(']) =>
            {
                leaf(Kind::Number(format!("-{digits}")), span)
            }
            (sql::UnaryOperator::Minus, _) => call("-", vec![operand], span),
            (sql::UnaryOperator::Plus, _) => call("+", vec![operand], span),
            (sql::UnaryOperator::BitwiseNot, _) => call("~", vec![operand], span),
            _ => self.invalid(span, "this prefix operator"),
        }
    }

    /// `IS [NOT] NULL`, `TRUE` or `FALSE`.
    #[inline(never)]
    fn is(&mut self, value: Expr, truth: Option<bool>, negated: bool) -> Expr {
        use Keyword::*;
        let last = self
            .places
            .next(value.span, |mark| matches!(mark, Mark::Word(NULL | UNKNOWN | TRUE | FALSE | NOTNULL)));
        let last = self.places.span(last);
        match truth {
            None => {
                negate_if(negated, Expr { span: value.span.to(last), kind: Kind::IsNull, args: vec![value] })
            }
            Some(truth) => {
                let comparison = if negated { Comparison::Distinct } else { Comparison::NotDistinct };
                around(Kind::Compare(comparison), vec![value, leaf(Kind::Boolean(truth), last)])
            }
        }
    }

    fn membership(&mut self, value: Sql, target: sql::InTarget) -> Expr {
        let value = self.expr(value);
        let after_in = self.places.next(value.span, |mark| mark == Mark::Word(Keyword::IN)) + 1;
        let in_parentheses = self.places.text(self.places.span(after_in)) == "(";
        let group = value.span.to(self.places.next_group(value.span));
        let any = |query| Kind::Quantified { comparison: Comparison::Eq, all: false, query };
        match target {
            sql::InTarget::List(items) => {
                let args = std::iter::once(value).chain(self.exprs(items)).collect();
                if in_parentheses {
                    Expr { kind: Kind::InList, args, span: group }
                } else {
                    around(any(None), args)
                }
            }
            sql::InTarget::Subquery(query) => {
                Expr { kind: any(Some(self.subquery(*query).0)), args: vec![value], span: group }
            }
            sql::InTarget::Unnest(list) => {
                Expr { kind: any(None), args: vec![value, self.expr(*list)], span: group }
            }
            sql::InTarget::Table { name: _, args: _ } => self.invalid(value.span, "IN with a table name"),
        }
    }

    fn quantified(&mut self, left: Sql, op: &Binary, right: Sql, all: bool) -> Expr {
        let mut args = vec![self.expr(left)];
        let span = args[0].span.to(self.places.next_group(args[0].span));
        let Some(comparison) = comparison(op) else {
            return self.invalid(span, "ANY or ALL with this operator");
        };
        let query = match self.expr(right) {
            Expr { kind: Kind::Subquery(query), args: _, span: _ } => Some(query),
            list => {
                args.push(list);
                None
            }
        };
        Expr { kind: Kind::Quantified { comparison, all, query }, args, span }
    }

    fn like(&mut self, ignore_case: bool, any: bool, args: [Option<Box<Sql>>; 3]) -> Expr {
        let like = around(Kind::Like { ignore_case }, self.exprs(args.into_iter().flatten().map(|arg| *arg)));
        if any { self.invalid(like.span, "LIKE ANY") } else { like }
    }

    #[inline(never)]
    fn cast(&mut self, kind: sql::CastKind, value: Expr, written: &sql::DataType) -> Expr {
        let span = match kind {
            sql::CastKind::DoubleColon => self.places.through_type(value.span),
            _ => self.places.widen(self.places.enclosing(value.span), 1, 0),
        };
        self.cast_to(written, matches!(kind, sql::CastKind::TryCast | sql::CastKind::SafeCast), value, span)
    }

    fn cast_to(&mut self, written: &sql::DataType, or_null: bool, mut value: Expr, span: Span) -> Expr {
        const NAMES: &[&str] = &[
            "BOOLEAN",
            "SMALLINT",
            "INTEGER",
            "BIGINT",
            "DECIMAL",
            "NUMERIC",
            "REAL",
            "DOUBLE",
            "TEXT",
            "VARCHAR",
            "BLOB",
            "DATE",
            "TIME",
            "TIMESTAMP",
            "TIMESTAMPTZ",
            "INTERVAL",
            "JSON",
            "UUID",
        ];
        if *written == sql::DataType::Uuid {
            let span = value.span;
            value = call("uuid_text", vec![value], span);
        }
        match data_type::convert(written, &CAST_DECIMAL) {
            Ok(ty) => Expr { kind: Kind::Cast { ty, or_null }, args: vec![value], span },
            Err(message) => {
                let first = self.places.span(self.places.after(value.span) + 1);
                let at = if first.end <= span.end { first } else { span };
                let fault = Diagnostic::at(Code::UnknownType, at, message);
                let meant = names::closest(self.places.text(at), NAMES.iter().copied());
                self.diagnostics.push(match meant.filter(|_| matches!(written, sql::DataType::Custom(..))) {
                    Some(meant) => fault.did_you_mean(at, meant.to_owned()),
                    None => fault,
                });
                Expr { kind: Kind::Invalid, args: vec![value], span }
            }
        }
    }

    fn interval(&mut self, interval: sql::Interval) -> Expr {
        let sql::Interval {
            value,
            leading_field,
            leading_precision,
            last_field,
            fractional_seconds_precision,
        } = interval;
        let amount = self.expr(*value);
        let mut span = self.places.widen(amount.span, 1, leading_field.is_some().into());
        // A precision limits the digits that may be written, and does not change the value.
        if leading_precision.is_some() {
            span = span.to(self.places.next_group(span));
        }
        if last_field.is_some() || fractional_seconds_precision.is_some() {
            return self.invalid(span, "an interval with a range of fields, such as DAY TO HOUR,");
        }
        let unit = leading_field.map(|field| field.to_string().to_lowercase());
        Expr { kind: Kind::Interval(unit), args: vec![amount], span }
    }

    /// Values between brackets, after `keywords` words such as `ARRAY`.
    fn bracketed(&mut self, kind: Kind, values: Vec<Sql>, keywords: usize) -> Expr {
        let args = self.exprs(values);
        let brackets = match args.first() {
            Some(first) => self.places.enclosing(first.span),
            None => {
                let empty =
                    |&at: &usize| self.places.mark(at) == Mark::Open && self.places.partner(at) == at + 1;
                let open = (self.places.after(self.latest)..self.places.end()).find(empty);
                open.map_or(self.latest, |open| self.places.span(open).to(self.places.span(open + 1)))
            }
        };
        self.latest = brackets;
        Expr { kind, args, span: self.places.widen(brackets, keywords, 0) }
    }

    fn access(&mut self, root: Sql, chain: Vec<sql::AccessExpr>) -> Expr {
        let mut value = self.expr(root);
        for step in chain {
            let through_brackets = value.span.to(self.places.next_group(value.span));
            value = match step {
                sql::AccessExpr::Dot(Sql::Identifier(ident)) => {
                    let field = self.name(ident);
                    let span = value.span.to(field.span);
                    match value.kind {
                        Kind::Name(mut path) => {
                            path.push(field);
                            leaf(Kind::Name(path), span)
                        }
                        _ => Expr { kind: Kind::Field(field), args: vec![value], span },
                    }
                }
                sql::AccessExpr::Dot(_) => {
                    return self.invalid(through_brackets, "calling a function with a dot");
                }
                sql::AccessExpr::Subscript(sql::Subscript::Index { index }) => {
                    Expr { kind: Kind::Index, args: vec![value, self.expr(index)], span: through_brackets }
                }
                sql::AccessExpr::Subscript(sql::Subscript::Slice {
                    lower_bound,
                    upper_bound,
                    stride: None,
                }) => {
                    let mut bound = |bound: Option<Sql>, default: &str| {
                        bound.map_or(leaf(Kind::Number(default.into()), through_brackets), |bound| {
                            self.expr(bound)
                        })
                    };
                    call(
                        "list_slice",
                        vec![value, bound(lower_bound, "1"), bound(upper_bound, "-1")],
                        through_brackets,
                    )
                }
                sql::AccessExpr::Subscript(_) => {
                    return self.invalid(through_brackets, "a slice with a step");
                }
            };
        }
        value
    }
}
