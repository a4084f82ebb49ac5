//! One `SELECT`: binds its clauses, then stacks them in the order in which SQL applies them.

use std::borrow::Cow;

use super::{
    Binder, Table,
    grouping::{Groups, Lifted, is_aggregate},
    scope::{Clause, Named, Relation, Scope},
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    functions, limits,
    plan::{Aggregate, ColumnSet, Comparison, Direction, Expr, Node, Op, Over, Rel},
    syntax::ast,
    types::Type,
    value::Value,
};

/// The expressions of the clauses that follow grouping.
#[derive(Default)]
struct Upper {
    items: Vec<Expr>,
    having: Vec<Expr>,
    qualify: Vec<Expr>,
    distinct_on: Vec<Expr>,
    order: Vec<(Expr, Direction)>,
}

impl Upper {
    fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        let lists = [&mut self.items, &mut self.having, &mut self.qualify, &mut self.distinct_on];
        lists.into_iter().flatten().chain(self.order.iter_mut().map(|(key, _)| key))
    }
}

impl<'a> Binder<'a> {
    /// `query` holds the `ORDER BY` and `LIMIT` that apply to it, if any.
    #[inline(never)]
    pub(super) fn select(&mut self, select: &'a ast::Select, query: Option<&'a ast::Query>) -> Table<'a> {
        let outer_height = std::mem::take(&mut self.subquery_height);
        let from = self.from(&select.from);
        self.open(from.scope, Clause::any("SELECT"));
        self.select_list(select);
        self.frame().clause = Clause::plain("WHERE");
        let conditions = select
            .filter
            .as_ref()
            .map(|filter| self.condition(filter, "WHERE").conjuncts())
            .unwrap_or_default();
        self.check_connected(&from.items, &conditions);
        let mut table = self.rest_of_select(select, query, from.rel.filter(conditions));
        table.height += from.height.max(std::mem::replace(&mut self.subquery_height, outer_height));
        if table.height > limits::PLAN_DEPTH {
            self.halt(select.span, limits::PLAN_DEPTH, "joins and clauses, one on top of another");
            return Table::unknown();
        }
        table
    }

    /// Applies `ORDER BY` and `LIMIT` to a relation that is not a plain `SELECT`.
    pub(super) fn sorted(&mut self, table: Table<'a>, query: &'a ast::Query) -> Table<'a> {
        let items = table
            .columns
            .iter()
            .map(|column| (column.name.clone(), self.column(column.id, query.span)))
            .collect();
        table.columns.iter().for_each(|column| self.owners[column.id.index()] = 0);
        let relations = vec![Relation::new(&[], table.columns)];
        self.open(Scope { relations, open: table.open }, Clause::plain("ORDER BY"));
        self.frame().outputs.items = items;
        let mut upper =
            Upper { order: self.order(&query.order), items: self.take_items(), ..Upper::default() };
        let mut sorted = self.finish(table.rel, &mut upper, None, Some(query));
        sorted.height += table.height.max(self.subquery_height);
        sorted
    }

    #[inline(never)]
    fn select_list(&mut self, select: &'a ast::Select) {
        self.frame().windows = &select.windows;
        let mut windows = rustc_hash::FxHashSet::default();
        if let Some((name, _)) =
            select.windows.iter().find(|(name, _)| !windows.insert(name.text.to_lowercase()))
        {
            self.error(Code::DuplicateName, name.span, format!("the window {} is defined twice", name.text));
        }
        for item in &select.items {
            match item {
                ast::Item::Star(star) => self.star(star),
                ast::Item::Expr { expr, alias, written } => {
                    let value = self.expr(expr);
                    let name = match (alias, &expr.kind) {
                        (Some(name), _) | (_, ast::Kind::Field(name)) => Cow::from(&name.text),
                        (_, ast::Kind::Name(path)) => self.declared_name(path, &value),
                        _ => Cow::from(written),
                    };
                    self.frame().outputs.items.push((name, value));
                }
            }
        }
        if self.frame().outputs.items.is_empty() && !self.failed {
            self.error(Code::ColumnCount, select.span, "the select list has no columns left");
        }
    }

    /// A column keeps the spelling that its table gives it.
    fn declared_name(&mut self, path: &'a [crate::Name], value: &Expr) -> Cow<'a, str> {
        let (qualifier, name) = (&path[..path.len() - 1], &path[path.len() - 1]);
        let scope = &self.frame().scope;
        match (&value.op, scope.find(qualifier, name).first()) {
            (Op::Field(field), _) => field.clone().into(),
            (_, Some((place, _))) => scope.at(*place).name.clone(),
            _ => Cow::from(&name.text),
        }
    }

    #[inline(never)]
    fn rest_of_select(
        &mut self,
        select: &'a ast::Select,
        query: Option<&'a ast::Query>,
        mut rel: Rel,
    ) -> Table<'a> {
        let mut groups = self.groups(&select.group, select.span);
        if select.having.is_some()
            || self.frame().outputs.items.iter().any(|(_, item)| item.has(is_aggregate))
        {
            groups.get_or_insert_default();
        }
        self.frame().grouped = groups
            .as_ref()
            .map(|groups| groups.keys.items.iter().filter_map(|(_, key)| key.column()).collect());
        let mut upper = Upper::default();
        for (clause, windows, written, bound) in [
            ("HAVING", false, &select.having, &mut upper.having),
            ("QUALIFY", true, &select.qualify, &mut upper.qualify),
        ] {
            self.frame().clause = Clause { name: clause, aggregates: true, windows, unnest: false };
            bound.extend(written.iter().flat_map(|condition| self.condition(condition, clause).conjuncts()));
        }
        self.frame().clause = Clause::any("ORDER BY");
        if let ast::Distinct::On(keys) = &select.distinct {
            upper.distinct_on = keys.iter().map(|key| self.sort_key(key)).collect();
        }
        upper.order = query.map(|query| self.order(&query.order)).unwrap_or_default();
        upper.items = self.take_items();
        if upper.exprs().any(|expr| expr.has(is_aggregate)) {
            groups.get_or_insert_default();
        }
        if let Some(groups) = groups {
            rel = self.group(rel, groups, &mut upper, select.span).filter(std::mem::take(&mut upper.having));
        }
        let windows = self.lift_all(&mut upper, |op| matches!(op, Op::Aggregate(_)));
        rel = rel.add(Node::Window, windows.items).filter(std::mem::take(&mut upper.qualify));
        let mut lists = self.lift_all(&mut upper, |op| *op == Op::Unnest).items;
        for (id, unnest) in &mut lists {
            *unnest = unnest.args.remove(0);
            self.note_param(*id, unnest, true);
        }
        let distinct = matches!(select.distinct, ast::Distinct::Rows).then_some(select.span);
        self.finish(rel.add(Node::Expand, lists), &mut upper, distinct, query)
    }

    fn take_items(&mut self) -> Vec<Expr> {
        self.frame().outputs.items.iter_mut().map(|(_, item)| item.take()).collect()
    }

    fn group(&mut self, rel: Rel, groups: Groups, upper: &mut Upper, span: Span) -> Rel {
        let mut calls = Lifted::default();
        upper.exprs().for_each(|expr| self.over_groups(expr, &groups, &mut calls));
        let (keys, calls) = (groups.keys.items, calls.items);
        // Calls can be in clauses on both sides of FROM, and one span must not take in all that is between.
        let own = if keys.is_empty() { &calls } else { &keys }.iter().map(|(_, expr)| expr.span);
        let is_early = |own: &Span| own.end <= rel.span.start;
        let first = own.clone().next().map(|first| is_early(&first));
        let span = own.filter(|own| Some(is_early(own)) == first).reduce(Span::to).unwrap_or(span);
        rel.under(Node::Aggregate { keys, sets: groups.sets, calls }, span)
    }

    fn lift_all(&mut self, upper: &mut Upper, wanted: impl Fn(&Op) -> bool) -> Lifted {
        let mut lifted = Lifted::default();
        for expr in upper.exprs() {
            expr.rewrite(&mut |expr| {
                if wanted(&expr.op) {
                    lifted.lift(self, expr);
                }
                true
            });
        }
        lifted
    }

    fn order(&mut self, ordering: &'a ast::Ordering) -> Vec<(Expr, Direction)> {
        match *ordering {
            ast::Ordering::By(ref keys) => {
                keys.iter().map(|key| (self.sort_key(&key.expr), key.direction())).collect()
            }
            ast::Ordering::All { descending, nulls_first } => {
                let items = self.frame().outputs.items.iter();
                items.map(|(_, item)| (item.clone(), Direction { descending, nulls_first })).collect()
            }
        }
    }

    /// In `ORDER BY`, a bare name is first the name of a select item.
    fn sort_key(&mut self, key: &'a ast::Expr) -> Expr {
        if let ast::Kind::Name(path) = &key.kind
            && let [name] = &path[..]
            && let outputs = &mut self.frame().outputs
            && let [first, others @ ..] = &outputs.find(name)[..]
        {
            if others.iter().any(|other| outputs.items[*other].1 != outputs.items[*first].1) {
                let fault = Diagnostic::at(
                    Code::AmbiguousColumn,
                    key.span,
                    format!("several select items are named {}", name.text),
                );
                return self.report(fault.help("qualify the name, or give its position"));
            }
            return self.copy_output(*first, key.span);
        }
        self.by_position(key).unwrap_or_else(|| self.expr(key))
    }

    /// Adds `DISTINCT`, `ORDER BY`, `LIMIT` and the select list, and closes the frame.
    fn finish(
        &mut self,
        mut rel: Rel,
        upper: &mut Upper,
        distinct: Option<Span>,
        query: Option<&'a ast::Query>,
    ) -> Table<'a> {
        let select_list = upper.items.iter().map(|item| item.span).reduce(Span::to).unwrap_or_default();
        if let Some(span) = distinct {
            rel = self.distinct(rel, upper, span);
        }
        // Only the keys are computed before the sort, so a source can sort and limit without the select list.
        let mut keys = Lifted::default();
        upper.order.retain(|(key, _)| !key.is_constant());
        for key in upper.order.iter_mut().map(|(key, _)| key).chain(&mut upper.distinct_on) {
            if key.column().is_none() {
                keys.lift(self, key);
            }
        }
        for item in &mut upper.items {
            if let Some(id) = keys.find(item) {
                *item = self.column(id, item.span);
            }
        }
        rel = self
            .first_of_each(rel.add(Node::Compute, keys.items), upper)
            .sort(std::mem::take(&mut upper.order));
        let frame = self.close();
        if let Some(query) = query {
            rel = self.limit(rel, query);
        }
        let (mut passed, mut computed, mut columns) = (ColumnSet::default(), Vec::new(), Vec::new());
        for ((name, _), item) in frame.outputs.items.into_iter().zip(upper.items.drain(..)) {
            let own = item.column().filter(|id| [0, frame.serial].contains(&self.owners[id.index()]));
            let id = own.filter(|id| passed.insert(*id)).unwrap_or_else(|| {
                let id = self.new_column(item.ty.clone());
                self.note_param(id, &item, false);
                computed.push((id, item));
                id
            });
            columns.push(Named::new(name, id));
        }
        let rel = rel.add(Node::Compute, computed);
        self.select_list = select_list;
        Table { rel, columns, height: 4, open: frame.scope.open }
    }

    fn distinct(&mut self, rel: Rel, upper: &mut Upper, span: Span) -> Rel {
        let (mut keys, own) = (Lifted::default(), rel.columns());
        upper.items.iter_mut().for_each(|item| keys.lift(self, item));
        for (key, _) in &mut upper.order {
            let mut stray = false;
            self.over_keys(key, &keys, |_, part| stray |= part.column().is_some_and(|id| own.contains(&id)));
            if stray {
                let message = "with DISTINCT, ORDER BY can use only what the select list holds";
                self.report(
                    Diagnostic::at(Code::InvalidOrdering, key.span, message)
                        .help("select it too, or use GROUP BY"),
                );
            }
        }
        rel.under(Node::Aggregate { keys: keys.items, sets: None, calls: Vec::new() }, span)
    }

    /// `DISTINCT ON` keeps the row that is numbered 1 among those with its keys.
    fn first_of_each(&mut self, rel: Rel, upper: &Upper) -> Rel {
        let Some(span) = upper.distinct_on.iter().map(|key| key.span).reduce(Span::to) else { return rel };
        let Some((callee, ty)) =
            functions::find("row_number").and_then(|entry| self.overload(entry, &mut [], span))
        else {
            return rel;
        };
        let (keys, order): (Vec<Expr>, _) = upper.order.iter().cloned().unzip();
        let over = Some(Over { partitions: upper.distinct_on.len(), order, frame: None });
        let call = Aggregate {
            callee,
            arity: 0,
            distinct: false,
            ignore_nulls: false,
            order: Vec::new(),
            filtered: false,
            over,
        };
        let numbering = Expr::new(
            Op::Aggregate(Box::new(call)),
            [&upper.distinct_on[..], &keys].concat(),
            ty.clone(),
            span,
        );
        let number = self.new_column(ty);
        let operands = vec![self.column(number, span), Expr::literal(Value::Int(1), Type::Int64, span)];
        rel.add(Node::Window, vec![(number, numbering)]).filter(vec![Expr::test(
            Op::Compare(Comparison::Eq),
            operands,
            span,
        )])
    }

    fn limit(&mut self, rel: Rel, query: &'a ast::Query) -> Rel {
        let [count, offset] =
            [(&query.limit, "LIMIT"), (&query.offset, "OFFSET")].map(|(written, clause)| {
                let mut value = written
                    .as_ref()
                    .map(|written| self.without_table(clause, |binder| binder.expr(written)))?;
                self.require(&mut value, &Type::Int64, clause);
                if !value.is_constant() || value.integer().is_some_and(|count| !(0..1 << 62).contains(&count))
                {
                    self.error(
                        Code::TypeMismatch,
                        value.span,
                        format!("{clause} takes a constant or a parameter, from 0 to 2^62"),
                    );
                }
                (value.value() != Some(&Value::Null)).then_some(value)
            });
        match count.iter().chain(&offset).map(|value| value.span).reduce(Span::to) {
            Some(span) => rel.under(Node::Limit { count, offset }, span),
            None => rel,
        }
    }
}
