//! Queries: their bodies, `VALUES`, and set operations.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Binder, Table, coerce::is_string, scope::Named};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    names,
    plan::{Expr, Node, Rel, SetKind},
    syntax::ast,
    types::Type,
    value::Value,
};

impl<'a> Binder<'a> {
    pub(super) fn query(&mut self, query: &'a ast::Query) -> Table<'a> {
        let bound = self.deeper(4, query.span, |binder| {
            let declared = binder.declare_ctes(query);
            let table = match &query.body {
                ast::Body::Select(select) => binder.select(select, Some(query)),
                body => {
                    let table = binder.body(body, query.span);
                    binder.sorted(table, query)
                }
            };
            binder.ctes.forget(declared);
            table
        });
        bound.unwrap_or_else(Table::unknown)
    }

    pub(super) fn body(&mut self, body: &'a ast::Body, span: Span) -> Table<'a> {
        match body {
            ast::Body::Invalid => Table::unknown(),
            ast::Body::Select(select) => self.select(select, None),
            ast::Body::Nested(query) => self.query(query),
            ast::Body::Values(rows) => self.values(rows, span),
            ast::Body::Set { kind, all, by_name, branches } => {
                self.set(*kind, *all, *by_name, branches, span)
            }
        }
    }

    #[inline(never)]
    fn values(&mut self, written: &'a [ast::Expr], span: Span) -> Table<'a> {
        let mut rows: Vec<Vec<Expr>> = self
            .without_table("VALUES", |binder| written.iter().map(|row| binder.exprs(&row.args)).collect());
        let width = rows[0].len();
        if let Some(odd) = written.iter().find(|row| row.args.len() != width) {
            self.error(
                Code::ColumnCount,
                odd.span,
                format!("this row has {} values, and the first has {width}", odd.args.len()),
            );
            return Table::unknown();
        }
        let column = |at: usize| {
            let ty = self.unify(rows.iter_mut().map(|row| &mut row[at]).collect(), "the values of a column");
            self.named(format!("col{at}"), ty)
        };
        let columns: Vec<Named> = (0..width).map(column).collect();
        let rel = Rel::new(
            Node::Values { columns: columns.iter().map(|column| column.id).collect(), rows },
            Vec::new(),
            span,
        );
        Table { rel, columns, height: self.subquery_height + 1, open: false }
    }

    #[inline(never)]
    pub(super) fn set(
        &mut self,
        kind: SetKind,
        all: bool,
        by_name: bool,
        branches: &'a [(ast::Body, Span)],
        span: Span,
    ) -> Table<'a> {
        let mut tables: Vec<Table> = branches.iter().map(|(body, span)| self.body(body, *span)).collect();
        if tables.len() == 1 || tables.iter().any(|table| table.open) {
            return Table { open: tables.len() > 1 || tables[0].open, ..tables.swap_remove(0) };
        }
        if by_name && !self.align_by_name(&mut tables, span) {
            return Table::unknown();
        }
        let names: Vec<Cow<str>> = tables[0].columns.iter().map(|column| column.name.clone()).collect();
        if let Some((table, (_, at))) =
            tables.iter().zip(branches).find(|(table, _)| table.columns.len() != names.len())
        {
            let message = format!(
                "this query gives {} columns, and the first gives {}",
                table.columns.len(),
                names.len()
            );
            self.error(Code::ColumnCount, *at, message);
            return Table { open: true, ..tables.swap_remove(0) };
        }
        let height = 2 + tables.iter().map(|table| table.height).max().unwrap_or(0);
        let mut inputs: Vec<Rel> =
            tables.into_iter().zip(branches).map(|(table, (_, at))| self.branch(table, *at)).collect();
        let mut outputs: Vec<_> = inputs.iter_mut().map(|input| input.node.exprs_mut().into_iter()).collect();
        let column = |name: Cow<'a, str>| {
            let values = outputs.iter_mut().filter_map(Iterator::next).collect();
            let ty = self.unify(values, &format!("the column {name} of each query"));
            self.named(name, ty)
        };
        let columns: Vec<Named> = names.into_iter().map(column).collect();
        let node = Node::Set { kind, all, columns: columns.iter().map(|column| column.id).collect() };
        Table { rel: Rel::new(node, inputs, span), columns, height, open: false }
    }

    /// Ends a branch in `Output`, with its literals and parameters in sight so that they can adapt.
    fn branch(&mut self, table: Table<'a>, span: Span) -> Rel {
        let mut rel = self.output(table, None);
        let Rel { node, inputs, span: _ } = &mut rel;
        let computed: FxHashMap<_, _> = match &*inputs[0].node {
            Node::Compute(items) => items.iter().map(|(id, expr)| (*id, expr)).collect(),
            _ => FxHashMap::default(),
        };
        for output in node.exprs_mut() {
            match output.column().and_then(|id| computed.get(&id)) {
                Some(&item) if is_string(item) || item.value().is_some() || self.is_untyped_param(item) => {
                    *output = item.clone()
                }
                item => output.span = item.map_or(span, |item| item.span),
            }
        }
        rel
    }

    /// Gives every branch the same columns, with NULL for those that it lacks.
    fn align_by_name(&mut self, tables: &mut [Table<'a>], span: Span) -> bool {
        let (mut order, mut positions) = (Vec::new(), FxHashMap::default());
        for column in tables.iter().flat_map(|table| &table.columns) {
            positions.entry(names::fold(&column.name).into_owned()).or_insert_with(|| {
                order.push(column.name.clone());
                order.len() - 1
            });
        }
        if !self.spend(order.len() * tables.len(), span) {
            return false;
        }
        for table in tables {
            let mut slots = vec![None; order.len()];
            for column in table.columns.drain(..) {
                if let Some(twin) = slots[positions[&*names::fold(&column.name)]].replace(column) {
                    self.report(Diagnostic::at(
                        Code::DuplicateName,
                        span,
                        format!("BY NAME finds two columns named {}", twin.name),
                    ));
                }
            }
            let mut nulls = Vec::new();
            for (slot, name) in slots.into_iter().zip(&order) {
                table.columns.push(slot.unwrap_or_else(|| {
                    let column = self.named(name.clone(), Type::Null);
                    nulls.push((column.id, Expr::literal(Value::Null, Type::Null, span)));
                    column
                }));
            }
            table.rel = std::mem::take(&mut table.rel).add(Node::Compute, nulls);
        }
        true
    }
}
