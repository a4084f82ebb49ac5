//! Writes the part of a plan that one source runs as a request of its own.

use super::{
    Dialect, Hole, Renderer, Request, Template,
    select::{Select, Sql, Stage},
    template,
};
use crate::{
    lookup::{self, Lookup},
    native::Bare,
    plan::{ColumnId, Expr, Node, Op, Rel},
    sieve::Sieve,
    types::Type,
};

impl Renderer<'_> {
    /// Writes a request with its own dialect and aliases. `write` gives its text and the values of its result.
    fn in_request(
        &mut self,
        rel: &Rel,
        source: usize,
        node: usize,
        write: impl FnOnce(&mut Self) -> (Select, Vec<(Sql, Type)>),
    ) {
        let dialect = Dialect::of(self.catalog.sources[source].kind);
        let (template, types, origins, reads) = Default::default();
        let sieve =
            match lookup::bottom(rel).filter(|_| dialect == Dialect::DuckDb || dialect.takes_lookups()) {
                Some((scan, conditions)) => {
                    Sieve::of(conditions.into_iter(), &|id| scan.position(id), &mut |constant| {
                        Template(self.expr(constant).text)
                    })
                    .0
                }
                None => Sieve::default(),
            };
        self.request = Some(Request {
            source,
            node,
            dialect,
            template,
            types,
            origins,
            reads,
            selectivity: selectivity(rel),
            sieve,
            lookup: None,
        });
        let aliases = std::mem::take(&mut self.aliases);
        // A lookup is also written as SQL, which is thrown away: that finds the columns that it must give.
        self.dialect = if dialect.takes_lookups() { Dialect::DuckDb } else { dialect };
        let (select, values) = write(self);
        // The reader does to a bare MySQL column what these readings do.
        let plain: &[Bare] = if dialect == Dialect::Mysql {
            &[Bare::LooseEquality, Bare::ZeroDate, Bare::Faithful]
        } else {
            &[]
        };
        let texts =
            values.iter().map(|(sql, _)| sql.bare_if(plain).unwrap_or(&sql.text).to_owned()).collect();
        let template = Template(self.finish(select, texts));
        let (origins, types) = values.into_iter().map(|(sql, ty)| (sql.origin, ty)).unzip();
        self.requests.extend(self.request.take().map(|request| Request {
            template,
            types,
            origins,
            ..request
        }));
        (self.dialect, self.aliases) = (Dialect::DuckDb, aliases);
    }

    pub(super) fn whole_request(&mut self, rel: &Rel, source: usize, node: usize) {
        self.in_request(rel, source, node, |renderer| {
            let select = renderer.rel(&rel.inputs[0]);
            (select, rel.output().iter().map(|expr| (renderer.expr(expr), expr.ty.clone())).collect())
        });
        self.as_lookup(&rel.inputs[0], &rel.output().iter().filter_map(Expr::column).collect::<Vec<_>>());
    }

    /// Restates the last request for a source that takes no SQL.
    fn as_lookup(&mut self, rel: &Rel, columns: &[ColumnId]) {
        let Some(request) = self.requests.last_mut().filter(|request| request.dialect.takes_lookups()) else {
            return;
        };
        let links = self.links.iter().enumerate().filter(|(_, link)| columns.contains(&link.to));
        let links = links.map(|(at, link)| (at, link.to, self.types[link.to.index()].clone())).collect();
        request.lookup = Lookup::new(self.catalog.sources[request.source].kind, rel, columns, links);
        let statement = request.lookup.as_ref().and_then(|lookup| lookup.statement(&request.sieve, None));
        request.template = Template(statement.map(|statement| statement.text).unwrap_or_default());
    }

    #[inline(never)]
    pub(super) fn remote(&mut self, rel: &Rel, source: usize, node: usize) -> Select {
        let (index, mut columns, mut order) = (self.requests.len(), Vec::new(), Vec::new());
        self.in_request(rel, source, node, |renderer| {
            let mut select = renderer.rel(rel);
            let links =
                renderer.links.iter().enumerate().filter(|(_, link)| select.columns.contains(&link.to));
            let narrowing: Vec<_> = links.collect();
            let is_grouped = select.stage > Stage::Rows;
            select = renderer.nest_if(select, is_grouped && !narrowing.is_empty());
            for (at, link) in narrowing {
                let ty = &renderer.types[link.to.index()];
                let keys =
                    renderer.dialect.typed_placeholder(&Hole::Keys(at).marker(), &Type::list(ty.clone()));
                select
                    .conditions
                    .push(template::if_keys(at, &renderer.member(&renderer.columns[&link.to], ty, &keys)));
            }
            (columns, order) = (renderer.needed(&select), select.order.clone());
            let values = columns
                .iter()
                .map(|id| (renderer.columns[id].clone(), renderer.types[id.index()].clone()))
                .collect();
            (select, values)
        });
        self.as_lookup(rel, &columns);
        self.exports.extend(columns.iter().enumerate().map(|(at, id)| (*id, (index, at))));
        let mut table = Hole::Input(index).marker();
        if self.repeats > 0 && self.requests[index].dialect != Dialect::DuckDb {
            table = self.materialize(&format!("SELECT * FROM {table}"));
        }
        Select { order, ..self.over(&table, columns) }
    }
}

/// A rough guess, which only decides which side of a join is read first.
fn selectivity(rel: &Rel) -> f64 {
    let below = rel.inputs.iter().map(selectivity).product::<f64>();
    let kept = |condition: &Expr| {
        if condition.equated().next().is_some() || matches!(condition.op, Op::InList | Op::Quantified { .. })
        {
            0.01
        } else {
            0.25
        }
    };
    match &*rel.node {
        Node::Filter(conditions) => below * conditions.iter().map(kept).product::<f64>(),
        Node::Aggregate { .. } => below * 0.25,
        Node::Limit { .. } => 0.0,
        _ => below,
    }
}
