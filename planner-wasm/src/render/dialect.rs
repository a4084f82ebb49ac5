//! How each engine spells names, types and values. All quoting happens here.

use crate::{
    catalog::SourceKind,
    functions::Signature,
    names,
    native::MYSQL_BINARY,
    types::Type,
    value::{Value, time},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    DuckDb,
    Postgres,
    Mysql,
    /// These two take a `Lookup`, and no SQL.
    Mongodb,
    Cypher,
}

/// Each scalar type in DuckDB, PostgreSQL, and MySQL's `CAST`.
const TYPE_NAMES: &[(Type, [&str; 3])] = &[
    (Type::Boolean, ["BOOLEAN", "boolean", "SIGNED"]),
    (Type::Int8, ["TINYINT", "smallint", "SIGNED"]),
    (Type::Int16, ["SMALLINT", "smallint", "SIGNED"]),
    (Type::Int32, ["INTEGER", "integer", "SIGNED"]),
    (Type::Int64, ["BIGINT", "bigint", "SIGNED"]),
    (Type::Float32, ["FLOAT", "real", "DOUBLE"]),
    (Type::Float64, ["DOUBLE", "double precision", "DOUBLE"]),
    (Type::Binary, ["BLOB", "bytea", "BINARY"]),
    (Type::Date, ["DATE", "date", "DATE"]),
    (Type::Time, ["TIME", "time", "TIME(6)"]),
    (Type::Timestamp, ["TIMESTAMP", "timestamp", "DATETIME(6)"]),
    (Type::Timestamptz, ["TIMESTAMPTZ", "timestamptz", "DATETIME(6)"]),
    (Type::Interval, ["INTERVAL", "interval", "TIME(6)"]),
    (Type::Json, ["JSON", "text", "CHAR"]),
];

impl Dialect {
    pub fn of(kind: SourceKind) -> Self {
        match kind {
            SourceKind::File | SourceKind::Declared => Self::DuckDb,
            SourceKind::Postgres => Self::Postgres,
            SourceKind::Mysql => Self::Mysql,
            SourceKind::Mongodb | SourceKind::Cosmos => Self::Mongodb,
            SourceKind::Neo4j => Self::Cypher,
        }
    }

    pub fn takes_lookups(self) -> bool {
        matches!(self, Self::Mongodb | Self::Cypher)
    }

    pub fn name(self) -> &'static str {
        ["DuckDB", "PostgreSQL", "MySQL", "MongoDB", "Neo4j"][self as usize]
    }

    pub(crate) fn language(self) -> &'static str {
        ["duckdb", "postgres", "mysql", "mongodb", "cypher"][self as usize]
    }

    pub(crate) fn template(self, signature: &Signature) -> Option<&'static str> {
        [Some(signature.duckdb), signature.postgres, signature.mysql][self as usize]
    }

    pub fn identifier(self, name: &str) -> String {
        let name = name.replace('\0', "\u{fffd}");
        if self == Self::Mysql {
            format!("`{}`", name.replace('`', "``"))
        } else {
            names::double_quoted(&name)
        }
    }

    pub fn string(self, text: &str) -> String {
        let quoted = || format!("'{}'", text.replace('\'', "''"));
        match self {
            Self::DuckDb if text.contains('\0') => {
                format!("({})", quoted().replace('\0', "' || chr(0) || '"))
            }
            // Neither of these depends on how the server is set to read a backslash.
            Self::Postgres if text.contains('\\') => format!("E{}", quoted().replace('\\', r"\\")),
            Self::Mysql if text.contains(['\\', '\0']) => {
                format!("(_utf8mb4 x'{}' COLLATE {MYSQL_BINARY})", hex(text.as_bytes(), ""))
            }
            _ => quoted(),
        }
    }

    pub fn type_name(self, ty: &Type) -> String {
        match ty {
            Type::Decimal(..) if self == Self::Postgres => "numeric".to_owned(),
            Type::Decimal(precision, scale) => format!("DECIMAL({precision},{scale})"),
            Type::List(element) => format!("{}[]", self.type_name(element)),
            Type::Map(key, value) => format!("MAP({}, {})", self.type_name(key), self.type_name(value)),
            Type::Struct(fields) => {
                let fields: Vec<String> = fields
                    .iter()
                    .map(|f| format!("{} {}", self.identifier(&f.name), self.type_name(&f.ty)))
                    .collect();
                format!("STRUCT({})", fields.join(", "))
            }
            _ => TYPE_NAMES
                .iter()
                .find(|(known, _)| known == ty)
                .map_or(["VARCHAR", "text", "CHAR"], |(_, names)| *names)[self as usize]
                .to_owned(),
        }
    }

    pub fn cast(self, sql: &str, ty: &Type) -> String {
        let cast = format!("CAST({sql} AS {})", self.type_name(ty));
        if self == Self::Mysql && *ty == Type::Text {
            format!("({cast} COLLATE {MYSQL_BINARY})")
        } else {
            cast
        }
    }

    /// A placeholder with its type, for a value that is bound as `value_text` writes it.
    pub(crate) fn typed_placeholder(self, placeholder: &str, ty: &Type) -> String {
        match (self, ty) {
            (Self::Mysql, Type::List(_) | Type::Text) => placeholder.to_owned(),
            (Self::DuckDb, Type::List(_)) => {
                self.cast(&format!(r#"from_json(CAST({placeholder} AS VARCHAR), '["VARCHAR"]')"#), ty)
            }
            _ => self.cast(placeholder, ty),
        }
    }

    /// Whether the engine can represent a value.
    pub fn holds(self, value: &Value) -> bool {
        let in_range = |days: i64, infinite: bool| {
            let year = time::civil(days as i32).0;
            if self == Self::Mysql {
                !infinite && (1..=9999).contains(&year)
            } else {
                infinite || (-4712..=294_275).contains(&year)
            }
        };
        match value {
            _ if self == Self::DuckDb || self.takes_lookups() => true,
            Value::Text(text) => self == Self::Mysql || !text.contains('\0'),
            Value::Float(number) => self == Self::Postgres || number.0.is_finite(),
            Value::Date(days) => in_range((*days).into(), days.abs() == time::INFINITE_DATE),
            Value::Timestamp(micros) => {
                in_range(micros.div_euclid(time::MICROS_PER_DAY), micros.abs() == time::INFINITE_TIMESTAMP)
            }
            // A MySQL statement has at most 65,535 placeholders.
            Value::List(items) => {
                (self == Self::Postgres || items.len() <= 10_000) && items.iter().all(|item| self.holds(item))
            }
            _ => true,
        }
    }

    /// The text that the engine reads as this value. `None` for NULL.
    pub fn value_text(self, value: &Value, ty: &Type) -> Option<String> {
        Some(match value {
            Value::Null => return None,
            Value::Boolean(truth) if self == Self::Mysql => u8::from(*truth).to_string(),
            Value::Date(days) if days.abs() != time::INFINITE_DATE => self.calendar_text(*days, None),
            Value::Timestamp(micros) if micros.abs() != time::INFINITE_TIMESTAMP => {
                let mut clock = String::new();
                time::write_time(&mut clock, micros.rem_euclid(time::MICROS_PER_DAY));
                clock.push_str(if *ty == Type::Timestamptz && self != Self::Mysql { "+00" } else { "" });
                self.calendar_text(micros.div_euclid(time::MICROS_PER_DAY) as i32, Some(&clock))
            }
            Value::Interval(by) => {
                let (seconds, micros) = (by.micros / 1_000_000, by.micros % 1_000_000);
                let parts = [
                    (by.months.into(), "months"),
                    (by.days.into(), "days"),
                    (seconds / 3600, "hours"),
                    (seconds % 3600, "seconds"),
                    (micros, "microseconds"),
                ];
                let parts: Vec<String> = parts
                    .iter()
                    .filter(|(amount, _)| *amount != 0)
                    .map(|(amount, unit)| format!("{amount} {unit}"))
                    .collect();
                if parts.is_empty() { "0 days".to_owned() } else { parts.join(" ") }
            }
            Value::Binary(bytes) if self == Self::DuckDb => hex(bytes, r"\x"),
            Value::Binary(bytes) => format!(r"\x{}", hex(bytes, "")),
            Value::List(items) => {
                let element = if let Type::List(element) = ty { element } else { ty };
                let texts = items.iter().map(|item| self.value_text(item, element));
                if self != Self::Postgres {
                    return Some(serde_json::Value::from_iter(texts).to_string());
                }
                let quote = |text: String| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
                format!(
                    "{{{}}}",
                    texts.map(|text| text.map_or("NULL".to_owned(), quote)).collect::<Vec<_>>().join(",")
                )
            }
            _ => value.text(ty),
        })
    }

    fn calendar_text(self, days: i32, clock: Option<&str>) -> String {
        let (year, month, day) = time::civil(days);
        let date = format!("{:04}-{month:02}-{day:02}", if year > 0 { year } else { 1 - year });
        let clock = clock.map(|clock| format!(" {clock}")).unwrap_or_default();
        match self {
            _ if year > 0 => format!("{date}{clock}"),
            Self::DuckDb => format!("{date} (BC){clock}"),
            _ => format!("{date}{clock} BC"),
        }
    }

    /// A literal. One that is only `compared` needs no cast where the engine would read it exactly anyway.
    pub(crate) fn literal(self, value: &Value, ty: &Type, compared: bool) -> String {
        let Some(text) = self.value_text(value, ty) else { return self.cast("NULL", ty) };
        let plain = compared || self == Self::Mysql;
        match value {
            Value::Boolean(truth) => if *truth { "TRUE" } else { "FALSE" }.to_owned(),
            Value::Text(_) if plain && *ty == Type::Text => self.string(&text),
            Value::Int(number) if plain && *number != i64::MIN => text,
            Value::Decimal(_) if self != Self::DuckDb && text.contains('.') => text,
            Value::Float(_) if self == Self::Mysql => text,
            Value::Int(_) if self == Self::Mysql => format!("({text})"),
            Value::Int(number) if *number != i64::MIN => self.cast(&text, ty),
            _ => self.cast(&self.string(&text), ty),
        }
    }
}

fn hex(bytes: &[u8], prefix: &str) -> String {
    bytes.iter().map(|byte| format!("{prefix}{byte:02X}")).collect()
}
