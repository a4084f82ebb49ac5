//! Joins: commas, `ON`, `USING`, `NATURAL`, semi and anti joins.

use rustc_hash::FxHashMap;

use super::{
    Binder,
    from::Joined,
    resolve::{ambiguous, suggest},
    scope::{Clause, Place, Scope},
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits,
    names::{self, Name},
    plan::{ColumnId, Comparison, Expr, JoinKind, Node, Op, Rel, SubqueryKind},
    syntax::ast::{self, JoinStyle},
};

/// A comma-separated item of `FROM`, as the check for a forgotten condition sees it.
pub(super) struct FromItem {
    span: Span,
    relations: std::ops::Range<usize>,
    /// It has one row, or depends on the items before it.
    needs_no_condition: bool,
}

/// The two columns of a `USING` name.
type Pair = [(Place, ColumnId); 2];

impl<'a> Binder<'a> {
    #[inline(never)]
    pub(super) fn from(&mut self, items: &'a [ast::From]) -> Joined<'a> {
        let (mut all, mut described) = (None::<Joined>, Vec::new());
        for item in items {
            let (next, lateral) = match &mut all {
                Some(left) => self.beside(left, |binder| binder.joins(item)),
                None => (self.joins(item), false),
            };
            let start = all.as_ref().map_or(0, |all| all.scope.relations.len());
            let needs_no_condition = lateral || next.rel.is_single_row();
            described.push(FromItem {
                span: item.span(),
                relations: start..start + next.scope.relations.len(),
                needs_no_condition,
            });
            all = Some(match all {
                Some(left) => self.pair(
                    left,
                    next,
                    Node::Join { kind: JoinKind::Inner, on: Vec::new(), lateral },
                    item.span(),
                ),
                None => next,
            });
        }
        Joined { items: described, ..all.unwrap_or_default() }
    }

    pub(super) fn joins(&mut self, from: &'a ast::From) -> Joined<'a> {
        let mut left = self.table(&from.first);
        for join in &from.joins {
            let (right, lateral) = self.beside(&mut left, |binder| binder.table(&join.table));
            left = self.join(left, right, lateral, join);
        }
        left
    }

    /// Binds a table with those before it in scope, and says whether it used them.
    fn beside(
        &mut self,
        left: &mut Joined<'a>,
        bind: impl FnOnce(&mut Self) -> Joined<'a>,
    ) -> (Joined<'a>, bool) {
        self.open(std::mem::take(&mut left.scope), Clause::plain("FROM"));
        let right = bind(self);
        let frame = self.close();
        left.scope = frame.scope;
        (right, frame.uses > 0)
    }

    fn pair(&mut self, mut left: Joined<'a>, right: Joined<'a>, node: Node, span: Span) -> Joined<'a> {
        for relation in right.scope.relations {
            if !relation.path.is_empty()
                && left.scope.relations.iter().any(|other| other.path == relation.path)
            {
                let fault = Diagnostic::at(
                    Code::DuplicateName,
                    span,
                    format!("{} stands twice in FROM", relation.name()),
                );
                self.report(fault.help("give each an alias of its own"));
                left.scope.open = true;
            } else {
                left.scope.relations.push(relation);
            }
        }
        left.scope.open |= right.scope.open;
        let height = left.height.max(right.height) + 2;
        if height > limits::PLAN_DEPTH {
            self.halt(span, limits::PLAN_DEPTH / 2, "joined tables");
            return Joined { scope: Scope { relations: Vec::new(), open: true }, ..Joined::default() };
        }
        Joined { rel: Rel::new(node, vec![left.rel, right.rel], span), height, ..left }
    }

    #[inline(never)]
    fn join(
        &mut self,
        left: Joined<'a>,
        right: Joined<'a>,
        lateral: bool,
        join: &'a ast::Join,
    ) -> Joined<'a> {
        let (span, kept) = (join.span, left.scope.relations.len());
        let kind = if let JoinStyle::Pairs(kind) = join.style { kind } else { JoinKind::Inner };
        if lateral && kind.keeps()[1] {
            self.error(
                Code::Unsupported,
                span,
                "the right side of a RIGHT or FULL join cannot use the left side's columns",
            );
        }
        let pairs = self.using(&left.scope, &right.scope, &join.on, span);
        let mut joined = self.pair(left, right, Node::OneRow, span);
        if joined.rel.inputs.is_empty() {
            return joined;
        }
        self.open(std::mem::take(&mut joined.scope), Clause::plain("ON"));
        let mut on = match &join.on {
            ast::On::Condition(condition) => self.condition(condition, "ON").conjuncts(),
            _ => Vec::new(),
        };
        joined.scope = self.close().scope;
        for [(_, left), (_, right)] in &pairs {
            on.push(self.compare_values(
                Comparison::Eq,
                self.column(*left, span),
                self.column(*right, span),
                span,
            ));
        }
        if join.style != JoinStyle::Pairs(kind) {
            let matches = joined.rel.take_input().filter(on).under(Node::Output(Vec::new()), span);
            let exists = Expr::test(self.subquery_op(SubqueryKind::Exists, matches, span), Vec::new(), span);
            let test =
                if join.style == JoinStyle::Anti { Expr::test(Op::Not, vec![exists], span) } else { exists };
            joined.rel = joined.rel.take_input().filter(vec![test]);
            joined.scope.relations.truncate(kept);
            return joined;
        }
        *joined.rel.node = Node::Join { kind, on, lateral };
        let mut merged = Vec::new();
        for [((relation, column), left), ((other_relation, other_column), right)] in pairs {
            let id = match kind {
                JoinKind::Inner | JoinKind::Left => left,
                JoinKind::Right => right,
                JoinKind::Full => {
                    let either =
                        self.apply("coalesce", vec![self.column(left, span), self.column(right, span)], span);
                    merged.push((self.new_column(either.ty.clone()), either));
                    merged[merged.len() - 1].0
                }
            };
            joined.scope.relations[relation].columns[column].unqualified = Some(id);
            if let Some(twin) = joined
                .scope
                .relations
                .get_mut(kept + other_relation)
                .and_then(|r| r.columns.get_mut(other_column))
            {
                twin.unqualified = None;
            }
        }
        Joined { rel: joined.rel.add(Node::Compute, merged), ..joined }
    }

    fn using(&mut self, left: &Scope, right: &Scope, on: &ast::On, span: Span) -> Vec<Pair> {
        let shared: Vec<Name>;
        let names = match on {
            ast::On::Using(names) => names,
            ast::On::Natural => {
                let names = left.star().map(|(place, _)| Name {
                    text: left.at(place).name.to_string(),
                    quoted: false,
                    span,
                });
                shared = names.filter(|name| !right.find(&[], name).is_empty()).collect();
                if shared.is_empty() && !self.failed {
                    self.error(Code::UnknownColumn, span, "the sides of this NATURAL JOIN share no column");
                }
                &shared
            }
            _ => return Vec::new(),
        };
        let mut find = |scope: &Scope, side: &str, name: &Name| {
            let fault = match scope.find(&[], name)[..] {
                [found] => return Some(found),
                [] if scope.open => return None,
                [] => {
                    let fault = Diagnostic::at(
                        Code::UnknownColumn,
                        name.span,
                        format!("the {side} side has no column {}", name.text),
                    );
                    suggest(
                        fault,
                        name,
                        scope.star().map(|(place, _)| &*scope.at(place).name),
                        "its columns are",
                    )
                }
                ref several => {
                    let places: Vec<Place> = several.iter().map(|(place, _)| *place).collect();
                    Diagnostic { fixes: Vec::new(), ..ambiguous(scope, &places, name, name.span) }
                }
            };
            self.report(fault);
            None
        };
        names
            .iter()
            .filter_map(|name| Some([find(left, "left", name)?, find(right, "right", name)?]))
            .collect()
    }

    /// Warns of each comma-separated table that no condition of `WHERE` ties to the others.
    #[inline(never)]
    pub(super) fn check_connected(&mut self, items: &[FromItem], conditions: &[Expr]) {
        if items.len() < 2 || self.failed {
            return;
        }
        let relations = &self.frame().scope.relations;
        let mut item_of = FxHashMap::default();
        for (at, item) in items.iter().enumerate() {
            let columns = relations[item.relations.clone()].iter().flat_map(|relation| &relation.columns);
            item_of.extend(
                columns.flat_map(|column| [Some(column.id), column.unqualified]).flatten().map(|id| (id, at)),
            );
        }
        // Each item's group is named by its first member.
        let mut groups: Vec<usize> = (0..items.len()).collect();
        for condition in conditions {
            let tied: Vec<usize> =
                condition.columns().iter().filter_map(|id| Some(groups[*item_of.get(id)?])).collect();
            if let Some(first) = tied.iter().min().filter(|first| tied.iter().any(|group| group != *first)) {
                groups.iter_mut().filter(|group| tied.contains(group)).for_each(|group| *group = *first);
            }
        }
        let mut seen = Vec::new();
        for (item, group) in items.iter().zip(groups).filter(|(item, _)| !item.needs_no_condition) {
            if !seen.is_empty() && !seen.contains(&group) {
                let name = names::spelled(self.frame().scope.relations[item.relations.start].name());
                let message = format!(
                    "no condition ties {name} to the tables before it, so every row pairs with every row"
                );
                let fault = Diagnostic::at(
                    Code::AccidentalCrossJoin,
                    item.span,
                    message.replace("\"\"", "this subquery"),
                );
                self.report(fault.help("add a condition, or write CROSS JOIN if that is meant"));
            }
            seen.push(group);
        }
    }
}
