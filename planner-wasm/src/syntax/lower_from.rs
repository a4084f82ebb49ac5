//! Lowers `FROM`: tables, subqueries, `UNNEST` and joins.

use sqlparser::{
    ast::{self as sql, JoinOperator, TableFactor},
    keywords::Keyword,
};

use super::{
    Lowering,
    ast::{Alias, Expr, From, Join, JoinStyle, On, Table, TableKind},
    lower_expr::call,
    tokens::Mark,
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    names::{self, Name},
    plan::JoinKind,
};

impl From {
    pub fn span(&self) -> Span {
        self.joins.last().map_or(self.first.span, |last| self.first.span.to(last.span))
    }
}

impl Lowering<'_> {
    pub(super) fn from(&mut self, sql::TableWithJoins { relation, joins }: sql::TableWithJoins) -> From {
        let mut from = From { first: self.table(relation), joins: Vec::new() };
        for join in joins {
            let join = self.join(join, from.span());
            from.joins.push(join);
        }
        from
    }

    #[inline(never)]
    fn join(&mut self, sql::Join { relation, global, join_operator }: sql::Join, previous: Span) -> Join {
        use JoinOperator::*;
        let table = self.table(relation);
        let mut span = self.places.span(self.places.after(previous)).to(table.span);
        let optional = matches!(join_operator, CrossJoin(_) | CrossApply | OuterApply);
        let (style, constraint) = match join_operator {
            Join(on) | Inner(on) | CrossJoin(on) => (JoinStyle::Pairs(JoinKind::Inner), on),
            Left(on) | LeftOuter(on) => (JoinStyle::Pairs(JoinKind::Left), on),
            Right(on) | RightOuter(on) => (JoinStyle::Pairs(JoinKind::Right), on),
            FullOuter(on) => (JoinStyle::Pairs(JoinKind::Full), on),
            Semi(on) | LeftSemi(on) => (JoinStyle::Semi, on),
            Anti(on) | LeftAnti(on) => (JoinStyle::Anti, on),
            CrossApply => (JoinStyle::Pairs(JoinKind::Inner), sql::JoinConstraint::None),
            OuterApply => (JoinStyle::Pairs(JoinKind::Left), sql::JoinConstraint::None),
            RightSemi(_)
            | RightAnti(_)
            | AsOf { .. }
            | StraightJoin(_)
            | ArrayJoin
            | LeftArrayJoin
            | InnerArrayJoin => {
                let word = self.places.text(self.places.span(self.places.after(previous))).to_uppercase();
                self.unsupported(span, &format!("this {word} join"));
                (JoinStyle::Pairs(JoinKind::Inner), sql::JoinConstraint::Natural)
            }
        };
        self.reject(&[(global, Keyword::GLOBAL, "GLOBAL JOIN")]);
        let on = match constraint {
            sql::JoinConstraint::On(condition) => {
                let condition = self.expr(condition);
                span = span.to(condition.span);
                On::Condition(condition)
            }
            sql::JoinConstraint::Using(columns) => {
                span = span.to(self.places.next_group(table.span));
                On::Using(columns.into_iter().flat_map(|column| self.path(column)).collect())
            }
            sql::JoinConstraint::UsingAlias(_, alias) => {
                let alias = self.name(alias);
                self.unsupported(alias.span, "an alias for USING");
                On::Always
            }
            sql::JoinConstraint::Natural => On::Natural,
            sql::JoinConstraint::None if optional => On::Always,
            sql::JoinConstraint::None => {
                let fault = Diagnostic::at(Code::SyntaxError, span, "this join needs ON or USING");
                self.diagnostics.push(fault.help("to pair every row with every row, write CROSS JOIN"));
                On::Always
            }
        };
        super::ast::Join { style, table, on, span }
    }

    fn table(&mut self, factor: TableFactor) -> Table {
        let (kind, span, alias) = match factor {
            // Every subquery may refer to the tables before it, as in DuckDB.
            TableFactor::Derived { lateral: _, subquery, alias, sample } => {
                let (query, span) = self.subquery(*subquery);
                self.reject(&[(sample.is_some(), Keyword::TABLESAMPLE, "TABLESAMPLE")]);
                (TableKind::Derived(query), span, alias)
            }
            other => self.other_table(other),
        };
        self.aliased(kind, span, alias)
    }

    #[inline(never)]
    fn other_table(&mut self, factor: TableFactor) -> (TableKind, Span, Option<sql::TableAlias>) {
        use Keyword::*;
        match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_directives,
                inheritance,
            } => {
                let path = self.path(name);
                self.reject(&[
                    (!with_hints.is_empty() || !index_directives.is_empty(), WITH, "a table hint"),
                    (version.is_some(), FOR, "reading a table as of a time"),
                    (!partitions.is_empty(), PARTITION, "PARTITION"),
                    (json_path.is_some() || inheritance.is_some(), ONLY, "this form of table name"),
                    (sample.is_some(), TABLESAMPLE, "TABLESAMPLE"),
                    (with_ordinality && args.is_none(), ORDINALITY, "WITH ORDINALITY on a table"),
                ]);
                let (kind, span) = match args {
                    Some(sql::TableFunctionArgs { args, settings: _ }) => {
                        self.table_function(&path, args, with_ordinality)
                    }
                    None => self.named(path),
                };
                (kind, span, alias)
            }
            TableFactor::Function { lateral: _, name, args, with_ordinality, alias } => {
                let path = self.path(name);
                let (kind, span) = self.table_function(&path, args, with_ordinality);
                (kind, span, alias)
            }
            TableFactor::UNNEST {
                alias,
                array_exprs,
                with_offset,
                with_offset_alias: _,
                with_ordinality,
            } => {
                let name = self.keyword(&[UNNEST]);
                let lists = self.exprs(array_exprs);
                self.reject(&[(with_offset, OFFSET, "WITH OFFSET (use WITH ORDINALITY)")]);
                let span = name.to(self.places.next_group(name));
                (self.unnest("unnest", lists, with_ordinality, span), span, alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let from = self.from(*table_with_joins);
                let span = self.places.enclosing(from.span());
                (TableKind::Joined(Box::new(from)), span, alias)
            }
            _ => {
                let span =
                    self.keyword(&[PIVOT, UNPIVOT, JSON_TABLE, OPENJSON, XMLTABLE, MATCH_RECOGNIZE, TABLE]);
                self.unsupported(span, &format!("{} in FROM", self.places.text(span).to_uppercase()));
                (TableKind::Invalid, span, None)
            }
        }
    }

    #[inline(never)]
    fn aliased(&mut self, kind: TableKind, span: Span, alias: Option<sql::TableAlias>) -> Table {
        let alias = alias.map(|alias| self.alias(alias));
        let mut span = alias.as_ref().map_or(span, |alias| span.to(alias.name.span));
        if let Some(column) = alias.as_ref().and_then(|alias| alias.columns.first()) {
            span = span.to(self.places.enclosing(column.span));
        }
        Table { kind, alias, span }
    }

    fn named(&mut self, path: Vec<Name>) -> (TableKind, Span) {
        let span = names::span_of(&path);
        let mut is_cte = false;
        if let [name] = &path[..] {
            let folded = names::fold(&name.text).into_owned();
            is_cte = self.ctes.get(&folded).is_some_and(|count| *count > 0);
            *self.mentions.entry(folded).or_default() += 1;
        }
        if !is_cte {
            self.tables.push(path.clone());
        }
        (TableKind::Named(path), span)
    }

    fn table_function(
        &mut self,
        path: &[Name],
        args: Vec<sql::FunctionArg>,
        ordinality: bool,
    ) -> (TableKind, Span) {
        let (name, at) = (names::dotted(path).to_ascii_lowercase(), names::span_of(path));
        let mut span = at.to(self.places.next_group(at));
        if !matches!(name.as_str(), "unnest" | "range" | "generate_series") {
            let fault =
                Diagnostic::at(Code::Unsupported, at, format!("the table function {name} is not supported"));
            self.diagnostics.push(fault.help("a query reads only the tables of its registered sources"));
            return (TableKind::Invalid, span);
        }
        let value = |arg| match arg {
            sql::FunctionArg::Unnamed(sql::FunctionArgExpr::Expr(value)) => self.expr(value),
            _ => self.invalid(span, "a named argument"),
        };
        let values = args.into_iter().map(value).collect();
        let lists = if name == "unnest" { values } else { vec![call(&name, values, span)] };
        if self.places.mark(self.places.after(span)) == Mark::Word(Keyword::WITH) {
            span = self.places.widen(span, 0, 2);
        }
        (self.unnest(&name, lists, ordinality, span), span)
    }

    fn unnest(&mut self, name: &str, lists: Vec<Expr>, ordinality: bool, span: Span) -> TableKind {
        match <[Expr; 1]>::try_from(lists) {
            Ok([list]) => TableKind::Unnest { name: name.to_owned(), list, ordinality },
            Err(_) => {
                self.unsupported(span, "UNNEST of other than one list");
                TableKind::Invalid
            }
        }
    }

    pub(super) fn alias(
        &mut self,
        sql::TableAlias { explicit: _, name, columns, at }: sql::TableAlias,
    ) -> Alias {
        let name = self.name(name);
        if at.is_some() || columns.iter().any(|column| column.data_type.is_some()) {
            self.unsupported(name.span, "an alias with column types or AT");
        }
        Alias { name, columns: columns.into_iter().map(|column| self.name(column.name)).collect() }
    }
}
