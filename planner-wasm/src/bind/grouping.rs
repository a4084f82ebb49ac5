//! `GROUP BY`: its keys and sets, and lifting aggregates out of the expressions above it.

use rustc_hash::FxHashMap;

use super::{Binder, scope::Clause};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits,
    plan::{ColumnId, Expr, Item, Op},
    syntax::ast,
    types::Type,
    value::Value,
};

/// Expressions that become columns, each once however often it is written.
#[derive(Default)]
pub(super) struct Lifted {
    pub items: Vec<Item>,
    positions: FxHashMap<Expr, usize>,
}

impl Lifted {
    pub fn find(&self, expr: &Expr) -> Option<ColumnId> {
        self.positions.get(expr).map(|at| self.items[*at].0)
    }

    fn position(&mut self, binder: &mut Binder, expr: Expr) -> usize {
        *self.positions.entry(expr).or_insert_with_key(|expr| {
            self.items.push((binder.new_column(expr.ty.clone()), expr.clone()));
            self.items.len() - 1
        })
    }

    /// Replaces an expression with the column that holds it.
    pub fn lift(&mut self, binder: &mut Binder, expr: &mut Expr) {
        let (span, at) = (expr.span, self.position(binder, expr.take()));
        *expr = binder.column(self.items[at].0, span);
    }
}

#[derive(Default)]
pub(super) struct Groups {
    pub keys: Lifted,
    /// Positions in `keys`; `None` for a plain `GROUP BY`.
    pub sets: Option<Vec<Vec<usize>>>,
}

pub(super) fn is_aggregate(op: &Op) -> bool {
    matches!(op, Op::Aggregate(call) if call.over.is_none()) || *op == Op::Grouping
}

impl<'a> Binder<'a> {
    /// `None` when the query has no `GROUP BY`.
    pub(super) fn groups(&mut self, grouping: &'a ast::Grouping, span: Span) -> Option<Groups> {
        self.frame().clause = Clause::plain("GROUP BY");
        let mut keys = Lifted::default();
        let items = match grouping {
            ast::Grouping::By(items) if items.is_empty() => return None,
            ast::Grouping::By(items) => items,
            ast::Grouping::All => {
                let is_key = |expr: &&Expr| {
                    !expr.has(|op| matches!(op, Op::Aggregate(_) | Op::Grouping | Op::Unnest))
                        && !expr.is_constant()
                };
                for key in self
                    .frame()
                    .outputs
                    .items
                    .iter()
                    .map(|item| &item.1)
                    .filter(is_key)
                    .cloned()
                    .collect::<Vec<_>>()
                {
                    keys.position(self, key);
                }
                return (!keys.items.is_empty()).then_some(Groups { keys, sets: None });
            }
        };
        let mut sets = vec![Vec::new()];
        for item in items {
            let (ast::Group::Sets(lists) | ast::Group::Rollup(lists) | ast::Group::Cube(lists)) = item;
            let mut position = |expr| {
                let key = self.group_key(expr);
                keys.position(self, key)
            };
            let lists: Vec<Vec<usize>> =
                lists.iter().map(|list| list.iter().map(&mut position).collect()).collect();
            let count = match item {
                ast::Group::Sets(_) => lists.len(),
                ast::Group::Rollup(_) => lists.len() + 1,
                ast::Group::Cube(_) => 1 << lists.len().min(16),
            };
            if sets.len() * count > limits::GROUPING_SETS {
                self.halt(span, limits::GROUPING_SETS, "grouping sets");
            }
            if !self.spend(if count == 1 { sets.len() } else { sets.len() * count * keys.items.len() }, span)
            {
                break;
            }
            let chosen = |at: usize| match item {
                ast::Group::Sets(_) => lists[at].clone(),
                ast::Group::Rollup(_) => lists[..count - 1 - at].concat(),
                ast::Group::Cube(_) => (0..lists.len())
                    .filter(|bit| at >> bit & 1 == 0)
                    .flat_map(|bit| lists[bit].clone())
                    .collect(),
            };
            match count {
                1 => sets.iter_mut().for_each(|set| set.extend(chosen(0))),
                _ => {
                    sets = sets
                        .iter()
                        .flat_map(|set| (0..count).map(|at| [&set[..], &chosen(at)].concat()))
                        .collect()
                }
            }
        }
        Some(Groups { keys, sets: (sets.len() > 1).then_some(sets) })
    }

    fn group_key(&mut self, expr: &'a ast::Expr) -> Expr {
        self.by_position(expr).unwrap_or_else(|| self.expr(expr))
    }

    /// The select item that a number stands for in `GROUP BY` or `ORDER BY`.
    pub(super) fn by_position(&mut self, expr: &ast::Expr) -> Option<Expr> {
        let ast::Kind::Number(written) = &expr.kind else { return None };
        let (count, open) = (self.frame().outputs.items.len(), self.frame().scope.open);
        Some(match written.parse::<usize>() {
            Ok(position) if (1..=count).contains(&position) => self.copy_output(position - 1, expr.span),
            _ if open => Expr::invalid(expr.span),
            _ => self.error(
                Code::InvalidOrdering,
                expr.span,
                format!("a position must be from 1 to {count}, not {written}"),
            ),
        })
    }

    /// Rewrites an expression in terms of keys and aggregates, and reports any other column of this query.
    pub(super) fn over_groups(&mut self, expr: &mut Expr, groups: &Groups, calls: &mut Lifted) {
        let serial = self.frame().serial;
        let excused = groups.keys.items.iter().any(|(_, key)| key.op == Op::Invalid);
        let mut stray = Vec::new();
        self.over_keys(expr, &groups.keys, |binder, expr| match expr.op {
            Op::Grouping => {
                if let Some(other) =
                    expr.args.iter().find(|arg| groups.keys.find(arg).is_none() && arg.op != Op::Invalid)
                {
                    binder.error(
                        Code::UngroupedColumn,
                        other.span,
                        "an argument of GROUPING must be a key of GROUP BY",
                    );
                }
                if groups.sets.is_none() {
                    *expr = Expr::literal(Value::Int(0), Type::Int64, expr.span);
                    return;
                }
                expr.args.iter_mut().for_each(|arg| binder.over_keys(arg, &groups.keys, |_, _| {}));
                calls.lift(binder, expr);
            }
            Op::Aggregate(_) => calls.lift(binder, expr),
            Op::Column(id) if binder.owners[id.index()] == serial && !excused => stray.push((id, expr.span)),
            _ => {}
        });
        for (id, span) in stray {
            // A star is reported once, not once for each of its columns.
            if self.diagnostics.last().is_some_and(|last| last.span == Some(span)) {
                continue;
            }
            let mut columns = self.frame().scope.relations.iter().flat_map(|relation| &relation.columns);
            let name = columns
                .find(|column| column.id == id || column.unqualified == Some(id))
                .map_or("this column", |c| &c.name);
            let fault = Diagnostic::at(
                Code::UngroupedColumn,
                span,
                format!("{name} is neither in GROUP BY nor inside an aggregate"),
            );
            self.report(fault.help("add it to GROUP BY, or wrap it in an aggregate such as any_value"));
        }
    }

    /// Replaces each part that is a key with the key's column. `rest` gets the aggregates and other columns.
    pub(super) fn over_keys(
        &mut self,
        expr: &mut Expr,
        keys: &Lifted,
        mut rest: impl FnMut(&mut Self, &mut Expr),
    ) {
        let mut is_root = true;
        expr.rewrite(&mut |expr| {
            // Inside an expression a constant stays one, as some functions need.
            let matchable = std::mem::take(&mut is_root) || !matches!(expr.op, Op::Literal(_) | Op::Param(_));
            let mut replace = |binder: &mut Self, expr: &mut Expr| match keys.find(expr).filter(|_| matchable)
            {
                Some(id) => *expr = binder.column(id, expr.span),
                None if expr.column().is_some() || is_aggregate(&expr.op) => rest(binder, expr),
                None => {}
            };
            replace(self, expr);
            if let Op::Subquery(subquery) = &mut expr.op {
                let mut in_column = |column: &mut Expr| replace(self, column);
                subquery.rel.visit_columns(&mut in_column);
            }
            true
        });
    }
}
