//! A sieve as the query of a `$match`.

use super::{NAN, json::*};
use crate::{
    lookup::{Check, Datum, Stored, Writer, regex},
    plan::Comparison,
    sieve::{Field, Piece, Test},
};

/// A test on an array would look at its elements.
const NOT_ARRAY: &str = r#""$not": {"$type": "array"}"#;

impl Writer<'_> {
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

    pub(super) fn test(&mut self, test: &Test) -> Option<String> {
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
}
