//! Decides from statistics whether a file or a row group can hold a row that a filter keeps.
//!
//! Invariant: it says no only with proof. Whatever is unknown may match.

use std::cmp::Ordering;

use isoql_planner::{
    Type, Value,
    sieve::{Comparison, Field, Piece, Test},
    value::{Float, time},
};

/// What is known of one column in some rows.
#[derive(Clone)]
pub struct Bounds {
    /// Of the two values below, in which text may be binary.
    pub ty: Type,
    pub least: Option<Value>,
    pub greatest: Option<Value>,
    pub may_have_nulls: bool,
    pub may_have_values: bool,
}

impl Bounds {
    pub fn unknown() -> Self {
        Self { ty: Type::Null, least: None, greatest: None, may_have_nulls: true, may_have_values: true }
    }

    pub fn only(value: &Value, ty: &Type) -> Self {
        let (is_null, bound) = (*value == Value::Null, Some(value.clone()));
        Self {
            ty: ty.clone(),
            least: bound.clone(),
            greatest: bound,
            may_have_nulls: is_null,
            may_have_values: !is_null,
        }
    }

    /// From statistics as writers keep them. They leave NaN out, though it is the greatest value, and
    /// they cut long text short.
    pub fn recorded(
        ty: &Type,
        [least, greatest]: [Option<Value>; 2],
        nans: Option<u64>,
        nulls: Option<u64>,
        rows: Option<u64>,
    ) -> Self {
        let is_nan = |bound: &Option<Value>| matches!(bound, Some(Value::Float(number)) if number.0.is_nan());
        let is_sound = !is_nan(&least) && !is_nan(&greatest);
        let greatest = match greatest {
            Some(Value::Float(_)) if nans != Some(0) => None,
            Some(Value::Text(text)) => Some(Value::Binary([text.as_bytes(), b"\xff"].concat())),
            Some(Value::Binary(bytes)) => Some(Value::Binary([&bytes[..], b"\xff"].concat())),
            other => other,
        };
        Self {
            ty: ty.clone(),
            least: least.filter(|_| is_sound && *ty != Type::Binary),
            greatest: greatest.filter(|_| is_sound && *ty != Type::Binary),
            may_have_nulls: nulls != Some(0),
            may_have_values: nulls.is_none() || nulls != rows,
        }
    }
}

/// A request's filter, with the values that it has in this run.
pub struct Pruner {
    pub test: Test,
    /// `None` for one that could not be computed.
    pub operands: Vec<(Option<Value>, Type)>,
}

impl Pruner {
    pub fn may_match(&self, bounds: &dyn Fn(usize) -> Bounds) -> bool {
        self.passes(&self.test, bounds)
    }

    fn passes(&self, test: &Test, columns: &dyn Fn(usize) -> Bounds) -> bool {
        let bounds =
            |field: &Field| if field.path.is_empty() { columns(field.column) } else { Bounds::unknown() };
        match test {
            Test::All(tests) => tests.iter().all(|test| self.passes(test, columns)),
            Test::Any(tests) => tests.iter().any(|test| self.passes(test, columns)),
            Test::IsNull(field) => bounds(field).may_have_nulls,
            Test::Like { field, pattern, negated: false } if let [Piece::Text(prefix), ..] = &pattern[..] => {
                // No text holds the byte 255, so every text with the prefix sorts before the second.
                let ends = [(Comparison::GtEq, &b""[..]), (Comparison::Lt, b"\xff")];
                let holds = |(comparison, end)| {
                    may_hold(
                        &bounds(field),
                        comparison,
                        &Value::Binary([prefix.as_bytes(), end].concat()),
                        &Type::Binary,
                    )
                };
                ends.into_iter().all(holds)
            }
            Test::IsNotNull(field) | Test::Like { field, .. } => bounds(field).may_have_values,
            Test::Compare { field, comparison, operands } => {
                let (bounds, mut operands) = (bounds(field), self.operands[operands.clone()].iter());
                let holds = |operand: &(Option<Value>, Type)| match operand {
                    (Some(Value::List(items)), Type::List(ty)) => {
                        items.iter().any(|item| may_hold(&bounds, *comparison, item, ty))
                    }
                    (Some(value), ty) => may_hold(&bounds, *comparison, value, ty),
                    (None, _) => true,
                };
                if *comparison == Comparison::NotEq { operands.all(holds) } else { operands.any(holds) }
            }
        }
    }
}

fn may_hold(bounds: &Bounds, comparison: Comparison, value: &Value, ty: &Type) -> bool {
    use Ordering::{Equal, Greater, Less};
    let [least, greatest] =
        [&bounds.least, &bounds.greatest].map(|bound| order((bound.as_ref()?, &bounds.ty), (value, ty)));
    match comparison {
        _ if *value == Value::Null || !bounds.may_have_values => false,
        Comparison::Eq => least != Some(Greater) && greatest != Some(Less),
        Comparison::NotEq => least != Some(Equal) || greatest != Some(Equal),
        Comparison::Lt => matches!(least, None | Some(Less)),
        Comparison::LtEq => least != Some(Greater),
        Comparison::Gt => matches!(greatest, None | Some(Greater)),
        Comparison::GtEq => greatest != Some(Less),
        Comparison::Distinct | Comparison::NotDistinct => true,
    }
}

/// SQL's order of two values, where it is certain.
fn order(a: (&Value, &Type), b: (&Value, &Type)) -> Option<Ordering> {
    fn both<'a, T>(
        pair: [(&'a Value, &'a Type); 2],
        key: impl Fn(&'a Value, &'a Type) -> Option<T>,
    ) -> Option<(T, T)> {
        key(pair[0].0, pair[0].1).zip(key(pair[1].0, pair[1].1))
    }
    if a.1.is_float() || b.1.is_float() {
        let float = |value: &Value, ty: &Type| match value.convert(ty, &Type::Float64)? {
            Value::Float(Float(number)) if ty.widens_to(&Type::Float64) => Some(number),
            _ => None,
        };
        return both([a, b], float).map(|(a, b)| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())));
    }
    let scale = |ty: &Type| ty.digits().map_or(0, |(_, scale)| scale);
    let number = |value: &Value, ty: &Type| {
        let digits = match value {
            Value::Int(number) | Value::Timestamp(number) | Value::Time(number) => i128::from(*number),
            Value::Decimal(digits) => *digits,
            Value::Date(days) => time::midnight(*days)?.into(),
            Value::Boolean(truth) => (*truth).into(),
            _ => return None,
        };
        digits.checked_mul(10i128.checked_pow((scale(a.1).max(scale(b.1)) - scale(ty)).into())?)
    };
    fn bytes<'a>(value: &'a Value, _: &Type) -> Option<&'a [u8]> {
        match value {
            Value::Text(text) => Some(text.as_bytes()),
            Value::Binary(bytes) => Some(bytes),
            _ => None,
        }
    }
    both([a, b], number).map(|(a, b)| a.cmp(&b)).or_else(|| both([a, b], bytes).map(|(a, b)| a.cmp(b)))
}
