//! Whether a subquery can go to a source together with the expression that holds it.

use super::{
    Placer,
    reasons::{Kept, Reason, Verdict},
    rules::Site,
};
use crate::plan::{ColumnSet, Expr, JoinKind, Node, Rel, SubqueryKind};

impl Placer<'_> {
    /// `is_conjunct` says that it stands alone in a filter, where a database makes a join of it.
    pub(super) fn check_subquery(&self, expr: &Expr, site: Site, is_conjunct: bool) -> Verdict {
        let Some(subquery) = expr.subquery() else { return Ok(()) };
        let (rel, outer) = (&subquery.rel, subquery.rel.outer_columns());
        if !outer.is_subset(site.columns) {
            return Kept::because(Reason::Correlated, "it uses an outer query's column");
        }
        let mut columns = outer.clone();
        rel.walk(&mut |rel| columns.extend(rel.node.defines()));
        let inside = Site { columns: &columns, depth: site.depth + 10, ..site };
        self.whole_subtree(rel, inside, false)?;
        expr.args.iter().try_for_each(|value| self.compared(value, site))?;
        let is_fast = match subquery.kind {
            SubqueryKind::IN => {
                rel.output().iter().try_for_each(|column| self.compared(column, inside))?;
                is_conjunct && outer.is_empty()
            }
            SubqueryKind::Quantified { .. } => false,
            _ if outer.is_empty() => true,
            kind => {
                self.is_lookup(rel, &outer)
                    || (is_conjunct && kind == SubqueryKind::Exists && is_semi_join(rel, &outer))
            }
        };
        if is_fast {
            Ok(())
        } else {
            Kept::because(Reason::SubqueryPerRow, "no index or join is sure to serve the subquery")
        }
    }

    fn whole_subtree(&self, rel: &Rel, site: Site, under_limit: bool) -> Verdict {
        let is_limit = matches!(*rel.node, Node::Limit { .. });
        let below = Site { depth: site.depth + 1, ..site };
        rel.inputs.iter().try_for_each(|input| self.whole_subtree(input, below, is_limit))?;
        match &*rel.node {
            Node::Scan(scan) if scan.source == site.source => Ok(()),
            Node::Scan(scan) => Kept::because(
                Reason::CrossSource,
                format!("the subquery reads {}", self.catalog.sources[scan.source].name),
            ),
            Node::Join { kind: JoinKind::Full, .. } => {
                Kept::because(Reason::FullJoin, "the subquery has a FULL JOIN")
            }
            Node::Join { lateral: true, .. } => {
                Kept::because(Reason::LocalOperation, "the subquery has a lateral join")
            }
            Node::Sort(_) if !under_limit => {
                Kept::because(Reason::SortWithoutLimit, "the subquery sorts every row")
            }
            node => self.node_at(node, site),
        }
    }

    /// Whether it reads one table, through an indexed column that equals one of the outer row.
    fn is_lookup(&self, rel: &Rel, outer: &ColumnSet) -> bool {
        match (&*rel.node, &rel.inputs[..]) {
            (Node::Filter(conditions), [input])
                if matches!(*input.node, Node::Scan(_)) || self.is_filtered_scan(input) =>
            {
                correlations(conditions, outer)
                    .any(|inner| self.rules.origin(inner).is_some_and(|column| column.indexed))
            }
            (_, [input]) => self.is_lookup(input, outer),
            _ => false,
        }
    }

    fn is_filtered_scan(&self, rel: &Rel) -> bool {
        matches!(*rel.node, Node::Filter(_)) && matches!(*rel.inputs[0].node, Node::Scan(_))
    }
}

/// The inner columns that some conditions equate with outer ones.
fn correlations<'a>(conditions: &'a [Expr], outer: &ColumnSet) -> impl Iterator<Item = &'a Expr> {
    let is_outer = |expr: &Expr| expr.column().map(|id| outer.contains(&id));
    let pairs = conditions.iter().flat_map(Expr::equated);
    pairs
        .filter(move |(inner, other)| is_outer(inner) == Some(false) && is_outer(other) == Some(true))
        .map(|(inner, _)| inner)
}

/// Whether only its last filter uses the outer row, with an equality to hash on.
fn is_semi_join(rel: &Rel, outer: &ColumnSet) -> bool {
    let filter = &rel.inputs[0];
    matches!(&*filter.node, Node::Filter(conditions) if correlations(conditions, outer).next().is_some())
        && filter.inputs[0].outer_columns().is_empty()
}
