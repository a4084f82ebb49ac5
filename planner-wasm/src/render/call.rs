//! Fills in the function table's templates.

use super::{Dialect, Hole, Renderer, select::Sql};
use crate::{
    functions::Callee,
    plan::{Aggregate, Direction, Expr, FrameBound, FrameUnits, Op, Over},
    types::Type,
    value::Value,
};

/// An argument longer than this is named rather than repeated, so that nesting cannot multiply it.
const LONGEST_REPEATED: usize = 400;
/// DuckDB multiplies in 64 bits, and raises past them, unless one side is wider than this.
const NARROW_DECIMAL: u8 = 18;

/// Replaces each `{name}` or `{name:style}`.
fn fill(template: &str, mut value: impl FnMut(&str, &str) -> String) -> String {
    let mut pieces = template.split(['{', '}']);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    while let (Some(hole), Some(after)) = (pieces.next(), pieces.next()) {
        let (name, style) = hole.split_once(':').unwrap_or((hole, ""));
        text.extend([&value(name, style), after]);
    }
    text
}

impl Renderer<'_> {
    pub(super) fn call(&mut self, callee: Callee, expr: &Expr) -> Sql {
        let mut args = Vec::with_capacity(expr.args.len());
        for arg in &expr.args {
            args.push(self.expr(arg));
        }
        self.apply(callee, expr, args)
    }

    #[inline(never)]
    fn apply(&mut self, callee: Callee, expr: &Expr, args: Vec<Sql>) -> Sql {
        let is_constant = args.iter().all(|arg| arg.is_constant) && !callee.signature.volatile;
        let text = self.fill_scalar(self.template(callee), &expr.args, args, &expr.ty);
        // DuckDB's operators already give these types, and a cast on each would double a chain's depth.
        let is_typed =
            callee.function.is_operator() && matches!(expr.ty, Type::Int64 | Type::Float64 | Type::Text);
        Sql { text: if is_typed { text } else { self.typed(text, &expr.ty) }, is_constant, ..Sql::default() }
    }

    fn template(&self, callee: Callee) -> &'static str {
        self.dialect.template(callee.signature).expect("placement pushes only the calls that have a template")
    }

    /// A database's templates give the right type themselves, and the reader converts the rest.
    fn typed(&self, text: String, ty: &Type) -> String {
        if self.dialect == Dialect::DuckDb && *ty != Type::Boolean {
            self.dialect.cast(&text, ty)
        } else {
            text
        }
    }

    pub(super) fn fill_scalar(
        &mut self,
        template: &str,
        exprs: &[Expr],
        mut args: Vec<Sql>,
        ty: &Type,
    ) -> String {
        let mut bound = Vec::new();
        if self.dialect == Dialect::DuckDb {
            for (at, (arg, expr)) in args.iter_mut().zip(exprs).enumerate() {
                // DuckDB itself repeats the first operand of NULLIF and of BETWEEN.
                let mentions = template.matches(&format!("{{{at}}}")).count()
                    + template.matches(&format!("{{{at}:")).count();
                let repeats = mentions > 1
                    || template.contains(&format!("{{{at}}} BETWEEN"))
                    || template.contains(&format!("NULLIF({{{at}"))
                    || template.contains(&format!("{{{at}:nonzero}}"));
                if repeats
                    && !arg.is_name
                    && (arg.text.len() > LONGEST_REPEATED || expr.is_volatile())
                    && !exprs
                        .iter()
                        .any(|expr| expr.has(|op| matches!(op, Op::Subquery(_) | Op::Quantified { .. })))
                {
                    let name = format!("v{}", self.alias());
                    bound.push((std::mem::replace(&mut arg.text, name.clone()), name));
                }
            }
        }
        let body = fill(template, |name, style| self.argument(template, name, style, exprs, &args, ty));
        bound
            .into_iter()
            .fold(body, |body, (value, name)| format!("list_transform([{value}], lambda {name}: {body})[1]"))
    }

    fn argument(
        &self,
        template: &str,
        name: &str,
        style: &str,
        exprs: &[Expr],
        args: &[Sql],
        ty: &Type,
    ) -> String {
        let dialect = self.dialect;
        let Ok(at) = name.parse::<usize>() else {
            if name == "now" {
                return dialect.typed_placeholder(&Hole::Now.marker(), &Type::Timestamptz);
            }
            let fixed = (0..).take_while(|at| template.contains(&format!("{{{at}}}"))).count();
            return args[fixed.min(args.len())..]
                .iter()
                .map(|arg| arg.text.as_str())
                .collect::<Vec<_>>()
                .join(", ");
        };
        let (arg, expr) = (&args[at], &exprs[at]);
        match (style, &expr.ty, ty) {
            ("bin", ..) if expr.ty.is_float() => self.for_grouping(arg, &expr.ty),
            ("bin", ..) => self.by_code_point(arg, &expr.ty),
            ("nonzero", ..) if !expr.is_nonzero() => format!("NULLIF({}, 0)", arg.text),
            ("+" | "-", ..) if let Some(Value::Interval(by)) = expr.value() => {
                let fields =
                    [(by.months.into(), "MONTH"), (by.days.into(), "DAY"), (by.micros, "MICROSECOND")];
                let steps = fields.iter().filter(|(amount, _)| *amount != 0);
                steps.map(|(amount, unit)| format!(" {style} INTERVAL {amount} {unit}")).collect()
            }
            ("result", ..) => dialect.cast(&arg.text, ty),
            ("wide", Type::Decimal(_, scale), Type::Decimal(precision, _))
                if dialect == Dialect::DuckDb
                    && *precision > NARROW_DECIMAL
                    && exprs.iter().all(is_narrow) =>
            {
                dialect.cast(&arg.text, &Type::Decimal(NARROW_DECIMAL + 1, *scale))
            }
            _ => arg.text.clone(),
        }
    }

    #[inline(never)]
    pub(super) fn aggregate_call(&mut self, call: &Aggregate, expr: &Expr) -> String {
        let parts = call.parts(&expr.args);
        let args: Vec<Sql> = parts.values.iter().map(|value| self.aggregated(call, value)).collect();
        let order = self.order_by(parts.order, &call.order);
        let mut over = parts
            .filter
            .map(|filter| format!(" FILTER (WHERE {})", self.expr(filter).text))
            .unwrap_or_default();
        if let Some(Over { order, frame, partitions: _ }) = &call.over {
            let partition = if parts.partition.is_empty() {
                String::new()
            } else {
                format!("PARTITION BY {}", self.list(parts.partition))
            };
            let order = self.order_by(parts.window_order, order);
            let frame =
                frame.map(|(units, bounds)| self.frame(units, bounds, parts.offsets)).unwrap_or_default();
            over += &format!(" OVER ({})", format!("{partition}{order}{frame}").trim_start());
        }
        let template = self.template(call.callee);
        let text = fill(template, |name, style| match name {
            "distinct" => if call.distinct { "DISTINCT " } else { "" }.to_owned(),
            "nulls" => if call.ignore_nulls { " IGNORE NULLS" } else { "" }.to_owned(),
            "order" => order.clone(),
            "over" => over.clone(),
            _ => self.argument(template, name, style, parts.values, &args, &expr.ty),
        });
        self.typed(text, &expr.ty)
    }

    fn aggregated(&mut self, call: &Aggregate, value: &Expr) -> Sql {
        let is_widened =
            matches!(value.op, Op::Cast { .. }) && value.ty.is_integer() && value.unwidened().ty.is_integer();
        // DuckDB answers a bare `max` from Parquet's statistics, and takes a possible NaN for a real one.
        if self.dialect == Dialect::DuckDb && call.callee.function.name == "max" && value.ty.is_float() {
            return Sql::computed(format!("({} * 1)", self.expr(value).text));
        }
        // A database sums a narrow integer exactly, and faster than a widened one.
        let sums = matches!(call.callee.function.name, "sum" | "avg") && self.dialect != Dialect::DuckDb;
        self.expr(if is_widened && sums { value.unwidened() } else { value })
    }

    fn order_by(&mut self, keys: &[Expr], directions: &[Direction]) -> String {
        let key = |(key, direction): (&Expr, &Direction)| {
            let text = self.expr(key).text;
            self.directed(&text, *direction, true)
        };
        let keys: Vec<String> = keys.iter().zip(directions).map(key).collect();
        if keys.is_empty() { String::new() } else { format!(" ORDER BY {}", keys.join(", ")) }
    }

    fn frame(&mut self, units: FrameUnits, bounds: [FrameBound; 2], offsets: &[Expr]) -> String {
        let mut offsets = offsets.iter();
        let [start, end] = bounds.map(|bound| {
            let mut offset = || offsets.next().map(|offset| self.expr(offset).text).unwrap_or_default();
            match bound {
                FrameBound::First => "UNBOUNDED PRECEDING".to_owned(),
                FrameBound::Preceding => format!("{} PRECEDING", offset()),
                FrameBound::Current => "CURRENT ROW".to_owned(),
                FrameBound::Following => format!("{} FOLLOWING", offset()),
                FrameBound::Last => "UNBOUNDED FOLLOWING".to_owned(),
            }
        });
        format!(" {} BETWEEN {start} AND {end}", ["ROWS", "RANGE", "GROUPS"][units as usize])
    }
}

fn is_narrow(expr: &Expr) -> bool {
    matches!(expr.ty, Type::Decimal(precision, _) if precision <= NARROW_DECIMAL)
}
