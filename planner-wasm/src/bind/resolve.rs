//! Finds what a dotted name in an expression means, or says what it might have meant.

use super::{
    Binder,
    scope::{Clause, Place, Scope},
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits,
    names::{self, Name},
    plan::{Expr, Op},
    types::Type,
    value::Value,
};

impl<'a> Binder<'a> {
    #[inline(never)]
    pub(super) fn name(&mut self, path: &[Name], span: Span) -> Expr {
        self.look_around(&path[path.len() - 1]);
        let innermost = self.frames.len() - 1;
        for level in (0..=innermost).rev() {
            // `a.b.c` is first a column `c`, then a field of a column `b`, then two fields of `a`.
            for split in (0..path.len().min(4)).rev() {
                let found = self.frames[level].scope.find(&path[..split], &path[split]);
                let ungrouped =
                    |id| self.frames[level].grouped.as_ref().is_some_and(|keys| !keys.contains(id));
                let alias_first =
                    split == 0 && level == innermost && found.iter().all(|(_, id)| ungrouped(id));
                let at = names::span_of(&path[..=split]);
                let value = match (alias_first.then(|| self.alias(&path[0])).flatten(), &found[..]) {
                    (Some(aliased), _) => aliased,
                    (None, []) => continue,
                    (None, [(_, id)]) => {
                        self.frames[level].uses += 1;
                        self.owners[id.index()] = self.frames[level].serial;
                        self.column(*id, at)
                    }
                    (None, several) => {
                        let places: Vec<Place> = several.iter().map(|(place, _)| *place).collect();
                        return self.report(ambiguous(&self.frames[level].scope, &places, &path[split], at));
                    }
                };
                return path[split + 1..].iter().fold(value, |value, field| self.field(value, field));
            }
            if self.frames[level].scope.open {
                return Expr::invalid(span);
            }
        }
        if self.is_saturated() || self.is_probe(&path[path.len() - 1]) {
            return Expr::invalid(span);
        }
        let fault = self.unknown(path, span);
        self.report(fault)
    }

    /// The select item of this name, computed again where the name stands.
    fn alias(&mut self, name: &Name) -> Option<Expr> {
        let at = *self.frame().outputs.find(name).last()?;
        Some(self.copy_output(at, name.span))
    }

    pub(super) fn copy_output(&mut self, at: usize, span: Span) -> Expr {
        let Clause { name: clause, aggregates, windows, unnest } = self.frame().clause;
        let (name, original) = &self.frame().outputs.items[at];
        let misplaced = original.nodes().find_map(|expr| match &expr.op {
            Op::Aggregate(call) if call.over.is_some() => (!windows).then_some("a window function"),
            Op::Aggregate(_) | Op::Grouping => (!aggregates).then_some("an aggregate"),
            Op::Unnest => (!unnest).then_some("an UNNEST"),
            _ => None,
        });
        if let Some(what) = misplaced {
            let message = format!("{name} is {what}, which is not allowed in {clause}");
            return self.error(Code::MisplacedFunction, span, message);
        }
        // Keys and sort orders are matched back to the item, and so share its one value.
        if original.is_volatile() && !matches!(clause, "GROUP BY" | "ORDER BY") {
            let message =
                format!("{name} differs each time that it is computed, so {clause} cannot use it by name");
            return self
                .report(Diagnostic::at(Code::Unsupported, span, message).help("compute it in a subquery"));
        }
        let mut size = original.nodes().count();
        for rel in original.subqueries() {
            rel.walk(&mut |rel| {
                size += 1 + rel.node.exprs().iter().map(|expr| expr.nodes().count()).sum::<usize>()
            });
        }
        let too_deep = depth(original) + self.depth > 2 * limits::OPERATOR_DEPTH;
        if too_deep {
            self.halt(span, limits::OPERATOR_DEPTH, "nested operators, with aliases expanded");
        }
        if self.spend(size, span) {
            Expr { span, ..self.frame().outputs.items[at].1.clone() }
        } else {
            Expr::invalid(span)
        }
    }

    pub(super) fn field(&mut self, value: Expr, name: &Name) -> Expr {
        if self.look_at(&value, name) {
            return value;
        }
        let span = value.span.to(name.span);
        let key = Expr::literal(Value::Text(name.text.clone()), Type::Text, name.span);
        let fields = match &value.ty {
            Type::Struct(fields) => fields,
            Type::Null if self.is_poisoned(&value) => return Expr::invalid(span),
            Type::Json => return self.apply("json_extract_path", vec![value, key], span),
            Type::Map(..) => return self.apply("map_extract_value", vec![value, key], span),
            other => {
                return self.error(
                    Code::UnknownField,
                    name.span,
                    format!("a value of type {other} has no field {}", name.text),
                );
            }
        };
        if let Some(field) = name.pick(fields.iter(), |field| &field.name).first() {
            let (op, ty) = (Op::Field(field.name.clone()), field.ty.clone());
            return Expr::new(op, vec![value], ty, span);
        }
        let fault =
            Diagnostic::at(Code::UnknownField, name.span, format!("the struct has no field {}", name.text));
        let known = fields.iter().map(|field| field.name.as_str());
        self.report(suggest(fault, name, known, "its fields are"))
    }

    fn unknown(&self, path: &[Name], span: Span) -> Diagnostic {
        let (qualifier, name) = (&path[..path.len() - 1], &path[path.len() - 1]);
        let scopes = || self.frames.iter().rev().map(|frame| &frame.scope);
        let relations = |qualifier| {
            scopes().flat_map(move |scope| {
                scope.relations_named(qualifier).into_iter().map(|at| &scope.relations[at])
            })
        };
        if !qualifier.is_empty() && relations(qualifier).next().is_none() {
            return self.unknown_qualifier(qualifier);
        }
        let columns = relations(qualifier).flat_map(|relation| &relation.columns).map(|column| &*column.name);
        if qualifier.is_empty() {
            let aliases =
                self.frames.last().into_iter().flat_map(|frame| &frame.outputs.items).map(|item| &*item.0);
            let tables = relations(&[]).map(|relation| relation.hidden_name.unwrap_or(relation.name()));
            let place = match tables.collect::<Vec<_>>()[..] {
                [only] if !only.is_empty() => format!(" in {only}"),
                _ => String::new(),
            };
            let fault =
                Diagnostic::at(Code::UnknownColumn, span, format!("there is no column {}{place}", name.text));
            let fault = match relations(&[]).next() {
                Some(_) => suggest(
                    fault,
                    name,
                    columns.chain(aliases.filter(|a| names::is_plain(a))),
                    "the columns are",
                ),
                None => fault.help("no table is in scope here"),
            };
            if !name.quoted {
                return fault;
            }
            let string = format!("'{}'", name.text.replace('\'', "''"));
            let help = format!("double quotes make a name; for a string, write {string}");
            return if fault.fixes.is_empty() { fault.help(help) } else { fault }.fix(span, string);
        }
        let message = format!("{} has no column {}", names::dotted(qualifier), name.text);
        let fault = suggest(
            Diagnostic::at(Code::UnknownColumn, name.span, message),
            name,
            columns,
            "its columns are",
        );
        let owner = relations(&[]).find(|other| !other.path.is_empty() && !other.matching(name).is_empty());
        match owner {
            Some(owner) => {
                let meant = format!("{}.{}", names::spelled(owner.name()), names::spelled(&name.text));
                Diagnostic { fixes: Vec::new(), ..fault }.did_you_mean(span, meant)
            }
            None => fault,
        }
    }

    pub(super) fn unknown_qualifier(&self, qualifier: &[Name]) -> Diagnostic {
        let (span, last) = (names::span_of(qualifier), &qualifier[qualifier.len() - 1]);
        let relations = || self.frames.iter().rev().flat_map(|frame| &frame.scope.relations);
        let message = format!("there is no table or alias {} in FROM", names::dotted(qualifier));
        let fault = Diagnostic::at(Code::UnknownTable, span, message);
        match relations().find(|relation| relation.hidden_name.is_some_and(|hidden| last.matches(hidden))) {
            Some(aliased) => fault.did_you_mean(span, names::spelled(aliased.name())),
            None => {
                let known = relations().map(|relation| relation.name()).filter(|name| !name.is_empty());
                suggest(fault, &Name { span, ..last.clone() }, known, "the tables in scope are")
            }
        }
    }
}

fn depth(expr: &Expr) -> usize {
    1 + expr.args.iter().map(depth).max().unwrap_or(0)
}

/// Adds the likeliest of the known names as a fix or, failing that, lists them.
pub(super) fn suggest<'k>(
    fault: Diagnostic,
    written: &Name,
    known: impl Iterator<Item = &'k str>,
    heading: &str,
) -> Diagnostic {
    let known: Vec<&str> = known.collect();
    match names::closest(&written.text, known.iter().copied()) {
        Some(meant) => fault.did_you_mean(written.span, names::spelled(meant)),
        None if known.is_empty() => fault,
        None => fault.help(format!("{heading} {}", names::listed(known.into_iter().map(names::spelled)))),
    }
}

pub(super) fn ambiguous(scope: &Scope, places: &[Place], name: &Name, span: Span) -> Diagnostic {
    let one_table = places.iter().all(|place| place.0 == places[0].0);
    let spell = |&place: &Place| {
        let (table, column) = (scope.relations[place.0].name(), &scope.at(place).name);
        let column = if one_table { names::double_quoted(column) } else { names::spelled(column) };
        if table.is_empty() { column } else { format!("{}.{column}", names::spelled(table)) }
    };
    let mut candidates: Vec<String> = places.iter().take(12).map(spell).collect();
    candidates.dedup();
    let fault = Diagnostic::at(Code::AmbiguousColumn, span, format!("the column {} is ambiguous", name.text));
    if candidates.len() == 1 {
        return fault.help("several columns have this name: give them different aliases");
    }
    let fault = fault.help(format!("it could be {}", candidates.join(" or ")));
    candidates.into_iter().fold(fault, |fault, candidate| fault.fix(span, candidate))
}
