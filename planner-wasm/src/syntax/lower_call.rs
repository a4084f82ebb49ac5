//! Lowers function calls, their windows, and the functions that have syntax of their own.

use sqlparser::{
    ast::{self as sql, Expr as Sql},
    keywords::Keyword,
};

use super::{
    Lowering,
    ast::{Call, Expr, Frame, Kind, Order, Window},
    lower_expr::{call, leaf},
};
use crate::{
    diagnostic::Span,
    names::{self, Name},
    plan::{FrameBound, FrameUnits},
};

impl Lowering<'_> {
    #[inline(never)]
    pub(super) fn function(&mut self, function: sql::Function) -> Expr {
        let sql::Function {
            name,
            uses_odbc_syntax,
            parameters,
            args,
            within_group,
            filter,
            null_treatment,
            over,
        } = function;
        let path = self.path(name);
        let mut span = names::span_of(&path);
        let mut target = Call::plain(Name { text: names::dotted(&path), quoted: false, span });
        if uses_odbc_syntax || parameters != sql::FunctionArguments::None {
            return self.invalid(span, "this form of function call");
        }
        let (mut values, mut fields) = (Vec::new(), Vec::new());
        match args {
            sql::FunctionArguments::None => {}
            sql::FunctionArguments::Subquery(_) => {
                return self.invalid(span, "ARRAY over a subquery (use array_agg)");
            }
            sql::FunctionArguments::List(list) => {
                span = span.to(self.places.next_group(span));
                (values, fields) = self.arguments(list, &mut target, span);
            }
        }
        if !within_group.is_empty() {
            span = span.to(self.places.next_group(span));
            self.within_group(within_group, &mut target, &mut values);
        }
        if let Some(condition) = filter {
            target.filter = Some(self.expr(*condition));
            span = span.to(self.places.next_group(span));
        }
        target.ignore_nulls |= null_treatment == Some(sql::NullTreatment::IgnoreNulls);
        match over {
            Some(sql::WindowType::WindowSpec(window)) => {
                span = span.to(self.places.next_group(span));
                target.over = Some(self.window(window));
            }
            Some(sql::WindowType::NamedWindow(name)) => {
                let name = self.name(name);
                span = span.to(name.span);
                target.over = Some(Window { base: Some(name), ..Window::default() });
            }
            None => {}
        }
        self.latest = span;
        let plain =
            target.over.is_none() && target.filter.is_none() && target.order.is_empty() && !target.distinct;
        let kind = match target.name.text.to_ascii_lowercase().as_str() {
            "struct_pack" if plain && fields.len() == values.len() => Kind::Struct(fields),
            _ if !fields.is_empty() => return self.invalid(fields[0].span, "a named argument"),
            "row" if plain => Kind::Row,
            _ => Kind::Call(Box::new(target)),
        };
        Expr { kind, args: values, span }
    }

    /// The argument values, and the names of those that have one.
    fn arguments(
        &mut self,
        list: sql::FunctionArgumentList,
        target: &mut Call,
        span: Span,
    ) -> (Vec<Expr>, Vec<Name>) {
        let sql::FunctionArgumentList { duplicate_treatment, args, clauses } = list;
        target.distinct = duplicate_treatment == Some(sql::DuplicateTreatment::Distinct);
        let (mut values, mut fields, alone) = (Vec::new(), Vec::new(), args.len() == 1);
        for arg in args {
            let value = match arg {
                sql::FunctionArg::Unnamed(value) => value,
                sql::FunctionArg::Named { name, arg, operator: _ } => {
                    fields.push(self.name(name));
                    arg
                }
                sql::FunctionArg::ExprNamed { name: _, arg: _, operator: _ } => {
                    sql::FunctionArgExpr::Wildcard
                }
            };
            match value {
                sql::FunctionArgExpr::Expr(value) => values.push(self.expr(value)),
                sql::FunctionArgExpr::Wildcard if alone => target.star = true,
                _ => values.push(self.invalid(span, "a star as an argument, other than count(*),")),
            }
        }
        for clause in clauses {
            match clause {
                sql::FunctionArgumentClause::IgnoreOrRespectNulls(nulls) => {
                    target.ignore_nulls = nulls == sql::NullTreatment::IgnoreNulls;
                }
                sql::FunctionArgumentClause::OrderBy(keys) => target.order = self.orders(keys),
                _ => self.unsupported(span, "a clause other than ORDER BY inside a call"),
            }
        }
        (values, fields)
    }

    fn within_group(&mut self, keys: Vec<sql::OrderByExpr>, target: &mut Call, values: &mut Vec<Expr>) {
        let mut keys = self.orders(keys);
        let name = target.name.text.to_ascii_lowercase();
        if !["percentile_", "quantile", "mode"].iter().any(|prefix| name.starts_with(prefix)) {
            target.order.append(&mut keys);
            return;
        }
        for Order { expr, descending, nulls_first: _ } in keys {
            // DuckDB counts a negative fraction from the top.
            if let Some(fraction) = values.pop_if(|_| descending) {
                let span = fraction.span;
                values.push(match fraction.kind {
                    Kind::Number(digits) if digits.parse() == Ok(0.0) => leaf(Kind::Number("1".into()), span),
                    Kind::Number(digits) => leaf(Kind::Number(format!("-{digits}")), span),
                    _ => self.invalid(span, "a descending percentile whose fraction is not a literal"),
                });
            }
            values.insert(0, expr);
        }
    }

    pub(super) fn direction(
        &mut self,
        sql::OrderByOptions { sort, nulls_first }: sql::OrderByOptions,
    ) -> (bool, bool) {
        self.reject(&[(
            matches!(sort, Some(sql::OrderBySort::Using(_))),
            Keyword::USING,
            "ORDER BY … USING",
        )]);
        (sort == Some(sql::OrderBySort::Desc), nulls_first == Some(true))
    }

    pub(super) fn orders(&mut self, keys: Vec<sql::OrderByExpr>) -> Vec<Order> {
        let order = |sql::OrderByExpr { expr, options, with_fill }| {
            let expr = self.expr(expr);
            self.reject(&[(with_fill.is_some(), Keyword::FILL, "WITH FILL")]);
            let (descending, nulls_first) = self.direction(options);
            Order { expr, descending, nulls_first }
        };
        keys.into_iter().map(order).collect()
    }

    pub(super) fn window(&mut self, window: sql::WindowSpec) -> Window {
        let sql::WindowSpec { window_name, partition_by, order_by, window_frame } = window;
        Window {
            base: window_name.map(|name| self.name(name)),
            partition: self.exprs(partition_by),
            order: self.orders(order_by),
            frame: window_frame.map(|frame| self.frame(frame)),
        }
    }

    fn frame(&mut self, sql::WindowFrame { units, start_bound, end_bound }: sql::WindowFrame) -> Frame {
        let mut offsets = Vec::new();
        let bounds = [start_bound, end_bound.unwrap_or(sql::WindowFrameBound::CurrentRow)].map(|bound| {
            let (bound, offset) = match bound {
                sql::WindowFrameBound::CurrentRow => (FrameBound::Current, None),
                sql::WindowFrameBound::Preceding(None) => (FrameBound::First, None),
                sql::WindowFrameBound::Following(None) => (FrameBound::Last, None),
                sql::WindowFrameBound::Preceding(offset) => (FrameBound::Preceding, offset),
                sql::WindowFrameBound::Following(offset) => (FrameBound::Following, offset),
            };
            offsets.extend(offset.map(|offset| self.expr(*offset)));
            bound
        });
        let units = match units {
            sql::WindowFrameUnits::Rows => FrameUnits::Rows,
            sql::WindowFrameUnits::Range => FrameUnits::Range,
            sql::WindowFrameUnits::Groups => FrameUnits::Groups,
        };
        Frame { units, bounds, offsets }
    }

    /// `EXTRACT(… FROM …)` and its kin, and a refusal of every other expression.
    #[inline(never)]
    pub(super) fn special_form(&mut self, expr: Sql) -> Expr {
        let (name, args) = match expr {
            Sql::Extract { field, syntax: _, expr } => {
                let value = self.expr(*expr);
                let at = self.places.span(self.places.first(value.span).saturating_sub(2));
                let part = match field {
                    sql::DateTimeField::Custom(ident) => ident.value,
                    known => known.to_string(),
                };
                ("date_part", vec![leaf(Kind::Text(part), at), value])
            }
            Sql::Ceil { expr, field: sql::CeilFloorKind::DateTimeField(sql::DateTimeField::NoDateTime) } => {
                ("ceil", self.exprs([*expr]))
            }
            Sql::Floor { expr, field: sql::CeilFloorKind::DateTimeField(sql::DateTimeField::NoDateTime) } => {
                ("floor", self.exprs([*expr]))
            }
            Sql::Position { expr, r#in } => ("strpos", self.exprs([*r#in, *expr])),
            Sql::Substring { expr, substring_from, substring_for, special: _, shorthand: _ } => {
                let text = self.expr(*expr);
                let start = match substring_from {
                    Some(start) => Some(self.expr(*start)),
                    None => substring_for.as_ref().map(|_| leaf(Kind::Number("1".into()), text.span)),
                };
                let length = substring_for.map(|length| self.expr(*length));
                ("substring", [Some(text), start, length].into_iter().flatten().collect())
            }
            Sql::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(sql::TrimWhereField::Leading) => "ltrim",
                    Some(sql::TrimWhereField::Trailing) => "rtrim",
                    Some(sql::TrimWhereField::Both) | None => "trim",
                };
                let characters =
                    trim_what.map(|what| *what).into_iter().chain(trim_characters.into_iter().flatten());
                (name, self.exprs(std::iter::once(*expr).chain(characters)))
            }
            Sql::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                let args = [expr, overlay_what, overlay_from].into_iter().chain(overlay_for);
                ("overlay", self.exprs(args.map(|arg| *arg)))
            }
            other => return self.refuse(&other),
        };
        let span = self.places.widen(self.places.enclosing(args[0].span), 1, 0);
        call(name, args, span)
    }

    fn refuse(&mut self, expr: &Sql) -> Expr {
        use Keyword::*;
        let (keywords, what): (&[Keyword], _) = match expr {
            Sql::Collate { .. } => (&[COLLATE], "COLLATE (text always compares by code point)"),
            Sql::Convert { .. } => (&[CONVERT, TRY_CONVERT], "CONVERT (use CAST)"),
            Sql::RLike { .. } => (&[REGEXP, RLIKE], "REGEXP (use regexp_matches)"),
            Sql::SimilarTo { .. } => (&[ESCAPE], "SIMILAR TO with ESCAPE"),
            Sql::Cast { .. } => (&[FORMAT], "CAST with FORMAT (use strptime or strftime)"),
            Sql::Ceil { .. } | Sql::Floor { .. } => (&[CEIL, FLOOR], "CEIL or FLOOR with a second argument"),
            Sql::IsJson { .. } => (&[JSON], "IS JSON (use json_valid)"),
            Sql::IsNormalized { .. } => (&[NORMALIZED], "IS NORMALIZED"),
            Sql::GroupingSets(_) | Sql::Cube(_) | Sql::Rollup(_) => {
                (&[SETS, CUBE, ROLLUP], "a grouping set here")
            }
            Sql::Lambda(_) => (&[LAMBDA], "a lambda function"),
            Sql::MemberOf(_) => (&[MEMBER], "MEMBER OF (use list_contains)"),
            Sql::Prefixed { .. } => (&[], "a prefixed string"),
            Sql::Wildcard(_) | Sql::QualifiedWildcard(..) => (&[], "a star inside an expression"),
            _ => (&[], "this kind of expression"),
        };
        self.invalid(self.keyword(keywords), what)
    }
}
