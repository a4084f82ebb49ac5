//! The text of a signature, such as `list<T>, const int64 -> T`, as data.

use crate::types::Type;

pub struct Shape {
    pub params: Vec<Param>,
    /// Whether the last parameter repeats.
    pub variadic: bool,
    pub result: Pattern,
}

pub struct Param {
    pub pattern: Pattern,
    pub constness: Constness,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Constness {
    Any,
    /// `const`: one value for the whole query.
    Constant,
    /// `literal`: known while planning.
    Literal,
}

#[derive(PartialEq)]
pub enum Pattern {
    Exactly(Type),
    /// `any`: left as it is.
    Any,
    /// `T` or `U`: all its uses take one type.
    Variable(usize),
    List(Box<Pattern>),
    Map(Box<Pattern>, Box<Pattern>),
    /// `unit`: the name of a unit of time.
    Unit,
    /// `part`: the name of a part of a date.
    Part,
    /// `picture`: a date format as PostgreSQL writes one.
    Picture,
    /// Any decimal or, as a result, the first argument's.
    Decimal,
    /// The rest are results, computed from the decimal arguments.
    DecimalTotal,
    DecimalWhole,
    DecimalRounded,
    DecimalCommon,
    DecimalSum,
    DecimalProduct,
}

impl Pattern {
    fn parse(text: &str) -> Option<Pattern> {
        if let Ok(ty) = text.parse() {
            return Some(Pattern::Exactly(ty));
        }
        let inside = |prefix| text.strip_prefix(prefix)?.strip_suffix('>');
        let boxed = |text| Pattern::parse(text).map(Box::new);
        Some(match text {
            "any" => Pattern::Any,
            "T" => Pattern::Variable(0),
            "U" => Pattern::Variable(1),
            "unit" => Pattern::Unit,
            "picture" => Pattern::Picture,
            "part" => Pattern::Part,
            "decimal" => Pattern::Decimal,
            "decimal_total" => Pattern::DecimalTotal,
            "decimal_whole" => Pattern::DecimalWhole,
            "decimal_rounded" => Pattern::DecimalRounded,
            "decimal_common" => Pattern::DecimalCommon,
            "decimal_sum" => Pattern::DecimalSum,
            "decimal_product" => Pattern::DecimalProduct,
            _ => match inside("map<").and_then(|pair| pair.split_once(',')) {
                Some((key, value)) => Pattern::Map(boxed(key)?, boxed(value)?),
                None => Pattern::List(boxed(inside("list<")?)?),
            },
        })
    }
}

impl Shape {
    pub fn parse(text: &str) -> Option<Shape> {
        let (params, result) = text.split_once("-> ")?;
        let params = params.trim();
        let param = |text: &str| {
            let (constness, pattern) = match text.split_once(' ') {
                Some(("const", pattern)) => (Constness::Constant, pattern),
                Some(("literal", pattern)) => (Constness::Literal, pattern),
                _ => (Constness::Any, text),
            };
            Some(Param { pattern: Pattern::parse(pattern)?, constness })
        };
        let listed = params.trim_end_matches("...").split(", ").filter(|text| !text.is_empty());
        Some(Shape {
            params: listed.map(param).collect::<Option<_>>()?,
            variadic: params.ends_with("..."),
            result: Pattern::parse(result)?,
        })
    }

    pub fn takes(&self, count: usize) -> bool {
        count == self.params.len() || (self.variadic && count > self.params.len())
    }

    pub fn param(&self, index: usize) -> &Param {
        &self.params[index.min(self.params.len() - 1)]
    }
}
