//! Writes expressions. Each one is safe as an operand, and has its announced type.

use super::{Dialect, Hole, Renderer, condition::unindexed, select::Sql};
use crate::{
    plan::{Expr, Op, Subquery, SubqueryKind},
    types::Type,
};

impl Renderer<'_> {
    /// An expression that an engine may copy, and so compute twice.
    pub(super) fn expr(&mut self, expr: &Expr) -> Sql {
        self.repeats += 1;
        let sql = self.once(expr);
        self.repeats -= 1;
        sql
    }

    pub(super) fn list(&mut self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.expr(expr).text).collect::<Vec<_>>().join(", ")
    }

    /// An expression that is known to be computed once.
    pub(super) fn once(&mut self, expr: &Expr) -> Sql {
        let (dialect, ty) = (self.dialect, &expr.ty);
        let constant = |text| Sql { text, is_constant: true, ..Sql::default() };
        match &expr.op {
            Op::Column(id) => {
                self.uses[id.index()] = self.uses[id.index()].saturating_sub(1);
                self.columns[id].clone()
            }
            Op::Literal(value) => constant(dialect.literal(value, ty, false)),
            Op::Param(position) => constant(dialect.typed_placeholder(&Hole::Param(*position).marker(), ty)),
            // Operator chains are the deepest trees, so they get the smallest stack frames.
            Op::Call(callee) => self.call(*callee, expr),
            Op::IsNull => Sql::computed(self.null_test(&expr.args[0], "IS NULL")),
            Op::Not if expr.args[0].op == Op::IsNull => {
                Sql::computed(self.null_test(&expr.args[0].args[0], "IS NOT NULL"))
            }
            Op::Cast { or_null } => Sql::computed(self.cast(&expr.args[0], ty, *or_null)),
            Op::Compare(_) | Op::Between | Op::InList | Op::Like { .. } | Op::Quantified { .. } => {
                Sql::computed(format!("({})", self.test(expr, false)))
            }
            _ => Sql::computed(self.compound(expr)),
        }
    }

    #[inline(never)]
    fn compound(&mut self, expr: &Expr) -> String {
        let (dialect, Expr { op, args, ty, .. }) = (self.dialect, expr);
        match op {
            Op::ExactKey => self.exact_key(&args[0]),
            Op::And | Op::Or => {
                let terms: Vec<String> = args.iter().map(|term| self.expr(term).text).collect();
                format!("({})", terms.join(if *op == Op::And { " AND " } else { " OR " }))
            }
            Op::Not => format!("(NOT {})", self.once(&args[0]).text),
            Op::Case { operand } => self.case(args, *operand),
            Op::Aggregate(call) => self.aggregate_call(call, expr),
            Op::Grouping => dialect.cast(&format!("GROUPING({})", self.list(args)), ty),
            Op::Field(name) => {
                format!("struct_extract({}, {})", self.expr(&args[0]).text, dialect.string(name))
            }
            Op::List if args.is_empty() => dialect.cast("[]", ty),
            Op::List => format!("list_value({})", self.list(args)),
            Op::Map => {
                let mut side = |start: usize| {
                    args.iter()
                        .skip(start)
                        .step_by(2)
                        .map(|arg| self.expr(arg).text)
                        .collect::<Vec<_>>()
                        .join(", ")
                };
                dialect.cast(&format!("map([{}], [{}])", side(0), side(1)), ty)
            }
            Op::Struct => {
                let names = if let Type::Struct(fields) = ty { &fields[..] } else { &[] };
                let field = |(field, value): (&crate::Field, _)| {
                    format!("{} := {}", dialect.identifier(&field.name), self.expr(value).text)
                };
                format!("struct_pack({})", names.iter().zip(args).map(field).collect::<Vec<_>>().join(", "))
            }
            Op::Subquery(subquery) => self.subquery(subquery, args),
            _ => {
                unreachable!("`once` writes the others, but for those that never leave `bind`")
            }
        }
    }

    #[inline(never)]
    fn cast(&mut self, value: &Expr, ty: &Type, or_null: bool) -> String {
        let sql = self.expr(value).text;
        match self.dialect {
            _ if or_null => format!("TRY_CAST({sql} AS {})", self.dialect.type_name(ty)),
            // MySQL's integers are all 64 bits wide in expressions, and PostgreSQL's numeric has no scale to change.
            Dialect::Mysql if value.ty.is_integer() && ty.is_integer() => sql,
            Dialect::Postgres if matches!((&value.ty, ty), (Type::Decimal(..), Type::Decimal(..))) => sql,
            dialect => dialect.cast(&sql, ty),
        }
    }

    /// The whole part and the fraction, each in a decimal that holds any number's.
    fn exact_key(&mut self, value: &Expr) -> String {
        let sql = self.expr(value);
        if self.dialect != Dialect::DuckDb {
            return sql.text;
        }
        let template = "CASE WHEN {0} IS NOT NULL THEN struct_pack(w := CAST(trunc({0}) AS DECIMAL(38,0)), f := CAST({0} - trunc({0}) AS DECIMAL(38,38))) END";
        self.fill_scalar(template, std::slice::from_ref(value), vec![sql], &value.ty)
    }

    #[inline(never)]
    fn null_test(&mut self, value: &Expr, test: &str) -> String {
        use crate::native::Bare::*;
        let sql = self.expr(value);
        if let Some(date) = sql.bare_if(&[ZeroDate]) {
            return format!("(NULLIF({date} + 0, 0) {test})");
        }
        format!("({} {test})", sql.bare_if(&[Faithful, Uuid, Enum, LooseEquality]).unwrap_or(&sql.text))
    }

    fn case(&mut self, args: &[Expr], has_operand: bool) -> String {
        let mut text = String::from("CASE");
        let (operand, arms) = args.split_at(has_operand.into());
        if let [operand] = operand {
            let sql = self.expr(operand);
            text += &format!(" {}", self.by_code_point(&sql, &operand.ty));
        }
        let operand_end = text.len();
        for arm in arms.chunks(2) {
            text += &match arm {
                [condition, result] => {
                    format!(" WHEN {} THEN {}", self.expr(condition).text, self.expr(result).text)
                }
                otherwise => format!(" ELSE {} END", self.list(otherwise)),
            };
        }
        // DuckDB computes the operand again for each arm.
        if let ([operand], Dialect::DuckDb) = (operand, self.dialect)
            && (operand.is_volatile() || operand.has(|op| matches!(op, Op::Case { operand: true })))
            && !arms.iter().any(Expr::has_subquery)
        {
            let name = format!("v{}", self.alias());
            return format!(
                "list_transform([{}], lambda {name}: CASE {name}{})[1]",
                &text[5..operand_end],
                &text[operand_end..]
            );
        }
        text
    }

    fn subquery(&mut self, Subquery { kind, rel, identity: _ }: &Subquery, values: &[Expr]) -> String {
        let SubqueryKind::Quantified { comparison, all } = *kind else {
            return format!(
                "{}({})",
                if *kind == SubqueryKind::Exists { "EXISTS " } else { "" },
                self.query(rel)
            );
        };
        let left: Vec<Sql> = values.iter().map(|value| self.operand(value)).collect();
        let select = self.rel(&rel.inputs[0]);
        // MySQL takes no LIMIT directly inside IN.
        let is_limited = !select.limit.is_empty();
        let mut select = self.nest_if(select, is_limited);
        select.order.clear();
        let (mut lefts, mut rights) = (Vec::new(), Vec::new());
        for ((left, value), column) in left.into_iter().zip(values).zip(rel.output()) {
            let right = self.operand(column);
            let pair = if self.may_round([value, column]) {
                [unindexed(&left), unindexed(&right)]
            } else {
                [left, right]
            };
            let mut pair = self.comparable(&pair, &column.ty, false);
            rights.extend(pair.pop());
            lefts.append(&mut pair);
        }
        let left = if lefts.len() == 1 { lefts.remove(0) } else { format!("({})", lefts.join(", ")) };
        let query = self.finish(select, rights);
        match *kind {
            SubqueryKind::IN => format!("({left} IN ({query}))"),
            _ => {
                format!("({left} {} {} ({query}))", self.symbol(comparison), if all { "ALL" } else { "ANY" })
            }
        }
    }
}
