//! The JSON that hosts and HTTP clients exchange with isoql. TypeScript's types are generated from it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use crate::place::Reason;
use crate::{
    diagnostic::{Diagnostic, Span, codes},
    types::Type,
};

/// One call to the WASM module.
#[derive(Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct PlannerRequest {
    pub op: PlannerOp,
    /// For `load`.
    #[cfg_attr(feature = "ts", ts(as = "Option<crate::Catalog>", optional))]
    pub catalog: Option<Box<RawValue>>,
    /// For `load_ddl`.
    pub ddl: Option<String>,
    /// For the operations on a query.
    pub sql: Option<String>,
    /// For `complete`, `hover` and `signature_help`: the cursor, in UTF-16 units.
    pub offset: Option<u32>,
    /// For `spell`.
    pub path: Option<Vec<String>>,
    /// For `type_shape`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "ts", ts(type = "string", optional))]
    pub ty: Option<Type>,
    /// For `explain`; true unless given.
    pub pushdown: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum PlannerOp {
    Load,
    LoadDdl,
    Catalog,
    Validate,
    Explain,
    Complete,
    Hover,
    SignatureHelp,
    Format,
    Spell,
    TypeShape,
}

/// The body of `/v1/validate`, `/v1/explain`, `/v1/preview` and `/v1/query`.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(deny_unknown_fields)]
pub struct QueryRequest {
    pub sql: String,
    /// Values by name, or by position.
    #[cfg_attr(feature = "ts", ts(type = "{ [name: string]: JsonValue } | Array<JsonValue>", optional))]
    pub params: Option<Box<RawValue>>,
    pub pushdown: Option<bool>,
    /// The query runs only if its plan still has this fingerprint.
    pub fingerprint: Option<String>,
    /// The most rows that a preview gives.
    pub rows: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Failure {
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ResultColumn {
    pub name: String,
    #[serde(rename = "type")]
    #[cfg_attr(feature = "ts", ts(type = "string"))]
    pub ty: Type,
    pub nullable: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Param {
    pub name: String,
    #[serde(rename = "type")]
    #[cfg_attr(feature = "ts", ts(type = "string"))]
    pub ty: Type,
}

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Validation {
    pub valid: bool,
    pub diagnostics: Vec<Diagnostic>,
    pub columns: Vec<ResultColumn>,
    pub params: Vec<Param>,
}

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Explanation {
    #[serde(flatten)]
    pub validation: Validation,
    /// Null when the query is not valid.
    pub fingerprint: Option<String>,
    /// Each operation, after those that feed it.
    pub nodes: Vec<PlanNode>,
    pub requests: Vec<SourceRequest>,
    /// What DuckDB runs over `request_1`, `request_2` and so on. Null when one source does it all.
    pub local: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct PlanNode {
    pub operation: Operation,
    pub disposition: Disposition,
    pub reason: Reason,
    pub evidence: String,
    /// What would let it be pushed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub span: Span,
    /// The positions of the nodes that feed it. A shared CTE is a tree of its own.
    pub inputs: Vec<usize>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SourceRequest {
    pub source: String,
    pub language: String,
    /// The text sent, with placeholders for parameters and join keys.
    pub text: String,
    /// The requests whose join keys it accepts, by position. With too many keys, their test is `TRUE`.
    pub keys_from: Vec<usize>,
    /// The position of the topmost node that it runs. Those below that one are its own too.
    pub node: usize,
}

/// A type taken apart, for hosts that map it to one of their own.
#[derive(Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TypeShape {
    Scalar { name: String },
    List { element: Box<TypeShape> },
    Map { key: Box<TypeShape>, value: Box<TypeShape> },
    Struct { fields: Vec<FieldShape> },
}

#[derive(Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct FieldShape {
    pub name: String,
    pub shape: TypeShape,
}

impl From<&Type> for TypeShape {
    fn from(ty: &Type) -> Self {
        let inner = |ty: &Type| Box::new(Self::from(ty));
        let field = |field: &crate::Field| FieldShape { name: field.name.clone(), shape: (&field.ty).into() };
        match ty {
            Type::List(element) => Self::List { element: inner(element) },
            Type::Map(key, value) => Self::Map { key: inner(key), value: inner(value) },
            Type::Struct(fields) => Self::Struct { fields: fields.iter().map(field).collect() },
            Type::Decimal(..) => Self::Scalar { name: "decimal".into() },
            scalar => Self::Scalar { name: scalar.to_string() },
        }
    }
}

codes! {
    Operation {
        Scan = "Reads a table, a CTE or listed values.",
        Project = "Computes or picks columns.",
        Filter = "One condition.",
        Aggregate = "Groups rows and computes aggregates.",
        Join = "Pairs the rows of two inputs.",
        Sort = "Orders rows.",
        Limit = "Applies `LIMIT` and `OFFSET`.",
        Window = "Computes window functions.",
        Distinct = "Removes repeated rows.",
        Set = "`UNION`, `INTERSECT`, `EXCEPT` or a recursive CTE.",
    }
}

codes! {
    Disposition {
        Pushed = "The source runs it, exactly.",
        Partial = "The source returns a superset, which DuckDB checks again.",
        Residual = "DuckDB runs it.",
        Rejected = "The engine that was asked for cannot run it.",
    }
}

/// The TypeScript declarations of everything above.
#[cfg(feature = "ts")]
pub fn typescript() -> String {
    use ts_rs::TS;

    use crate::{catalog::*, diagnostic::*, editor::*};

    /// The JSON that `/v1/query` and `/v1/preview` stream.
    #[derive(TS)]
    #[expect(dead_code, reason = "the sidecar writes it piece by piece")]
    struct QueryResult {
        columns: Vec<ResultColumn>,
        #[ts(type = "Array<Array<JsonValue>>")]
        rows: (),
        truncated: bool,
        /// Present when a table's columns were judged from a sample of its rows.
        #[ts(optional)]
        sampled: Option<bool>,
    }

    let config = ts_rs::Config::new();
    macro_rules! declare {
        ($($ty:ty),*) => { [$(format!("{}export {}\n", <$ty>::docs().unwrap_or_default(), <$ty>::decl(&config))),*] };
    }
    let declarations = declare![
        Catalog,
        Source,
        SourceKind,
        Table,
        ForeignKey,
        Column,
        Collation,
        CollationClass,
        View,
        Span,
        Severity,
        Fix,
        Code,
        Diagnostic,
        Failure,
        PlannerOp,
        PlannerRequest,
        QueryRequest,
        QueryResult,
        ResultColumn,
        Param,
        Validation,
        Explanation,
        PlanNode,
        Operation,
        Disposition,
        Reason,
        SourceRequest,
        TypeShape,
        FieldShape,
        SymbolKind,
        Completions,
        Completion,
        Hover,
        SignatureHelp,
        SignatureLabel
    ];
    let json = "export type JsonValue = null | boolean | number | string | Array<JsonValue> | { [key: string]: JsonValue };\n";
    let text = format!(
        "// Generated from the Rust types by `make generate`. Do not edit.\n\n{json}\n{}",
        declarations.join("\n")
    );
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}
