//! Joins. One goes to a database when both sides are there and it cannot multiply their rows.

use super::{
    Above, Placed, Placer,
    reasons::{Kept, Reason, Verdict},
};
use crate::{
    diagnostic::Span,
    plan::{ColumnSet, Expr, JoinKind, Node, Op, Rel},
    protocol::{Disposition, Operation},
};

/// MySQL joins at most 61 tables in one statement.
const MOST_TABLES: usize = 60;

/// An input of a join, or several that are already joined.
struct Side {
    placed: Placed,
    columns: ColumnSet,
    tables: usize,
    /// The join that brought it in.
    span: Span,
}

struct Condition {
    expr: Expr,
    columns: ColumnSet,
}

impl Side {
    /// Whether `on` ties all of one of its keys to `other`, so that each row there matches one here at most.
    fn is_unique_for(&self, other: &Side, on: &[&Expr]) -> bool {
        let pairs = on.iter().flat_map(|condition| condition.equated());
        let tied: ColumnSet = pairs
            .filter(|(_, value)| value.columns().is_subset(&other.columns))
            .filter_map(|(key, _)| key.column())
            .collect();
        self.placed.unique.iter().any(|key| key.iter().all(|id| tied.contains(id)))
    }
}

impl Placer<'_> {
    pub(super) fn join(&mut self, rel: Rel) -> Placed {
        let (mut sides, mut conditions, span) = (Vec::new(), Vec::new(), rel.span);
        let (kind, lateral) = match *rel.node {
            Node::Join { kind, lateral, .. } => (kind, lateral),
            _ => (JoinKind::Inner, false),
        };
        // Inner joins can be regrouped, so a whole run of them is placed at once.
        let (regroups, mut is_top) = (kind == JoinKind::Inner && !lateral, true);
        let mut pending = vec![(rel, span)];
        while let Some((mut rel, span)) = pending.pop() {
            let top = std::mem::take(&mut is_top);
            match &mut *rel.node {
                Node::Join { kind, lateral, on }
                    if top || (regroups && *kind == JoinKind::Inner && !*lateral) =>
                {
                    conditions
                        .splice(0..0, on.drain(..).map(|expr| Condition { columns: expr.columns(), expr }));
                    pending.extend(rel.inputs.into_iter().rev().map(|input| (input, rel.span)));
                }
                _ => {
                    let (columns, tables) = (rel.columns(), count_scans(&rel));
                    sides.push(Side { placed: self.rel(rel, Above::Other), columns, tables, span });
                }
            }
        }
        if regroups {
            self.merge_within_sources(&mut sides, &mut conditions);
            self.imply_filters(&mut sides, &conditions);
        }
        self.join_in_order(sides, conditions, kind, lateral)
    }

    /// Joins each pair of sides that one source can join, until there is none.
    #[inline(never)]
    fn merge_within_sources(&mut self, sides: &mut Vec<Side>, conditions: &mut Vec<Condition>) {
        loop {
            let side_of = |column: &Expr| {
                sides.iter().position(|side| column.column().is_some_and(|id| side.columns.contains(&id)))
            };
            let pairs = conditions.iter().filter_map(|condition| condition.expr.equated().next());
            let mut pairs = pairs
                .filter_map(|(a, b)| Some((side_of(a)?, side_of(b)?)))
                .map(|(a, b)| (a.min(b), a.max(b)));
            let joinable = |&(a, b): &(usize, usize)| {
                a != b
                    && self.same_database(&sides[a], &sides[b]).is_ok_and(|source| {
                        let on: Vec<&Expr> = conditions
                            .iter()
                            .filter(|c| self.runs_between(c, &sides[a], &sides[b], source))
                            .map(|c| &c.expr)
                            .collect();
                        self.check_join(&sides[a], &sides[b], JoinKind::Inner, &on).is_ok()
                    })
            };
            let Some((a, b)) = pairs.find(joinable) else { return };
            let (right, left) = (sides.remove(b), sides.remove(a));
            let source = left.placed.home.unwrap_or_default();
            let on = conditions
                .extract_if(.., |c| self.runs_between(c, &left, &right, source))
                .map(|c| c.expr)
                .collect();
            sides.insert(a, self.pair(left, right, JoinKind::Inner, false, on));
        }
    }

    fn runs_between(&self, condition: &Condition, left: &Side, right: &Side, source: usize) -> bool {
        condition.columns.iter().all(|id| left.columns.contains(id) || right.columns.contains(id))
            && self.check_condition(&condition.expr, source, &condition.columns).is_ok()
    }

    /// An `OR` across tables that DuckDB joins can still thin each of them out at its source.
    fn imply_filters(&mut self, sides: &mut [Side], conditions: &[Condition]) {
        for condition in conditions.iter().filter(|condition| condition.expr.op == Op::Or) {
            for side in sides.iter_mut().filter(|side| !side.columns.is_disjoint(&condition.columns)) {
                let Ok(source) = self.database(&side.placed) else { continue };
                let Some(implied) = self.superset(&condition.expr, source, &side.columns) else { continue };
                let why = match self.check_condition(&condition.expr, source, &condition.columns) {
                    Err(why) => why,
                    Ok(()) => Kept {
                        reason: Reason::InputIsLocal,
                        evidence: "DuckDB runs the join that it spans".into(),
                    },
                };
                self.record(Operation::Filter, Disposition::Partial, why, Some(source), condition.expr.span);
                side.placed.top = self.feed_last(side.placed.top);
                side.placed.rel = std::mem::take(&mut side.placed.rel).filter(vec![implied]);
            }
        }
    }

    #[inline(never)]
    fn join_in_order(
        &mut self,
        sides: Vec<Side>,
        mut conditions: Vec<Condition>,
        kind: JoinKind,
        lateral: bool,
    ) -> Placed {
        let mut sides = sides.into_iter().peekable();
        let Some(mut left) = sides.next() else { return Placed::default() };
        while let Some(right) = sides.next() {
            let ready = |c: &mut Condition| {
                sides.peek().is_none()
                    || c.columns.iter().all(|id| left.columns.contains(id) || right.columns.contains(id))
            };
            let on = conditions.extract_if(.., ready).map(|condition| condition.expr).collect();
            left = self.pair(left, right, kind, lateral, on);
        }
        self.filter(conditions.into_iter().map(|condition| condition.expr).collect(), left.placed)
    }

    fn same_database(&self, left: &Side, right: &Side) -> Verdict<usize> {
        let name = |source: usize| &self.catalog.sources[source].name;
        match (self.source(&left.placed)?, self.source(&right.placed)?) {
            (a, b)
                if a != b
                    && (self.database(&left.placed).is_ok() || self.database(&right.placed).is_ok()) =>
            {
                Kept::because(Reason::CrossSource, format!("it joins {} with {}", name(a), name(b)))
            }
            (source, _) if self.dialect(source).takes_lookups() => Kept::because(
                Reason::LocalOperation,
                format!("{} is sent the join's keys, and not the join", self.dialect(source).name()),
            ),
            _ => self.database(&left.placed),
        }
    }

    /// The source that runs the join, and whether each side is unique for the other.
    fn check_join(
        &self,
        left: &Side,
        right: &Side,
        kind: JoinKind,
        on: &[&Expr],
    ) -> Verdict<(usize, [bool; 2])> {
        let source = self.same_database(left, right)?;
        let unique = [left.is_unique_for(right, on), right.is_unique_for(left, on)];
        match kind {
            JoinKind::Full => Kept::because(Reason::FullJoin, "it keeps the unmatched rows of both sides")?,
            _ if left.tables + right.tables > MOST_TABLES => {
                Kept::because(Reason::LocalOperation, "it joins too many tables")?
            }
            _ => {}
        }
        let columns = left.columns.union(&right.columns).copied().collect();
        on.iter().try_for_each(|condition| self.check_condition(condition, source, &columns))?;
        if unique == [false; 2] {
            return Kept::because(
                Reason::JoinMayMultiply,
                "the join's equalities cover no key of either side",
            );
        }
        Ok((source, unique))
    }

    fn pair(
        &mut self,
        mut left: Side,
        right: Side,
        kind: JoinKind,
        lateral: bool,
        mut on: Vec<Expr>,
    ) -> Side {
        let span = right.span;
        let verdict = match lateral {
            true => Kept::because(Reason::LocalOperation, "lateral joins run in DuckDB"),
            false => self.check_join(&left, &right, kind, &on.iter().collect::<Vec<_>>()),
        };
        let mut placed = Placed::default();
        let mut below: Vec<usize> = left.placed.top.into_iter().chain(right.placed.top).collect();
        let inputs = match verdict {
            Ok((source, [left_unique, right_unique])) => {
                below.extend(self.record_subqueries(on.iter().flat_map(Expr::subqueries), source));
                let evidence = format!(
                    "the {} side is unique on the join key",
                    if right_unique { "right" } else { "left" }
                );
                self.record(
                    Operation::Join,
                    Disposition::Pushed,
                    Kept { reason: Reason::UniqueKey, evidence },
                    Some(source),
                    span,
                );
                let keys = [(left.placed.unique, right_unique), (right.placed.unique, left_unique)];
                placed.unique =
                    keys.into_iter().filter(|(_, survives)| *survives).flat_map(|(keys, _)| keys).collect();
                placed.home = Some(source);
                vec![left.placed.rel, right.placed.rel]
            }
            Err(why) => {
                below.extend(self.place_subqueries(on.iter_mut().collect()));
                let source = left.placed.home.filter(|home| Some(*home) == right.placed.home);
                self.record(Operation::Join, Disposition::Residual, why, source, span);
                vec![left.placed.seal(), right.placed.seal()]
            }
        };
        placed.top = self.feed_last(below);
        placed.rel = Rel::new(Node::Join { kind, on, lateral }, inputs, span);
        left.columns.extend(right.columns);
        Side { placed, columns: left.columns, tables: left.tables + right.tables, span }
    }
}

fn count_scans(rel: &Rel) -> usize {
    let mut count = 0;
    rel.walk(&mut |rel| count += usize::from(matches!(*rel.node, Node::Scan(_))));
    count
}
