//! What MongoDB and Neo4j run. A step is pushed when the request that has it can be written.

use super::{
    Above, Placer,
    reasons::{Kept, Reason, Verdict},
};
use crate::{
    catalog::SourceKind,
    lookup::{self, Lookup},
    plan::{ColumnSet, Expr, Node, Op, Rel, Scan},
    render::Dialect,
    sieve::Sieve,
};

/// How deep a condition's `AND` and `OR` go, and how many tests they join.
fn size(condition: &Expr) -> (usize, usize) {
    match condition.op {
        Op::And | Op::Or | Op::Not => condition
            .args
            .iter()
            .map(size)
            .fold((1, 0), |(depth, tests), (inner, more)| (depth.max(inner + 1), tests + more)),
        _ => (0, 1),
    }
}

impl Placer<'_> {
    /// The columns that some expressions use, as evidence.
    fn described(&self, exprs: &[&Expr], source: usize) -> String {
        self.rules.why_pushed(exprs, self.dialect(source)).evidence
    }

    pub(super) fn check_lookup_filter(
        &self,
        condition: &Expr,
        source: usize,
        columns: &ColumnSet,
    ) -> Verdict {
        let (name, ids) = (self.dialect(source).name(), condition.columns());
        let table = ids
            .iter()
            .find_map(|id| self.rules.origins.get(id))
            .filter(|_| ids.is_subset(columns) && !condition.has_subquery());
        // MongoDB refuses a command that nests much deeper, and Neo4j takes seconds to plan a larger one.
        let (deepest, most) =
            if self.dialect(source) == Dialect::Cypher { (12, 32) } else { (30, usize::MAX) };
        if let (depth, tests) = size(condition)
            && (depth > deepest || tests > most)
        {
            return Kept::because(Reason::LocalOperation, format!("it is too large a condition for {name}"));
        }
        let position = |id| self.rules.origins.get(&id).map(|(_, at)| *at);
        let (sieve, is_exact) = Sieve::of([condition].into_iter(), &position, &mut |_| Default::default());
        let Some((table, _)) = table.filter(|_| is_exact) else {
            return Kept::because(
                Reason::FunctionDiffers,
                format!("{name} is sent only tests of one field against constants"),
            );
        };
        let scan = Rel::new(
            Node::Scan(Scan { source, table: table.clone(), columns: Vec::new() }),
            Vec::new(),
            condition.span,
        );
        let written = Lookup::new(self.catalog.sources[source].kind, &scan, &[], Vec::new())
            .and_then(|lookup| lookup.statement(&sieve, None));
        let differs =
            || format!("{name} would not compare it exactly: {}", self.described(&[condition], source));
        written.map_or_else(|| Kept::because(Reason::TypeDiffers, differs()), |_| Ok(()))
    }

    pub(super) fn check_lookup_step(&self, node: &Node, input: &Rel, source: usize, above: Above) -> Verdict {
        let (kind, name) = (self.catalog.sources[source].kind, self.dialect(source).name());
        let local = |why: &str| Kept::because(Reason::LocalOperation, format!("{name} is not sent {why}"));
        let is_rows = |rel: &Rel| lookup::filtered_scan(rel).is_some();
        match node {
            Node::Output(exprs) => {
                // A sort key that is not read could be of the wrong type unnoticed.
                let sorts = std::iter::successors(Some(input), |rel| rel.inputs.first())
                    .filter(|rel| matches!(*rel.node, Node::Sort(_)));
                let reads_keys = sorts
                    .flat_map(|sort| sort.node.exprs())
                    .all(|key| exprs.iter().any(|expr| expr.op == key.op));
                let is_bare = above == Above::Result && exprs.iter().all(|expr| expr.column().is_some());
                return if is_bare && reads_keys { Ok(()) } else { local("computed or hidden columns") };
            }
            Node::Limit { .. }
                if node.exprs().iter().any(|count| !matches!(count.op, Op::Literal(_) | Op::Param(_))) =>
            {
                return local("a computed count");
            }
            Node::Limit { .. } if is_rows(input) || matches!(*input.node, Node::Sort(_)) => return Ok(()),
            Node::Sort(_) if above != Above::Limit => {
                return Kept::because(Reason::SortWithoutLimit, "every row has to be read anyway");
            }
            Node::Sort(_) | Node::Aggregate { .. } if kind == SourceKind::Cosmos => {
                return local("sorts or groups on Cosmos DB");
            }
            Node::Aggregate { .. } if kind == SourceKind::Neo4j => return local("groups"),
            Node::Sort(_) | Node::Aggregate { sets: None, .. } if is_rows(input) => {}
            _ => return local("this step, or any after a group or a limit"),
        }
        let Some((scan, _)) = lookup::filtered_scan(input) else { return local("this step") };
        let step = Rel::new(Node::Scan(scan.clone()), Vec::new(), input.span).under(node.clone(), input.span);
        let columns: Vec<_> = node.defines().into_iter().copied().collect();
        match Lookup::new(kind, &step, &columns, Vec::new())
            .map(|lookup| lookup.statement(&Sieve::default(), None))
        {
            Some(Some(_)) => Ok(()),
            Some(None) => Kept::because(
                Reason::TypeDiffers,
                format!(
                    "{name} would order or total it differently: {}",
                    self.described(&node.exprs(), source)
                ),
            ),
            None => Kept::because(
                Reason::FunctionDiffers,
                format!("{name} is sent only count, sum, avg, min and max of plain fields"),
            ),
        }
    }
}
