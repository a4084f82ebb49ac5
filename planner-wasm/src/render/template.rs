//! SQL with holes for what is known only when it runs, and the values bound to them.

use std::fmt::Write;

use super::Dialect;
use crate::{types::Type, value::Value};

/// Holes are set off by NUL, which quoting keeps out of every name and literal.
#[derive(Debug, Clone, Default)]
pub struct Template(pub(super) String);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hole {
    /// A parameter of the query, by position.
    Param(usize),
    /// A parameter that stands alone in `LIMIT` or `OFFSET`.
    Count(usize),
    /// The instant at which the query started.
    Now,
    /// The list of keys of a link.
    Keys(usize),
    /// The rows of a request.
    Input(usize),
    /// The reader of a file.
    File,
}

impl Hole {
    pub(super) fn marker(self) -> String {
        let (tag, number) = match self {
            Hole::Param(number) => ('p', number),
            Hole::Count(number) => ('c', number),
            Hole::Now => ('n', 0),
            Hole::Keys(number) => ('k', number),
            Hole::Input(number) => ('i', number),
            Hole::File => ('f', 0),
        };
        format!("\0{tag}{number}\0")
    }
}

/// Marks a condition that is `TRUE` when its link has no keys.
pub(super) fn if_keys(link: usize, condition: &str) -> String {
    format!("\0({link}\0{condition}\0)0\0")
}

impl Template {
    pub(crate) fn raw(&self) -> &str {
        &self.0
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = usize> {
        self.0.split('\0').skip(1).step_by(2).filter_map(|hole| hole.strip_prefix('c')?.parse().ok())
    }

    /// The text, with `fill` giving each hole's.
    pub fn fill(&self, has_keys: &dyn Fn(usize) -> bool, fill: &mut dyn FnMut(Hole) -> String) -> String {
        let (mut text, mut skipping) = (String::with_capacity(self.0.len()), false);
        for (at, piece) in self.0.split('\0').enumerate() {
            if at % 2 == 0 {
                text.push_str(if skipping { "" } else { piece });
                continue;
            }
            let number = piece[1..].parse().unwrap_or_default();
            let hole = match &piece[..1] {
                "(" | ")" => {
                    skipping = piece.starts_with('(') && !has_keys(number);
                    text.push_str(if skipping { "TRUE" } else { "" });
                    continue;
                }
                _ if skipping => continue,
                "p" => Hole::Param(number),
                "c" => Hole::Count(number),
                "n" => Hole::Now,
                "k" => Hole::Keys(number),
                "i" => Hole::Input(number),
                _ => Hole::File,
            };
            text.push_str(&fill(hole));
        }
        text
    }
}

/// The values of one statement, in the order of its placeholders.
pub struct Bindings {
    dialect: Dialect,
    holes: Vec<Hole>,
    pub values: Vec<(Value, Type)>,
}

impl Bindings {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, holes: Vec::new(), values: Vec::new() }
    }

    /// Binds a hole's value, and returns its placeholder.
    pub fn bind(&mut self, hole: Hole, value: &Value, ty: &Type) -> String {
        // Inside a correlated subquery DuckDB takes only a number.
        if let (Hole::Count(_), Value::Int(count), Dialect::DuckDb) = (hole, value, self.dialect) {
            return count.to_string();
        }
        if self.dialect != Dialect::Mysql {
            let position = self.holes.iter().position(|bound| *bound == hole).unwrap_or_else(|| {
                self.holes.push(hole);
                self.values.push((value.clone(), ty.clone()));
                self.holes.len() - 1
            });
            return format!("${}", position + 1);
        }
        // MySQL has no arrays, so a list is a placeholder for each element.
        let Type::List(element) = ty else {
            self.values.push((value.clone(), ty.clone()));
            return "?".to_owned();
        };
        let items = match value {
            Value::List(items) if !items.is_empty() => &items[..],
            _ => &[Value::Null],
        };
        let (placeholder, mut text) = (self.dialect.typed_placeholder("?", element), String::new());
        for item in items {
            let _ = write!(text, "{}{placeholder}", if text.is_empty() { "" } else { ", " });
            self.values.push((item.clone(), (**element).clone()));
        }
        text
    }
}
