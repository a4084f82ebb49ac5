//! The type of a JSON field, from all of its values, and those values into Arrow.

use std::{borrow::Cow, fmt};

use indexmap::IndexMap;
use isoql_planner::{Field, Type};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    infer::{Instants, Numbers},
    spelling,
};
use crate::{columns::ColumnBuilder, config::DateOrder};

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
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Members)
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
        for (Text(key), value) in members {
            let at = self
                .fields
                .get_index_of(&*key)
                .unwrap_or_else(|| self.fields.insert_full(key.to_string(), Default::default()).0);
            let (shape, last) = &mut self.fields[at];
            if std::mem::replace(last, self.seen) == self.seen {
                return Err(key.into_owned());
            }
            shape.see(value, depth + 1);
        }
        Ok(())
    }
}

fn iso_instant(text: &str) -> Option<spelling::Instant> {
    let bytes = text.as_bytes();
    (bytes.get(4) == Some(&b'-') && bytes.get(7) == Some(&b'-'))
        .then(|| spelling::instant(text, DateOrder::Dmy))?
}

impl Shape {
    fn see(&mut self, value: &RawValue, depth: usize) {
        let text = value.get();
        let first = text.as_bytes()[0];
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

    pub fn ty(&self) -> Type {
        match self {
            Shape::Null => Type::Text,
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
pub fn push(column: &mut ColumnBuilder, value: Option<&RawValue>) -> Option<()> {
    let Some(text) = value.map(RawValue::get).filter(|text| *text != "null") else {
        column.push_null();
        return Some(());
    };
    match &column.ty {
        Type::List(_) => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            let elements = column.push_list(items.len())?;
            items.into_iter().try_for_each(|item| push(elements, Some(item)))
        }
        Type::Struct(fields) => {
            let (fields, Members(members)) = (fields.clone(), serde_json::from_str(text).ok()?);
            let member =
                |field: &Field| members.iter().find(|(key, _)| key.0 == field.name).map(|(_, value)| *value);
            column
                .push_struct()?
                .iter_mut()
                .zip(fields.iter())
                .try_for_each(|(column, field)| push(column, member(field)))
        }
        ty if *ty != Type::Json && text.starts_with('"') => {
            let Text(string) = serde_json::from_str(text).ok()?;
            let spelled =
                spelling::Spelling { mark: crate::config::DecimalMark::Point, order: DateOrder::Dmy };
            if *ty == Type::Text {
                column.push_bytes(string.as_bytes())
            } else {
                column.push(&spelled.read(&string, ty)?)
            }
        }
        _ => column.push_bytes(text.as_bytes()),
    }
}
