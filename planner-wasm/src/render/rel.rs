//! Writes each kind of node into a `SELECT`.

use rustc_hash::FxHashSet;

use super::{
    Dialect, Hole, Read, Renderer,
    select::{Select, SortKey, Sql, Stage},
};
use crate::plan::{ColumnId, Expr, Item, JoinKind, Node, Op, Rel, Scan, SetKind};

/// A computed column longer than this gets a subquery of its own, so that expressions stay shallow.
const LONGEST_INLINED: usize = 2_000;

impl Renderer<'_> {
    /// A whole query, from a relation that ends in `Output`.
    pub(super) fn query(&mut self, rel: &Rel) -> String {
        let select = self.rel(&rel.inputs[0]);
        let values = rel.output().iter().map(|expr| self.expr(expr).text).collect();
        self.finish(select, values)
    }

    pub(super) fn rel(&mut self, rel: &Rel) -> Select {
        match &*rel.node {
            Node::Remote { source, top } => self.remote(&rel.inputs[0], *source, *top),
            Node::Join { kind, on, lateral } => self.join(&rel.inputs, *kind, on, *lateral),
            Node::Set { .. } | Node::Recursive { .. } => self.set(rel),
            node => {
                let input = rel.inputs.first().map(|input| self.rel(input)).unwrap_or_default();
                self.node(node, input)
            }
        }
    }

    #[inline(never)]
    fn node(&mut self, node: &Node, mut select: Select) -> Select {
        let has_subquery = node.exprs().iter().any(|expr| expr.has_subquery());
        let last_stage = match node {
            Node::Aggregate { .. } => Stage::Rows,
            // MySQL's HAVING sees only the select list.
            Node::Filter(_) if self.dialect == Dialect::Mysql => Stage::Rows,
            Node::Filter(_) | Node::Window(_) => Stage::Grouped,
            Node::Sort(_) | Node::Limit { .. } | Node::Expand(_) => Stage::Windowed,
            _ => Stage::Limited,
        };
        // `string_agg` and `row_number() OVER ()` see the order of their input.
        if matches!(node, Node::Aggregate { .. } | Node::Window(_) | Node::Expand(_))
            && !select.order.is_empty()
        {
            select = self.nest(select, true);
        } else if select.stage > last_stage
            || (has_subquery && (select.has_computed || select.stage > Stage::Rows))
        {
            select = self.nest(select, false);
        }
        match node {
            Node::Scan(scan) => self.scan(scan),
            Node::Values { columns, rows } => {
                let mut row = |row: &Vec<Expr>| format!("({})", self.list(row));
                let rows: Vec<String> = rows.iter().map(&mut row).collect();
                self.listed(&format!("(VALUES {})", rows.join(", ")), columns.clone())
            }
            Node::CteRef { cte, columns } => self.over(&self.cte_names[cte].clone(), columns.clone()),
            Node::Unnest { list, element, position } => {
                let rows = series(list).unwrap_or_else(|| format!("unnest({})", self.expr(list).text));
                let table = format!("{rows}{}", if position.is_some() { " WITH ORDINALITY" } else { "" });
                self.listed(&table, [*element].into_iter().chain(*position).collect())
            }
            Node::Filter(conditions) => {
                let written: Vec<String> =
                    conditions.iter().map(|condition| self.condition(condition)).collect();
                if select.stage == Stage::Rows { &mut select.conditions } else { &mut select.having }
                    .extend(written);
                select.has_subquery |= has_subquery;
                self.nest_if(select, conditions.iter().any(Expr::is_volatile))
            }
            Node::Compute(items) => self.define(select, items),
            Node::Window(items) => self.define(Select { stage: Stage::Windowed, ..select }, items),
            Node::Expand(lists) => {
                for (id, list) in lists {
                    let element = Sql::computed(format!("unnest({})", self.expr(list).text));
                    self.columns.insert(*id, element);
                    // It makes the rows, whether or not anything reads it.
                    self.uses[id.index()] += 1;
                    select.columns.push(*id);
                }
                self.nest(select, false)
            }
            Node::Aggregate { keys, sets, calls } => self.aggregate(select, keys, sets.as_deref(), calls),
            Node::Sort(keys) => {
                let key = |(key, direction): &(Expr, _)| {
                    Some(SortKey { id: key.column()?, direction: *direction, nullable: key.nullable })
                };
                // An engine would read a constant as a position, or refuse it.
                let varies = |key: &SortKey| !self.columns[&key.id].is_constant;
                Select { order: keys.iter().filter_map(key).filter(varies).collect(), ..select }
            }
            Node::Limit { count, offset } => {
                Select { limit: self.limit(count.as_ref(), offset.as_ref()), stage: Stage::Limited, ..select }
            }
            _ => select,
        }
    }

    /// A `SELECT` over a table expression that needs its columns named.
    fn listed(&mut self, table: &str, columns: Vec<ColumnId>) -> Select {
        let names: Vec<String> = (1..=columns.len()).map(|at| format!("c{at}")).collect();
        let mut select = self.over(table, columns);
        select.from += &format!("({})", names.join(", "));
        select
    }

    fn scan(&mut self, Scan { table, columns, source: _ }: &Scan) -> Select {
        let (alias, dialect, mut taken) = (self.alias(), self.dialect, FxHashSet::default());
        let mut read = Read { table: table.clone(), columns: Vec::new() };
        for &(id, at) in columns {
            let column = &table.columns[at];
            let mut name = column.name.clone();
            if dialect == Dialect::DuckDb {
                // DuckDB takes names that differ by case for one name, and takes no empty one.
                while name.is_empty() || !taken.insert(name.to_ascii_lowercase()) {
                    name.push('_');
                }
            }
            read.columns.push((at, name.clone()));
            let (bare, reading) = (format!("{alias}.{}", dialect.identifier(&name)), column.reading(dialect));
            let (text, origin) = (reading.value.replace("{}", &bare), Some((table.clone(), at)));
            self.columns.insert(
                id,
                Sql {
                    is_name: text == bare,
                    text,
                    origin,
                    bare: Some((bare, reading.bare)),
                    is_constant: false,
                },
            );
        }
        self.request.iter_mut().for_each(|request| request.reads.push(read.clone()));
        let mut name = match dialect {
            Dialect::DuckDb => Hole::File.marker(),
            _ => table.object.iter().map(|part| dialect.identifier(part)).collect::<Vec<_>>().join("."),
        };
        // PostgreSQL would move an exact test below a view's grouping, and so split its groups.
        if dialect == Dialect::Postgres
            && table.view
            && columns.iter().any(|(_, at)| table.columns[*at].folds())
        {
            let names: Vec<String> = read.columns.iter().map(|(_, name)| dialect.identifier(name)).collect();
            name = format!("(SELECT {} FROM {name} OFFSET 0)", names.join(", "));
        }
        Select {
            from: format!("{name} AS {alias}"),
            columns: columns.iter().map(|(id, _)| *id).collect(),
            ..Select::default()
        }
    }

    /// Adds columns, which are written out where they are used unless that would compute one twice.
    fn define(&mut self, mut select: Select, items: &[Item]) -> Select {
        let mut needs_name = false;
        for (id, expr) in items {
            let sql = self.expr(expr);
            let is_shared_by_engine = matches!(&expr.op, Op::Aggregate(call) if call.over.is_none());
            let repeats = self.uses[id.index()] > 1 && !sql.is_name && !is_shared_by_engine;
            needs_name |=
                repeats || sql.text.len() > LONGEST_INLINED || expr.is_volatile() || expr.has_subquery();
            select.has_computed |= !sql.is_name;
            select.columns.push(*id);
            self.columns.insert(*id, sql);
        }
        self.nest_if(select, needs_name)
    }

    fn aggregate(
        &mut self,
        mut select: Select,
        keys: &[Item],
        sets: Option<&[Vec<usize>]>,
        calls: &[Item],
    ) -> Select {
        let mut needs_names = false;
        for (id, key) in keys {
            let sql = self.expr(key);
            let grouped = self.for_grouping(&sql, &key.ty);
            let sql = if grouped == sql.text { Sql { bare: None, ..sql } } else { Sql::computed(grouped) };
            needs_names |= !sql.is_name || sets.is_some();
            self.columns.insert(*id, sql);
            self.uses[id.index()] += 1;
            select.columns.push(*id);
        }
        select = self.nest_if(select, needs_names);
        let names: Vec<&str> = keys.iter().map(|(id, _)| self.columns[id].text.as_str()).collect();
        let set = |set: &Vec<usize>| {
            format!("({})", set.iter().map(|at| names[*at]).collect::<Vec<_>>().join(", "))
        };
        select.group = Some(match sets {
            Some(sets) => format!("GROUPING SETS ({})", sets.iter().map(set).collect::<Vec<_>>().join(", ")),
            None => names.join(", "),
        });
        keys.iter().for_each(|(id, _)| self.uses[id.index()] -= 1);
        let columns = keys.iter().map(|(id, _)| *id).collect();
        self.define(Select { stage: Stage::Grouped, columns, has_computed: false, ..select }, calls)
    }

    fn limit(&mut self, count: Option<&Expr>, offset: Option<&Expr>) -> String {
        let mut write = |value: &Expr| match value.op {
            Op::Param(position) => Hole::Count(position).marker(),
            _ => value.integer().map_or_else(|| self.expr(value).text, |count| count.to_string()),
        };
        match (count.map(&mut write), offset.map(&mut write)) {
            (Some(count), Some(offset)) => format!("LIMIT {count} OFFSET {offset}"),
            (Some(count), None) => format!("LIMIT {count}"),
            // MySQL has no OFFSET without a LIMIT.
            (None, Some(offset)) if self.dialect == Dialect::Mysql => {
                format!("LIMIT {} OFFSET {offset}", i64::MAX)
            }
            (None, offset) => format!("OFFSET {}", offset.unwrap_or_default()),
        }
    }

    #[inline(never)]
    fn join(&mut self, inputs: &[Rel], kind: JoinKind, on: &[Expr], lateral: bool) -> Select {
        let [keeps_left, keeps_right] = kind.keeps();
        let needs_names = lateral || on.iter().any(Expr::has_subquery);
        let left = self.rel(&inputs[0]);
        let left = self.join_side(left, keeps_right, keeps_left, needs_names);
        let right = self.rel(&inputs[1]);
        let right = self.nest_if(right, lateral);
        let right = self.join_side(right, keeps_left, keeps_right, needs_names);
        self.joined([left, right], kind, on, lateral)
    }

    fn join_side(&mut self, select: Select, padded: bool, kept: bool, needs_names: bool) -> Select {
        let is_filtered = select.has_subquery || (kept && !select.conditions.is_empty());
        let nests = select.stage > Stage::Rows
            || select.from.is_empty()
            || (padded && is_filtered)
            || ((padded || needs_names) && select.has_computed);
        self.nest_if(select, nests)
    }

    #[inline(never)]
    fn joined(
        &mut self,
        [mut left, mut right]: [Select; 2],
        kind: JoinKind,
        on: &[Expr],
        lateral: bool,
    ) -> Select {
        // An outer join with a subquery in its condition can be run as two joins.
        self.repeats += 1;
        let mut on: Vec<String> = on.iter().map(|condition| self.condition(condition)).collect();
        self.repeats -= 1;
        // A padded side is filtered before the join, which for that side is what ON does.
        let keyword = match kind {
            JoinKind::Inner if on.is_empty() => "CROSS JOIN",
            JoinKind::Inner => "JOIN",
            JoinKind::Left => {
                on.append(&mut right.conditions);
                "LEFT JOIN"
            }
            JoinKind::Right => {
                on.append(&mut left.conditions);
                "RIGHT JOIN"
            }
            JoinKind::Full => "FULL JOIN",
        };
        let table = if right.is_join { format!("({})", right.from) } else { right.from };
        left.from += &format!(" {keyword} {}{table}", if lateral { "LATERAL " } else { "" });
        if keyword != "CROSS JOIN" {
            left.from += &format!(" ON {}", if on.is_empty() { "TRUE".to_owned() } else { on.join(" AND ") });
        }
        left.conditions.append(&mut right.conditions);
        left.columns.append(&mut right.columns);
        let (has_subquery, has_computed) =
            (left.has_subquery || right.has_subquery, left.has_computed || right.has_computed);
        Select { is_join: true, has_subquery, has_computed, order: Vec::new(), ..left }
    }

    #[inline(never)]
    fn set(&mut self, rel: &Rel) -> Select {
        let (keyword, all, recursive) = match *rel.node {
            Node::Set { kind: SetKind::Intersect, all, .. } => ("INTERSECT", all, None),
            Node::Set { kind: SetKind::Except, all, .. } => ("EXCEPT", all, None),
            Node::Set { all, .. } => ("UNION", all, None),
            Node::Recursive { cte, all, .. } => ("UNION", all, Some((cte, format!("r{}", self.alias())))),
            _ => return Select::default(),
        };
        self.cte_names.extend(recursive.clone());
        self.repeats += usize::from(recursive.is_some());
        let branches: Vec<String> =
            rel.inputs.iter().map(|branch| format!("({})", self.query(branch))).collect();
        self.repeats -= usize::from(recursive.is_some());
        let mut text = branches.join(&format!(" {keyword} {}", if all { "ALL " } else { "" }));
        if let Some((_, name)) = recursive {
            text = format!("WITH RECURSIVE {name} AS ({text}) SELECT * FROM {name}");
        }
        self.over(&format!("({text})"), rel.node.defines().into_iter().copied().collect())
    }
}

/// A series of numbers as DuckDB's table function, which makes them one by one and knows how many there are.
fn series(list: &Expr) -> Option<String> {
    let crate::plan::Op::Call(callee) = &list.op else { return None };
    let (name, numbers) = (
        callee.function.name,
        list.args.iter().map(|arg| arg.unwidened().integer()).collect::<Option<Vec<_>>>()?,
    );
    let is_plain = matches!(name, "range" | "generate_series") && numbers.get(2) != Some(&0);
    is_plain.then(|| format!("{name}({})", numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")))
}
