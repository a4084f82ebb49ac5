//! What can be written at the cursor.

use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::keywords::Keyword::*;

use super::{
    Completion, Completions, SymbolKind,
    joins::End,
    lexeme::{Kind, unquote},
    outline::Focus,
    scene::Scene,
    vocabulary,
};
use crate::{
    Planner,
    bind::probe::SeenColumn,
    catalog::{Entry, Index},
    diagnostic::Span,
    functions::{self, FunctionKind},
    names::{self, Name, fold, spelled, spelled_path},
    types::Type,
};

const MOST_ITEMS: usize = 200;

impl Planner {
    /// `offset` counts UTF-16 units.
    pub fn complete(&self, sql: &str, offset: u32) -> Completions {
        let Some(focus) = Focus::typing(sql, offset) else {
            return Completions { span: Span { start: offset, end: offset }, ..Completions::default() };
        };
        let cursor = focus.cursor();
        let typed =
            &cursor.text[Span { start: 0, end: offset.saturating_sub(cursor.span.start) }.bytes(cursor.text)];
        let first_keyword = focus.lexemes.iter().find(|lexeme| lexeme.kind == Kind::Keyword);
        let mut list = List {
            typed: unquote(&unquote(typed, "\""), "'").to_lowercase(),
            is_lower_case: first_keyword.is_some_and(|first| first.text.starts_with(char::is_lowercase)),
            ranks: Default::default(),
        };
        list.fill(self, &focus);
        let mut items: Vec<Completion> = list.ranks.into_iter().flatten().collect();
        let incomplete = items.len() > MOST_ITEMS;
        items.truncate(MOST_ITEMS);
        Completions { span: cursor.span, items, incomplete }
    }
}

struct List {
    typed: String,
    is_lower_case: bool,
    /// By how well they match: whole, from the start, from a later word, and anywhere.
    ranks: [Vec<Completion>; 4],
}

fn item(kind: SymbolKind, label: &str, text: String, detail: String) -> Completion {
    Completion { label: label.to_owned(), kind, text, detail, help: None }
}

impl List {
    fn offer(&mut self, name: &str, make: impl FnOnce() -> Completion) {
        let name = fold(name);
        let rank = match name.find(&self.typed) {
            Some(0) => usize::from(name.len() > self.typed.len()),
            Some(at) if !name[..at].ends_with(char::is_alphanumeric) => 2,
            Some(_) if self.typed.len() > 1 => 3,
            _ => return,
        };
        if self.ranks[rank].len() <= MOST_ITEMS {
            self.ranks[rank].push(make());
        }
    }

    fn fill(&mut self, planner: &Planner, focus: &Focus) {
        let (cursor, previous) = (focus.cursor(), focus.before(focus.at, 1));
        let in_cast = || {
            focus.brackets().next().is_some_and(|open| matches!(focus.before(open, 1).word, CAST | TRY_CAST))
        };
        if cursor.text.starts_with(':') {
            return self.parameters(focus);
        } else if cursor.text.starts_with('\'') {
            return self.labels(planner, focus);
        } else if !cursor.is_name() && !cursor.text.starts_with('"') {
            return;
        } else if previous.text == "::" || previous.is(AS) && in_cast() {
            return self.words(SymbolKind::Type, vocabulary::TYPES);
        }
        let (start, qualifier) = (focus.path_start(), focus.qualifier());
        let scene =
            Scene::new(planner, focus, &focus.lexemes[start..focus.at.saturating_sub(1).max(start)], true);
        if scene.at_table {
            if previous.is(JOIN) && !matches!(focus.before(focus.at, 2).word, CROSS | NATURAL) {
                self.joined_tables(&planner.index, &scene);
            }
            self.tables(&planner.index, &scene, &qualifier);
            if previous.text == "(" {
                self.words(SymbolKind::Keyword, "SELECT,VALUES");
            }
        } else if previous.kind == Kind::Dot {
            self.members(&planner.index, &scene, &qualifier);
        } else if let Some(lists) = vocabulary::only_keywords(focus, scene.clause) {
            lists.into_iter().for_each(|words| self.words(SymbolKind::Keyword, words));
        } else {
            if previous.is(ON) && scene.clause == ON {
                self.join_conditions(&scene);
            }
            self.columns(&scene);
            let opener = focus.brackets().next().map(|open| focus.before(open, 1));
            if scene.clause == USING || opener.is_some_and(|opener| opener.is(EXCLUDE)) {
                return;
            }
            self.words(
                SymbolKind::Keyword,
                match previous.word {
                    SELECT => "DISTINCT",
                    BY if scene.clause == GROUP => "ALL,ROLLUP,CUBE,GROUPING SETS",
                    _ if previous.text == "(" && !focus.before(focus.at, 2).is_name() => "SELECT",
                    _ => "",
                },
            );
            self.words(SymbolKind::Keyword, vocabulary::OPERANDS);
            self.functions(matches!(scene.clause, SELECT | HAVING | QUALIFY | ORDER));
        }
    }

    fn words(&mut self, kind: SymbolKind, words: &str) {
        for word in words.split_terminator(',') {
            let word = if self.is_lower_case { word.to_lowercase() } else { word.to_owned() };
            if fold(&word).starts_with(&self.typed) {
                self.offer(&word, || item(kind, &word, word.clone(), String::new()));
            }
        }
    }

    fn parameters(&mut self, focus: &Focus) {
        let mut seen = FxHashSet::default();
        for param in
            focus.lexemes.iter().filter(|l| l.kind == Kind::Param && !l.is_cursor && seen.insert(l.text))
        {
            self.offer(param.text, || {
                item(SymbolKind::Parameter, param.text, param.text.into(), String::new())
            });
        }
    }

    /// Inside the string of `column = '…'` or `column IN ('…')` the values of an enum, and of `date_trunc('…'` the units.
    fn labels(&mut self, planner: &Planner, focus: &Focus) {
        if focus.before(focus.at, 1).text == "("
            && matches!(&*fold(focus.before(focus.at, 2).text), "date_trunc" | "date_part" | "date_diff")
        {
            for unit in ["year", "quarter", "month", "week", "day", "hour", "minute", "second"] {
                self.offer(unit, || item(SymbolKind::Value, unit, format!("'{unit}'"), String::new()));
            }
        }
        let operator = match focus.brackets().next().filter(|open| focus.before(*open, 1).is(IN)) {
            Some(open) => open - 1 - usize::from(focus.before(open, 2).is(NOT)),
            None if matches!(focus.before(focus.at, 1).text, "=" | "<>" | "!=") => focus.at - 1,
            None => return,
        };
        let scene = Scene::new(planner, focus, &focus.lexemes[focus.operand_start(operator)..operator], true);
        let column = scene.sight.subject.as_ref().and_then(|(_, id)| scene.origin((*id)?));
        for label in column.iter().flat_map(|(_, column)| column.labels.iter().flatten()) {
            self.offer(label, || {
                item(SymbolKind::Value, label, format!("'{}'", label.replace('\'', "''")), String::new())
            });
        }
    }

    fn tables(&mut self, index: &Index, scene: &Scene, qualifier: &[Name]) {
        for cte in scene.sight.ctes.iter().filter(|_| qualifier.is_empty()) {
            self.offer(cte, || item(SymbolKind::Table, cte, spelled(cte), "CTE".into()));
        }
        let (mut namespaces, mut seen) = (Vec::new(), FxHashSet::default());
        for entry in index.entries() {
            let Some((name, outer)) = index.path(entry).split_last() else { continue };
            if !names::qualifies(qualifier, outer) {
                continue;
            }
            let named = qualifier.last().and_then(|last| outer.iter().rposition(|part| last.matches(part)));
            let inner = &outer[named.map_or(0, |at| at + 1)..];
            namespaces.extend(inner.first().filter(|namespace| seen.insert(*namespace)));
            self.offer(name, || {
                let is_view = match entry {
                    Entry::Table { source, table } => index.catalog.sources[source].tables[table].view,
                    Entry::View(_) => true,
                };
                let path = shortest_path(index, scene, qualifier, inner, name);
                let kind = if is_view { SymbolKind::View } else { SymbolKind::Table };
                item(kind, &path.join("."), spelled_path(&path), outer.join("."))
            });
        }
        for namespace in namespaces {
            self.offer(namespace, || {
                item(SymbolKind::Namespace, namespace, spelled(namespace), String::new())
            });
        }
    }

    /// After `JOIN`, each table that a foreign key ties to one in scope, with its condition.
    fn joined_tables(&mut self, index: &Index, scene: &Scene) {
        let own = || scene.sight.relations.iter().filter(|relation| relation.distance == 0);
        let present: Vec<End> = own().flat_map(|relation| End::all_in(relation, scene)).collect();
        for table in index.catalog.sources.iter().flat_map(|source| &source.tables) {
            let Some((name, outer)) = table.path.split_last() else { continue };
            let is_tied = |end: &&End| {
                table.foreign_keys.iter().any(|key| key.table == end.table.path)
                    || end.table.foreign_keys.iter().any(|key| key.table == table.path)
            };
            for end in
                present.iter().filter(is_tied).filter(|_| own().all(|relation| relation.name() != name))
            {
                for condition in End::whole(table).conditions(end) {
                    let on = if self.is_lower_case { "on" } else { "ON" };
                    let text = format!(
                        "{} {on} {condition}",
                        spelled_path(&shortest_path(index, scene, &[], outer, name))
                    );
                    self.offer(name, || item(SymbolKind::Join, &text, text.clone(), "foreign key".into()));
                }
            }
        }
    }

    fn join_conditions(&mut self, scene: &Scene) {
        let own: Vec<_> = scene.sight.relations.iter().filter(|relation| relation.distance == 0).collect();
        let Some((joined, earlier)) = own.split_last() else { return };
        let earlier: Vec<End> =
            earlier.iter().rev().flat_map(|relation| End::all_in(relation, scene)).collect();
        for end in End::all_in(joined, scene) {
            for text in earlier.iter().flat_map(|other| end.conditions(other)) {
                self.offer(&text, || item(SymbolKind::Join, &text, text.clone(), "foreign key".into()));
            }
        }
    }

    /// After a dot, a table's columns or a struct's fields.
    fn members(&mut self, index: &Index, scene: &Scene, qualifier: &[Name]) {
        match (scene.relation(qualifier), &scene.sight.subject, &index.find(qualifier)[..]) {
            (Some(relation), ..) => {
                relation.columns.iter().for_each(|column| self.column(scene, column, None))
            }
            (_, Some((Type::Struct(fields), _)), _) => {
                for field in fields.iter() {
                    self.offer(&field.name, || {
                        item(SymbolKind::Field, &field.name, spelled(&field.name), field.ty.to_string())
                    });
                }
            }
            // The select list is often written before `FROM`.
            (_, None, &[Entry::Table { source, table }]) => {
                for column in &index.catalog.sources[source].tables[table].columns {
                    self.offer(&column.name, || {
                        item(SymbolKind::Column, &column.name, spelled(&column.name), column.ty.to_string())
                    });
                }
            }
            _ => {}
        }
    }

    fn column(&mut self, scene: &Scene, SeenColumn { name, id, .. }: &SeenColumn, qualifier: Option<&str>) {
        self.offer(name, || {
            let path: Vec<String> = qualifier.into_iter().chain([name.as_str()]).map(str::to_owned).collect();
            let help =
                scene.origin(*id).map(|(table, column)| format!("{}.{}", table.path.join("."), column.name));
            let ty = scene.types[id.index()].settled().to_string();
            Completion { help, ..item(SymbolKind::Column, &path.join("."), spelled_path(&path), ty) }
        });
    }

    fn columns(&mut self, scene: &Scene) {
        let relations = &scene.sight.relations;
        let visible = || {
            relations
                .iter()
                .flat_map(|relation| relation.columns.iter().map(move |column| (relation, column)))
        };
        // For each name, the nearest query that has it and how many of its columns do.
        let mut owners = FxHashMap::default();
        for (relation, column) in visible().filter(|(_, column)| column.is_unqualified) {
            let (distance, count) = owners.entry(fold(&column.name)).or_insert((relation.distance, 0));
            *count += usize::from(*distance == relation.distance);
        }
        // After grouping, only the select list's names are sure to be valid in ORDER BY.
        let is_new = |name: &str| !owners.contains_key(&fold(name)) && !name.contains(['(', '\'']);
        let aliases = |list: &mut Self| {
            for (name, ty) in scene.sight.aliases.iter().filter(|(name, _)| is_new(name)) {
                list.offer(name, || item(SymbolKind::Column, name, spelled(name), ty.settled().to_string()));
            }
        };
        if scene.clause == ORDER {
            aliases(self);
        }
        let mut shared = FxHashSet::default();
        for (relation, column) in visible().filter(|(_, column)| column.is_unqualified) {
            let is_plain = owners[&fold(&column.name)] == (relation.distance, 1);
            if scene.clause != USING {
                self.column(
                    scene,
                    column,
                    Some(relation.name()).filter(|name| !is_plain && !name.is_empty()),
                );
            } else if !is_plain && relation.distance == 0 && shared.insert(fold(&column.name)) {
                self.column(scene, column, None);
            }
        }
        if scene.clause == USING {
            return;
        }
        if matches!(scene.clause, GROUP | HAVING | QUALIFY) {
            aliases(self);
        }
        for name in relations.iter().map(|relation| relation.name()).filter(|name| !name.is_empty()) {
            self.offer(name, || item(SymbolKind::Table, name, spelled(name), String::new()));
        }
    }

    fn functions(&mut self, with_aggregates: bool) {
        let mut all: Vec<_> =
            functions::spelled().filter(|(name, _)| name.starts_with(char::is_alphabetic)).collect();
        all.retain(|(_, function)| with_aggregates || function.kind == FunctionKind::Scalar);
        // Short names are the common ones: `count` before `covar_samp`.
        all.sort_by_key(|(name, function)| (*name != function.name, name.len()));
        for (name, function) in all {
            self.offer(name, || Completion {
                help: Some(function.help.to_owned()),
                ..item(
                    SymbolKind::Function,
                    name,
                    name.to_owned(),
                    function.describe(&function.signatures[0]),
                )
            });
        }
    }
}

/// As much of a table's name as has to follow `qualifier` for it to mean that table alone.
fn shortest_path(
    index: &Index,
    scene: &Scene,
    qualifier: &[Name],
    inner: &[String],
    name: &str,
) -> Vec<String> {
    let is_hidden = qualifier.is_empty() && scene.sight.ctes.iter().any(|cte| fold(cte) == fold(name));
    let with = |outer: &[String]| [outer, &[name.to_owned()]].concat();
    let is_unique = |path: &Vec<String>| {
        let exact = path.iter().map(|part| Name { text: part.clone(), quoted: true, span: Span::default() });
        let found = index.find(&qualifier.iter().cloned().chain(exact).collect::<Vec<_>>());
        matches!(found[..], [only] if index.path(only).ends_with(&with(inner)))
            && !(is_hidden && path.len() == 1)
    };
    [&[][..]].into_iter().chain(inner.chunks(1)).map(with).find(is_unique).unwrap_or_else(|| with(inner))
}
