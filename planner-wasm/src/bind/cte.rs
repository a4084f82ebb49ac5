//! `WITH`. A CTE that is used once is inlined; one used twice is computed once and shared.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Binder, Table, scope::Named};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    names::{self, Name},
    plan::{Node, Op, Rel, SetKind},
    syntax::ast,
    types::Type,
};

/// A CTE taller than this is shared even if used once, so that a long chain never makes a deep plan.
const TALLEST_INLINED: usize = 120;

#[derive(Default)]
pub(super) struct Ctes<'a> {
    declared: Vec<Cte<'a>>,
    /// The positions in `declared` that are in scope, by folded name, innermost last.
    pub in_scope: FxHashMap<String, Vec<usize>>,
    pub shared: Vec<(usize, Rel)>,
    /// Above zero while binding text that may be bound again, which must not take a CTE's only copy.
    pub rebinding: usize,
    /// How often the previous step of any recursive CTE has been read.
    steps_read: usize,
}

struct Cte<'a> {
    name: &'a Name,
    columns: Vec<(Cow<'a, str>, Type)>,
    open: bool,
    /// How often its own step names it.
    own_mentions: usize,
    state: State<'a>,
}

enum State<'a> {
    /// Its anchor is being bound, where it cannot yet be read.
    Anchor,
    /// Its step is being bound, and has read it this many times.
    Step(usize),
    Unused(Table<'a>),
    /// It depends on an outer query, so each use gets a copy.
    Correlated(Table<'a>),
    Shared,
}

impl<'a> Ctes<'a> {
    pub fn forget(&mut self, declared: Vec<usize>) {
        for at in declared {
            self.in_scope.get_mut(&*names::fold(&self.declared[at].name.text)).and_then(Vec::pop);
        }
    }

    fn bring_into_scope(&mut self, at: usize) {
        self.in_scope.entry(names::fold(&self.declared[at].name.text).into_owned()).or_default().push(at);
    }

    pub fn find(&self, name: &Name) -> Option<usize> {
        let candidates = self.in_scope.get(&*names::fold(&name.text))?;
        candidates.iter().rev().copied().find(|at| name.matches(&self.declared[*at].name.text))
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let in_scope = |(at, cte): &(usize, &Cte)| self.find(cte.name) == Some(*at);
        self.declared.iter().enumerate().filter(in_scope).map(|(_, cte)| cte.name.text.as_str())
    }
}

impl<'a> Binder<'a> {
    #[inline(never)]
    pub(super) fn declare_ctes(&mut self, query: &'a ast::Query) -> Vec<usize> {
        let first = self.ctes.declared.len();
        let mut declared = Vec::new();
        for ast::Cte { alias, query: body } in &query.ctes {
            let (at, name) = (self.ctes.declared.len(), &alias.name);
            if self.ctes.find(name).is_some_and(|earlier| earlier >= first) {
                self.error(Code::DuplicateName, name.span, format!("the CTE {} is defined twice", name.text));
            }
            self.ctes.declared.push(Cte {
                name,
                columns: Vec::new(),
                open: true,
                own_mentions: 0,
                state: State::Anchor,
            });
            let outer_uses = |binder: &Self| {
                binder.frames.iter().map(|frame| frame.uses).sum::<usize>() + binder.ctes.steps_read
            };
            let before = outer_uses(self);
            let mut table = if query.recursive {
                self.ctes.bring_into_scope(at);
                self.recursive(at, alias, body)
            } else {
                let table = self.query(body);
                self.ctes.bring_into_scope(at);
                table
            };
            self.rename(&mut table, &alias.columns);
            self.describe_cte(at, &table, self.types_of(&table));
            self.ctes.declared[at].state =
                if outer_uses(self) > before { State::Correlated(table) } else { State::Unused(table) };
            declared.push(at);
        }
        declared
    }

    fn describe_cte(&mut self, at: usize, table: &Table<'a>, types: Vec<Type>) {
        let cte = &mut self.ctes.declared[at];
        cte.columns = table.columns.iter().map(|column| column.name.clone()).zip(types).collect();
        cte.open = table.open;
    }

    pub(super) fn use_cte(&mut self, at: usize, span: Span) -> Table<'a> {
        if !self.spend(self.ctes.declared[at].columns.len(), span) {
            return Table::unknown();
        }
        let cte = &mut self.ctes.declared[at];
        let once = self.parsed.mentions.get(&*names::fold(&cte.name.text)) == Some(&(cte.own_mentions + 1))
            && self.ctes.rebinding == 0;
        match std::mem::replace(&mut cte.state, State::Shared) {
            State::Unused(table) if once && table.height <= TALLEST_INLINED => return table,
            State::Unused(table) => {
                let rel = self.output(table, None);
                self.ctes.shared.push((at, rel));
            }
            State::Correlated(table) => {
                let copy = self.copy(&table, span);
                self.ctes.declared[at].state = State::Correlated(table);
                // Whatever reads it depends on the outer query too.
                self.ctes.steps_read += 1;
                return copy;
            }
            State::Step(reads) => {
                cte.state = State::Step(reads + 1);
                self.ctes.steps_read += 1;
            }
            State::Anchor => {
                cte.state = State::Anchor;
                let message = format!("{} can read itself only after its last UNION", cte.name.text);
                self.report(
                    Diagnostic::at(Code::InvalidRecursion, span, message)
                        .help("write: anchor UNION ALL step"),
                );
                return Table::unknown();
            }
            State::Shared => {}
        }
        let Cte { columns, open, .. } = &self.ctes.declared[at];
        let open = *open;
        let columns: Vec<Named> =
            columns.clone().into_iter().map(|(name, ty)| self.named(name, ty)).collect();
        let node = Node::CteRef { cte: at, columns: columns.iter().map(|column| column.id).collect() };
        Table { rel: Rel::new(node, Vec::new(), span), columns, height: 1, open }
    }

    /// The same relation with new column ids.
    fn copy(&mut self, table: &Table<'a>, span: Span) -> Table<'a> {
        let (mut copy, mut fresh, mut size) = (table.clone(), FxHashMap::default(), 0);
        copy.rel.walk_mut(&mut |node, _| {
            size += 1 + node.exprs().iter().map(|expr| expr.nodes().count()).sum::<usize>();
            for id in node.defines_mut() {
                *id = *fresh.entry(*id).or_insert_with(|| self.new_column(self.types[id.index()].clone()));
            }
        });
        copy.rel.visit_columns(&mut |column| {
            if let Some(id) = column.column().and_then(|id| fresh.get(&id)) {
                column.op = Op::Column(*id);
            }
        });
        copy.columns
            .iter_mut()
            .for_each(|c| *c = Named::new(c.name.clone(), fresh.get(&c.id).copied().unwrap_or(c.id)));
        if self.spend(size, span) { copy } else { Table::unknown() }
    }

    fn recursive(&mut self, at: usize, alias: &'a ast::Alias, query: &'a ast::Query) -> Table<'a> {
        let ast::Body::Set { kind: SetKind::Union, all, by_name: false, branches } = &query.body else {
            return self.query(query);
        };
        let declared = self.declare_ctes(query);
        let (anchors, (step, step_span)) = (&branches[..branches.len() - 1], &branches[branches.len() - 1]);
        let mut anchor = self.set(SetKind::Union, *all, false, anchors, query.span);
        self.rename(&mut anchor, &alias.columns);
        let (mut types, steps_read) = (self.types_of(&anchor), self.ctes.steps_read);
        self.ctes.rebinding += 1;
        // The step may need wider types than the anchor's, and is then bound again with those.
        let mut attempts = 0;
        let step = loop {
            self.describe_cte(at, &anchor, types.clone());
            self.ctes.declared[at].state = State::Step(0);
            let (reported, failed) = (self.diagnostics.len(), self.failed);
            let step = self
                .deeper(4, *step_span, |binder| binder.body(step, *step_span))
                .unwrap_or_else(Table::unknown);
            match self.step_types(&types, &step, *step_span, attempts == 3).filter(|wider| *wider != types) {
                Some(wider) => (types, attempts) = (wider, attempts + 1),
                None => break step,
            }
            self.diagnostics.truncate(reported);
            self.failed = failed;
        };
        self.ctes.rebinding -= 1;
        self.ctes.forget(declared);
        let reads = if let State::Step(reads) = self.ctes.declared[at].state { reads } else { 0 };
        self.ctes.declared[at].own_mentions = reads.min(1);
        self.ctes.steps_read -= reads.min(self.ctes.steps_read - steps_read);
        let is_sorted = !matches!(&query.order, ast::Ordering::By(keys) if keys.is_empty());
        if reads > 0 && (is_sorted || query.limit.is_some() || query.offset.is_some()) {
            self.error(
                Code::InvalidRecursion,
                alias.name.span,
                "a recursive CTE cannot have ORDER BY or LIMIT of its own",
            );
        }
        let (height, open) = (anchor.height.max(step.height) + 2, anchor.open);
        let columns: Vec<Named> = anchor
            .columns
            .iter()
            .zip(&types)
            .map(|(column, ty)| self.named(column.name.clone(), ty.clone()))
            .collect();
        let (all, ids) = (*all, columns.iter().map(|column| column.id).collect());
        let node = match reads {
            0 => Node::Set { kind: SetKind::Union, all, columns: ids },
            _ => Node::Recursive { cte: at, all, columns: ids },
        };
        let inputs = vec![self.output(anchor, Some(&types)), self.output(step, Some(&types))];
        self.sorted(Table { rel: Rel::new(node, inputs, query.span), columns, height, open }, query)
    }

    /// The types that hold both the anchor's values and the step's. `None` if a fault is reported.
    fn step_types(&mut self, types: &[Type], step: &Table, span: Span, settled: bool) -> Option<Vec<Type>> {
        if step.open || types.is_empty() || self.halted {
            return None;
        }
        if step.columns.len() != types.len() {
            self.error(
                Code::ColumnCount,
                span,
                format!(
                    "the step gives {} columns, and the anchor gives {}",
                    step.columns.len(),
                    types.len()
                ),
            );
            return None;
        }
        let mut wider = Vec::new();
        for ((anchor, own), column) in types.iter().zip(self.types_of(step)).zip(&step.columns) {
            let roomy = |ty: &Type| {
                if let Type::Decimal(_, scale) = ty {
                    Type::Decimal(Type::MAX_PRECISION, *scale)
                } else {
                    ty.clone()
                }
            };
            // A product would add places for ever, so a decimal keeps the anchor's, as in DuckDB.
            let own = if matches!((anchor, &own), (Type::Decimal(..), Type::Decimal(..))) {
                roomy(anchor)
            } else {
                own
            };
            match anchor.common(&own).map(|ty| if ty == *anchor { ty } else { ty.map_scalars(&roomy) }) {
                Some(ty) if !settled || ty == *anchor => wider.push(ty),
                _ => {
                    let message = format!(
                        "the step gives {} the type {own}, but the rows before it have {anchor}",
                        column.name
                    );
                    self.report(
                        Diagnostic::at(Code::TypeMismatch, span, message).help("CAST both to one type"),
                    );
                    return None;
                }
            }
        }
        Some(wider)
    }
}
