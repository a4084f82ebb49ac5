//! Writes down each decision, as explain shows it.

use super::{
    Placer,
    reasons::{Kept, Reason, Verdict},
};
use crate::{
    diagnostic::Span,
    plan::{Expr, Node, Rel},
    protocol::{Disposition, Operation, PlanNode},
};

impl Placer<'_> {
    /// Names inputs of the decision that was recorded last, and gives its position.
    pub(super) fn feed_last(&mut self, inputs: impl IntoIterator<Item = usize>) -> Option<usize> {
        self.nodes.last_mut()?.inputs.splice(0..0, inputs);
        Some(self.nodes.len() - 1)
    }

    pub(super) fn record_node(
        &mut self,
        rel: &Rel,
        verdict: &Verdict<usize>,
        input_home: Option<usize>,
        inputs: Vec<usize>,
    ) -> Option<usize> {
        let operation = match &*rel.node {
            Node::OneRow | Node::Remote { .. } => return None,
            Node::Scan(scan) => {
                let evidence = format!(
                    "reads {} of the {} columns of {}",
                    scan.columns.len(),
                    scan.table.columns.len(),
                    scan.table.path.join(".")
                );
                self.record(
                    Operation::Scan,
                    Disposition::Pushed,
                    Kept { reason: Reason::Scan, evidence },
                    Some(scan.source),
                    rel.span,
                );
                return self.feed_last(inputs);
            }
            Node::Values { .. } | Node::CteRef { .. } | Node::Unnest { .. } => Operation::Scan,
            Node::Filter(_) => Operation::Filter,
            Node::Compute(_) | Node::Expand(_) | Node::Output(_) => Operation::Project,
            Node::Window(_) => Operation::Window,
            Node::Aggregate { calls, sets: None, .. } if calls.is_empty() => Operation::Distinct,
            Node::Aggregate { .. } => Operation::Aggregate,
            Node::Join { .. } => Operation::Join,
            Node::Sort(_) => Operation::Sort,
            Node::Limit { .. } => Operation::Limit,
            Node::Set { .. } | Node::Recursive { .. } => Operation::Set,
        };
        match verdict {
            Ok(source) => self.record_pushed(operation, rel.span, *source, &rel.node.exprs()),
            Err(_) => self.record_kept(operation, rel.span, verdict, input_home, false),
        }
        self.feed_last(inputs)
    }

    pub(super) fn record_pushed(&mut self, operation: Operation, span: Span, source: usize, exprs: &[&Expr]) {
        let subqueries = self.record_subqueries(exprs.iter().flat_map(|expr| expr.subqueries()), source);
        let why = self
            .rules
            .why_pushed(if operation == Operation::Project { &[] } else { exprs }, self.dialect(source));
        self.record(operation, Disposition::Pushed, why, Some(source), span);
        self.feed_last(subqueries);
    }

    pub(super) fn record_subqueries<'r>(
        &mut self,
        rels: impl Iterator<Item = &'r Rel>,
        source: usize,
    ) -> Vec<usize> {
        rels.filter_map(|rel| self.record_subquery(rel, source)).collect()
    }

    fn record_subquery(&mut self, rel: &Rel, source: usize) -> Option<usize> {
        let inputs = self.record_subqueries(rel.inputs.iter(), source);
        match *rel.node {
            Node::Output(_) => inputs.first().copied(),
            _ => self.record_node(rel, &Ok(source), None, inputs),
        }
    }

    pub(super) fn record_kept(
        &mut self,
        operation: Operation,
        span: Span,
        verdict: &Verdict<usize>,
        source: Option<usize>,
        partly: bool,
    ) {
        if let Err(why) = verdict {
            self.record(
                operation,
                if partly { Disposition::Partial } else { Disposition::Residual },
                why.clone(),
                source,
                span,
            );
        }
    }

    pub(super) fn record(
        &mut self,
        operation: Operation,
        disposition: Disposition,
        why: Kept,
        source: Option<usize>,
        span: Span,
    ) {
        let source = source.map(|source| self.catalog.sources[source].name.clone());
        let remedy = why.reason.remedy().map(str::to_owned);
        self.nodes.push(PlanNode {
            operation,
            disposition,
            reason: why.reason,
            evidence: why.evidence,
            remedy,
            source,
            span,
            inputs: Vec::new(),
        });
    }
}
