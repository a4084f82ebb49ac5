//! How a database column is read so that it has isoql's meaning, and how far its bare self, which is
//! what an index holds, can still be trusted.

use crate::{
    catalog::{CollationClass, Column},
    render::Dialect,
    types::Type,
};

pub const MYSQL_BINARY: &str = "utf8mb4_0900_bin";

/// What a test on the bare column says about the same test on its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Bare {
    /// Nothing.
    Useless,
    /// The same.
    Faithful,
    /// It sorts and compares the same with another UUID, but raises on any other text.
    Uuid,
    /// Equality is the same, but raises on a text that is not a label.
    Enum,
    /// Equality finds every match, and perhaps more.
    LooseEquality,
    /// The same, but for MySQL's zero date, which must be NULL.
    ZeroDate,
}

pub struct Reading {
    /// The value, with `{}` for the bare column.
    pub value: String,
    pub bare: Bare,
}

impl Column {
    /// The native type without its length or precision.
    pub(crate) fn native_family(&self) -> &str {
        self.native.split('(').next().unwrap_or_default().trim_end_matches(" unsigned")
    }

    pub(crate) fn collation_class(&self) -> CollationClass {
        self.collation.as_ref().map_or(CollationClass::Deterministic, |collation| collation.class)
    }

    /// MySQL's character set, which starts the name of its collation.
    pub(crate) fn charset(&self) -> Option<&str> {
        self.collation.as_ref()?.name.split('_').next()
    }

    /// Whether PostgreSQL finds some different texts of it equal.
    pub(crate) fn folds(&self) -> bool {
        self.collation_class() == CollationClass::Folding || self.native.ends_with("citext")
    }

    pub(crate) fn reading(&self, dialect: Dialect) -> Reading {
        let (value, bare) = match dialect {
            Dialect::DuckDb | Dialect::Mongodb | Dialect::Cypher => ("{}".into(), Bare::Faithful),
            Dialect::Postgres => self.postgres_reading(),
            Dialect::Mysql => self.mysql_reading(),
        };
        Reading { value, bare }
    }

    fn postgres_reading(&self) -> (String, Bare) {
        let family = self.native_family();
        let is_text = |family: &str| matches!(family, "text" | "character varying");
        let (value, bare) = match &self.ty {
            Type::Text if self.collation_class() == CollationClass::Folding => (
                r#"(CAST({} AS text) COLLATE "C")"#,
                if is_text(family) { Bare::LooseEquality } else { Bare::Useless },
            ),
            Type::Text if is_text(family) && !self.native.ends_with("[]") => ("{}", Bare::Faithful),
            Type::Text => match family {
                _ if self.native.ends_with("[]") => ("CAST({} AS text)", Bare::Useless),
                "uuid" => ("CAST({} AS text)", Bare::Uuid),
                _ if self.labels.is_some() => ("CAST({} AS text)", Bare::Enum),
                _ if matches!(family, "character" | "bpchar") || family.ends_with("citext") => {
                    ("CAST({} AS text)", Bare::LooseEquality)
                }
                _ => ("CAST({} AS text)", Bare::Useless),
            },
            Type::Json => ("CAST({} AS text)", Bare::Useless),
            Type::List(element) if matches!(**element, Type::Text | Type::Json) => {
                ("CAST({} AS text[])", Bare::Useless)
            }
            Type::Float64 if family != "double precision" => ("CAST({} AS double precision)", Bare::Useless),
            Type::Int64 if family == "oid" => ("CAST({} AS bigint)", Bare::Useless),
            _ => ("{}", Bare::Faithful),
        };
        (value.into(), bare)
    }

    fn mysql_reading(&self) -> (String, Bare) {
        let family = self.native_family();
        let is_string = family.ends_with("char") || family.ends_with("text");
        let (value, bare) = match &self.ty {
            // An index pads `CHAR` with spaces, whatever the collation.
            Type::Text
                if is_string && family != "char" && self.collation_class() == CollationClass::Bytewise =>
            {
                ("{}", Bare::Faithful)
            }
            Type::Text if is_string && self.charset() == Some("utf8mb4") => {
                return (format!("({{}} COLLATE {MYSQL_BINARY})"), Bare::LooseEquality);
            }
            Type::Text => {
                let is_geometry = ["geometry", "point", "linestring", "polygon", "collection"]
                    .iter()
                    .any(|kind| family.ends_with(kind));
                let text = if is_geometry { "ST_AsText({})" } else { "{}" };
                let bare = if is_string { Bare::LooseEquality } else { Bare::Useless };
                return (format!("(CONVERT({text} USING utf8mb4) COLLATE {MYSQL_BINARY})"), bare);
            }
            Type::Boolean => ("({} <> 0)", Bare::Useless),
            Type::Date | Type::Timestamp | Type::Timestamptz => {
                ("CASE WHEN {} + 0 > 0 THEN {} END", Bare::ZeroDate)
            }
            // A float with declared decimals compares only that many of them.
            Type::Float32 | Type::Float64 if self.native.contains('(') || family == "decimal" => {
                ("CAST({} AS DOUBLE)", Bare::Useless)
            }
            Type::Float32 => ("CAST({} AS DOUBLE)", Bare::Faithful),
            // Unsigned arithmetic raises below zero, and YEAR reads 24 as 2024.
            ty if ty.digits().is_some()
                && family != "decimal"
                && (self.native.contains("unsigned") || matches!(family, "bit" | "year")) =>
            {
                let bare = if self.native.contains("unsigned") { Bare::Faithful } else { Bare::Useless };
                (if ty.is_integer() { "CAST({} AS SIGNED)" } else { "CAST({} AS DECIMAL(20,0))" }, bare)
            }
            _ => ("{}", Bare::Faithful),
        };
        (value.into(), bare)
    }
}
