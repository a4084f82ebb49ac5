//! Chooses where each operation runs, by wrapping what a source runs in `Node::Remote`.
//!
//! Invariant: placement never changes the answer. Anything that no rule allows stays in DuckDB.

mod join;
mod keys;
mod lookups;
mod reasons;
mod record;
mod rules;
mod subquery;

pub use keys::{Link, links};
pub use reasons::Reason;
use reasons::{Kept, Verdict};
use rules::Rules;

use crate::{
    catalog::Catalog,
    lookup::filtered_scan,
    plan::{ColumnId, ColumnSet, Expr, Node, Op, Rel, Tree},
    protocol::{Operation, PlanNode},
    render::Dialect,
};

/// Places a tree, and returns what explain shows: each decision, inputs first.
pub fn place(tree: &mut Tree, catalog: &Catalog, pushdown: bool) -> Vec<PlanNode> {
    let mut placer = Placer { catalog, pushdown, rules: Rules::new(tree), nodes: Vec::new() };
    for (_, rel) in &mut tree.ctes {
        placer.whole(rel);
    }
    let placed = placer.rel(std::mem::take(&mut tree.root), Above::Result);
    tree.root = placed.seal();
    placer.nodes
}

/// A placed subtree. While it has a `home`, that source can still take the operations above it.
#[derive(Default)]
struct Placed {
    rel: Rel,
    home: Option<usize>,
    /// Sets of columns on which its rows are unique.
    unique: Vec<Vec<ColumnId>>,
    /// The position of its topmost decision.
    top: Option<usize>,
}

impl Placed {
    fn local(rel: Rel, top: Option<usize>) -> Self {
        Self { rel, top, ..Self::default() }
    }

    fn seal(self) -> Rel {
        let span = self.rel.span;
        match self.home {
            Some(source) => self.rel.under(Node::Remote { source, top: self.top.unwrap_or_default() }, span),
            None => self.rel,
        }
    }
}

/// What stands directly above a node, where that decides its place.
#[derive(Clone, Copy, PartialEq)]
enum Above {
    Result,
    Limit,
    Other,
}

struct Placer<'a> {
    catalog: &'a Catalog,
    pushdown: bool,
    rules: Rules,
    nodes: Vec<PlanNode>,
}

impl Placer<'_> {
    fn dialect(&self, source: usize) -> Dialect {
        Dialect::of(self.catalog.sources[source].kind)
    }

    fn whole(&mut self, rel: &mut Rel) -> Option<usize> {
        let placed = self.rel(std::mem::take(rel), Above::Other);
        let top = placed.top;
        *rel = placed.seal();
        top
    }

    fn rel(&mut self, mut rel: Rel, above: Above) -> Placed {
        if matches!(*rel.node, Node::Join { .. }) {
            return self.join(rel);
        }
        let here = if matches!(*rel.node, Node::Limit { .. }) { Above::Limit } else { Above::Other };
        let mut inputs = Vec::new();
        for input in std::mem::take(&mut rel.inputs) {
            inputs.push(self.rel(input, here));
        }
        self.node(rel, inputs, above)
    }

    #[inline(never)]
    fn node(&mut self, mut rel: Rel, mut inputs: Vec<Placed>, above: Above) -> Placed {
        let verdict = match (&mut *rel.node, &inputs[..]) {
            (Node::Scan(_), _) => return self.scan(rel),
            (Node::Filter(conditions), _) => {
                return self.filter(std::mem::take(conditions), inputs.remove(0));
            }
            (Node::Set { .. } | Node::Recursive { .. }, _) => {
                Kept::because(Reason::LocalOperation, "set operations run in DuckDB")
            }
            (node, [Placed { home: Some(source), rel, .. }])
                if self.pushdown && self.dialect(*source).takes_lookups() =>
            {
                self.check_lookup_step(node, rel, *source, above).map(|()| *source)
            }
            (_, [input]) => self.database(input).and_then(|source| {
                match &*rel.node {
                    Node::Sort(_) if above != Above::Limit => {
                        Kept::because(Reason::SortWithoutLimit, "every row has to be read anyway")?
                    }
                    Node::Output(_) if above != Above::Result => {
                        Kept::because(Reason::LocalOperation, "DuckDB uses this result")?
                    }
                    node => self.check_node(node, source, &input.rel.columns())?,
                }
                Ok(source)
            }),
            _ => Kept::because(Reason::LocalOperation, "it reads no source"),
        };
        let mut below: Vec<usize> = inputs.iter().filter_map(|input| input.top).collect();
        if verdict.is_err() {
            below.extend(self.place_subqueries(rel.node.exprs_mut()));
        }
        let top = if above == Above::Result || !matches!(*rel.node, Node::Output(_)) {
            self.record_node(&rel, &verdict, inputs.first().and_then(|input| input.home), below)
        } else {
            below.first().copied()
        };
        let Ok(source) = verdict else {
            rel.inputs = inputs.into_iter().map(Placed::seal).collect();
            return Placed::local(rel, top);
        };
        let input = inputs.remove(0);
        let unique = match &*rel.node {
            Node::Aggregate { keys, .. } => vec![keys.iter().map(|(id, _)| *id).collect()],
            _ => input.unique,
        };
        rel.inputs.push(input.rel);
        Placed { rel, home: Some(source), unique, top }
    }

    fn scan(&mut self, rel: Rel) -> Placed {
        let Node::Scan(scan) = &*rel.node else { return Placed::local(rel, None) };
        let top = self.record_node(&rel, &Ok(scan.source), None, Vec::new());
        let id_of = |name: &String| {
            Some(scan.columns.iter().find(|(_, at)| scan.table.columns[*at].name == *name)?.0)
        };
        let unique = scan.table.keys.iter().filter_map(|key| key.iter().map(id_of).collect()).collect();
        Placed { home: Some(scan.source), unique, rel, top }
    }

    /// The source that can filter `input`.
    fn source(&self, input: &Placed) -> Verdict<usize> {
        match input.home {
            _ if !self.pushdown => Kept::because(Reason::PushdownOff, "pushdown is off"),
            Some(source) if self.dialect(source).takes_lookups() && filtered_scan(&input.rel).is_none() => {
                Kept::because(Reason::LocalOperation, "it follows a group or a limit")
            }
            Some(source) => Ok(source),
            None => Kept::because(Reason::InputIsLocal, "DuckDB computes its input"),
        }
    }

    /// The source that can do more than filter `input`.
    fn database(&self, input: &Placed) -> Verdict<usize> {
        let source = self.source(input)?;
        if self.dialect(source) == Dialect::DuckDb {
            return Kept::because(
                Reason::FileSource,
                format!("{} is not a database", self.catalog.sources[source].name),
            );
        }
        Ok(source)
    }

    fn filter(&mut self, conditions: Vec<Expr>, mut input: Placed) -> Placed {
        let (mut pushed, mut refused) = (Vec::new(), Vec::new());
        let columns = input.home.map(|_| input.rel.columns()).unwrap_or_default();
        for condition in conditions {
            let verdict = self
                .source(&input)
                .and_then(|source| self.check_condition(&condition, source, &columns).map(|()| source));
            if let Ok(source) = verdict {
                self.record_pushed(Operation::Filter, condition.span, source, &[&condition]);
                input.top = self.feed_last(input.top);
                narrow_keys(&mut input.unique, &condition);
                pushed.push(condition);
                continue;
            }
            let wider =
                self.database(&input).ok().and_then(|source| self.superset(&condition, source, &columns));
            refused.push((condition, verdict, wider.is_some()));
            pushed.extend(wider);
        }
        let (mut kept, mut top) = (Vec::new(), input.top);
        for (mut condition, verdict, partly) in refused {
            let subqueries = self.place_subqueries(vec![&mut condition]);
            self.record_kept(Operation::Filter, condition.span, &verdict, input.home, partly);
            top = self.feed_last(top.into_iter().chain(subqueries));
            kept.push(condition);
        }
        input.rel = input.rel.filter(pushed);
        if kept.is_empty() { input } else { Placed::local(input.seal().filter(kept), top) }
    }

    /// A condition that a source can run and that is true wherever `condition` is: the parts of an
    /// `AND` that it can run, in every branch of an `OR`. Never under `NOT`, which would lose rows.
    fn superset(&self, condition: &Expr, source: usize, columns: &ColumnSet) -> Option<Expr> {
        let parts = condition.args.iter().map(|part| self.superset(part, source, columns));
        let terms: Vec<Expr> = match condition.op {
            Op::And => parts.flatten().collect(),
            Op::Or => parts.collect::<Option<_>>()?,
            _ if condition.has_subquery() => return None,
            _ => return self.check_condition(condition, source, columns).ok().map(|()| condition.clone()),
        };
        let wider =
            (!terms.is_empty()).then(|| Expr::connect(condition.op.clone(), terms, condition.span))?;
        (!self.dialect(source).takes_lookups() || self.check_condition(&wider, source, columns).is_ok())
            .then_some(wider)
    }

    fn place_subqueries(&mut self, exprs: Vec<&mut Expr>) -> Vec<usize> {
        exprs.into_iter().flat_map(Expr::subqueries_mut).filter_map(|rel| self.whole(rel)).collect()
    }
}

/// Once a key's column equals a constant, the rest of the key is unique.
fn narrow_keys(unique: &mut [Vec<ColumnId>], condition: &Expr) {
    for (column, _) in condition.equated().filter(|(_, other)| other.is_constant()) {
        unique.iter_mut().for_each(|key| key.retain(|id| Some(*id) != column.column()));
    }
}
