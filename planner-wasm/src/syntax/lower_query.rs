//! Lowers queries: `WITH`, set operations, `SELECT` and its clauses.

use sqlparser::{
    ast::{self as sql, Expr as Sql, SetExpr, SetQuantifier},
    keywords::Keyword,
};

use super::{
    Lowering, apart,
    ast::{Body, Cte, Distinct, Expr, Group, Grouping, Item, Kind, Ordering, Query, Select, Star, Window},
    tokens::Mark,
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits, names,
    plan::SetKind,
};

/// The sets of a `ROLLUP` or `CUBE` inside `GROUPING SETS`, which the parser takes for a call.
fn spelled_out(set: Vec<Sql>) -> Vec<Vec<Sql>> {
    let [Sql::Function(sql::Function { name, args: sql::FunctionArguments::List(list), .. })] = &set[..]
    else {
        return vec![set];
    };
    let key = |arg: &sql::FunctionArg| match arg {
        sql::FunctionArg::Unnamed(sql::FunctionArgExpr::Expr(
            key @ (Sql::Identifier(_) | Sql::CompoundIdentifier(_)),
        )) => Some(key.clone()),
        _ => None,
    };
    let keys: Option<Vec<Sql>> = list.args.iter().map(key).collect();
    match (name.to_string().to_ascii_lowercase().as_str(), keys.filter(|keys| keys.len() <= 6)) {
        ("rollup", Some(keys)) => (0..=keys.len()).rev().map(|count| keys[..count].to_vec()).collect(),
        ("cube", Some(keys)) => {
            let subset = |left_out: usize| {
                (0..keys.len()).filter(|at| left_out >> at & 1 == 0).map(|at| keys[at].clone()).collect()
            };
            (0..1 << keys.len()).map(subset).collect()
        }
        _ => vec![set],
    }
}

impl Lowering<'_> {
    /// A query in parentheses, and the span that includes them.
    #[inline(never)]
    pub(super) fn subquery(&mut self, query: sql::Query) -> (Box<Query>, Span) {
        let query = self.query(query);
        self.latest = self.places.enclosing(query.span);
        (Box::new(query), self.latest)
    }

    pub(super) fn query(&mut self, mut query: sql::Query) -> Query {
        self.expand_query(&mut query);
        let sql::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        let (mut ctes, mut recursive, mut start) = (Vec::new(), false, None);
        if let Some(sql::With { with_token, recursive: written, cte_tables }) = with {
            (start, recursive) = (Some(self.span(with_token.0.span)), written);
            ctes = apart(|| cte_tables.into_iter().map(|cte| self.cte(cte, recursive)).collect());
        }
        let (body, span) = self.body(*body);
        apart(move || {
            let order = match order_by {
                None => Ordering::By(Vec::new()),
                Some(sql::OrderBy { kind, interpolate }) => {
                    self.reject(&[(interpolate.is_some(), Keyword::INTERPOLATE, "INTERPOLATE")]);
                    match kind {
                        sql::OrderByKind::Expressions(keys) => Ordering::By(self.orders(keys)),
                        sql::OrderByKind::All(options) => {
                            let (descending, nulls_first) = self.direction(options);
                            Ordering::All { descending, nulls_first }
                        }
                    }
                }
            };
            let (limit, offset) = self.limit(limit_clause, fetch);
            if !locks.is_empty() {
                let message = "FOR UPDATE and FOR SHARE take locks: isoql is read-only";
                self.diagnostics.push(Diagnostic::at(Code::ReadOnly, self.keyword(&[Keyword::FOR]), message));
            }
            self.reject(&[
                (for_clause.is_some(), Keyword::FOR, "FOR XML, FOR JSON or FOR BROWSE"),
                (settings.is_some(), Keyword::SETTINGS, "SETTINGS"),
                (format_clause.is_some(), Keyword::FORMAT, "FORMAT"),
                (!pipe_operators.is_empty(), Keyword::FROM, "pipe syntax"),
            ]);
            for cte in &ctes {
                self.ctes
                    .entry(names::fold(&cte.alias.name.text).into_owned())
                    .and_modify(|count| *count -= 1);
            }
            Query {
                recursive,
                ctes,
                body,
                order,
                limit,
                offset,
                span: start.unwrap_or(span).to(span).to(self.latest),
            }
        })
    }

    fn cte(&mut self, cte: sql::Cte, recursive: bool) -> Cte {
        // Whether a CTE is materialised is the planner's choice, and never changes the rows.
        let sql::Cte { alias, query, from, materialized: _, closing_paren_token: _ } = cte;
        let alias = self.alias(alias);
        self.reject(&[(from.is_some(), Keyword::FROM, "FROM after a CTE")]);
        let name = names::fold(&alias.name.text).into_owned();
        *self.ctes.entry(name.clone()).or_default() += usize::from(recursive);
        let query = self.query(*query);
        *self.ctes.entry(name).or_default() += usize::from(!recursive);
        Cte { alias, query }
    }

    fn limit(
        &mut self,
        clause: Option<sql::LimitClause>,
        fetch: Option<sql::Fetch>,
    ) -> (Option<Expr>, Option<Expr>) {
        let (mut limit, offset) = match clause {
            None => (None, None),
            Some(sql::LimitClause::LimitOffset { limit, offset, limit_by }) => {
                self.reject(&[(!limit_by.is_empty(), Keyword::BY, "LIMIT BY")]);
                (limit.map(|limit| self.expr(limit)), offset.map(|offset| self.expr(offset.value)))
            }
            Some(sql::LimitClause::OffsetCommaLimit { offset, limit }) => {
                let (offset, limit) = (self.expr(offset), self.expr(limit));
                let span = offset.span.to(limit.span);
                let standard =
                    format!("{} OFFSET {}", self.places.text(limit.span), self.places.text(offset.span));
                let fault =
                    Diagnostic::at(Code::OtherDialect, span, "LIMIT with a comma is MySQL's spelling");
                self.diagnostics.push(fault.help(format!("write LIMIT {standard}")).fix(span, standard));
                (Some(limit), Some(offset))
            }
        };
        if let Some(sql::Fetch { with_ties, percent, quantity }) = fetch {
            self.reject(&[
                (with_ties, Keyword::TIES, "FETCH … WITH TIES (use QUALIFY with rank())"),
                (percent, Keyword::PERCENT, "FETCH … PERCENT"),
                (limit.is_some(), Keyword::FETCH, "FETCH together with LIMIT"),
            ]);
            let one = || super::lower_expr::leaf(Kind::Number("1".into()), self.latest);
            limit = Some(if let Some(count) = quantity { self.expr(count) } else { one() });
        }
        (limit, offset)
    }

    fn body(&mut self, body: SetExpr) -> (Body, Span) {
        match body {
            SetExpr::Select(select) => {
                let select = self.select(*select);
                let span = select.span;
                (Body::Select(select), span)
            }
            SetExpr::Query(query) => {
                let (query, span) = self.subquery(*query);
                (Body::Nested(query), span)
            }
            chain @ SetExpr::SetOperation { .. } => self.set_chain(chain),
            other => self.other_body(other),
        }
    }

    #[inline(never)]
    fn other_body(&mut self, body: SetExpr) -> (Body, Span) {
        match body {
            SetExpr::Values(sql::Values { explicit_row: _, value_keyword: _, rows }) => {
                let row = |sql::Parens { opening_token, content, closing_token }| {
                    let start = self.span(opening_token.0.span);
                    Expr {
                        kind: Kind::Row,
                        args: self.exprs(content),
                        span: start.to(self.span(closing_token.0.span)),
                    }
                };
                let rows: Vec<Expr> = rows.into_iter().map(row).collect();
                let span = rows.first().map_or(self.latest, |first| self.places.widen(first.span, 1, 0));
                (Body::Values(rows), span.to(self.latest))
            }
            SetExpr::Insert(_) | SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => {
                let span = self.keyword(&[Keyword::INSERT, Keyword::UPDATE, Keyword::DELETE, Keyword::MERGE]);
                let message =
                    format!("{} is not allowed: isoql is read-only", self.places.text(span).to_uppercase());
                self.diagnostics.push(Diagnostic::at(Code::ReadOnly, span, message));
                (Body::Invalid, span)
            }
            _ => {
                let span = self.keyword(&[Keyword::TABLE]);
                self.unsupported(span, "TABLE (use SELECT * FROM)");
                (Body::Invalid, span)
            }
        }
    }

    /// Walks down the left of `a UNION b UNION c` in a loop, and gathers runs of one operator.
    #[inline(never)]
    fn set_chain(&mut self, mut chain: SetExpr) -> (Body, Span) {
        let mut steps = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = chain {
            steps.push((op, set_quantifier, right));
            chain = *left;
        }
        let (mut body, mut span) = self.body(chain);
        let (mut run, outer_depth) = (None, self.depth);
        for (op, quantifier, right) in steps.into_iter().rev() {
            let kind = match op {
                sql::SetOperator::Union => SetKind::Union,
                sql::SetOperator::Intersect => SetKind::Intersect,
                sql::SetOperator::Except | sql::SetOperator::Minus => SetKind::Except,
            };
            let all = matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName);
            let by_name =
                !matches!(quantifier, SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None);
            if run.replace((kind, all, by_name)) != run {
                self.depth += 1;
                if self.depth > limits::NESTING {
                    let message =
                        format!("set operations are nested past the limit of {} levels", limits::NESTING);
                    self.diagnostics.push(Diagnostic::at(Code::LimitExceeded, self.latest, message));
                    body = Body::Invalid;
                    break;
                }
                body = Body::Set { kind, all, by_name, branches: vec![(body, span)] };
            }
            let branch = self.body(*right);
            span = span.to(branch.1);
            if let Body::Set { branches, .. } = &mut body {
                branches.push(branch);
            }
        }
        self.depth = outer_depth;
        (body, span)
    }

    #[inline(never)]
    fn select(&mut self, select: sql::Select) -> Box<Select> {
        use Keyword::*;
        let sql::Select {
            select_token,
            optimizer_hints: _,
            distinct,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window,
            qualify,
            window_before_qualify: _,
            value_table_mode,
            flavor,
        } = select;
        let mut start = self.span(select_token.0.span);
        let distinct = apart(|| {
            if top.is_some() {
                self.top(start);
            }
            if into.is_some() {
                let message = "SELECT INTO creates a table: isoql is read-only";
                self.diagnostics.push(Diagnostic::at(Code::ReadOnly, self.keyword(&[INTO]), message));
            }
            self.reject(&[
                (select_modifiers.is_some() || value_table_mode.is_some(), SELECT, "this modifier of SELECT"),
                (exclude.is_some(), EXCLUDE, "EXCLUDE that does not follow a star"),
                (!lateral_views.is_empty(), LATERAL, "LATERAL VIEW (use UNNEST)"),
                (prewhere.is_some(), PREWHERE, "PREWHERE"),
                (!connect_by.is_empty(), CONNECT, "CONNECT BY (use WITH RECURSIVE)"),
                (!cluster_by.is_empty(), CLUSTER, "CLUSTER BY"),
                (!distribute_by.is_empty(), DISTRIBUTE, "DISTRIBUTE BY"),
                (!sort_by.is_empty(), SORT, "SORT BY"),
            ]);
            match distinct {
                None | Some(sql::Distinct::All) => Distinct::No,
                Some(sql::Distinct::Distinct) => Distinct::Rows,
                Some(sql::Distinct::On(keys)) => Distinct::On(self.exprs(keys)),
            }
        });
        let mut items: Vec<Item> = apart(|| projection.into_iter().map(|item| self.item(item)).collect());
        let from: Vec<_> = from.into_iter().map(|item| self.from(item)).collect();
        if let Some(first) = from.first().filter(|_| flavor != sql::SelectFlavor::Standard) {
            start = self.places.widen(first.span(), 1, 0);
        }
        if items.is_empty() {
            let (qualifier, exclude, replace, rename) = Default::default();
            items.push(Item::Star(Star { qualifier, exclude, replace, rename, span: start }));
        }
        let filter = selection.map(|condition| self.expr(condition));
        apart(move || {
            let group = self.grouping(group_by);
            let having = having.map(|condition| self.expr(condition));
            let window = |sql::NamedWindowDefinition(name, definition)| {
                let name = self.name(name);
                match definition {
                    sql::NamedWindowExpr::WindowSpec(window) => (name, self.window(window)),
                    sql::NamedWindowExpr::NamedWindow(base) => {
                        (name, Window { base: Some(self.name(base)), ..Window::default() })
                    }
                }
            };
            let windows = named_window.into_iter().map(window).collect();
            let qualify = qualify.map(|condition| self.expr(condition));
            Box::new(Select {
                distinct,
                items,
                from,
                filter,
                group,
                having,
                windows,
                qualify,
                span: start.to(self.latest),
            })
        })
    }

    /// Reports `TOP n`, with a fix that moves the count to a `LIMIT` at the end of its query.
    fn top(&mut self, select: Span) {
        let (places, top) = (&self.places, self.places.first(self.keyword(&[Keyword::TOP])));
        let count = places.span(top + 1).to(places.span(places.partner(top + 1)));
        let inside = places.parent(places.first(select));
        let mut last = inside.map_or(places.end(), |open| places.partner(open)).saturating_sub(1);
        while last > top && places.text(places.span(last)) == ";" {
            last -= 1;
        }
        let rest = places.span(places.after(count)).to(places.span(last));
        let limit = format!("LIMIT {}", places.text(count).trim_matches(['(', ')']));
        let mut fault =
            Diagnostic::at(Code::OtherDialect, places.span(top).to(count), "TOP is SQL Server's spelling")
                .help(format!("end the query with {limit}"));
        let modified =
            matches!(places.mark(places.after(count)), Mark::Word(Keyword::PERCENT | Keyword::WITH));
        if !modified && rest.end - rest.start < 10_000 {
            fault = fault.fix(places.span(top).to(rest), format!("{} {limit}", places.text(rest)));
        }
        self.diagnostics.push(fault);
    }

    fn item(&mut self, item: sql::SelectItem) -> Item {
        let (expr, alias) = match item {
            sql::SelectItem::UnnamedExpr(expr) => (self.expr(expr), None),
            sql::SelectItem::ExprWithAlias { expr, alias } => (self.expr(expr), Some(self.name(alias))),
            sql::SelectItem::Wildcard(options) => return self.star(sql::ObjectName(Vec::new()), options),
            sql::SelectItem::QualifiedWildcard(
                sql::SelectItemQualifiedWildcardKind::ObjectName(name),
                options,
            ) => {
                return self.star(name, options);
            }
            sql::SelectItem::QualifiedWildcard(..) | sql::SelectItem::ExprWithAliases { .. } => {
                (self.invalid(self.latest, "this kind of select item"), None)
            }
        };
        let written = match (&alias, &expr.kind) {
            (Some(_), _) | (_, Kind::Name(_)) => String::new(),
            _ => crate::editor::heading(self.places.text(expr.span)),
        };
        Item::Expr { expr, alias, written }
    }

    #[inline(never)]
    fn star(&mut self, qualifier: sql::ObjectName, options: sql::WildcardAdditionalOptions) -> Item {
        let sql::WildcardAdditionalOptions {
            wildcard_token,
            opt_ilike,
            opt_exclude,
            opt_except,
            opt_replace,
            opt_rename,
            opt_alias,
        } = options;
        let qualifier = self.path(qualifier);
        let star = self.span(wildcard_token.0.span);
        let span = qualifier.first().map_or(star, |first| first.span.to(star));
        if opt_ilike.is_some() || opt_alias.is_some() {
            self.unsupported(span, "a star with ILIKE or an alias");
        }
        let excluded = match opt_exclude {
            Some(sql::ExcludeSelectItem::Single(name)) => vec![name],
            Some(sql::ExcludeSelectItem::Multiple(names)) => names,
            None => Vec::new(),
        };
        let mut exclude: Vec<_> = excluded.into_iter().map(|name| self.path(name)).collect();
        if let Some(sql::ExceptSelectItem { first_element, additional_elements }) = opt_except {
            exclude.extend(
                [first_element].into_iter().chain(additional_elements).map(|name| vec![self.name(name)]),
            );
        }
        let replaced = opt_replace.into_iter().flat_map(|replace| replace.items);
        let replace = replaced.map(|item| (self.name(item.column_name), self.expr(item.expr))).collect();
        let renamed = match opt_rename {
            Some(sql::RenameSelectItem::Single(pair)) => vec![pair],
            Some(sql::RenameSelectItem::Multiple(pairs)) => pairs,
            None => Vec::new(),
        };
        let rename = renamed.into_iter().map(|pair| (self.name(pair.ident), self.name(pair.alias))).collect();
        Item::Star(Star { qualifier, exclude, replace, rename, span })
    }

    fn grouping(&mut self, group_by: sql::GroupByExpr) -> Grouping {
        let (keys, modifiers) = match group_by {
            sql::GroupByExpr::All(modifiers) => (None, modifiers),
            sql::GroupByExpr::Expressions(keys, modifiers) => (Some(keys), modifiers),
        };
        if !modifiers.is_empty() {
            let message = "WITH ROLLUP and its kin are MySQL's spelling";
            let fault = Diagnostic::at(
                Code::OtherDialect,
                self.keyword(&[Keyword::WITH, Keyword::GROUPING]),
                message,
            );
            self.diagnostics.push(fault.help("write GROUP BY ROLLUP (a, b)"));
        }
        let mut sets = |sets: Vec<Vec<Sql>>| sets.into_iter().map(|set| self.exprs(set)).collect();
        let group = |key| match key {
            Sql::GroupingSets(listed) => {
                Group::Sets(sets(listed.into_iter().flat_map(spelled_out).collect()))
            }
            Sql::Rollup(listed) => Group::Rollup(sets(listed)),
            Sql::Cube(listed) => Group::Cube(sets(listed)),
            Sql::Tuple(keys) => Group::Sets(sets(vec![keys])),
            key => Group::Sets(sets(vec![vec![key]])),
        };
        keys.map_or(Grouping::All, |keys| Grouping::By(keys.into_iter().map(group).collect()))
    }
}
