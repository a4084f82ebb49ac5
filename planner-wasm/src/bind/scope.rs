//! The names that a `FROM` clause brings into scope.

use std::{borrow::Cow, cell::OnceCell};

use rustc_hash::FxHashMap;

use super::Binder;
use crate::{
    names::{self, Name},
    plan::{ColumnId, ColumnSet, Expr},
    syntax::ast,
};

#[derive(Clone)]
pub struct Named<'a> {
    pub name: Cow<'a, str>,
    pub id: ColumnId,
    /// What the name means with no qualifier: `USING` merges one column and hides its twin.
    pub unqualified: Option<ColumnId>,
}

impl<'a> Named<'a> {
    pub fn new(name: Cow<'a, str>, id: ColumnId) -> Self {
        Self { name, id, unqualified: Some(id) }
    }
}

type Positions = FxHashMap<String, Vec<usize>>;

pub struct Relation<'a> {
    /// Its alias or its full name; empty for a subquery with no alias.
    pub path: &'a [String],
    /// The name that an alias hides.
    pub hidden_name: Option<&'a str>,
    pub columns: Vec<Named<'a>>,
    positions: OnceCell<Positions>,
}

impl<'a> Relation<'a> {
    pub fn new(path: &'a [String], columns: Vec<Named<'a>>) -> Self {
        Self { path, hidden_name: None, columns, positions: OnceCell::new() }
    }

    pub fn name(&self) -> &'a str {
        self.path.last().map_or("", String::as_str)
    }

    /// The positions of the columns that a name matches, in any case.
    pub fn matching(&self, name: &Name) -> Vec<usize> {
        let matches = |at: &usize| name.matches(&self.columns[*at].name);
        if self.columns.len() <= 48 {
            return (0..self.columns.len()).filter(matches).collect();
        }
        let positions = self.positions.get_or_init(|| {
            let mut positions = Positions::default();
            for (at, column) in self.columns.iter().enumerate() {
                positions.entry(names::fold(&column.name).into_owned()).or_default().push(at);
            }
            positions
        });
        positions.get(&*names::fold(&name.text)).into_iter().flatten().copied().filter(matches).collect()
    }
}

#[derive(Default)]
pub struct Scope<'a> {
    pub relations: Vec<Relation<'a>>,
    /// Whether a fault hides some of its columns.
    pub open: bool,
}

/// A relation's position in a scope, and a column's in the relation.
pub type Place = (usize, usize);

impl<'a> Scope<'a> {
    pub fn at(&self, (relation, column): Place) -> &Named<'a> {
        &self.relations[relation].columns[column]
    }

    /// The relations that a qualifier can mean.
    pub fn relations_named(&self, qualifier: &[Name]) -> Vec<usize> {
        let Some((last, outer)) = qualifier.split_last() else { return (0..self.relations.len()).collect() };
        let within = |at: &usize| {
            self.relations[*at].path.split_last().is_some_and(|(_, path)| names::qualifies(outer, path))
        };
        last.pick((0..self.relations.len()).filter(within), |at| self.relations[*at].name())
    }

    /// The columns that a name can mean, each with its id.
    pub fn find(&self, qualifier: &[Name], name: &Name) -> Vec<(Place, ColumnId)> {
        let mut found = Vec::new();
        for relation in self.relations_named(qualifier) {
            for column in self.relations[relation].matching(name) {
                let named = self.at((relation, column));
                let id = if qualifier.is_empty() { named.unqualified } else { Some(named.id) };
                found.extend(id.map(|id| ((relation, column), id, &*named.name)));
            }
        }
        name.pick(found, |found| found.2).into_iter().map(|(place, id, _)| (place, id)).collect()
    }

    /// What `*` stands for.
    pub fn star(&self) -> impl Iterator<Item = (Place, ColumnId)> {
        self.relations.iter().enumerate().flat_map(|(relation, Relation { columns, .. })| {
            columns
                .iter()
                .enumerate()
                .filter_map(move |(at, column)| Some(((relation, at), column.unqualified?)))
        })
    }
}

/// What the clause being bound may hold.
#[derive(Clone, Copy)]
pub struct Clause {
    pub name: &'static str,
    pub aggregates: bool,
    pub windows: bool,
    pub unnest: bool,
}

impl Clause {
    pub const fn plain(name: &'static str) -> Self {
        Self { name, aggregates: false, windows: false, unnest: false }
    }

    pub const fn any(name: &'static str) -> Self {
        Self { name, aggregates: true, windows: true, unnest: true }
    }
}

/// A select list, searchable by name.
#[derive(Default)]
pub struct Outputs<'a> {
    pub items: Vec<(Cow<'a, str>, Expr)>,
    positions: Positions,
    /// How many items `positions` covers; most lists are never searched.
    indexed: usize,
}

impl Outputs<'_> {
    pub fn find(&mut self, name: &Name) -> Vec<usize> {
        for (at, (name, _)) in self.items.iter().enumerate().skip(self.indexed) {
            self.positions.entry(names::fold(name).into_owned()).or_default().push(at);
        }
        self.indexed = self.items.len();
        let candidates = self.positions.get(&*names::fold(&name.text)).into_iter().flatten();
        name.pick(candidates.map(|at| (*at, &*self.items[*at].0)), |item| item.1)
            .into_iter()
            .map(|item| item.0)
            .collect()
    }
}

pub struct Frame<'a> {
    pub serial: u32,
    pub scope: Scope<'a>,
    /// How many names have resolved to it.
    pub uses: usize,
    pub clause: Clause,
    pub outputs: Outputs<'a>,
    pub windows: &'a [(Name, ast::Window)],
    /// After grouping, the columns that are keys. An alias wins over any other column.
    pub grouped: Option<ColumnSet>,
}

impl<'a> Binder<'a> {
    pub(super) fn open(&mut self, scope: Scope<'a>, clause: Clause) {
        self.frames_opened += 1;
        let serial = self.frames_opened;
        let outputs = Outputs::default();
        self.frames.push(Frame { serial, scope, uses: 0, clause, outputs, windows: &[], grouped: None });
    }

    pub(super) fn close(&mut self) -> Frame<'a> {
        self.frames.pop().expect("every close follows an open")
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("expressions are bound inside a frame")
    }

    pub(super) fn in_clause<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame().clause, clause);
        let result = bind(self);
        self.frame().clause = outer;
        result
    }

    /// Binds expressions that have no table of their own, such as those of `VALUES`.
    pub(super) fn without_table<T>(&mut self, clause: &'static str, bind: impl FnOnce(&mut Self) -> T) -> T {
        self.open(Scope::default(), Clause::plain(clause));
        let result = bind(self);
        self.close();
        result
    }
}
