//! Views: SQL from the catalog, bound where a query names it.

use super::{Binder, Table};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    syntax,
};

impl<'a> Binder<'a> {
    /// Binds a view's own SQL, out of sight of the query's names, and points all of it at `span`.
    #[inline(never)]
    pub(super) fn view(&mut self, at: usize, span: Span) -> Table<'a> {
        let view = &self.index.catalog.views[at];
        let invalid = |why: &str| {
            Diagnostic::at(Code::InvalidView, span, format!("the view {} is not valid: {why}", view.name))
        };
        let parsed = match self.views[at].get_or_init(|| syntax::parse(&view.sql)) {
            _ if self.open_views.contains(&at) => Err("it reads itself"),
            Ok(parsed) => parsed.diagnostics.first().map_or(Ok(parsed), |fault| Err(fault.message.as_str())),
            Err(fault) => Err(fault.message.as_str()),
        };
        let parsed = match parsed {
            Ok(parsed) => parsed,
            Err(why) => {
                self.report(invalid(why));
                return Table::unknown();
            }
        };
        let outer = (
            std::mem::replace(&mut self.parsed, parsed),
            std::mem::take(&mut self.frames),
            std::mem::take(&mut self.ctes.in_scope),
        );
        let (reported, shared) = (self.diagnostics.len(), self.ctes.shared.len());
        self.open_views.push(at);
        let mut table = self.query(&parsed.query);
        self.open_views.pop();
        (self.parsed, self.frames, self.ctes.in_scope) = outer;
        if let Some(fault) = self.diagnostics.split_off(reported).into_iter().find(Diagnostic::is_error) {
            let passes_through =
                matches!(fault.code, Code::LimitExceeded | Code::InvalidView | Code::SourceUnavailable);
            let whole = if passes_through {
                Diagnostic::at(fault.code, span, fault.message)
            } else {
                invalid(&fault.message)
            };
            self.diagnostics.push(Diagnostic { help: fault.help, ..whole });
        }
        table.columns.iter_mut().zip(&view.columns).for_each(|(column, name)| column.name = name.into());
        for rel in self.ctes.shared[shared..].iter_mut().map(|(_, rel)| rel).chain([&mut table.rel]) {
            rel.walk_mut(&mut |node, own| {
                *own = span;
                for expr in node.exprs_mut() {
                    expr.rewrite(&mut |expr| {
                        expr.span = span;
                        true
                    });
                }
            });
        }
        table
    }
}
