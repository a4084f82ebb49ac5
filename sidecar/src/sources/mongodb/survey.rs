//! Infers a collection's columns. The server reduces each document to its shape and sends only the
//! distinct shapes, so no document crosses the network.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use isoql_planner::{
    Field, Type,
    catalog::{Collation, CollationClass, Column, Table},
    value::decimal,
};
use mongodb::bson::{Binary, Bson, Document, bson, doc, spec::BinarySubtype};

use super::Session;
use crate::{
    Result,
    sources::database::{Reach, Survey},
};

/// Past either of these, a value is one JSON column: its keys are data rather than names.
const DEEPEST: usize = 8;
const MOST_FIELDS: usize = 500;
const LARGEST_EXACT_FLOAT: i64 = 1 << 53;
/// A decimal that prints no longer than this reports only its scale.
const SHORT_DECIMAL: i32 = 18;

/// Cosmos DB takes no array as an operand of `$in`.
fn is_any(value: Bson, others: impl IntoIterator<Item = impl Into<Bson>>) -> Bson {
    bson!({ "$or": others.into_iter().map(|other| bson!({ "$eq": [&value, other.into()] })).collect::<Vec<_>>() })
}

/// Each member of an array of `{k, v}` as its key and its shape.
fn members(input: Bson, depth: usize) -> Bson {
    let name = format!("m{depth}");
    bson!({ "$map": { "input": input, "as": &name, "in": [format!("$${name}.k"), shape(&format!("$${name}.v"), depth + 1)] } })
}

/// The name of a value's type, a decimal's scale or `{d: text}`, or `{t: type, c: members}`.
fn shape(value: &str, depth: usize) -> Bson {
    let is = |kind: &str| bson!({ "$eq": ["$$t", kind] });
    let nested = match depth {
        DEEPEST => bson!("deep"),
        _ => {
            let elements = bson!({ "$map": { "input": value, "in": { "k": "", "v": "$$this" } } });
            let inside =
                members(bson!({ "$cond": [is("array"), elements, { "$objectToArray": value }] }), depth);
            bson!({ "$let": { "vars": { "c": inside }, "in": { "t": "$$t", "c": { "$cond": [is("array"), { "$setUnion": ["$$c"] }, "$$c"] } } } })
        }
    };
    let is_within =
        |low: Bson, high: Bson| bson!({ "$and": [{ "$gte": [value, low] }, { "$lte": [value, high] }] });
    let uuid = |byte| Bson::Binary(Binary { subtype: BinarySubtype::Uuid, bytes: vec![byte; 16] });
    let (length, point) = (bson!({ "$strLenBytes": "$$s" }), bson!({ "$indexOfBytes": ["$$s", "."] }));
    // `NaN`, `Infinity` and an exponent each have one of these letters.
    let letters = ["N", "I", "E"].map(|letter| bson!({ "$gte": [{ "$indexOfBytes": ["$$s", letter] }, 0] }));
    let is_odd = bson!({ "$or": [{ "$gt": [&length, SHORT_DECIMAL] }, { "$or": letters.to_vec() }] });
    let scale = bson!({ "$cond": [{ "$lt": [&point, 0] }, 0, { "$subtract": [{ "$subtract": [&length, &point] }, 1] }] });
    let branches = bson!([
        { "case": is_any("$$t".into(), ["object", "array"]), "then": nested },
        { "case": is("long"), "then": { "$cond": [is_within((-LARGEST_EXACT_FLOAT).into(), LARGEST_EXACT_FLOAT.into()), "int", "long"] } },
        { "case": is("decimal"), "then": { "$let": { "vars": { "s": { "$toString": value } }, "in": { "$cond": [is_odd, { "d": "$$s" }, scale] } } } },
    ]);
    let special = bson!({ "$switch": { "branches": branches, "default": { "$cond": [is_within(uuid(0), uuid(255)), "uuid", "binData"] } } });
    let is_special = is_any("$$t".into(), ["object", "array", "long", "decimal", "binData"]);
    bson!({ "$let": { "vars": { "t": { "$type": value } }, "in": { "$cond": [is_special, special, "$$t"] } } })
}

/// All that one field has been.
#[derive(Default)]
struct Shape {
    /// `int` is any integer that a float holds, and `long` any other.
    kinds: BTreeSet<String>,
    /// Digits before and after the point.
    digits: (i32, i32),
    /// An array's elements have the empty key.
    children: IndexMap<String, Shape>,
}

impl Shape {
    fn see_members(&mut self, members: &[Bson]) {
        for member in members.iter().filter_map(Bson::as_array) {
            if let [Bson::String(key), shape] = &member[..] {
                self.children.entry(key.clone()).or_default().see(shape);
            }
        }
    }

    fn see(&mut self, shape: &Bson) {
        let (kind, (whole, scale)) = match shape {
            Bson::String(kind) if kind == "null" => return,
            Bson::String(kind) => (kind.as_str(), (if kind == "long" { 19 } else { 16 }, 0)),
            Bson::Document(inner) if let Ok(text) = inner.get_str("d") => match decimal::split(text) {
                Some((digits, scale)) => {
                    ("decimal", (i32::from(decimal::digit_count(digits)) - scale, scale))
                }
                None => ("not a number", (0, 0)),
            },
            Bson::Document(inner) => {
                self.see_members(inner.get_array("c").map_or(&[], Vec::as_slice));
                (inner.get_str("t").unwrap_or_default(), (0, 0))
            }
            scale => {
                let scale = scale.as_i32().or(scale.as_i64().map(|scale| scale as i32)).unwrap_or(0);
                (
                    "decimal",
                    (
                        (SHORT_DECIMAL - scale).min(if scale > 0 {
                            SHORT_DECIMAL - 1
                        } else {
                            SHORT_DECIMAL
                        }),
                        scale,
                    ),
                )
            }
        };
        self.kinds.insert(kind.to_owned());
        self.digits = (self.digits.0.max(whole), self.digits.1.max(scale));
    }

    fn column(&self, name: &str, collation: &Option<Collation>) -> Column {
        let kinds: Vec<&str> = self.kinds.iter().map(String::as_str).collect();
        let mut fields: Vec<Column> =
            self.children.iter().map(|(name, shape)| shape.column(name, collation)).collect();
        let named =
            fields.iter().map(|field| Field { name: field.name.clone(), ty: field.ty.clone() }).collect();
        let is_decimal = kinds.iter().all(|kind| matches!(*kind, "decimal" | "int" | "long"))
            && self.digits.0 + self.digits.1 <= 38;
        let (ty, native) = match kinds[..] {
            [] | ["string"] => (Type::Text, "string"),
            [id @ ("objectId" | "uuid")] => (Type::Text, id),
            ["bool"] => (Type::Boolean, "bool"),
            ["int"] | ["long"] | ["int", "long"] => (Type::Int64, "long"),
            ["double"] | ["double", "int"] => (Type::Float64, "double"),
            ["decimal", ..] if is_decimal => {
                (Type::Decimal(Type::MAX_PRECISION, self.digits.1 as u8), "decimal")
            }
            ["date"] => (Type::Timestamptz, "date"),
            ["binData"] | ["binData", "uuid"] => (Type::Binary, "binData"),
            ["array"] => {
                fields.resize_with(1, || Shape::default().column("", collation));
                (Type::list(fields[0].ty.clone()), "array")
            }
            ["object"] if let Some(ty) = Type::structure(named).filter(|_| fields.len() <= MOST_FIELDS) => {
                (ty, "object")
            }
            _ => (Type::Json, "mixed"),
        };
        let collation = collation.clone().filter(|_| native == "string");
        Column {
            fields: if ty.is_nested() { fields } else { Vec::new() },
            collation,
            ..Column::new(name, ty, native)
        }
    }
}

impl Session {
    /// `None` where there is none, or the user may not see it. Requests then ask for code points outright.
    async fn collation(&self, table: &Table) -> Option<Collation> {
        let listed =
            self.documents(doc! { "listCollections": 1, "filter": { "name": table.object.last() } }).await;
        let locale = match &listed {
            Ok(listed) => listed
                .first()?
                .get_document("options")
                .ok()?
                .get_document("collation")
                .ok()?
                .get_str("locale")
                .ok()?,
            Err(_) => table.view.then_some("unknown")?,
        };
        let class = if table.view { CollationClass::Unknown } else { CollationClass::Folding };
        (locale != "simple").then(|| Collation { name: locale.to_owned(), class })
    }

    pub(super) async fn columns_of(&self, table: &Table, reach: &Reach) -> Result<Survey> {
        let (name, collation) = (table.object.last(), self.collation(table).await);
        let (mut pipeline, mut input) = (Vec::<Document>::new(), bson!({ "$objectToArray": "$$ROOT" }));
        match reach {
            Reach::First(count) => pipeline.push(doc! { "$limit": *count as i64 }),
            Reach::Named(names) => {
                let names = names.iter().map(|name| bson!({ "$literal": name.to_ascii_lowercase() }));
                input = bson!({ "$filter": { "input": input, "cond": is_any(bson!({ "$toLower": "$$this.k" }), names) } });
            }
        }
        pipeline.push(doc! { "$group": { "_id": { "c": members(input, 0) }, "count": { "$sum": 1 }, "first": { "$min": "$_id" } } });
        // The order of the columns must not change from one survey to the next.
        pipeline.push(doc! { "$sort": { "first": 1, "_id": 1 } });
        let mut command = self.labelled(doc! { "aggregate": name, "pipeline": pipeline, "cursor": {} });
        if collation.is_some() && !table.view {
            command.insert("collation", doc! { "locale": "simple" });
        }
        let number = |document: &Document, key| {
            document.get_i32(key).map(i64::from).or(document.get_i64(key)).unwrap_or(0) as u64
        };
        let (mut root, mut seen) = (Shape::default(), 0);
        for group in self.documents(command).await? {
            root.see_members(
                group.get_document("_id").and_then(|id| id.get_array("c")).map_or(&[], Vec::as_slice),
            );
            seen += number(&group, "count");
        }
        let mut columns: Vec<Column> =
            root.children.iter().map(|(name, shape)| shape.column(name, &collation)).collect();
        if columns.is_empty() && matches!(reach, Reach::First(_)) {
            columns.push(Column::new("_id", Type::Text, "objectId"));
        }
        let total = match reach {
            Reach::First(count) if seen == *count && !table.view => {
                self.database.run_command(doc! { "count": name }).await.ok()
            }
            _ => None,
        };
        Ok(Survey { columns, seen, total: total.map_or(seen, |reply| number(&reply, "n")) })
    }
}
