//! Writes the placed plan as SQL: one statement for each request, and one for DuckDB over them all.
//!
//! Spelling lives here. Whether an engine's meaning matches is `place`'s question.

mod call;
mod condition;
mod dialect;
mod expr;
mod rel;
mod request;
mod select;
mod template;

use std::sync::Arc;

pub use dialect::Dialect;
use rustc_hash::FxHashMap;
use select::Sql;
pub use template::{Bindings, Hole, Template};

use crate::{
    catalog::{Catalog, Table},
    lookup::Lookup,
    place::Link,
    plan::{ColumnId, Expr, Node, Tree},
    sieve::Sieve,
    types::Type,
};

/// What one source is asked for.
#[derive(Debug, Clone)]
pub struct Request {
    /// A position in the catalog's sources.
    pub source: usize,
    /// The position, in the plan's nodes, of the topmost one that it runs.
    pub node: usize,
    pub dialect: Dialect,
    pub template: Template,
    /// The type of each column of its result, which are named `c1`, `c2` and so on.
    pub types: Vec<Type>,
    /// For each of those, the column of a table that it is, if it is one.
    pub origins: Vec<Option<(Arc<Table>, usize)>>,
    /// A file's request has exactly one.
    pub reads: Vec<Read>,
    /// The share of its largest table's rows that it can be expected to return.
    pub selectivity: f64,
    /// Its filter, unless it goes to an SQL database.
    pub sieve: Sieve,
    /// For MongoDB and Neo4j, what it asks. The template then only shows that.
    pub lookup: Option<Lookup>,
}

/// One scan of a table.
#[derive(Debug, Clone)]
pub struct Read {
    pub table: Arc<Table>,
    /// The position of each column read, and the name that the text gives it.
    pub columns: Vec<(usize, String)>,
}

/// The values of one request's column may be sent to narrow another request.
#[derive(Debug, Clone)]
pub struct KeyLink {
    pub from: usize,
    pub from_column: usize,
    pub to: usize,
    /// The type of the receiving column.
    pub ty: Type,
}

pub struct Rendered {
    pub requests: Vec<Request>,
    pub links: Vec<KeyLink>,
    /// `None` when the only request gives the whole result.
    pub local: Option<Template>,
}

struct Renderer<'a> {
    catalog: &'a Catalog,
    types: &'a [Type],
    links: &'a [Link],
    dialect: Dialect,
    /// How each column is written at the point reached.
    columns: FxHashMap<ColumnId, Sql>,
    /// By column id: the references that are still to be written. A subquery exports only columns with some.
    uses: Vec<u32>,
    aliases: usize,
    requests: Vec<Request>,
    /// The request being written.
    request: Option<Request>,
    /// Where each column left its source: a request, and a position in its result.
    exports: FxHashMap<ColumnId, (usize, usize)>,
    /// Above zero where DuckDB may run a subquery more than once, which a stream does not allow.
    repeats: usize,
    /// DuckDB's `WITH` list, and the name there of each CTE.
    with: Vec<String>,
    cte_names: FxHashMap<usize, String>,
}

pub fn render(tree: &Tree, links: &[Link], catalog: &Catalog) -> Rendered {
    let mut uses = vec![0; tree.types.len()];
    for rel in tree.rels() {
        rel.walk(&mut |rel| {
            rel.node
                .exprs()
                .into_iter()
                .flat_map(Expr::nodes)
                .filter_map(Expr::column)
                .for_each(|id| uses[id.index()] += 1)
        });
    }
    let mut renderer = Renderer {
        catalog,
        types: &tree.types,
        links,
        dialect: Dialect::DuckDb,
        columns: FxHashMap::default(),
        uses,
        aliases: 0,
        requests: Vec::new(),
        request: None,
        exports: FxHashMap::default(),
        repeats: 0,
        with: Vec::new(),
        cte_names: FxHashMap::default(),
    };
    for (cte, rel) in &tree.ctes {
        let body = renderer.query(rel);
        let name = renderer.materialize(&body);
        renderer.cte_names.insert(*cte, name);
    }
    let local = match *tree.root.node {
        Node::Remote { source, top } => {
            renderer.whole_request(&tree.root.inputs[0], source, top);
            None
        }
        _ => {
            let body = renderer.query(&tree.root);
            Some(Template(if renderer.with.is_empty() {
                body
            } else {
                format!("WITH {} {body}", renderer.with.join(", "))
            }))
        }
    };
    let link = |link: &Link| {
        let ((from, from_column), (to, _)) = (renderer.exports[&link.from], renderer.exports[&link.to]);
        KeyLink { from, from_column, to, ty: tree.types[link.to.index()].clone() }
    };
    Rendered { links: links.iter().map(link).collect(), requests: renderer.requests, local }
}

impl Renderer<'_> {
    fn alias(&mut self) -> String {
        self.aliases += 1;
        format!("t{}", self.aliases)
    }

    /// Has DuckDB compute a query once, and returns its name.
    fn materialize(&mut self, query: &str) -> String {
        let name = format!("w{}", self.with.len() + 1);
        self.with.push(format!("{name} AS MATERIALIZED ({query})"));
        name
    }
}
