//! Writes a lookup as an `aggregate` command, in Extended JSON. No stage that writes is ever used.

mod filter;
mod group;
mod json;

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
pub use group::{UNFIT, Unfit};
use json::*;

use super::{Datum, Statement, Stored, Writer};
use crate::{
    catalog::{CollationClass, SourceKind},
    plan::Direction,
    sieve::Field,
    value::non_finite_name,
};

const NAN: &str = r#"{"$numberDouble": "NaN"}"#;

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
