//! Groups and aggregates, with a report of any value that MongoDB would skip or round.

use super::{NAN, json::*};
use crate::{
    lookup::{Output, Stored, Writer},
    sieve::Field,
};

/// The key under which a group reports a value that it could not aggregate.
pub const UNFIT: &str = "unfit";

pub enum Unfit {
    /// A sum could pass Decimal128's digits, and would be rounded.
    TooLarge,
    /// A field, by its position in `Lookup::aggregated`, has a value of another type.
    WrongType(usize),
}

impl Unfit {
    pub fn of(code: i32) -> Option<Self> {
        (code > 0).then(|| if code == 1 { Self::TooLarge } else { Self::WrongType(code as usize - 2) })
    }
}

/// A sum of fewer than 10^12 values with this many digits fits Decimal128.
const SUMMED_DIGITS: i32 = 22;

impl Writer<'_> {
    /// Whether a field, or what holds it, is of another type than the catalog says.
    fn is_wrong(&self, field: &Field) -> Option<String> {
        let names = self.names(field)?;
        let test = |depth: usize, wanted: &[&str]| {
            let allowed = array(wanted.iter().chain(&["null", "missing"]).map(|name| quoted(name)));
            call(
                "$not",
                &[&call(
                    "$in",
                    &[&object("$type", quoted(&format!("${}", names[..depth].join(".")))), &allowed],
                )],
            )
        };
        let tests = (1..names.len())
            .map(|depth| test(depth, &["object"]))
            .chain([test(names.len(), types(self.facts(field)?.1))]);
        Some(connected("$or", tests.collect()))
    }

    /// Adds a call's accumulators, and gives the expression that makes its result of them.
    fn aggregate(
        &mut self,
        name: &str,
        field: &Field,
        slot: &str,
        accumulators: &mut Vec<(String, String)>,
    ) -> Option<String> {
        let (value, stored) = (self.value(field)?, self.facts(field)?.1);
        let mut add = |suffix: &str, operator: &str, of: &str| {
            accumulators.push((format!("{slot}{suffix}"), object(operator, of)));
            quoted(&format!("${slot}{suffix}"))
        };
        let counted = call("$cond", &[&call("$eq", &[&value, "null"]), "0", "1"]);
        Some(match (name, stored) {
            ("count", _) => add("", "$sum", &counted),
            ("sum" | "avg", Stored::Integer | Stored::Decimal | Stored::Float) => {
                // A sum of integers would turn into a float as it overflows.
                let exact = object(if stored == Stored::Float { "$toDouble" } else { "$toDecimal" }, &value);
                let (sum, count) = (
                    add("", "$sum", &call("$cond", &[&object("$isNumber", &value), &exact, "null"])),
                    add("n", "$sum", &counted),
                );
                let result =
                    if name == "sum" { sum } else { call("$divide", &[&object("$toDouble", sum), &count]) };
                call("$cond", &[&call("$eq", &[&count, "0"]), "null", &result])
            }
            ("min" | "max", Stored::Float) => {
                let is_nan = call("$eq", &[&value, NAN]);
                let best = add("", &format!("${name}"), &call("$cond", &[&is_nan, "null", &value]));
                let nan = add("n", "$max", &call("$cond", &[&is_nan, NAN, "null"]));
                if name == "min" { call("$ifNull", &[&best, &nan]) } else { call("$ifNull", &[&nan, &best]) }
            }
            ("min" | "max", _) if stored != Stored::AnyText => {
                self.by_code_point(field)?;
                add("", &format!("${name}"), &value)
            }
            _ => return None,
        })
    }

    pub(super) fn grouping(&mut self, keys: &[Field]) -> Option<[String; 2]> {
        let (lookup, mut id, mut accumulators, mut results) =
            (self.lookup, Vec::new(), Vec::new(), Vec::new());
        for (at, key) in keys.iter().enumerate() {
            self.facts(key).filter(|(_, stored)| *stored != Stored::AnyText).and(self.by_code_point(key))?;
            id.push((format!("k{}", at + 1), self.value(key)?));
        }
        let mut faults = Vec::new();
        for (code, field) in (2..).zip(lookup.aggregated()) {
            faults.push(call("$cond", &[&self.is_wrong(field)?, &format!("{code}"), "0"]));
        }
        for (at, output) in lookup.outputs.iter().enumerate() {
            let slot = format!("c{}", at + 1);
            let result = match output {
                Output::Field(field) => {
                    format!(r#""$_id.k{}""#, keys.iter().position(|key| key == field)? + 1)
                }
                Output::Call(_, None) => {
                    (accumulators.push((slot.clone(), object("$sum", "1"))), quoted(&format!("${slot}"))).1
                }
                Output::Call(name, Some(field)) => self.aggregate(name, field, &slot, &mut accumulators)?,
            };
            results.push((slot, result));
            if let Output::Call("sum" | "avg", Some(field)) = output
                && let (column, Stored::Decimal) = self.facts(field)?
            {
                let (value, power) = (self.value(field)?, SUMMED_DIGITS - i32::from(column.ty.digits()?.1));
                let [low, high] =
                    ["-", ""].map(|sign| object("$numberDecimal", format!(r#""{sign}1E{power}""#)));
                let is_small = call("$and", &[&call("$gt", &[&value, &low]), &call("$lt", &[&value, &high])]);
                faults.push(call(
                    "$cond",
                    &[&call("$or", &[&call("$eq", &[&value, "null"]), &is_small]), "0", "1"],
                ));
            }
        }
        if !faults.is_empty() {
            accumulators.push((UNFIT.into(), object("$max", object("$max", array(faults)))));
            results.push((UNFIT.into(), "1".into()));
        }
        let id = ("_id".to_owned(), if id.is_empty() { "null".to_owned() } else { members(id) });
        let own = ("_id".to_owned(), if results.is_empty() { "1" } else { "0" }.to_owned());
        Some([
            object("$group", members([id].into_iter().chain(accumulators))),
            object("$project", members([own].into_iter().chain(results))),
        ])
    }
}

/// The BSON types that read as a value of the field.
fn types(stored: Stored) -> &'static [&'static str] {
    match stored {
        Stored::Boolean => &["bool"],
        Stored::Integer => &["int", "long"],
        Stored::Float => &["double", "int", "long"],
        Stored::Decimal => &["decimal", "int", "long"],
        Stored::Text => &["string"],
        Stored::ObjectId => &["objectId"],
        Stored::Uuid => &["binData"],
        Stored::AnyText => &["string", "objectId", "binData"],
        Stored::Millis | Stored::Days | Stored::Local | Stored::Zoned => &["date"],
    }
}
