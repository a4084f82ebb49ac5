//! Errors and warnings, each with a stable code and the place that it is about.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A range of the SQL text, in UTF-16 units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The same range in bytes of `sql`.
    pub fn bytes(self, sql: &str) -> std::ops::Range<usize> {
        let byte_at = |units: u32| {
            let mut seen = 0;
            let mut characters = sql.char_indices();
            let found = characters.find(|(_, c)| {
                seen += c.len_utf16() as u32;
                seen > units
            });
            found.map_or(sql.len(), |(byte, _)| byte)
        };
        byte_at(self.start)..byte_at(self.end)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// Replacing `span` with `text` repairs the fault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Fix {
    pub span: Span,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Absent when the fault is not in the SQL text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// Alternatives: apply one.
    #[serde(default)]
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity(),
            message: message.into(),
            help: None,
            span: None,
            fixes: Vec::new(),
        }
    }

    pub fn at(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::new(code, message) }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn fix(mut self, span: Span, text: impl Into<String>) -> Self {
        self.fixes.push(Fix { span, text: text.into() });
        self
    }

    pub(crate) fn did_you_mean(self, span: Span, text: String) -> Self {
        self.help(format!("did you mean {text}?")).fix(span, text)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Declares an enum of stable snake_case codes, each with the sentence that the manual prints.
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "ts", derive(ts_rs::TS))]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => $meaning,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    };
}
pub(crate) use codes;

codes! {
    /// The kind of a diagnostic.
    Code {
        SyntaxError = "The text is not SQL that isoql can parse.",
        OtherDialect = "The spelling belongs to another database, such as `TOP` or backticks.",
        ReadOnly = "The statement would write, lock or change a setting.",
        MultipleStatements = "The text holds more than one statement.",
        Unsupported = "The construct is valid SQL that isoql does not run. The message names it.",
        LimitExceeded = "The query is past a size or nesting limit. The message names the limit.",
        UnknownTable = "No table, view, CTE or alias has this name.",
        AmbiguousTable = "Several tables have this name. The help lists them.",
        UnknownColumn = "No column in scope has this name.",
        AmbiguousColumn = "Several columns in scope have this name. The help lists them.",
        UnknownField = "The struct has no such field, or the value has no fields.",
        UnknownFunction = "No function has this name.",
        UnknownType = "No type has this name, or its precision is out of range.",
        UnknownWindow = "The `WINDOW` clause defines no window of this name.",
        DuplicateName = "An alias, CTE, window or struct field is declared twice.",
        WrongArguments = "No signature of the function takes these arguments. The help lists them.",
        TypeMismatch = "The types cannot be compared or combined, or a clause needs another type.",
        InvalidCast = "There is no cast between the two types.",
        InvalidLiteral = "The literal is not a value of the type that its place needs.",
        ColumnCount = "A subquery, row, alias list or set operation has the wrong number of columns.",
        UngroupedColumn = "A column is neither in `GROUP BY` nor inside an aggregate.",
        MisplacedFunction = "An aggregate, window function or `UNNEST` stands where it cannot be computed.",
        InvalidWindow = "A window's frame or ordering cannot be used.",
        InvalidOrdering = "An `ORDER BY` or `GROUP BY` item is out of range, or not in a `DISTINCT` select list.",
        InvalidRecursion = "A recursive CTE is not of the form `anchor UNION [ALL] step`.",
        InvalidView = "A view's own SQL is not valid.",
        ParameterConflict = "A parameter's uses call for different types, or parameter styles are mixed.",
        NullComparison = "A comparison with `NULL` is never true.",
        InexactFloatComparison = "A float32 value is compared with a number that float32 cannot hold.",
        NullableNotIn = "`NOT IN` keeps no rows once its list holds a NULL.",
        AccidentalCrossJoin = "No condition connects a table in `FROM` to the others.",
        SampledSchema = "A table's columns and types were judged from only some of its rows.",
        InvalidCatalog = "The catalog or DDL cannot be read.",
        InvalidParameter = "A parameter's value is missing, unknown or does not fit its type.",
        InvalidConfig = "The configuration cannot be used.",
        BadRequest = "The request is malformed.",
        Unauthorized = "The bearer token is missing or wrong.",
        Forbidden = "The request's `Host` or `Origin` is not allowed.",
        PlanChanged = "The plan no longer has the fingerprint that the request gave.",
        SchemaChanged = "A table changed while it was being read. Running the query again uses its new columns.",
        SourceUnavailable = "A file is missing, or a database cannot be reached.",
        SourceFailed = "A database refused or abandoned a query.",
        InvalidData = "A stored value cannot be read exactly. The message gives its place.",
        QueryFailed = "Computing the result raised an error, such as an overflow or a failed cast.",
        Timeout = "A source did not answer within its `timeout`.",
        Internal = "A fault in isoql or in its surroundings, such as a full disk.",
    }
}

impl Code {
    pub fn severity(self) -> Severity {
        match self {
            Code::NullComparison
            | Code::InexactFloatComparison
            | Code::NullableNotIn
            | Code::SampledSchema
            | Code::AccidentalCrossJoin => Severity::Warning,
            _ => Severity::Error,
        }
    }
}
