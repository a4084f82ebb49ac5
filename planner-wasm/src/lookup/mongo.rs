//! Writes a lookup as an `aggregate` command, in Extended JSON. No stage that writes is ever used.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};

use super::{Check, Datum, Output, Statement, Stored, Writer, regex};
use crate::{
    catalog::{CollationClass, SourceKind},
    plan::{Comparison, Direction},
    sieve::{Field, Piece, Test},
    value::non_finite_name,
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

/// A test on an array would look at its elements.
const NOT_ARRAY: &str = r#""$not": {"$type": "array"}"#;
const NAN: &str = r#"{"$numberDouble": "NaN"}"#;
/// A sum of fewer than 10^12 values with this many digits fits Decimal128.
const SUMMED_DIGITS: i32 = 22;

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn object(key: &str, value: impl AsRef<str>) -> String {
    format!("{{{}: {}}}", quoted(key), value.as_ref())
}

fn array(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", "))
}

fn members(pairs: impl IntoIterator<Item = (String, String)>) -> String {
    format!(
        "{{{}}}",
        pairs
            .into_iter()
            .map(|(key, value)| format!("{}: {value}", quoted(&key)))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

fn call(operator: &str, arguments: &[&str]) -> String {
    object(operator, array(arguments))
}

fn connected(operator: &str, mut tests: Vec<String>) -> String {
    match tests.len() {
        0 => "{}".into(),
        1 => tests.remove(0),
        _ => object(operator, array(tests)),
    }
}

/// Other names can be neither filtered on nor projected.
fn is_addressable(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('$') && !name.contains(['.', '\0'])
}

impl Writer<'_> {
    fn names<'f>(&'f self, field: &'f Field) -> Option<Vec<&'f str>> {
        let names = [&self.lookup.table.columns[field.column].name].into_iter().chain(&field.path);
        names.map(|name| is_addressable(name).then_some(name.as_str())).collect()
    }

    fn path(&self, field: &Field) -> Option<String> {
        self.names(field).map(|names| names.join("."))
    }

    /// The field in an expression, with NULL for a missing one.
    fn value(&self, field: &Field) -> Option<String> {
        Some(call("$ifNull", &[&quoted(&format!("${}", self.path(field)?)), "null"]))
    }

    fn datum(&mut self, datum: &Datum) -> String {
        match datum {
            Datum::Boolean(truth) => truth.to_string(),
            Datum::Int(number) if i32::try_from(*number).is_ok() => number.to_string(),
            Datum::Int(number) => object("$numberLong", quoted(&number.to_string())),
            Datum::Float(number) => object(
                "$numberDouble",
                quoted(&non_finite_name(*number).map_or(format!("{number:?}"), Into::into)),
            ),
            Datum::Decimal(text) => object("$numberDecimal", quoted(text)),
            Datum::Text(text) => quoted(text),
            Datum::ObjectId(hex) => object("$oid", quoted(hex)),
            Datum::Uuid(id) => format!(
                r#"{{"$binary": {{"base64": "{}", "subType": "04"}}}}"#,
                BASE64.encode(id.to_be_bytes())
            ),
            Datum::Millis(millis) => object("$date", object("$numberLong", quoted(&millis.to_string()))),
            _ => {
                self.params.push(Datum::Unknown);
                object("$param", self.params.len().to_string())
            }
        }
    }

    fn list(&mut self, data: &[Datum]) -> String {
        array(data.iter().map(|datum| self.datum(datum)).collect::<Vec<_>>())
    }

    fn is_collated(&self, field: &Field) -> bool {
        self.facts(field).is_some_and(|(column, stored)| {
            matches!(stored, Stored::Text | Stored::AnyText) && column.collation.is_some()
        })
    }

    /// Has the field's text compared by code point, which a view with a collation does not allow.
    fn by_code_point(&mut self, field: &Field) -> Option<()> {
        let is_collated = self.is_collated(field);
        self.needs_simple_collation |= is_collated;
        (!is_collated || field.facts(&self.lookup.table)?.collation_class() != CollationClass::Unknown)
            .then_some(())
    }

    /// Operators on a field that is no array, and is inside none.
    fn on_scalar(&self, field: &Field, operators: &str) -> Option<String> {
        let names = self.names(field)?;
        let guard = |depth: usize| (names[..depth].join("."), format!("{{{NOT_ARRAY}}}"));
        Some(members(
            [(names.join("."), format!("{{{operators}, {NOT_ARRAY}}}"))]
                .into_iter()
                .chain((1..names.len()).map(guard)),
        ))
    }

    fn regex(pattern: &[Piece]) -> Option<String> {
        let (start, pattern) = pattern.strip_prefix(&[Piece::Many]).map_or(("^", pattern), |rest| ("", rest));
        let (end, pattern) = pattern.strip_suffix(&[Piece::Many]).map_or((r"\z", pattern), |rest| ("", rest));
        let text = quoted(&format!("{start}{}{end}", regex::of(pattern)?));
        Some(format!(r#"{{"$regularExpression": {{"pattern": {text}, "options": "s"}}}}"#))
    }

    /// A regular expression ignores the collation, so under one these match just the texts themselves.
    fn exactly(&mut self, data: &[Datum]) -> Option<String> {
        let each = |datum: &Datum| {
            if let Datum::Text(text) = datum {
                Self::regex(&[Piece::Text(text.clone())])
            } else {
                Some(self.datum(datum))
            }
        };
        data.iter().map(each).collect::<Option<Vec<_>>>().map(array)
    }

    fn compare(&mut self, field: &Field, stored: Stored, check: Check) -> Option<String> {
        let is_collated = self.is_collated(field);
        match check {
            Check::In(data) => {
                let list = self.list(&data);
                let loose = self.on_scalar(field, &format!(r#""$in": {list}"#))?;
                if !is_collated {
                    return Some(loose);
                }
                Some(call(
                    "$and",
                    &[&loose, &object(&self.path(field)?, object("$in", self.exactly(&data)?))],
                ))
            }
            Check::NotIn(data) => {
                let list = if is_collated { self.exactly(&data)? } else { self.list(&data) };
                self.on_scalar(field, &format!(r#""$nin": {list}, "$ne": null"#))
            }
            Check::Ordered(comparison, datum) => {
                self.by_code_point(field)?;
                let (operator, is_upward) = match comparison {
                    Comparison::Lt => ("$lt", false),
                    Comparison::LtEq => ("$lte", false),
                    Comparison::Gt => ("$gt", true),
                    _ => ("$gte", true),
                };
                let datum = self.datum(&datum);
                let test = self.on_scalar(field, &format!(r#""{operator}": {datum}"#))?;
                let nan = self.on_scalar(field, &format!(r#""$eq": {NAN}"#))?;
                Some(if is_upward && stored == Stored::Float { call("$or", &[&test, &nan]) } else { test })
            }
        }
    }

    fn test(&mut self, test: &Test) -> Option<String> {
        match test {
            Test::All(tests) | Test::Any(tests) => {
                let written = tests.iter().map(|test| self.test(test)).collect::<Option<_>>()?;
                Some(connected(if matches!(test, Test::All(_)) { "$and" } else { "$or" }, written))
            }
            Test::IsNull(field) => self.on_scalar(field, r#""$eq": null"#),
            Test::IsNotNull(field) => {
                let (path, is_scalar) = (self.path(field)?, self.facts(field).is_some());
                let present = object(&path, r#"{"$ne": null}"#);
                Some(if is_scalar {
                    present
                } else {
                    call("$or", &[&present, &object(&path, r#"{"$type": "array"}"#)])
                })
            }
            Test::Compare { field, comparison, operands } => {
                let stored = self.facts(field)?.1;
                let is_comparable = stored != Stored::AnyText || !comparison.is_ordering();
                let check = self.check(stored, *comparison, operands.clone()).filter(|_| is_comparable)?.0;
                self.compare(field, stored, check)
            }
            Test::Like { field, pattern, negated } => {
                let regex = Self::regex(pattern)
                    .filter(|_| self.facts(field).is_some_and(|(_, stored)| stored == Stored::Text))?;
                self.on_scalar(
                    field,
                    &if *negated {
                        format!(r#""$nin": [{regex}], "$type": "string""#)
                    } else {
                        format!(r#""$in": [{regex}]"#)
                    },
                )
            }
        }
    }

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

    fn grouping(&mut self, keys: &[Field]) -> Option<[String; 2]> {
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

    /// MongoDB puts NULL first and NaN next, so a key that needs either elsewhere gets a rank before it.
    fn sorting(&mut self, filter: &str, stages: &mut Vec<String>) -> Option<()> {
        let (lookup, mut ranks, mut keys, mut plain) = (self.lookup, Vec::new(), Vec::new(), Vec::new());
        let mut splits = false;
        for (at, (field, Direction { descending, nulls_first }, nullable)) in lookup.order.iter().enumerate()
        {
            let stored =
                self.facts(field).map(|(_, stored)| stored).filter(|stored| *stored != Stored::AnyText)?;
            let (value, way) = (
                self.value(field).filter(|_| self.by_code_point(field).is_some())?,
                if *descending { "-1" } else { "1" },
            );
            if stored == Stored::Float || (*nullable && descending == nulls_first) {
                let nan = if stored == Stored::Float {
                    call("$cond", &[&call("$eq", &[&value, NAN]), way, "0"])
                } else {
                    "0".into()
                };
                let mut name = format!("_isoql_rank{}", at + 1);
                while lookup.table.columns.iter().any(|column| column.name == name) {
                    name.push('_');
                }
                ranks.push((
                    name.clone(),
                    call(
                        "$cond",
                        &[&call("$eq", &[&value, "null"]), if *nulls_first { "-2" } else { "2" }, &nan],
                    ),
                ));
                keys.push((name, "1".to_owned()));
                splits = at == 0 && stored != Stored::Float;
            }
            plain.push((self.path(field)?, way.to_owned()));
            keys.extend(plain.last().cloned());
        }
        // No index serves a rank. One does serve the first rows with a value, and those without.
        let reach = match [self.count(0), self.count(1)].map(|count| count.map(|(count, _)| count)) {
            [_, None] => None,
            [Some(Datum::Int(offset)), Some(Datum::Int(limit))] => {
                Some(Datum::Int(offset.saturating_add(limit).max(1)))
            }
            [None, Some(Datum::Int(limit))] => Some(Datum::Int(limit.max(1))),
            _ => Some(Datum::Unknown),
        };
        if let Some(reach) = reach.filter(|_| splits) {
            let (path, sort, limit) =
                (plain[0].0.clone(), object("$sort", members(plain)), object("$limit", self.datum(&reach)));
            let nulls = object("$match", call("$and", &[filter, &object(&path, "null")]));
            let rest = format!(
                r#"{{"coll": {}, "pipeline": {}}}"#,
                quoted(lookup.table.object.last()?),
                array([&nulls, &sort, &limit])
            );
            stages.extend([
                object("$match", object(&path, r#"{"$ne": null}"#)),
                sort,
                limit,
                object("$unionWith", rest),
            ]);
        }
        stages.extend((!ranks.is_empty()).then(|| object("$addFields", members(ranks))));
        stages.extend((!keys.is_empty()).then(|| object("$sort", members(keys))));
        Some(())
    }

    /// Reading every field needs no stage, which would only slow the server.
    fn projection(&self) -> Option<String> {
        let mut names: Vec<String> = self.lookup.columns().into_iter().map(|(name, _)| name).collect();
        names.sort();
        names.dedup();
        let table = &self.lookup.table;
        let is_declared = table.columns.iter().all(|column| column.name != "_id");
        let wanted = (names.len() < table.columns.len() || is_declared)
            && names.iter().all(|name| is_addressable(name));
        let id = (!names.iter().any(|name| name == "_id"))
            .then(|| ("_id".to_owned(), u8::from(names.is_empty()).to_string()));
        wanted.then(|| {
            object(
                "$project",
                members(id.into_iter().chain(names.into_iter().map(|name| (name, "1".to_owned())))),
            )
        })
    }

    pub(super) fn mongo(mut self) -> Option<Statement> {
        let lookup = self.lookup;
        let mut tests = vec![self.test(&self.sieve.test)?];
        for (field, _, keys) in self.keys() {
            let keys = self.list(&keys);
            tests.extend(self.path(field).map(|path| object(&path, object("$in", keys))));
        }
        tests.retain(|test| test != "{}");
        let filter = connected("$and", tests);
        let mut stages: Vec<String> =
            (filter != "{}").then(|| object("$match", &filter)).into_iter().collect();
        match &lookup.groups {
            Some(keys) => stages.extend(self.grouping(keys)?),
            None => self.sorting(&filter, &mut stages)?,
        }
        stages.extend(self.count(0).map(|(offset, _)| object("$skip", self.datum(&offset))));
        stages.extend(self.count(1).map(|(limit, _)| match limit {
            Datum::Int(0) => object("$match", r#"{"_id": {"$in": []}}"#),
            _ => object("$limit", self.datum(&limit)),
        }));
        stages.extend(self.projection().filter(|_| lookup.groups.is_none()));
        // Said outright, so that a collection made again with a collation gives the same rows. A view cannot be told.
        let is_plain =
            lookup.table.columns.iter().all(|column| column.collation.is_none()) && !lookup.table.view;
        let states_collation =
            lookup.kind == SourceKind::Mongodb && (is_plain || self.needs_simple_collation);
        let command = [
            ("aggregate".to_owned(), quoted(lookup.table.object.last()?)),
            ("pipeline".to_owned(), array(stages)),
        ];
        let collation = states_collation.then(|| ("collation".to_owned(), object("locale", r#""simple""#)));
        Some(Statement { text: members(command.into_iter().chain(collation)), params: Vec::new() })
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
