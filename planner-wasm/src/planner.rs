//! Runs the passes in order.

use std::{fmt::Write, sync::OnceLock};

use sha2::{Digest, Sha256};

use crate::{
    bind::{self, ParsedViews},
    catalog::{Catalog, Index},
    diagnostic::{Diagnostic, Span},
    lint,
    lookup::Lookup,
    names::Name,
    nullability, place,
    plan::{Expr, Node, Tree},
    protocol::{Explanation, Param, PlanNode, ResultColumn, SourceRequest, Validation},
    render::{self, Bindings, Dialect, Hole, KeyLink, Request, Template},
    rewrite,
    sieve::Operand,
    syntax::{self, Parsed},
    types::Type,
    value::Value,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Options {
    /// When false, sources only scan and DuckDB does all else.
    pub pushdown: bool,
    /// Stops the result after this many rows.
    pub limit: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self { pushdown: true, limit: None }
    }
}

/// Parsed SQL, which needs no catalog.
pub struct Statement(Result<Parsed, Diagnostic>);

impl Statement {
    pub fn parse(sql: &str) -> Self {
        Self(syntax::parse(sql))
    }

    pub fn params(&self) -> &[String] {
        self.0.as_ref().map_or(&[], |parsed| &parsed.params)
    }

    /// The names of the tables and views that it reads, so that only those need describing.
    pub fn tables(&self) -> &[Vec<Name>] {
        self.0.as_ref().map_or(&[], |parsed| &parsed.tables)
    }
}

/// A valid query, ready to run.
#[derive(Debug)]
pub struct Plan {
    pub validation: Validation,
    pub nodes: Vec<PlanNode>,
    pub requests: Vec<Request>,
    pub links: Vec<KeyLink>,
    /// What DuckDB runs over the requests. `None` when the only request gives the whole result.
    pub local: Option<Template>,
    /// The name of each request's source.
    pub sources: Vec<String>,
}

/// The tree comes with the verdict only if the query is valid.
pub(crate) type Checked = (Validation, Option<Tree>);

pub struct Planner {
    pub(crate) index: Index,
    pub(crate) views: Box<ParsedViews>,
}

impl Planner {
    pub fn new(catalog: Catalog) -> Self {
        let views = catalog.views.iter().map(|_| OnceLock::new()).collect();
        Self { index: Index::new(catalog), views }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.index.catalog
    }

    pub fn validate(&self, statement: &Statement) -> Validation {
        self.check(statement).0
    }

    pub fn explain(&self, statement: &Statement, options: Options) -> Explanation {
        self.explain_checked(self.check(statement), options)
    }

    pub(crate) fn explain_checked(&self, checked: Checked, options: Options) -> Explanation {
        match self.plan_checked(checked, options) {
            Ok(plan) => plan.explain(),
            Err(validation) => Explanation { validation, ..Explanation::default() },
        }
    }

    pub fn plan(&self, statement: &Statement, options: Options) -> Result<Plan, Validation> {
        self.plan_checked(self.check(statement), options)
    }

    fn plan_checked(&self, (validation, tree): Checked, options: Options) -> Result<Plan, Validation> {
        let Some(mut tree) = tree else { return Err(validation) };
        if let Some(rows) = options.limit {
            let count = Some(Expr::literal(Value::Int(rows.into()), Type::Int64, Span::default()));
            let limited = tree.root.take_input().under(Node::Limit { count, offset: None }, tree.root.span);
            tree.root.inputs.push(limited);
        }
        if options.pushdown {
            rewrite::rewrite(&mut tree);
        } else {
            rewrite::prune(&mut tree);
        }
        nullability::infer(&mut tree);
        let catalog = self.catalog();
        let nodes = place::place(&mut tree, catalog, options.pushdown);
        let links = if options.pushdown { place::links(&tree, catalog) } else { Vec::new() };
        let render::Rendered { requests, links, local } = render::render(&tree, &links, catalog);
        let sources = requests.iter().map(|request| catalog.sources[request.source].name.clone()).collect();
        Ok(Plan { validation, nodes, requests, links, local, sources })
    }

    pub(crate) fn check(&self, statement: &Statement) -> Checked {
        let parsed = match &statement.0 {
            Ok(parsed) => parsed,
            Err(fault) => {
                return (Validation { diagnostics: vec![fault.clone()], ..Validation::default() }, None);
            }
        };
        let bind::Bound { mut tree, names, params, mut diagnostics, sight: _ } =
            bind::bind(parsed, &self.index, &self.views, false);
        diagnostics.extend(parsed.diagnostics.iter().take(100).cloned());
        let valid = !diagnostics.iter().any(Diagnostic::is_error);
        let mut columns = Vec::new();
        if valid {
            nullability::infer(&mut tree);
            diagnostics.extend(lint::warnings(&tree).into_iter().take(100));
            let column = |(name, expr): (String, &Expr)| ResultColumn {
                name,
                ty: expr.ty.settled(),
                nullable: expr.nullable,
            };
            columns = names.into_iter().zip(tree.root.output()).map(column).collect();
        }
        diagnostics.sort_by_key(|fault| fault.span.map(|span| (span.start, span.end)));
        diagnostics.dedup();
        let params = parsed
            .params
            .iter()
            .zip(params)
            .map(|(name, ty)| Param { name: name.clone(), ty: ty.settled() })
            .collect();
        (Validation { valid, diagnostics, columns, params }, valid.then_some(tree))
    }
}

impl Plan {
    pub fn explain(&self) -> Explanation {
        let request = |(at, (request, source)): (usize, (&Request, &String))| {
            let mut keys_from: Vec<usize> =
                self.links.iter().filter(|link| link.to == at).map(|link| link.from).collect();
            keys_from.dedup();
            let file = request
                .reads
                .first()
                .map(|read| Dialect::DuckDb.identifier(&read.table.path.join(".")))
                .unwrap_or_default();
            let text = self.shown(&request.template, request.dialect, &file);
            SourceRequest {
                source: source.clone(),
                language: request.dialect.language().to_owned(),
                text,
                keys_from,
                node: request.node,
            }
        };
        Explanation {
            validation: self.validation.clone(),
            fingerprint: Some(self.fingerprint()),
            nodes: self.nodes.clone(),
            requests: self.requests.iter().zip(&self.sources).enumerate().map(request).collect(),
            local: self.local.as_ref().map(|local| self.shown(local, Dialect::DuckDb, "")),
        }
    }

    /// A template with the placeholders that it runs with.
    fn shown(&self, template: &Template, dialect: Dialect, file: &str) -> String {
        let mut bindings = Bindings::new(dialect);
        template.fill(&|_| true, &mut |hole| match hole {
            Hole::Input(request) => format!("request_{}", request + 1),
            Hole::File => file.to_owned(),
            _ => bindings.bind(hole, &Value::Null, &self.type_of(hole)),
        })
    }

    /// The parameters that stand in `LIMIT` or `OFFSET`, by position.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        let lookups = self.requests.iter().flat_map(|request| &request.lookup).flat_map(Lookup::count_params);
        self.requests
            .iter()
            .map(|request| &request.template)
            .chain(&self.local)
            .flat_map(Template::counts)
            .chain(lookups)
    }

    /// The type of the value that a hole takes.
    pub fn type_of(&self, hole: Hole) -> Type {
        match hole {
            Hole::Param(position) | Hole::Count(position) => self.validation.params[position].ty.clone(),
            Hole::Keys(link) => Type::list(self.links[link].ty.clone()),
            Hole::Now => Type::Timestamptz,
            Hole::Input(_) | Hole::File => Type::Null,
        }
    }

    /// A hash of what every engine runs and of the types involved. Rendering numbers its own aliases,
    /// so layout, comments and the query's aliases leave no trace.
    pub fn fingerprint(&self) -> String {
        let mut text = format!("{}\n", self.local.as_ref().map_or("", Template::raw));
        for (request, source) in self.requests.iter().zip(&self.sources) {
            let _ = writeln!(text, "{source}\n{}\n{}", request.dialect.language(), request.template.raw());
            for (operand, ty) in request.sieve.operands.iter().filter(|_| request.lookup.is_some()) {
                let _ = match operand {
                    Operand::Literal(value) => writeln!(text, "{}", value.text(ty).escape_debug()),
                    Operand::Param(position) => writeln!(text, "${position}"),
                    Operand::Computed(template) => writeln!(text, "{}", template.raw()),
                };
            }
            for read in &request.reads {
                let types: Vec<String> =
                    read.columns.iter().map(|(at, _)| read.table.columns[*at].ty.to_string()).collect();
                let _ = writeln!(text, "{} {}", read.table.path.join("."), types.join(" "));
            }
        }
        for ResultColumn { ty, nullable, name: _ } in &self.validation.columns {
            let _ = writeln!(text, "{ty} {nullable}");
        }
        for Param { name, ty } in &self.validation.params {
            let _ = writeln!(text, "{name} {ty}");
        }
        Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
