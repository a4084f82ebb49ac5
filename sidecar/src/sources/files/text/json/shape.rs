//! The type of a JSON field, from all of its values, and those values into Arrow.

use std::{borrow::Cow, fmt};

use indexmap::IndexMap;
use isoql_planner::{Field, Type};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{
    columns::ColumnBuilder,
    config::DateOrder,
    sources::files::text::{
        infer::{Instants, Numbers},
        spelling::{self, Spelling},
    },
};

pub const MOST_COLUMNS: usize = 10_000;

/// Past either of these, a value is one JSON column: its keys are data rather than names.
const DEEPEST: usize = 16;
const MOST_FIELDS: usize = 500;

#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// An object's members in order, with any repeated key kept.
pub struct Members<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Each;
        impl<'de> Visitor<'de> for Each {
            type Value = Members<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<'de>, A::Error> {
                let mut members = Vec::with_capacity(16);
                while let Some(member) = map.next_entry()? {
                    members.push(member);
                }
                Ok(Members(members))
            }
        }
        deserializer.deserialize_map(Each)
    }
}

#[derive(Default)]
pub enum Shape {
    #[default]
    Null,
    Boolean,
    Number(Numbers),
    /// Only the strings for NaN and the infinities, which are floats among numbers and otherwise text.
    NonFinite,
    /// Strings, with their kinds while all of them are ISO 8601 dates.
    Text(Option<Instants>),
    List(Box<Shape>),
    Object(Object),
    Mixed,
}

/// Each field, with the number of the last object that had it.
#[derive(Default)]
pub struct Object {
    pub fields: IndexMap<String, (Shape, u64)>,
    seen: u64,
}

impl Object {
    /// The error is a key that the object repeats, of which a column could keep only one value.
    pub fn see(&mut self, Members(members): Members, depth: usize) -> Result<(), String> {
        self.seen += 1;
        let mut next = 0;
        for (Text(key), value) in members {
            let expected = self.fields.get_index(next).filter(|(name, _)| **name == key).map(|_| next);
            let at = expected
                .or_else(|| self.fields.get_index_of(&*key))
                .unwrap_or_else(|| self.fields.insert_full(key.to_string(), Default::default()).0);
            next = at + 1;
            let (shape, last) = &mut self.fields[at];
            if std::mem::replace(last, self.seen) == self.seen {
                return Err(key.into_owned());
            }
            shape.see(value, depth + 1);
        }
        Ok(())
    }

    pub fn merge(&mut self, later: Object) {
        for (key, (shape, _)) in later.fields {
            let known = &mut self.fields.entry(key).or_default().0;
            *known = std::mem::take(known).merge(shape);
        }
    }
}

fn iso_instant(text: &str) -> Option<spelling::Instant> {
    let bytes = text.as_bytes();
    (bytes.get(4) == Some(&b'-') && bytes.get(7) == Some(&b'-'))
        .then(|| spelling::instant(text, DateOrder::Dmy, None))?
}

impl Shape {
    fn see(&mut self, value: &RawValue, depth: usize) {
        let text = value.get();
        let first = text.as_bytes()[0];
        if matches!(text, r#""NaN""# | r#""Infinity""# | r#""-Infinity""#) {
            return *self = std::mem::take(self).merge(Shape::NonFinite);
        } else if matches!(self, Shape::NonFinite) && first != b'n' {
            *self = Shape::Null;
            self.see(value, depth);
            return *self = std::mem::take(self).merge(Shape::NonFinite);
        }
        if matches!(self, Shape::Null) {
            *self = match first {
                b'n' => return,
                b't' | b'f' => Shape::Boolean,
                b'"' => Shape::Text(Some(Instants::default())),
                b'[' => Shape::List(Box::default()),
                b'{' => Shape::Object(Object::default()),
                _ => Shape::Number(Numbers::default()),
            };
        }
        let fits = match (&mut *self, first) {
            _ if depth > DEEPEST => false,
            (_, b'n') | (Shape::Mixed, _) | (Shape::Boolean, b't' | b'f') | (Shape::Text(None), b'"') => true,
            (Shape::Text(instants), b'"') => {
                match (iso_instant(text.trim_matches('"')), instants.as_mut()) {
                    (Some(instant), Some(known)) => known.see(&instant),
                    _ => *instants = None,
                }
                true
            }
            (Shape::Number(numbers), b'-' | b'0'..=b'9') => (numbers.see(text), true).1,
            (Shape::List(element), b'[') => serde_json::from_str::<Vec<&RawValue>>(text)
                .map(|items| items.into_iter().for_each(|item| element.see(item, depth + 1)))
                .is_ok(),
            (Shape::Object(object), b'{') => {
                serde_json::from_str(text).is_ok_and(|members| object.see(members, depth).is_ok())
                    && object.fields.len() <= MOST_FIELDS
            }
            _ => false,
        };
        if !fits {
            *self = Shape::Mixed;
        }
    }

    fn merge(self, later: Shape) -> Shape {
        match (self, later) {
            (Shape::Null, known) | (known, Shape::Null) => known,
            (Shape::Boolean, Shape::Boolean) => Shape::Boolean,
            (Shape::NonFinite, other) | (other, Shape::NonFinite) => match other {
                Shape::NonFinite => other,
                Shape::Number(numbers) => Shape::Number(numbers.merge(&Numbers::non_finite())),
                Shape::Text(_) => Shape::Text(None),
                _ => Shape::Mixed,
            },
            (Shape::Number(a), Shape::Number(b)) => Shape::Number(a.merge(&b)),
            (Shape::Text(a), Shape::Text(b)) => Shape::Text(a.zip(b).map(|(a, b)| a.merge(&b))),
            (Shape::List(a), Shape::List(b)) => Shape::List(Box::new(a.merge(*b))),
            (Shape::Object(mut a), Shape::Object(b)) => {
                a.merge(b);
                if a.fields.len() <= MOST_FIELDS { Shape::Object(a) } else { Shape::Mixed }
            }
            _ => Shape::Mixed,
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Shape::Null | Shape::NonFinite => Type::Text,
            Shape::Boolean => Type::Boolean,
            Shape::Number(numbers) => numbers.ty(true).unwrap_or(Type::Json),
            Shape::Text(instants) => instants.as_ref().and_then(Instants::ty).unwrap_or(Type::Text),
            Shape::List(element) => Type::list(element.ty()),
            Shape::Object(object) => {
                let fields = object
                    .fields
                    .iter()
                    .map(|(name, (shape, _))| Field { name: name.clone(), ty: shape.ty() });
                Type::structure(fields.collect()).unwrap_or(Type::Json)
            }
            Shape::Mixed => Type::Json,
        }
    }
}

/// `None` if the column cannot hold the value. A missing field is NULL.
pub fn push(column: &mut ColumnBuilder, value: Option<&RawValue>, spelling: &Spelling) -> Option<()> {
    let Some(text) = value.map(RawValue::get).filter(|text| *text != "null") else {
        column.push_null();
        return Some(());
    };
    match &column.ty {
        Type::List(_) => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            let elements = column.push_list(items.len())?;
            items.into_iter().try_for_each(|item| push(elements, Some(item), spelling))
        }
        Type::Map(..) => {
            let Members(members) = serde_json::from_str(text).ok()?;
            let entries = column.push_list(members.len())?;
            members.into_iter().try_for_each(|(key, value)| {
                let [keys, values] = entries.push_struct()? else { return None };
                keys.push_bytes(key.0.as_bytes()).and(push(values, Some(value), spelling))
            })
        }
        Type::Struct(fields) => {
            let (fields, Members(members)) = (fields.clone(), serde_json::from_str(text).ok()?);
            let member =
                |field: &Field| members.iter().find(|(key, _)| key.0 == field.name).map(|(_, value)| *value);
            let mut pairs = column.push_struct()?.iter_mut().zip(fields.iter());
            pairs.try_for_each(|(column, field)| push(column, member(field), spelling))
        }
        Type::Json => column.push_text(text),
        _ => match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(escaped) if escaped.contains('\\') => {
                spelling.push(column, &serde_json::from_str::<String>(text).ok()?)
            }
            string => spelling.push(column, string.unwrap_or(text)),
        },
    }
}
