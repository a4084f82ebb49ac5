//! Documents into Arrow.
//!
//! Invariant: a field that the server may compare takes only the BSON types that those tests match,
//! and a struct only the fields that it has. Anything else is an error, so nothing is skipped unseen.

use std::collections::HashMap;

use isoql_planner::{
    Code, Type, Value,
    catalog::Column,
    lookup::{Lookup, Stored, UNFIT, Unfit},
    value,
};
use mongodb::bson::{Decimal128, RawBsonRef as Bson, RawDocument, spec::BinarySubtype};

use super::json;
use crate::{
    Error, Result,
    columns::{BATCH_ROWS, ColumnBuilder, uuid_text},
    error::Recovery,
    sources::database::{Scan, Sink},
};

/// How to read one field.
enum Reading {
    /// With `None` it takes any value that converts exactly.
    Scalar(Option<Stored>),
    Json,
    List(Box<Reading>),
    Map(Box<Reading>),
    /// With whether it may leave out a field that it does not have, as a declared one may.
    Struct(Members, bool),
}

/// Finds some keys of each document.
struct Members {
    readings: Vec<Reading>,
    /// Two readings can share a key.
    slots: HashMap<String, Vec<usize>>,
    /// The keys of the last document, which the next mostly has too.
    last: Vec<(String, Vec<usize>)>,
}

pub struct Rows<'a> {
    scan: &'a Scan,
    lookup: &'a Lookup,
    members: Members,
    is_grouped: bool,
    notices_new_fields: bool,
}

impl Reading {
    fn new(ty: &Type, facts: Option<&Column>) -> Self {
        let inner = |at: usize| facts.and_then(|facts| facts.fields.get(at));
        match ty {
            Type::Json => Self::Json,
            Type::List(element) => Self::List(Self::new(element, inner(0)).into()),
            Type::Map(_, value) => Self::Map(Self::new(value, None).into()),
            Type::Struct(fields) => {
                let readings = fields
                    .iter()
                    .enumerate()
                    .map(|(at, field)| (field.name.clone(), Self::new(&field.ty, inner(at))));
                Self::Struct(Members::new(readings), inner(0).is_none())
            }
            _ => Self::Scalar(facts.and_then(Stored::of)),
        }
    }

    fn push(&mut self, column: &mut ColumnBuilder, value: Bson) -> Option<()> {
        match (self, value) {
            (_, Bson::Null) => column.push(&Value::Null),
            (Self::Scalar(stored), _) => scalar(column, *stored, value),
            (Self::Json, _) => column.push_text(&json::text(value)?),
            (Self::List(element), Bson::Array(items)) => {
                let elements = column.push_list(items.into_iter().count())?;
                items.into_iter().try_for_each(|item| element.push(elements, item.ok()?))
            }
            (Self::Map(reading), Bson::Document(document)) => {
                let entries = column.push_list(document.iter_elements().count())?;
                document.iter().try_for_each(|member| {
                    let ((key, value), [keys, values]) = (member.ok()?, entries.push_struct()?) else {
                        return None;
                    };
                    keys.push_bytes(key.as_str().as_bytes()).and(reading.push(values, value))
                })
            }
            (Self::Struct(members, may_omit), Bson::Document(document)) => {
                members.push(column.push_struct()?, document, *may_omit).ok()
            }
            _ => None,
        }
    }
}

impl Members {
    fn new(readings: impl Iterator<Item = (String, Reading)>) -> Self {
        let (keys, readings): (Vec<_>, _) = readings.unzip();
        let mut slots = HashMap::<_, Vec<_>>::new();
        keys.into_iter().enumerate().for_each(|(at, key)| slots.entry(key).or_default().push(at));
        Self { readings, slots, last: Vec::new() }
    }

    /// The error is the position of the column that could not take its value, if it was one.
    fn push(
        &mut self,
        columns: &mut [ColumnBuilder],
        document: &RawDocument,
        may_omit: bool,
    ) -> Result<(), Option<usize>> {
        let (mut few, mut many) = ([false; 64], Vec::new());
        let filled = few
            .get_mut(..columns.len())
            .unwrap_or_else(|| (many.resize(columns.len(), false), &mut many[..]).1);
        for (at, element) in document.iter_elements().enumerate() {
            let element = element.map_err(|_| None)?;
            let key = element.key().as_str();
            if self.last.get(at).is_none_or(|(last, _)| last != key) {
                self.last.truncate(at);
                self.last.push((key.to_owned(), self.slots.get(key).cloned().unwrap_or_default()));
            }
            if self.last[at].1.is_empty() && !may_omit {
                return Err(None);
            }
            for &slot in &self.last[at].1 {
                // A key that is repeated has two values, and a column room for one.
                let value = element.value().ok().filter(|_| !std::mem::replace(&mut filled[slot], true));
                value
                    .and_then(|value| self.readings[slot].push(&mut columns[slot], value))
                    .ok_or(Some(slot))?;
            }
        }
        columns
            .iter_mut()
            .zip(filled)
            .filter(|(_, is_filled)| !**is_filled)
            .for_each(|(column, _)| column.push_null());
        Ok(())
    }
}

/// The digits, and how many of them follow the point. `None` for NaN and the infinities.
fn digits_of(number: Decimal128) -> Option<(i128, i32)> {
    const EXPONENT_BIAS: i32 = 6176;
    let bits = u128::from_le_bytes(number.bytes());
    let (digits, exponent) =
        ((bits & ((1 << 113) - 1)) as i128, (bits >> 113 & 0x3fff) as i32 - EXPONENT_BIAS);
    (bits >> 125 & 3 != 3).then_some((if bits >> 127 == 1 { -digits } else { digits }, -exponent))
}

fn scalar(column: &mut ColumnBuilder, stored: Option<Stored>, value: Bson) -> Option<()> {
    use Stored::*;
    let integer = |column: &mut ColumnBuilder, number: i64| match column.ty {
        Type::Int64 => column.push(&Value::Int(number)),
        _ => column.push_converted(&Value::Int(number), &Type::Int64),
    };
    match (stored, value) {
        (_, Bson::Binary(binary)) if column.ty == Type::Binary => column.push_bytes(binary.bytes),
        _ if column.ty == Type::Binary => None,
        (Some(Text | AnyText), Bson::String(text)) => column.push_text(text),
        (None, Bson::String(text)) => column.push_bytes(text.as_bytes()),
        (None | Some(Integer | Decimal | Float), Bson::Int32(number)) => integer(column, number.into()),
        (None | Some(Integer | Decimal | Float), Bson::Int64(number)) => integer(column, number),
        (Some(Float), Bson::Double(number)) => column.push(&Value::Float(value::Float(number))),
        (None, Bson::Double(number)) => {
            column.push_converted(&Value::Float(value::Float(number)), &Type::Float64)
        }
        (None | Some(Decimal), Bson::Decimal128(number)) if column.ty.digits().is_some() => {
            digits_of(number).and_then(|(digits, scale)| column.push_number(digits, scale))
        }
        (None, Bson::Decimal128(number)) => column.push_bytes(number.to_string().as_bytes()),
        (None | Some(Boolean), Bson::Boolean(truth)) => {
            column.push_converted(&Value::Boolean(truth), &Type::Boolean)
        }
        (None | Some(Millis), Bson::DateTime(date)) => column.push_converted(
            &Value::Timestamp(date.timestamp_millis().checked_mul(1000)?),
            &Type::Timestamptz,
        ),
        (None | Some(ObjectId | AnyText), Bson::ObjectId(id)) => {
            let digit =
                |at: usize| b"0123456789abcdef"[usize::from(id.bytes()[at / 2] >> (4 - at % 2 * 4) & 15)];
            column.push_bytes(&std::array::from_fn::<u8, 24, _>(digit))
        }
        (None | Some(Uuid | AnyText), Bson::Binary(id))
            if id.subtype == BinarySubtype::Uuid && id.bytes.len() == 16 =>
        {
            column.push_text(&uuid_text(id.bytes))
        }
        (None, _) => column.push_text(&json::text(value)?),
        _ => None,
    }
}

impl<'a> Rows<'a> {
    pub fn new(scan: &'a Scan, lookup: &'a Lookup, is_inferred: bool) -> Self {
        let notices_new_fields = is_inferred && !lookup.table.sampled && lookup.reads_all();
        let readings = lookup
            .columns()
            .into_iter()
            .zip(&scan.request.types)
            .map(|((key, facts), ty)| (key, Reading::new(ty, facts)));
        Self {
            scan,
            lookup,
            notices_new_fields,
            members: Members::new(readings),
            is_grouped: !lookup.aggregated().is_empty(),
        }
    }

    pub fn push(&mut self, document: &RawDocument, sink: &mut Sink) -> Result<()> {
        match self.is_grouped.then(|| document.get_i32(UNFIT).ok().and_then(Unfit::of)).flatten() {
            Some(Unfit::TooLarge) => {
                let message =
                    format!("a sum in {} could pass the 34 digits that MongoDB keeps", self.scan.source);
                return Err(Error::new(Code::InvalidData, message)
                    .help("switch pushdown off")
                    .recover(Recovery::WithoutPushdown));
            }
            Some(Unfit::WrongType(at)) => {
                let column =
                    self.lookup.aggregated().get(at).map(|field| &self.lookup.table.columns[field.column]);
                return Err(self.scan.drifted(
                    column,
                    "a value of another type",
                    "among those that are grouped",
                ));
            }
            None => {}
        }
        // A new field is worth planning again for only while no row has gone out.
        let may_omit = !self.notices_new_fields || sink.rows >= BATCH_ROWS as u64;
        self.members.push(&mut sink.batch.columns, document, may_omit).map_err(|slot| {
            let Some((key, facts)) = slot.map(|slot| self.lookup.columns().swap_remove(slot)) else {
                return self.scan.changed().recover(Recovery::InferAgain);
            };
            let field = |key: &str| document.get(key).ok().flatten();
            let kind = field(&key)
                .map_or("a malformed value".into(), |value| format!("a BSON {:?}", value.element_type()));
            let id = field("_id")
                .and_then(json::text)
                .map(|id| format!(", whose _id is {id}"))
                .unwrap_or_default();
            self.scan.drifted(facts, &kind, &format!("in row {} of the scan{id}", sink.rows + 1))
        })
    }
}
