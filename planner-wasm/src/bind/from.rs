//! The tables of `FROM`: catalog tables, views, CTEs, subqueries and `UNNEST`.

use super::{
    Binder, Table,
    scope::{Named, Relation, Scope},
};
use crate::{
    catalog::Entry,
    diagnostic::{Code, Diagnostic, Span},
    names::{self, Name, spelled_path},
    plan::{Node, Rel, Scan},
    syntax::ast,
    types::Type,
};

/// One or more joined tables, and their names.
#[derive(Default)]
pub(super) struct Joined<'a> {
    pub rel: Rel,
    pub scope: Scope<'a>,
    pub height: usize,
    /// The comma-separated items that it was made of.
    pub items: Vec<super::join::FromItem>,
}

impl<'a> Binder<'a> {
    pub(super) fn table(&mut self, ast::Table { kind, alias, span }: &'a ast::Table) -> Joined<'a> {
        let (mut table, path): (Table, &[String]) = match kind {
            ast::TableKind::Invalid => (Table::unknown(), &[]),
            ast::TableKind::Named(path) => self.named_table(path),
            ast::TableKind::Derived(query) => (self.query(query), &[]),
            ast::TableKind::Unnest { name, list, ordinality } => {
                // With no column names, the alias names the element too, as in PostgreSQL.
                let element =
                    alias.as_ref().filter(|_| name == "unnest").map_or(name, |alias| &alias.name.text);
                (self.unnest(element, list, *ordinality, *span), std::slice::from_ref(name))
            }
            ast::TableKind::Joined(from) => {
                let joined = self.deeper(2, *span, |binder| binder.joins(from)).unwrap_or_default();
                if alias.is_none() {
                    return joined;
                }
                let columns = joined
                    .scope
                    .star()
                    .map(|(at, id)| Named::new(joined.scope.at(at).name.clone(), id))
                    .collect();
                (Table { rel: joined.rel, columns, height: joined.height, open: joined.scope.open }, &[])
            }
        };
        if let Some(alias) = alias {
            self.rename(&mut table, &alias.columns);
        }
        let mut relation = Relation::new(
            alias.as_ref().map_or(path, |alias| std::slice::from_ref(&alias.name.text)),
            table.columns,
        );
        relation.hidden_name = alias.as_ref().and(path.last()).map(String::as_str);
        let scope = Scope { relations: vec![relation], open: table.open };
        Joined { rel: table.rel, scope, height: table.height, items: Vec::new() }
    }

    pub(super) fn rename(&mut self, table: &mut Table<'a>, names: &'a [Name]) {
        if let Some(extra) = names.get(table.columns.len()).filter(|_| !table.open) {
            let message = format!("{} names are given for {} columns", names.len(), table.columns.len());
            self.error(Code::ColumnCount, extra.span, message);
            table.open = true;
        }
        table.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = (&name.text).into());
    }

    #[inline(never)]
    fn named_table(&mut self, written: &'a [Name]) -> (Table<'a>, &'a [String]) {
        let (span, own_name) =
            (names::span_of(written), std::slice::from_ref(&written[written.len() - 1].text));
        if let [name] = written
            && let Some(cte) = self.ctes.find(name)
        {
            return (self.use_cte(cte, span), own_name);
        }
        let index = self.index;
        let fault = match index.find(written)[..] {
            [entry @ Entry::View(view)] => return (self.view(view, span), index.path(entry)),
            [entry @ Entry::Table { source, table }] => {
                return (self.scan(source, table, span), index.path(entry));
            }
            _ if self.is_saturated() => Diagnostic::new(Code::UnknownTable, ""),
            [] => self.unknown_table(written, span),
            ref several => {
                let candidates: Vec<String> =
                    several.iter().take(12).map(|entry| spelled_path(index.path(*entry))).collect();
                let fault = Diagnostic::at(
                    Code::AmbiguousTable,
                    span,
                    format!("the table {} is ambiguous", names::dotted(written)),
                );
                let fault = fault.help(format!("it could be {}", candidates.join(" or ")));
                candidates.into_iter().fold(fault, |fault, candidate| fault.fix(span, candidate))
            }
        };
        self.report(fault);
        (Table::unknown(), own_name)
    }

    fn scan(&mut self, source: usize, table: usize, span: Span) -> Table<'a> {
        let table = &self.index.catalog.sources[source].tables[table];
        if !self.spend(table.columns.len(), span) {
            return Table::unknown();
        }
        let columns: Vec<Named> =
            table.columns.iter().map(|column| self.named(&column.name, column.ty.clone())).collect();
        let scan = Scan {
            source,
            table: table.clone(),
            columns: columns.iter().map(|column| column.id).zip(0..).collect(),
        };
        Table { rel: Rel::new(Node::Scan(scan), Vec::new(), span), columns, height: 1, open: false }
    }

    #[inline(never)]
    fn unnest(&mut self, name: &'a str, list: &'a ast::Expr, ordinality: bool, span: Span) -> Table<'a> {
        let mut list = self.without_table("FROM", |binder| binder.expr(list));
        let ty = self.element_type(&mut list);
        let element = self.named(name, ty);
        self.note_param(element.id, &list, true);
        let position = ordinality.then(|| self.named("ordinality", Type::Int64));
        let node =
            Node::Unnest { list, element: element.id, position: position.as_ref().map(|column| column.id) };
        let columns = [element].into_iter().chain(position).collect();
        Table {
            rel: Rel::new(node, Vec::new(), span),
            columns,
            height: self.subquery_height + 1,
            open: false,
        }
    }

    fn unknown_table(&self, written: &[Name], span: Span) -> Diagnostic {
        let (index, name) = (self.index, &written[written.len() - 1]);
        let unavailable =
            || index.catalog.sources.iter().filter_map(|source| Some((source, source.unavailable.as_ref()?)));
        let named = unavailable().find(|(source, _)| written[0].matches(&source.name));
        let could_hold_it =
            || unavailable().find(|(source, _)| source.kind != crate::catalog::SourceKind::File);
        let names_live_source =
            written.len() > 1 && index.catalog.sources.iter().any(|source| written[0].matches(&source.name));
        if let Some((_, why)) = named.or_else(|| could_hold_it().filter(|_| !names_live_source)) {
            return Diagnostic::at(
                Code::SourceUnavailable,
                span,
                format!("cannot look for {}: {why}", names::dotted(written)),
            );
        }
        let fault =
            Diagnostic::at(Code::UnknownTable, span, format!("there is no table {}", names::dotted(written)));
        if let [own] = written
            && let Some(cte) = names::closest(&own.text, self.ctes.names())
        {
            return fault.did_you_mean(span, names::spelled(cte));
        }
        let Some(meant) = names::closest(&name.text, index.entries().map(|entry| index.name(entry))) else {
            let tables = names::listed(index.entries().map(|entry| spelled_path(index.path(entry))));
            return fault.help(if tables.is_empty() {
                "the catalog has no tables: register a source first".to_owned()
            } else {
                format!("the tables are {tables}")
            });
        };
        let mut corrected = written.to_vec();
        corrected[written.len() - 1] = Name { text: meant.to_owned(), quoted: true, span };
        if index.find(&corrected).len() == 1 {
            return fault.did_you_mean(name.span, names::spelled(meant));
        }
        let paths =
            index.entries().filter(|entry| index.name(*entry) == meant).map(|entry| index.path(entry));
        paths.take(1).fold(fault, |fault, path| fault.did_you_mean(span, spelled_path(path)))
    }
}
