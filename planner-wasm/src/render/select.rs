//! One `SELECT` under construction. Operations fold into it while clause order allows, and it becomes
//! a subquery when one does not.

use std::{fmt::Write, sync::Arc};

use super::{Dialect, Renderer};
use crate::{
    catalog::{CollationClass, Column, Table},
    native::Bare,
    plan::{ColumnId, Direction},
    types::Type,
};

/// How a value is written.
#[derive(Clone, Default)]
pub(super) struct Sql {
    pub text: String,
    /// Whether it is a name, which costs nothing to repeat.
    pub is_name: bool,
    pub is_constant: bool,
    /// The table's column that it is.
    pub origin: Option<(Arc<Table>, usize)>,
    /// That column as an index holds it, while it is within reach.
    pub bare: Option<(String, Bare)>,
}

impl Sql {
    pub fn computed(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn column(&self) -> Option<&Column> {
        self.origin.as_ref().map(|(table, at)| &table.columns[*at])
    }

    /// The bare column, if it relates to the value in one of these ways.
    pub fn bare_if(&self, wanted: &[Bare]) -> Option<&str> {
        self.bare.as_ref().filter(|(_, bare)| wanted.contains(bare)).map(|(text, _)| text.as_str())
    }
}

/// The last clause that has been used.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Stage {
    #[default]
    Rows,
    Grouped,
    Windowed,
    Limited,
}

#[derive(Clone)]
pub(super) struct SortKey {
    pub id: ColumnId,
    pub direction: Direction,
    pub nullable: bool,
}

#[derive(Default)]
pub(super) struct Select {
    pub from: String,
    pub is_join: bool,
    pub conditions: Vec<String>,
    /// Whether a condition has a subquery, and so should not move into an `ON`.
    pub has_subquery: bool,
    pub group: Option<String>,
    pub having: Vec<String>,
    /// Carried up through subqueries, since only the outermost `ORDER BY` binds an engine.
    pub order: Vec<SortKey>,
    pub limit: String,
    pub stage: Stage,
    pub columns: Vec<ColumnId>,
    /// Whether some column is an expression, which is wrong in a subquery or on an outer join's padded side.
    pub has_computed: bool,
}

impl Renderer<'_> {
    /// A `SELECT` over a table expression whose columns are named `c1`, `c2` and so on.
    pub(super) fn over(&mut self, table: &str, columns: Vec<ColumnId>) -> Select {
        let alias = self.alias();
        for (at, id) in columns.iter().enumerate() {
            let origin = self.columns.remove(id).and_then(|sql| sql.origin);
            self.columns.insert(
                *id,
                Sql { text: format!("{alias}.c{}", at + 1), is_name: true, origin, ..Sql::default() },
            );
        }
        Select { from: format!("{table} AS {alias}"), columns, ..Select::default() }
    }

    /// The columns that something above still needs.
    pub(super) fn needed(&self, select: &Select) -> Vec<ColumnId> {
        select.columns.iter().copied().filter(|id| self.uses[id.index()] > 0).collect()
    }

    /// Makes a subquery of it. The order moves to the new `SELECT`, unless `keep_order` leaves it inside.
    pub(super) fn nest(&mut self, mut select: Select, keep_order: bool) -> Select {
        let columns = self.needed(&select);
        let order = match (keep_order, select.stage) {
            (true, _) => Vec::new(),
            (false, Stage::Limited) => select.order.clone(),
            (false, _) => std::mem::take(&mut select.order),
        };
        let text = self.finish(select, columns.iter().map(|id| self.columns[id].text.clone()).collect());
        Select { order, ..self.over(&format!("({text})"), columns) }
    }

    pub(super) fn nest_if(&mut self, select: Select, needed: bool) -> Select {
        if needed { self.nest(select, false) } else { select }
    }

    pub(super) fn finish(&self, select: Select, values: Vec<String>) -> String {
        let Select { from, conditions, group, having, order, limit, .. } = select;
        let mut text = String::from(if values.is_empty() { "SELECT 1 AS c1" } else { "SELECT " });
        for (at, value) in values.iter().enumerate() {
            let _ = write!(text, "{}{value} AS c{}", if at == 0 { "" } else { ", " }, at + 1);
        }
        let last = order.len().saturating_sub(1);
        let order: Vec<String> =
            order.iter().enumerate().map(|(at, key)| self.order_key(key, at == last)).collect();
        let clauses = [
            (" FROM ", from),
            (" WHERE ", conditions.join(" AND ")),
            (" GROUP BY ", group.unwrap_or_default()),
            (" HAVING ", having.join(" AND ")),
            (" ORDER BY ", order.join(", ")),
            (" ", limit),
        ];
        for (keyword, clause) in clauses.iter().filter(|(_, clause)| !clause.is_empty()) {
            text.extend([*keyword, clause]);
        }
        text
    }

    /// An index serves a sort only when nothing is said about NULLs that its own order does not give.
    fn order_key(&self, SortKey { id, direction, nullable }: &SortKey, is_last: bool) -> String {
        let (sql, ty) = (&self.columns[id], &self.types[id.index()]);
        // Zero dates sort beside NULLs but apart from them, which only a later key could notice.
        let sortable: &[Bare] = if is_last && direction.descending != direction.nulls_first {
            &[Bare::Uuid, Bare::ZeroDate]
        } else {
            &[Bare::Uuid]
        };
        let faithful = sql.bare_if(&[Bare::Faithful]).filter(|_| *ty != Type::Text);
        let key =
            sql.bare_if(sortable).or(faithful).map_or_else(|| self.by_code_point(sql, ty), str::to_owned);
        self.directed(&key, *direction, *nullable)
    }

    pub(super) fn directed(
        &self,
        key: &str,
        Direction { descending, nulls_first }: Direction,
        nullable: bool,
    ) -> String {
        let direction = if descending { " DESC" } else { "" };
        let natively_first = match self.dialect {
            Dialect::Postgres => descending,
            Dialect::Mysql => !descending,
            _ => false,
        };
        match self.dialect {
            _ if !nullable || nulls_first == natively_first => format!("{key}{direction}"),
            Dialect::Mysql => {
                format!("{key} IS NULL{}, {key}{direction}", if nulls_first { " DESC" } else { "" })
            }
            _ => format!("{key}{direction} NULLS {}", if nulls_first { "FIRST" } else { "LAST" }),
        }
    }

    /// The value in a form that sorts, groups and compares as isoql does.
    pub(super) fn by_code_point(&self, sql: &Sql, ty: &Type) -> String {
        let is_bytewise =
            sql.column().is_some_and(|column| column.collation_class() == CollationClass::Bytewise);
        match (self.dialect, ty) {
            (Dialect::Postgres, Type::Text) if !is_bytewise => format!(r#"({} COLLATE "C")"#, sql.text),
            _ => sql.text.clone(),
        }
    }
}
