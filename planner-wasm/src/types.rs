//! The types of values, their names, and which of them convert to which without being asked.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{limits, names};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// An untyped `NULL`, or an expression whose fault is already reported: it fits anywhere.
    Null,
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    /// Precision and scale.
    Decimal(u8, u8),
    Float32,
    Float64,
    Text,
    Binary,
    Date,
    Time,
    Timestamp,
    Timestamptz,
    Interval,
    Json,
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Struct(Arc<[Field]>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

const SIMPLE: &[(&str, Type)] = &[
    ("null", Type::Null),
    ("boolean", Type::Boolean),
    ("int8", Type::Int8),
    ("int16", Type::Int16),
    ("int32", Type::Int32),
    ("int64", Type::Int64),
    ("float32", Type::Float32),
    ("float64", Type::Float64),
    ("text", Type::Text),
    ("binary", Type::Binary),
    ("date", Type::Date),
    ("time", Type::Time),
    ("timestamp", Type::Timestamp),
    ("timestamptz", Type::Timestamptz),
    ("interval", Type::Interval),
    ("json", Type::Json),
];

impl Type {
    pub const MAX_PRECISION: u8 = 38;
    /// What a decimal with no declared precision is read as.
    pub const FREE_DECIMAL: Type = Type::Decimal(38, 10);

    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    /// A decimal with room for `whole` digits before the point, as far as 38 digits allow.
    pub fn decimal(whole: u8, scale: u8) -> Type {
        Type::Decimal(whole.saturating_add(scale).clamp(1, Self::MAX_PRECISION), scale)
    }

    /// A struct, unless it is empty or has field names that DuckDB cannot tell apart.
    pub fn structure(fields: Vec<Field>) -> Option<Type> {
        let mut seen = rustc_hash::FxHashSet::default();
        let usable = |name: &str| !name.is_empty() && !name.contains('\0');
        let distinct = fields.iter().all(|f| usable(&f.name) && seen.insert(f.name.to_ascii_lowercase()));
        (distinct && !fields.is_empty()).then(|| Type::Struct(fields.into()))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64)
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float32 | Type::Float64)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_float() || self.digits().is_some()
    }

    pub fn is_instant(&self) -> bool {
        matches!(self, Type::Date | Type::Timestamp | Type::Timestamptz)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Type::List(_) | Type::Map(..) | Type::Struct(_))
    }

    /// Digits before and after the point, for an exact number.
    pub fn digits(&self) -> Option<(u8, u8)> {
        match *self {
            Type::Int8 => Some((3, 0)),
            Type::Int16 => Some((5, 0)),
            Type::Int32 => Some((10, 0)),
            Type::Int64 => Some((19, 0)),
            Type::Decimal(precision, scale) => Some((precision - scale, scale)),
            _ => None,
        }
    }

    /// The narrowest type that both convert to implicitly.
    pub fn common(&self, other: &Type) -> Option<Type> {
        use Type::*;
        Some(match (self, other) {
            (a, b) if a == b => a.clone(),
            (Null, known) | (known, Null) => known.clone(),
            (a, b) if a.is_integer() && b.is_integer() => if a.digits() > b.digits() { a } else { b }.clone(),
            (a, b) if a.is_numeric() && b.is_numeric() => match (a.digits(), b.digits()) {
                (Some(a), Some(b)) => Type::decimal(a.0.max(b.0), a.1.max(b.1)),
                _ => Float64,
            },
            (Timestamptz, instant) | (instant, Timestamptz) if instant.is_instant() => Timestamptz,
            (Date, Timestamp) | (Timestamp, Date) => Timestamp,
            (Json, Text) | (Text, Json) => Text,
            (List(a), List(b)) => Type::list(a.common(b)?),
            (Map(ak, av), Map(bk, bv)) => Map(Arc::new(ak.common(bk)?), Arc::new(av.common(bv)?)),
            (Struct(a), Struct(b)) if a.len() == b.len() => {
                let unite = |(a, b): (&Field, &Field)| {
                    let ty = a.name.eq_ignore_ascii_case(&b.name).then(|| a.ty.common(&b.ty))??;
                    Some(Field { name: a.name.clone(), ty })
                };
                Struct(a.iter().zip(b.iter()).map(unite).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// Whether a cast to `wider` always succeeds and keeps values apart and in order.
    pub fn widens_to(&self, wider: &Type) -> bool {
        use Type::*;
        match (self, wider) {
            (Null, _) | (Float32 | Int8 | Int16 | Int32, Float64) | (Json, Text) => true,
            (Date, Timestamp | Timestamptz) | (Timestamp, Timestamptz) => true,
            (Decimal(precision, _), Float64) => *precision <= 15,
            (Decimal(..), integer) if integer.is_integer() => false,
            _ => match (self.digits(), wider.digits()) {
                (Some(from), Some(to)) => from.0 <= to.0 && from.1 <= to.1,
                _ => self == wider,
            },
        }
    }

    /// Whether `CAST` accepts the pair.
    pub(crate) fn casts_to(&self, target: &Type) -> bool {
        use Type::*;
        let counts = |ty: &Type| ty.is_numeric() || *ty == Boolean;
        match (self, target) {
            (Null | Text | Json, _) | (_, Text | Json) | (Timestamp | Timestamptz, Time) => true,
            (List(from), List(to)) => from.casts_to(to),
            (Map(from_key, from), Map(to_key, to)) => from_key.casts_to(to_key) && from.casts_to(to),
            (Struct(from), Struct(to)) => {
                let casts =
                    |a: &Field, b: &Field| a.name.eq_ignore_ascii_case(&b.name) && a.ty.casts_to(&b.ty);
                from.len() == to.len() && from.iter().all(|a| to.iter().any(|b| casts(a, b)))
            }
            (a, b) => a == b || (counts(a) && counts(b)) || (a.is_instant() && b.is_instant()),
        }
    }

    /// The type with each of its scalar parts replaced.
    pub fn map_scalars(&self, replace: &impl Fn(&Type) -> Type) -> Type {
        let inner = |ty: &Type| ty.map_scalars(replace);
        match self {
            Type::List(element) => Type::list(inner(element)),
            Type::Map(key, value) => Type::Map(Arc::new(inner(key)), Arc::new(inner(value))),
            Type::Struct(fields) => Type::Struct(
                fields.iter().map(|f| Field { name: f.name.clone(), ty: inner(&f.ty) }).collect(),
            ),
            scalar => replace(scalar),
        }
    }

    /// What an engine holds the type as: where nothing says what a `NULL` is, it is text.
    pub fn settled(&self) -> Type {
        self.map_scalars(&|ty| if *ty == Type::Null { Type::Text } else { ty.clone() })
    }

    /// Whether the type is within the limits on nesting and on its number of parts.
    pub(crate) fn is_bounded(&self) -> bool {
        fn visit(ty: &Type, depth: usize, room: &mut usize) -> bool {
            *room = room.saturating_sub(1);
            let mut inner = |ty: &Type| visit(ty, depth + 1, room);
            depth <= limits::NESTING
                && match ty {
                    Type::List(element) => inner(element),
                    Type::Map(key, value) => inner(key) && inner(value),
                    Type::Struct(fields) => fields.iter().all(|field| inner(&field.ty)),
                    _ => *room > 0,
                }
        }
        visit(self, 0, &mut 10_000)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Type::List(element) => write!(f, "list<{element}>"),
            Type::Map(key, value) => write!(f, "map<{key},{value}>"),
            Type::Struct(fields) => {
                for (index, Field { name, ty }) in fields.iter().enumerate() {
                    let name = if names::is_plain(name) { name } else { &names::double_quoted(name) };
                    write!(f, "{}{name}: {ty}", if index == 0 { "struct<" } else { ", " })?;
                }
                f.write_str(">")
            }
            simple => f.write_str(SIMPLE.iter().find(|(_, ty)| ty == simple).map_or("", |(name, _)| name)),
        }
    }
}

/// Reads a type name from the front of a text.
struct TypeReader<'a>(&'a str);

impl<'a> TypeReader<'a> {
    fn eat(&mut self, symbol: char) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(symbol)?;
        Some(())
    }

    fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        self.0 = &text[end..];
        &text[..end]
    }

    fn field(&mut self, depth: usize) -> Option<Field> {
        let mut name = self.word().to_owned();
        while self.eat('"').is_some() {
            let (piece, rest) = self.0.split_once('"')?;
            name.push_str(piece);
            name.extend(rest.starts_with('"').then_some('"'));
            self.0 = rest;
        }
        self.eat(':')?;
        Some(Field { name, ty: self.ty(depth)? })
    }

    fn ty(&mut self, depth: usize) -> Option<Type> {
        let depth = depth.checked_sub(1)?;
        let word = self.word().to_ascii_lowercase();
        if word == "decimal" {
            self.eat('(')?;
            let precision: u8 = self.word().parse().ok()?;
            let scale: u8 = if self.eat(',').is_some() { self.word().parse().ok()? } else { 0 };
            self.eat(')')?;
            let fits = (1..=Type::MAX_PRECISION).contains(&precision) && scale <= precision;
            return fits.then_some(Type::Decimal(precision, scale));
        }
        if self.eat('<').is_none() {
            return SIMPLE[1..].iter().find(|(name, _)| *name == word).map(|(_, ty)| ty.clone());
        }
        let ty = match word.as_str() {
            "list" => Type::list(self.ty(depth)?),
            "map" => {
                let key = self.ty(depth)?;
                self.eat(',')?;
                Type::Map(Arc::new(key), Arc::new(self.ty(depth)?))
            }
            "struct" => {
                let mut fields = vec![self.field(depth)?];
                while self.eat(',').is_some() {
                    fields.push(self.field(depth)?);
                }
                Type::structure(fields)?
            }
            _ => return None,
        };
        self.eat('>').map(|()| ty)
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut reader = TypeReader(text);
        reader.ty(limits::NESTING).filter(|_| reader.0.trim().is_empty()).ok_or_else(|| {
            format!("{text:?} is not a type such as int64, text, date, decimal(12,2) or list<text>")
        })
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
