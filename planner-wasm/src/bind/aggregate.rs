//! Calls of aggregates and window functions, with their orderings, filters and frames.

use super::{Binder, resolve::suggest, scope::Clause};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    functions::{Entry, FunctionKind},
    plan::{Aggregate, Direction, Expr, FrameBound, FrameUnits, Op, Over},
    syntax::ast,
    types::Type,
    value::Value,
};

impl ast::Order {
    pub(super) fn direction(&self) -> Direction {
        Direction { descending: self.descending, nulls_first: self.nulls_first }
    }
}

/// A window with the clauses that it inherits filled in.
struct Inherited<'a> {
    partition: &'a [ast::Expr],
    order: &'a [ast::Order],
    frame: Option<&'a ast::Frame>,
}

impl<'a> Binder<'a> {
    #[inline(never)]
    pub(super) fn aggregate(
        &mut self,
        entry: &'static Entry,
        call: &'a ast::Call,
        args: &'a [ast::Expr],
        span: Span,
    ) -> Expr {
        let (outer, name) = (self.frame().clause, entry.function.name);
        let (inside, grouped) = match call.over {
            Some(_) => (Clause { aggregates: true, ..Clause::plain("a window function") }, None),
            // Inside an aggregate a name is the column again, not an alias of that name.
            None => (Clause::plain("another aggregate"), self.frame().grouped.take()),
        };
        let (mut values, mut order, filter, over) = self.in_clause(inside, |binder| {
            let values = binder.exprs(args);
            let order: Vec<_> =
                call.order.iter().map(|key| (binder.expr(&key.expr), key.direction())).collect();
            let filter = call.filter.as_ref().map(|condition| binder.condition(condition, "FILTER"));
            (values, order, filter, call.over.as_ref().map(|window| binder.window(window, span)))
        });
        if grouped.is_some() {
            self.frame().grouped = grouped;
        }
        if let Some(fault) = misplaced(entry, call, outer, span) {
            return self.report(fault);
        }
        let Some((callee, ty)) = self.overload(entry, &mut values, span) else { return Expr::invalid(span) };
        let template = callee.signature.duckdb;
        if entry.function.kind == FunctionKind::Aggregate && !callee.signature.ordered {
            order.clear();
        }
        let sorts_by_other =
            order.iter().any(|(key, _)| !values.iter().any(|value| value.unwidened() == key));
        let refused = [
            (call.star && name != "count", "*"),
            (call.distinct && !template.contains("{distinct}"), "DISTINCT"),
            (!order.is_empty() && !template.contains("{order}"), "ORDER BY"),
            (call.distinct && sorts_by_other, "DISTINCT with an ORDER BY of something else"),
            (call.ignore_nulls && !template.contains("{nulls}"), "IGNORE NULLS"),
            (filter.is_some() && entry.function.kind == FunctionKind::Window, "FILTER"),
            // DuckDB takes these for window functions once they have OVER.
            (
                matches!(name, "first" | "last") && over.is_some() && (call.distinct || filter.is_some()),
                "DISTINCT or FILTER with OVER",
            ),
        ];
        if let Some((_, what)) = refused.iter().find(|(present, _)| *present) {
            return self.error(Code::WrongArguments, span, format!("{name} does not take {what}"));
        }
        if call.distinct {
            for (key, _) in &mut order {
                *key = values.iter().find(|value| value.unwidened() == key).map_or(key.clone(), Expr::clone);
            }
        }
        let (arity, filtered) = (values.len(), filter.is_some());
        let (keys, order): (Vec<_>, Vec<_>) = order.into_iter().unzip();
        values.extend(keys.into_iter().chain(filter));
        let over = over.map(|(over, mut args)| {
            values.append(&mut args);
            over
        });
        if over.is_none() && self.uses_only_outer_columns(&values) {
            let message = "an aggregate of only an outer query's columns is not supported";
            return self.report(
                Diagnostic::at(Code::Unsupported, span, message).help("compute it in the outer query"),
            );
        }
        let (distinct, ignore_nulls) = (call.distinct, call.ignore_nulls);
        let aggregate = Aggregate { callee, arity, distinct, ignore_nulls, order, filtered, over };
        Expr::new(Op::Aggregate(Box::new(aggregate)), values, ty, span)
    }

    fn uses_only_outer_columns(&mut self, values: &[Expr]) -> bool {
        let serial = self.frame().serial;
        let mut columns = values.iter().flat_map(Expr::columns).peekable();
        self.frames.len() > 1
            && columns.peek().is_some()
            && columns.all(|id| self.owners[id.index()] != serial)
    }

    /// The window, and its keys and offsets in the order that `Aggregate::parts` expects.
    fn window(&mut self, window: &'a ast::Window, span: Span) -> (Over, Vec<Expr>) {
        let Inherited { partition, order, frame } = self.inherit(window);
        self.ctes.rebinding += 1;
        let mut args = self.exprs(partition);
        args.extend(order.iter().map(|key| self.expr(&key.expr)));
        if let Some(frame) = frame {
            let mut offsets = self.exprs(&frame.offsets);
            self.check_frame(frame, &mut args[partition.len()..], &mut offsets, span);
            args.append(&mut offsets);
        }
        self.ctes.rebinding -= 1;
        let (order, frame) =
            (order.iter().map(ast::Order::direction).collect(), frame.map(|f| (f.units, f.bounds)));
        (Over { partitions: partition.len(), order, frame }, args)
    }

    fn inherit(&mut self, mut window: &'a ast::Window) -> Inherited<'a> {
        let mut whole =
            Inherited { partition: &window.partition, order: &window.order, frame: window.frame.as_ref() };
        let mut defined = self.frame().windows;
        while let Some(base) = &window.base {
            let Some(at) = defined.iter().position(|(name, _)| base.matches(&name.text)) else {
                let fault = Diagnostic::at(
                    Code::UnknownWindow,
                    base.span,
                    format!("there is no window {}", base.text),
                );
                self.report(suggest(
                    fault,
                    base,
                    defined.iter().map(|(name, _)| name.text.as_str()),
                    "the windows are",
                ));
                break;
            };
            // A window builds only on those before it, so there is no cycle.
            (window, defined) = (&defined[at].1, &defined[..at]);
            if !whole.partition.is_empty() || (!whole.order.is_empty() && !window.order.is_empty()) {
                let message =
                    format!("a window built on {} cannot change its PARTITION BY or ORDER BY", base.text);
                self.error(Code::InvalidWindow, base.span, message);
            }
            whole.partition = &window.partition;
            whole.order = if whole.order.is_empty() { &window.order } else { whole.order };
            whole.frame = whole.frame.or(window.frame.as_ref());
        }
        whole
    }

    fn check_frame(&mut self, frame: &ast::Frame, order: &mut [Expr], offsets: &mut [Expr], span: Span) {
        let [start, end] = frame.bounds;
        if start > end || start == FrameBound::Last || end == FrameBound::First {
            self.error(Code::InvalidWindow, span, "this window's frame ends before it starts");
        }
        let negative = |offset: &&Expr| {
            offset.value().is_some_and(|v| *v == Value::Null || v.text(&offset.ty).contains('-'))
        };
        if let Some(offset) = offsets.iter().find(negative).filter(|offset| !offset.ty.is_float()) {
            self.error(Code::InvalidWindow, offset.span, "a frame's offset cannot be negative or NULL");
        }
        let ty = match (frame.units, order) {
            (FrameUnits::Groups, []) => {
                return drop(self.error(Code::InvalidWindow, span, "a GROUPS frame needs ORDER BY"));
            }
            _ if offsets.is_empty() => return,
            (FrameUnits::Rows | FrameUnits::Groups, _) => Type::Int64,
            (FrameUnits::Range, [key]) if key.ty.is_instant() || key.ty == Type::Interval => {
                if key.ty == Type::Date && offsets.iter().all(|offset| offset.ty.is_integer()) {
                    return offsets
                        .iter_mut()
                        .for_each(|offset| *offset = self.cast(offset.take(), &Type::Int32, false, span));
                }
                Type::Interval
            }
            (FrameUnits::Range, [key]) if key.ty.is_numeric() => {
                // Room for the key plus the offset, so that the sum cannot overflow.
                let wide = key.ty.common(&Type::Int64).unwrap_or(Type::Null);
                self.coerce(key, &wide);
                self.unify(offsets.iter_mut().chain([key]).collect(), "a RANGE offset and its key");
                return;
            }
            (FrameUnits::Range, [key]) if self.is_poisoned(key) => return,
            _ => {
                let message =
                    "a RANGE frame with an offset needs one ORDER BY key that is a number, date or timestamp";
                return drop(self.error(Code::InvalidWindow, span, message));
            }
        };
        offsets.iter_mut().for_each(|offset| self.require(offset, &ty, "the frame's offset"));
    }
}

fn misplaced(entry: &Entry, call: &ast::Call, clause: Clause, span: Span) -> Option<Diagnostic> {
    let name = entry.function.name;
    let (what, remedy) = match (&call.over, entry.function.kind) {
        (None, FunctionKind::Window) => {
            let fault = Diagnostic::at(
                Code::MisplacedFunction,
                span,
                format!("the window function {name} needs OVER"),
            );
            return Some(
                fault.help("add OVER (ORDER BY …)").fix(Span { start: span.end, end: span.end }, " OVER ()"),
            );
        }
        (Some(_), _) if !clause.windows => ("a window function", "QUALIFY"),
        (None, _) if !clause.aggregates => ("an aggregate", "HAVING"),
        _ => return None,
    };
    let fault =
        Diagnostic::at(Code::MisplacedFunction, span, format!("{what} is not allowed in {}", clause.name));
    Some(match clause.name {
        "WHERE" | "HAVING" => fault.help(format!("put the condition in {remedy}")),
        _ => fault.help("compute it in a subquery"),
    })
}
