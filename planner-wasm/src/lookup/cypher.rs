//! Writes a lookup as Cypher.

use super::{Check, Datum, Output, Statement, Stored, Writer, regex};
use crate::{
    plan::{Comparison, Direction},
    sieve::{Field, Piece, Test},
    value::time,
};

/// Values are whole microseconds, so half of one tells instants apart whatever their zones, which Cypher
/// would compare too.
const HALF_STEP: &str = "duration({nanoseconds: 500})";
/// More instants than this are compared in a loop, which no index serves.
const MOST_RANGES: usize = 32;

/// A label, a type or a property. Cypher reads `\u0060` as a backtick even here.
pub fn cypher_name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``").replace('\\', r"\u005C").replace('\0', r"\u0000"))
}

/// The pattern that finds a table's rows as `n`, given its object: `nodes` or `relationships`, and a name.
pub fn cypher_pattern(object: &[String]) -> String {
    match object {
        [kind, name] if kind == "relationships" => format!("(a)-[n:{}]->(b)", cypher_name(name)),
        _ => format!("(n:{})", cypher_name(object.last().map_or("", String::as_str))),
    }
}

fn literal(datum: &Datum) -> Option<String> {
    Some(match datum {
        Datum::Boolean(truth) => truth.to_string(),
        Datum::Int(number) => number.to_string(),
        Datum::Float(number) if number.is_finite() && *number != 0.0 => format!("{number:?}"),
        Datum::Text(text) if !text.contains(|c: char| c.is_control() || "\\'".contains(c)) => {
            format!("'{text}'")
        }
        Datum::Days(days) if (1..=9999).contains(&time::civil(*days).0) => {
            let mut text = String::new();
            time::write_date(&mut text, *days);
            format!("date('{text}')")
        }
        Datum::List(items) if items.len() <= MOST_RANGES => {
            format!("[{}]", items.iter().map(literal).collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => return None,
    })
}

fn joined(word: &str, mut tests: Vec<String>) -> String {
    match tests.len() {
        0 => (word == " AND ").to_string(),
        1 => tests.remove(0),
        _ => format!("({})", tests.join(word)),
    }
}

impl Writer<'_> {
    fn property(&self, field: &Field) -> Option<String> {
        let column = field.path.is_empty().then(|| &self.lookup.table.columns[field.column])?;
        Some(match column.native.as_str() {
            "id" => "elementId(n)".into(),
            "start id" => "elementId(a)".into(),
            "end id" => "elementId(b)".into(),
            _ => format!("n.{}", cypher_name(&column.name)),
        })
    }

    /// The query's own literals are written out where that needs no escapes. All else is bound.
    fn operand(&mut self, datum: Datum, is_written: bool) -> String {
        literal(&datum).filter(|_| is_written).unwrap_or_else(|| {
            self.params.push(datum);
            format!("$p{}", self.params.len())
        })
    }

    fn among(&mut self, value: &str, stored: Stored, mut data: Vec<Datum>, is_written: bool) -> String {
        let near = |instant: &str| format!("{instant} - {HALF_STEP} < {value} < {instant} + {HALF_STEP}");
        match stored {
            Stored::Zoned if data.len() <= MOST_RANGES => {
                joined(" OR ", data.into_iter().map(|instant| near(&self.operand(instant, false))).collect())
            }
            Stored::Zoned => {
                format!("any(t IN {} WHERE {})", self.operand(Datum::List(data), false), near("t"))
            }
            _ => {
                let mut take = |wanted: fn(f64) -> bool| {
                    data.extract_if(.., |datum| matches!(datum, Datum::Float(number) if wanted(*number)))
                        .count()
                        > 0
                };
                let nan = take(f64::is_nan).then(|| format!("isNaN({value})"));
                // An index keeps the two zeros apart, and a list takes them for one.
                let zero = take(|number| number == 0.0).then(|| format!("-0.0 <= {value} <= 0.0"));
                let list = self.operand(Datum::List(data), is_written);
                // A seek by id parses it, and so takes `…:00` for `…:0`.
                let listed = match value.starts_with("elementId") {
                    true => format!("({value} IN {list} AND {value} + '' IN {list})"),
                    false => format!("{value} IN {list}"),
                };
                joined(" OR ", [listed].into_iter().chain(nan).chain(zero).collect())
            }
        }
    }

    fn ordered(
        &mut self,
        value: &str,
        stored: Stored,
        comparison: Comparison,
        datum: Datum,
        is_written: bool,
    ) -> String {
        let (symbol, is_upward, is_low_edge) = match comparison {
            Comparison::Lt => ("<", false, true),
            Comparison::LtEq => ("<=", false, false),
            Comparison::Gt => (">", true, false),
            _ => (">=", true, true),
        };
        let datum = if datum == Datum::Float(0.0) {
            Datum::Float(if is_low_edge { -0.0 } else { 0.0 })
        } else {
            datum
        };
        let test = format!("{value} {symbol} {}", self.operand(datum, is_written));
        match stored {
            Stored::Zoned => format!("{test} {} {HALF_STEP}", if is_low_edge { "-" } else { "+" }),
            // No seek finds NaN. The first test lets a scan of the index do so.
            Stored::Float if is_upward => format!("({value} IS NOT NULL AND ({test} OR isNaN({value})))"),
            _ => test,
        }
    }

    fn condition(&mut self, test: &Test) -> Option<String> {
        Some(match test {
            Test::All(tests) | Test::Any(tests) => {
                let written = tests.iter().map(|test| self.condition(test)).collect::<Option<_>>()?;
                joined(if matches!(test, Test::All(_)) { " AND " } else { " OR " }, written)
            }
            Test::IsNull(field) => format!("{} IS NULL", self.property(field)?),
            Test::IsNotNull(field) => format!("{} IS NOT NULL", self.property(field)?),
            Test::Compare { field, comparison, operands } => {
                let (value, stored) = (self.property(field)?, self.facts(field)?.1);
                match self.check(stored, *comparison, operands.clone())? {
                    (Check::In(data), is_written) => self.among(&value, stored, data, is_written),
                    (Check::NotIn(data), is_written) => format!(
                        "({value} IS NOT NULL AND NOT ({}))",
                        self.among(&value, stored, data, is_written)
                    ),
                    (Check::Ordered(comparison, datum), is_written) => {
                        self.ordered(&value, stored, comparison, datum, is_written)
                    }
                }
            }
            Test::Like { field, pattern, negated } => {
                let value = self
                    .property(field)
                    .filter(|_| self.facts(field).is_some_and(|(_, stored)| stored == Stored::Text))?;
                let (operator, text) = match &pattern[..] {
                    [Piece::Text(text)] => ("=", text.clone()),
                    [Piece::Text(text), Piece::Many] => ("STARTS WITH", text.clone()),
                    [Piece::Many, Piece::Text(text)] => ("ENDS WITH", text.clone()),
                    [Piece::Many, Piece::Text(text), Piece::Many] => ("CONTAINS", text.clone()),
                    _ => ("=~", format!("(?s){}", regex::of(pattern)?)),
                };
                format!(
                    "{}{value} {operator} {}",
                    if *negated { "NOT " } else { "" },
                    self.operand(Datum::Text(text), true)
                )
            }
        })
    }

    pub(super) fn cypher(mut self) -> Option<Statement> {
        let lookup = self.lookup;
        let mut tests = vec![self.condition(&self.sieve.test)?];
        for (field, stored, keys) in self.keys() {
            let value = self.property(field)?;
            tests.push(self.among(&value, stored, keys, false));
        }
        tests.retain(|test| test != "true");
        let mut text = format!("MATCH {}", cypher_pattern(&lookup.table.object));
        if !tests.is_empty() {
            text += &format!(" WHERE {}", tests.join(" AND "));
        }
        let column = |(at, output): (usize, &Output)| match output {
            Output::Field(field) if lookup.groups.is_none() => {
                Some(format!("{} AS c{}", self.property(field)?, at + 1))
            }
            _ => None,
        };
        let columns = lookup.outputs.iter().enumerate().map(column).collect::<Option<Vec<_>>>()?;
        text += &format!(
            " RETURN {}",
            if columns.is_empty() { "1 AS c1".to_owned() } else { columns.join(", ") }
        );
        for (at, (field, Direction { descending, nulls_first }, nullable)) in lookup.order.iter().enumerate()
        {
            // Equal instants in two zones, and the two zeros, sort apart, which only a later key could notice.
            let ties_hold = !matches!(self.facts(field)?.1, Stored::Zoned | Stored::Float)
                || at + 1 == lookup.order.len();
            let value = self.property(field).filter(|_| ties_hold)?;
            text += if at == 0 { " ORDER BY " } else { ", " };
            if *nullable && descending != nulls_first {
                text += &format!("{value} IS {}NULL, ", if *nulls_first { "NOT " } else { "" });
            }
            text += &format!("{value}{}", if *descending { " DESC" } else { "" });
        }
        for (which, word) in ["SKIP", "LIMIT"].into_iter().enumerate() {
            if let Some((count, is_written)) = self.count(which) {
                text += &format!(" {word} {}", self.operand(count, is_written));
            }
        }
        Some(Statement { text, params: self.params })
    }
}
