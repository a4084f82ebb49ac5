//! Completion, hover, signature help and formatting, for text that may not parse.
//!
//! These work on tokens. What a name means is still the binder's answer: `skeleton` cuts the text down
//! to a query that does parse and has the same scope at the cursor, and `scene` binds that.

mod complete;
mod format;
mod highlight;
mod hover;
mod joins;
mod keywords;
mod lexeme;
mod outline;
mod scene;
mod signature;
mod skeleton;
mod spacing;
mod vocabulary;

pub use format::format;
pub use highlight::{Highlight, highlights};
use serde::Serialize;
pub use signature::signature_help;
pub(crate) use spacing::heading;

use crate::{diagnostic::Span, protocol::ResultColumn, types::Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum SymbolKind {
    Column,
    Field,
    Table,
    View,
    Namespace,
    Function,
    Keyword,
    Join,
    Parameter,
    Type,
    Value,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Completions {
    /// The text that an item replaces.
    pub span: Span,
    /// Those that match what is typed, the best first.
    pub items: Vec<Completion>,
    /// Whether more items matched than are given.
    pub incomplete: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Completion {
    pub label: String,
    pub kind: SymbolKind,
    /// What to insert, quoted where it has to be.
    pub text: String,
    /// A type, a signature or a path.
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Hover {
    pub span: Span,
    pub kind: SymbolKind,
    pub name: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(type = "string", optional))]
    pub ty: Option<Type>,
    /// Whether a column can be NULL as `FROM` gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nullable: Option<bool>,
    /// The full name of the table, or of the table's column, that it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Of a function.
    pub signatures: Vec<String>,
    /// Of a table.
    pub columns: Vec<ResultColumn>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SignatureHelp {
    /// The function's name.
    pub span: Span,
    pub help: String,
    pub signatures: Vec<SignatureLabel>,
    /// The first signature with room for the arguments so far.
    pub active: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SignatureLabel {
    pub label: String,
    /// Within the label, the parameter at the cursor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameter: Option<Span>,
}
