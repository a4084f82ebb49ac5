//! Every function and operator: its names, signatures, null rule, help, and spelling per engine.
//!
//! A template writes argument `n` as `{n}` and the variadic ones as `{*}`. `{n:bin}` compares text by
//! code point, `{n:nonzero}` turns zero into NULL, `{n:result}` casts to the result type, and `{n:wide}`
//! makes room for a decimal product. `{n:+}` and `{n:-}` apply a literal interval, a field at a time.
//! Aggregates place `{distinct}`, `{order}` and `{over}`; window functions `{nulls}` and `{over}`.
//! `{now}` is the instant at which the query started. An engine with no template never gets the call.

mod pattern;
mod table;

use std::{
    hash::{Hash, Hasher},
    sync::{LazyLock, OnceLock},
};

pub use pattern::{Constness, Pattern, Shape};
use rustc_hash::FxHashMap;
pub use table::CATEGORIES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Scalar,
    Aggregate,
    Window,
}

pub struct Function {
    pub kind: FunctionKind,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub help: &'static str,
    pub signatures: &'static [Signature],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// NULL exactly when an argument is, or an aggregate has no rows.
    IfAny,
    /// NULL when an argument is, or the last one is zero.
    IfAnyOrZero,
    IfAll,
    Maybe,
    Never,
}

pub struct Signature {
    /// Such as `text, int64 -> text`.
    pub text: &'static str,
    pub duckdb: &'static str,
    pub postgres: Option<&'static str>,
    pub mysql: Option<&'static str>,
    pub nulls: Nulls,
    /// Whether some value makes it raise an error.
    pub fallible: bool,
    pub volatile: bool,
    /// Whether the order of an aggregate's input matters.
    pub ordered: bool,
    /// SQL and its value in JSON, which the manual shows and the tests run.
    pub example: (&'static str, &'static str),
}

const fn scalar(
    name: &'static str,
    aliases: &'static [&str],
    help: &'static str,
    signatures: &'static [Signature],
) -> Function {
    Function { kind: FunctionKind::Scalar, name, aliases, help, signatures }
}

const fn aggregate(
    name: &'static str,
    aliases: &'static [&str],
    help: &'static str,
    signatures: &'static [Signature],
) -> Function {
    Function { kind: FunctionKind::Aggregate, name, aliases, help, signatures }
}

const fn window(
    name: &'static str,
    aliases: &'static [&str],
    help: &'static str,
    signatures: &'static [Signature],
) -> Function {
    Function { kind: FunctionKind::Window, name, aliases, help, signatures }
}

const fn sig(text: &'static str, duckdb: &'static str) -> Signature {
    let (postgres, mysql, nulls, example) = (None, None, Nulls::IfAny, ("", ""));
    Signature {
        text,
        duckdb,
        postgres,
        mysql,
        nulls,
        fallible: false,
        volatile: false,
        ordered: false,
        example,
    }
}

impl Signature {
    const fn postgres(self, template: &'static str) -> Self {
        Self { postgres: Some(template), ..self }
    }

    const fn mysql(self, template: &'static str) -> Self {
        Self { mysql: Some(template), ..self }
    }

    /// Both databases spell it as DuckDB does.
    const fn everywhere(self) -> Self {
        Self { postgres: Some(self.duckdb), mysql: Some(self.duckdb), ..self }
    }

    const fn nullable(self) -> Self {
        Self { nulls: Nulls::Maybe, ..self }
    }

    const fn never_null(self) -> Self {
        Self { nulls: Nulls::Never, ..self }
    }

    const fn null_if_all(self) -> Self {
        Self { nulls: Nulls::IfAll, ..self }
    }

    const fn null_on_zero(self) -> Self {
        Self { nulls: Nulls::IfAnyOrZero, ..self }
    }

    const fn fallible(self) -> Self {
        Self { fallible: true, ..self }
    }

    const fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    const fn ordered(self) -> Self {
        Self { ordered: true, ..self }
    }

    const fn example(self, sql: &'static str, json: &'static str) -> Self {
        Self { example: (sql, json), ..self }
    }
}

impl Function {
    pub fn is_operator(&self) -> bool {
        !self.name.starts_with(char::is_alphabetic)
    }

    /// One signature, as help text shows it.
    pub fn describe(&self, signature: &Signature) -> String {
        let (params, result) = signature.text.split_once("->").unwrap_or_default();
        // How many digits a decimal result has is the SQL page's subject.
        let result = if result.starts_with(" decimal_") { " decimal" } else { result };
        let (name, params) = (self.name, params.trim());
        match params.split_once(", ") {
            Some((left, right)) if self.is_operator() => format!("{left} {name} {right} ->{result}"),
            None if self.is_operator() => format!("{name}{params} ->{result}"),
            _ => format!("{name}({params}) ->{result}"),
        }
    }
}

/// The signature that a call resolved to.
#[derive(Clone, Copy)]
pub struct Callee {
    pub function: &'static Function,
    pub signature: &'static Signature,
}

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        self.function.name == other.function.name && self.signature.text == other.signature.text
    }
}

impl Hash for Callee {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.function.name.hash(state);
    }
}

/// A function, with its signatures parsed when it is first called.
pub struct Entry {
    pub function: &'static Function,
    shapes: OnceLock<Vec<Shape>>,
}

impl Entry {
    pub fn overloads(&self) -> impl Iterator<Item = (Callee, &Shape)> {
        let function = self.function;
        let parse =
            |signature: &Signature| Shape::parse(signature.text).expect("a test parses every signature");
        let shapes = self.shapes.get_or_init(|| function.signatures.iter().map(parse).collect());
        function.signatures.iter().map(move |signature| Callee { function, signature }).zip(shapes)
    }
}

fn all() -> impl Iterator<Item = &'static Function> {
    CATEGORIES.iter().flat_map(|(_, functions)| *functions)
}

fn spellings(function: &'static Function) -> impl Iterator<Item = &'static str> {
    [function.name].into_iter().chain(function.aliases.iter().copied())
}

pub fn names() -> impl Iterator<Item = &'static str> {
    all().flat_map(spellings)
}

/// Each function, under each of its names.
pub fn spelled() -> impl Iterator<Item = (&'static str, &'static Function)> {
    all().flat_map(|function| spellings(function).map(move |name| (name, function)))
}

/// Looks up a lower-case name.
pub fn find(name: &str) -> Option<&'static Entry> {
    static BY_NAME: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
        let entries = |function| {
            spellings(function).map(move |name| (name, Entry { function, shapes: OnceLock::new() }))
        };
        all().flat_map(entries).collect()
    });
    BY_NAME.get(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_signature_parses_and_has_an_example() {
        for signature in all().flat_map(|function| function.signatures) {
            assert!(Shape::parse(signature.text).is_some(), "{}", signature.text);
            assert!(!signature.example.0.is_empty(), "{}", signature.duckdb);
        }
    }

    #[test]
    fn no_name_is_listed_twice() {
        let mut seen = std::collections::HashSet::new();
        assert_eq!(names().filter(|name| !seen.insert(*name)).collect::<Vec<_>>(), Vec::<&str>::new());
    }
}
