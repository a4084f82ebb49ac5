//! What the name under the pointer is.

use sqlparser::keywords::Keyword;

use super::{Hover, SymbolKind, lexeme::Kind, outline::Focus, scene::Scene};
use crate::{
    Planner, Statement,
    bind::probe::SeenRelation,
    catalog::Entry,
    functions,
    names::{self, Name},
    protocol::ResultColumn,
    types::Type,
};

impl Planner {
    /// `offset` counts UTF-16 units.
    pub fn hover(&self, sql: &str, offset: u32) -> Option<Hover> {
        let focus = Focus::pointing(sql, offset)?;
        let (name, start) = (focus.cursor().name(), focus.path_start());
        let next = focus.lexemes.get(focus.at + 1).map_or("", |next| next.text);
        let (ty, nullable, origin, help, signatures, columns) = Default::default();
        let (span, kind) = (name.span, SymbolKind::Column);
        let blank =
            Hover { span, kind, name: name.text.clone(), ty, nullable, origin, help, signatures, columns };
        if focus.cursor().kind == Kind::Param {
            let earlier = focus.lexemes[..focus.at].iter().filter(|lexeme| lexeme.text == "?").count();
            let own = if name.text == "?" { (earlier + 1).to_string() } else { name.text[1..].to_owned() };
            let param =
                self.validate(&Statement::parse(sql)).params.into_iter().find(|param| param.name == own);
            return Some(Hover { kind: SymbolKind::Parameter, ty: param.map(|param| param.ty), ..blank });
        }
        if let Some(entry) = functions::find(&names::fold(&name.text)).filter(|_| next == "(") {
            let function = entry.function;
            let signatures =
                function.signatures.iter().map(|signature| function.describe(signature)).collect();
            return Some(Hover {
                kind: SymbolKind::Function,
                help: Some(function.help.into()),
                signatures,
                ..blank
            });
        }
        let scene = Scene::new(self, &focus, &focus.lexemes[start..=focus.at], false);
        let path = [focus.qualifier(), vec![name.clone()]].concat();
        let last_table = || scene.sight.relations.iter().rfind(|relation| relation.distance == 0);
        let alias = || {
            let (_, ty) =
                scene.sight.aliases.iter().rfind(|(alias, _)| path.len() == 1 && name.matches(alias))?;
            Some(ty.clone()).filter(|ty| *ty != Type::Null)
        };
        let previous = focus.before(focus.at, 1);
        let is_declared = previous.is(Keyword::AS) || previous.ends_operand();
        if scene.at_table {
            return if next == "." { None } else { self.table(&scene, last_table()?, Some(&path), blank) };
        } else if let Some(relation) =
            scene.relation(&path).filter(|_| next == "." || is_declared && scene.clause == Keyword::FROM)
        {
            return self.table(&scene, relation, None, blank);
        }
        let (ty, id) = match scene.sight.subject.clone().filter(|(ty, _)| *ty != Type::Null) {
            _ if is_declared => (alias()?, None),
            Some(subject) if scene.clause != Keyword::ORDER || alias().is_none_or(|ty| ty == subject.0) => {
                subject
            }
            _ => (alias()?, None),
        };
        let stored = id.and_then(|id| scene.origin(id));
        Some(Hover {
            kind: if id.is_none() && start < focus.at { SymbolKind::Field } else { SymbolKind::Column },
            ty: Some(ty),
            nullable: id.map(|id| scene.nullable[id.index()]),
            origin: stored.map(|(table, column)| format!("{}.{}", table.path.join("."), column.name)),
            help: stored.filter(|(_, column)| !column.native.is_empty()).map(|(_, column)| {
                let collation =
                    column.collation.as_ref().map(|collation| format!(", collation {}", collation.name));
                let index = if column.indexed { ", indexed" } else { "" };
                format!("Stored as {}{}{index}.", column.native, collation.unwrap_or_default())
            }),
            ..blank
        })
    }

    /// `written` is the name that `FROM` has for it, where the pointer is on that.
    fn table(
        &self,
        scene: &Scene,
        relation: &SeenRelation,
        written: Option<&[Name]>,
        blank: Hover,
    ) -> Option<Hover> {
        let column = |column: &crate::bind::probe::SeenColumn| ResultColumn {
            name: column.name.clone(),
            ty: scene.types[column.id.index()].settled(),
            nullable: scene.nullable[column.id.index()],
        };
        let columns: Vec<ResultColumn> = relation.columns.iter().map(column).collect();
        let is_cte =
            |path: &&[Name]| matches!(path, [name] if scene.sight.ctes.iter().any(|cte| name.matches(cte)));
        let entry =
            written.filter(|path| !is_cte(path)).and_then(|path| self.index.find(path).first().copied());
        let (first, _) = relation.columns.split_first()?;
        let whole_table = scene.origin(first.id).map(|(table, _)| table).filter(|table| {
            table.columns.len() == columns.len()
                && relation
                    .columns
                    .iter()
                    .all(|column| scene.origin(column.id).is_some_and(|(own, _)| own.path == table.path))
        });
        let origin = entry.map(|entry| self.index.path(entry)).or(whole_table.map(|table| &*table.path));
        let (kind, help) = match entry {
            Some(Entry::View(view)) => (SymbolKind::View, Some(self.catalog().views[view].sql.clone())),
            _ => (SymbolKind::Table, None),
        };
        Some(Hover { kind, origin: origin.map(|path| path.join(".")), help, columns, ..blank })
    }
}
