//! Whether a source gives an expression isoql's meaning. What is not listed here is not pushed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Placer,
    reasons::{Kept, Reason, Verdict},
};
use crate::{
    catalog::{CollationClass, Column, Table},
    functions::Callee,
    names,
    plan::{ColumnId, ColumnSet, Comparison, Expr, Node, Op, Tree},
    render::Dialect,
    types::Type,
    value::Value,
};

/// Databases parse deep expressions by recursion, on small stacks.
const DEEPEST: usize = 100;
/// PostgreSQL takes 1,664 entries in a select list.
const WIDEST: usize = 1_600;
/// MySQL keeps this many decimal places.
const MYSQL_SCALE: u8 = 30;

/// The catalog's facts about each scanned column.
pub(super) struct Rules {
    pub origins: FxHashMap<ColumnId, (Arc<Table>, usize)>,
    /// The sources that are seen to hold text in another encoding than UTF-8.
    not_utf8: Vec<usize>,
}

impl Rules {
    pub fn new(tree: &Tree) -> Self {
        let (mut origins, mut not_utf8) = (FxHashMap::default(), Vec::new());
        for rel in tree.rels() {
            rel.walk(&mut |rel| {
                if let Node::Scan(scan) = &*rel.node {
                    let is_unknown = |column: &Column| column.collation_class() == CollationClass::Unknown;
                    not_utf8.extend(scan.table.columns.iter().any(is_unknown).then_some(scan.source));
                    origins.extend(scan.columns.iter().map(|(id, at)| (*id, (scan.table.clone(), *at))));
                }
            });
        }
        Self { origins, not_utf8 }
    }

    pub fn origin(&self, expr: &Expr) -> Option<&Column> {
        self.origins.get(&expr.column()?).map(|(table, at)| &table.columns[*at])
    }

    pub fn why_pushed(&self, exprs: &[&Expr], dialect: Dialect) -> Kept {
        let columns = exprs.iter().flat_map(|expr| expr.nodes()).filter_map(|expr| self.origin(expr));
        let mut facts: Vec<String> = Vec::new();
        let mut reason = Reason::SameMeaning;
        for column in columns.take(100).filter(|_| dialect != Dialect::DuckDb) {
            if column.reading(dialect).value != "{}" {
                reason = Reason::Adjusted;
            }
            let fact = match &column.collation {
                Some(collation) => {
                    format!("{} is {} with collation {}", column.name, column.native, collation.name)
                }
                None => format!("{} is {}", column.name, column.native),
            };
            if !facts.contains(&fact) {
                facts.push(fact);
            }
        }
        let evidence = match dialect {
            Dialect::DuckDb => "DuckDB applies it as the file is read".to_owned(),
            _ if facts.is_empty() => format!("{} gives the same rows", dialect.name()),
            _ => names::listed(facts),
        };
        Kept { reason, evidence }
    }
}

/// Where an expression would run, and the columns that it has there.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub source: usize,
    pub columns: &'a ColumnSet,
    pub depth: usize,
}

impl Placer<'_> {
    pub(super) fn check_node(&self, node: &Node, source: usize, columns: &ColumnSet) -> Verdict {
        self.node_at(node, Site { source, columns, depth: 0 })
    }

    pub(super) fn check_condition(&self, condition: &Expr, source: usize, columns: &ColumnSet) -> Verdict {
        if self.dialect(source).takes_lookups() {
            return self.check_lookup_filter(condition, source, columns);
        }
        self.condition_at(condition, Site { source, columns, depth: 0 })
    }

    pub(super) fn node_at(&self, node: &Node, site: Site) -> Verdict {
        match node {
            Node::Filter(conditions) | Node::Join { on: conditions, .. } => {
                conditions.iter().try_for_each(|condition| self.condition_at(condition, site))
            }
            _ if node.exprs().len() > WIDEST => {
                Kept::because(Reason::LocalOperation, format!("it has more than {WIDEST} columns"))
            }
            Node::Compute(items) => items.iter().try_for_each(|(_, expr)| self.operand(expr, site)),
            Node::Output(exprs) => exprs.iter().try_for_each(|expr| self.value(expr, site)),
            Node::Sort(keys) => keys.iter().try_for_each(|(key, _)| self.compared(key, site)),
            Node::Aggregate { keys, sets: None, calls } => {
                keys.iter().try_for_each(|(_, key)| self.computed_with(key, site))?;
                calls.iter().try_for_each(|(_, call)| self.value(call, site))
            }
            Node::Limit { .. }
                if node.exprs().iter().all(|count| matches!(count.op, Op::Literal(_) | Op::Param(_))) =>
            {
                Ok(())
            }
            Node::Limit { .. } => Kept::because(Reason::LocalOperation, "the count is computed"),
            Node::Aggregate { .. } => Kept::because(Reason::LocalOperation, "grouping sets run in DuckDB"),
            _ => Kept::because(
                Reason::LocalOperation,
                "windows, lists, set operations and shared CTEs run in DuckDB",
            ),
        }
    }

    /// A conjunct of a filter, where NULL and false mean the same.
    fn condition_at(&self, condition: &Expr, site: Site) -> Verdict {
        let dialect = self.dialect(site.source);
        if dialect == Dialect::DuckDb {
            return match () {
                _ if condition.has_subquery() => Kept::because(Reason::FileSource, "it has a subquery"),
                _ if condition.is_volatile() => Kept::because(Reason::Volatile, "it has a random value"),
                _ if !condition.columns().is_subset(site.columns) => {
                    Kept::because(Reason::Correlated, "it uses an outer query's column")
                }
                _ => Ok(()),
            };
        }
        match (&condition.op, &condition.args[..]) {
            (Op::Quantified { comparison: Comparison::Eq, all: false }, [value, list])
                if matches!(list.op, Op::Param(_)) =>
            {
                self.compared(value, site)
            }
            (Op::Subquery(_), _) => self.check_subquery(condition, site, true),
            (Op::Not, [exists]) if exists.args.is_empty() && exists.subquery().is_some() => {
                self.check_subquery(exists, site, true)
            }
            _ => self.value(condition, site),
        }
    }

    /// A value that is compared, sorted or grouped. Its widening casts are not sent.
    pub(super) fn compared(&self, expr: &Expr, site: Site) -> Verdict {
        self.comparable(&expr.ty, site)?;
        self.comparable(&expr.unwidened().ty, site)?;
        self.operand(expr.unwidened(), site)
    }

    fn computed_with(&self, expr: &Expr, site: Site) -> Verdict {
        self.comparable(&expr.ty, site).and_then(|()| self.operand(expr, site))
    }

    fn comparable(&self, ty: &Type, site: Site) -> Verdict {
        let dialect = self.dialect(site.source);
        let agrees = match ty {
            Type::Boolean | Type::Text => true,
            // MySQL's TIME is a duration, up to 838 hours either way.
            Type::Time => dialect == Dialect::Postgres,
            _ => ty.is_numeric() || ty.is_instant(),
        };
        if !agrees {
            return Kept::because(
                Reason::TypeDiffers,
                format!("{} treats {} values differently", dialect.name(), ty),
            );
        }
        Ok(())
    }

    /// A value that is computed with, rather than only passed on.
    fn operand(&self, expr: &Expr, site: Site) -> Verdict {
        match self.rules.origin(expr).filter(|column| column.collation_class() == CollationClass::Unknown) {
            Some(Column { name, collation: Some(collation), .. }) => {
                Kept::because(Reason::CollationUnknown, format!("{name} has collation {}", collation.name))
            }
            _ => self.value(expr, site),
        }
    }

    pub(super) fn value(&self, expr: &Expr, site: Site) -> Verdict {
        let (dialect, site) = (self.dialect(site.source), Site { depth: site.depth + 1, ..site });
        let differs =
            |reason, what: &str| Kept::because(reason, format!("{what} differs in {}", dialect.name()));
        let all = |check: fn(&Self, &Expr, Site) -> Verdict| {
            expr.args.iter().try_for_each(|arg| check(self, arg, site))
        };
        if site.depth > DEEPEST {
            return Kept::because(Reason::LocalOperation, format!("it is nested more than {DEEPEST} deep"));
        }
        if let Op::Column(id) = expr.op {
            return if site.columns.contains(&id) {
                Ok(())
            } else {
                Kept::because(Reason::Correlated, "it uses an outer query's column")
            };
        }
        if expr.ty == Type::Text && self.rules.not_utf8.contains(&site.source) {
            return Kept::because(Reason::CollationUnknown, "the database's encoding is not UTF-8");
        }
        let holds = match expr.ty {
            Type::Decimal(_, scale) => dialect != Dialect::Mysql || scale <= MYSQL_SCALE,
            Type::Interval | Type::Time | Type::Float32 => dialect == Dialect::Postgres,
            Type::Null | Type::Json | Type::Binary => false,
            ref ty => !ty.is_nested(),
        };
        if !holds {
            return differs(Reason::TypeDiffers, &format!("computing a value of type {}", expr.ty));
        }
        match &expr.op {
            Op::Literal(value) if !dialect.holds(value) => Kept::because(
                Reason::ValueOutOfRange,
                format!("{} cannot hold {}", dialect.name(), value.text(&expr.ty).escape_debug()),
            ),
            Op::Literal(_) | Op::Param(_) => Ok(()),
            Op::And | Op::Or | Op::Not | Op::IsNull | Op::ExactKey => all(Self::value),
            Op::Case { operand: false } => all(Self::operand),
            Op::Compare(_) | Op::Between | Op::InList => all(Self::compared),
            Op::Case { operand: true } => expr.args.iter().try_for_each(|arg| self.computed_with(arg, site)),
            // With an escape character, engines disagree on patterns that misuse it.
            Op::Like { ignore_case: false, escape } if escape.is_none() || expr.args[1].text().is_some() => {
                all(Self::compared)
            }
            Op::Like { ignore_case: false, .. } => {
                differs(Reason::FunctionDiffers, "LIKE with ESCAPE and a computed pattern")
            }
            Op::Like { .. } => differs(Reason::FunctionDiffers, "the case folding of ILIKE"),
            Op::Cast { or_null: false } if cast_agrees(&expr.args[0].ty, &expr.ty) => all(Self::operand),
            Op::Cast { .. } => {
                differs(Reason::CastDiffers, &format!("the cast from {} to {}", expr.args[0].ty, expr.ty))
            }
            Op::Call(callee) => self.call(*callee, &expr.args, site),
            Op::Aggregate(call)
                if call.over.is_none()
                    && call.order.is_empty()
                    && (!call.filtered || dialect == Dialect::Postgres) =>
            {
                let parts = call.parts(&expr.args);
                parts.filter.map_or(Ok(()), |filter| self.value(filter, site))?;
                self.call(call.callee, parts.values, site)
            }
            Op::Aggregate(call) => differs(
                Reason::FunctionDiffers,
                &format!("{} with FILTER or ORDER BY", call.callee.function.name),
            ),
            Op::Subquery(_) => self.check_subquery(expr, site, false),
            _ => differs(Reason::TypeDiffers, "access to lists, maps and structs"),
        }
    }

    fn call(&self, Callee { function, signature }: Callee, args: &[Expr], site: Site) -> Verdict {
        let dialect = self.dialect(site.source);
        let differs = |why: &str| {
            Kept::because(
                Reason::FunctionDiffers,
                format!("{} {why} {}", function.describe(signature), dialect.name()),
            )
        };
        if signature.volatile {
            return Kept::because(Reason::Volatile, format!("{} is volatile", function.name));
        }
        let is_exact = |arg: &Expr| {
            arg.value().is_some_and(|_| is_modest(arg))
                || matches!(arg.op, Op::Cast { .. }) && arg.args[0].ty.digits().is_some()
        };
        match (function.name, dialect.template(signature), args) {
            (_, None, _) => return differs("has no exact twin in"),
            // A quotient of exact numbers stays far from the ends of the range, where databases raise.
            ("/", _, _) if !args.iter().all(is_exact) => {
                return differs("raises on overflow and underflow in");
            }
            // Past the year 9999 MySQL gives NULL, which a step from today does not reach.
            ("+" | "-", _, [start, step]) if dialect == Dialect::Mysql && step.ty == Type::Interval => {
                let is_clock =
                    start.is_constant() && !start.has(|op| matches!(op, Op::Param(_) | Op::Literal(_)));
                let is_short = matches!(step.value(), Some(Value::Interval(by)) if by.months.unsigned_abs() < 6_000 && by.days.unsigned_abs() < 200_000 && by.micros.unsigned_abs() < 1 << 53);
                return if is_clock && is_short {
                    self.computed_with(start, site)
                } else {
                    differs("gives NULL out of range in")
                };
            }
            ("date_trunc", _, [setting, _]) | ("round", _, [_, setting]) if setting.value().is_none() => {
                return differs("agrees only for some literal settings in");
            }
            ("min" | "max", _, [value]) if value.ty == Type::Boolean => {
                return differs("does not take a boolean in");
            }
            ("date_trunc", _, [unit, _])
                if matches!(unit.text(), Some("millennium" | "century" | "decade")) =>
            {
                return differs("counts this unit from another year in");
            }
            _ => {}
        }
        args.iter().try_for_each(|arg| match arg.ty {
            Type::Interval if function.is_operator() => self.value(arg, site),
            _ => self.computed_with(arg, site),
        })
    }
}

fn is_modest(literal: &Expr) -> bool {
    matches!(literal.value(), Some(Value::Float(number)) if number.0 == 0.0 || (1e-38..1e38).contains(&number.0.abs()))
}

fn cast_agrees(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Null | Type::Json, _) => false,
        (Type::Int64, Type::Float64) => true,
        (_, Type::Text) => from.is_integer(),
        _ => from.widens_to(to) || (from.is_instant() && to.is_instant()),
    }
}
