//! Warnings that need the whole tree.

use crate::{
    diagnostic::{Code, Diagnostic},
    plan::{Comparison, Expr, Node, Op, Rel, SubqueryKind, Tree},
    value::Value,
};

pub fn warnings(tree: &Tree) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for rel in tree.rels() {
        rel.walk(&mut |rel| {
            found.extend(sampled(rel));
            found.extend(rel.node.exprs().into_iter().flat_map(Expr::nodes).filter_map(nullable_not_in))
        });
    }
    found
}

fn sampled(rel: &Rel) -> Option<Diagnostic> {
    let Node::Scan(scan) = &*rel.node else { return None };
    let message =
        || format!("the columns of {} were judged from a sample of its rows", scan.table.path.join("."));
    scan.table.sampled.then(|| Diagnostic::at(Code::SampledSchema, rel.span, message()))
}

fn nullable_not_in(expr: &Expr) -> Option<Diagnostic> {
    let negated = expr.op == Op::Not;
    let test = if negated { &expr.args[0] } else { expr };
    let not_in = if negated {
        SubqueryKind::IN
    } else {
        SubqueryKind::Quantified { comparison: Comparison::NotEq, all: true }
    };
    let (message, help) = match &test.op {
        Op::Subquery(subquery)
            if subquery.kind == not_in && subquery.rel.output().iter().any(|column| column.nullable) =>
        {
            (
                "this subquery can give NULL, and NOT IN is then never true",
                "use NOT EXISTS, or filter the subquery with IS NOT NULL",
            )
        }
        Op::InList if negated && test.args[1..].iter().any(|item| item.value() == Some(&Value::Null)) => {
            ("this list holds NULL, so NOT IN is never true", "remove the NULL")
        }
        _ => return None,
    };
    Some(Diagnostic::at(Code::NullableNotIn, expr.span, message).help(help))
}
