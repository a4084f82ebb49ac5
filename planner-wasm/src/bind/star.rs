//! Expands `*` and `table.*`, with `EXCLUDE`, `REPLACE` and `RENAME`.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Binder, resolve::suggest, scope::Place};
use crate::{
    diagnostic::{Code, Diagnostic},
    names::Name,
    plan::{ColumnId, Expr, Op},
    syntax::ast,
    types::Type,
};

impl<'a> Binder<'a> {
    pub(super) fn star(&mut self, star: &'a ast::Star) {
        let ast::Star { qualifier, exclude, replace, rename, span } = star;
        let scope = &self.frame().scope;
        let named = scope.relations_named(qualifier);
        let columns: Vec<(Place, ColumnId)> = match (&named[..], qualifier.is_empty()) {
            ([], _) if scope.open => return,
            ([], true) => return drop(self.error(Code::UnknownColumn, *span, "* needs a FROM clause")),
            ([], false) => return self.struct_star(star),
            (_, true) => scope.star().collect(),
            (&[at], false) => {
                scope.relations[at].columns.iter().enumerate().map(|(c, named)| ((at, c), named.id)).collect()
            }
            _ => {
                return drop(self.error(
                    Code::AmbiguousTable,
                    *span,
                    "several tables in FROM have this name: give them aliases",
                ));
            }
        };
        if !self.spend(columns.len(), *span) {
            return;
        }
        let mut changes: FxHashMap<Place, (Option<&'a str>, Option<Expr>, bool)> = FxHashMap::default();
        for path in exclude {
            let (own, name) = path.split_at(path.len() - 1);
            for place in self.starred(if own.is_empty() { qualifier } else { own }, &name[0]) {
                changes.entry(place).or_default().2 = true;
            }
        }
        for (name, value) in replace {
            let value = self.expr(value);
            for place in self.starred(qualifier, name) {
                changes.entry(place).or_default().1 = Some(value.clone());
            }
        }
        for (name, new) in rename {
            for place in self.starred(qualifier, name) {
                changes.entry(place).or_default().0 = Some(&new.text);
            }
        }
        for (place, id) in columns {
            let (name, value, excluded) = changes.remove(&place).unwrap_or_default();
            self.owners[id.index()] = self.frame().serial;
            let value = value.unwrap_or_else(|| self.column(id, *span));
            let frame = self.frame();
            if !excluded {
                frame
                    .outputs
                    .items
                    .push((name.map_or_else(|| frame.scope.at(place).name.clone(), Cow::from), value));
            }
        }
    }

    fn starred(&mut self, qualifier: &[Name], name: &Name) -> Vec<Place> {
        let scope = &self.frame().scope;
        let found: Vec<Place> = scope.find(qualifier, name).into_iter().map(|(place, _)| place).collect();
        if found.is_empty() && !scope.open {
            let fault = Diagnostic::at(
                Code::UnknownColumn,
                name.span,
                format!("the star has no column {}", name.text),
            );
            let fault = suggest(
                fault,
                name,
                scope.star().map(|(place, _)| &*scope.at(place).name),
                "its columns are",
            );
            self.report(fault);
        }
        found
    }

    /// `column.*` gives the fields of a struct.
    fn struct_star(&mut self, ast::Star { qualifier, exclude, replace, rename, span }: &'a ast::Star) {
        let reported = self.diagnostics.len();
        let value = self.name(qualifier, *span);
        let Type::Struct(fields) = &value.ty else {
            self.diagnostics.truncate(reported);
            self.frame().scope.open = true;
            return drop(self.report(self.unknown_qualifier(qualifier)));
        };
        if !(exclude.is_empty() && replace.is_empty() && rename.is_empty()) {
            self.error(
                Code::Unsupported,
                *span,
                "EXCLUDE, REPLACE and RENAME are not supported on a struct's star",
            );
        }
        if self.spend(fields.len() * value.nodes().count(), *span) {
            for field in fields.iter() {
                let item =
                    Expr::new(Op::Field(field.name.clone()), vec![value.clone()], field.ty.clone(), *span);
                self.frame().outputs.items.push((field.name.clone().into(), item));
            }
        }
    }
}
