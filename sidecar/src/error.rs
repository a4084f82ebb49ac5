//! The one error type: diagnostics, as every front reports them.

use std::fmt;

use isoql_planner::{Code, Diagnostic};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error {
    /// Never empty.
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) recovery: Recovery,
}

/// What might let the work succeed, provided that no row has been given out yet.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Recovery {
    None,
    /// A pooled connection was dead.
    Reconnect,
    /// An unconstrained decimal has more places than the catalog gives it.
    WidenDecimals,
    /// A document does not fit the columns that were inferred.
    InferAgain,
    /// The catalog was out of date.
    Replan,
    /// A file was judged by its head.
    WithoutSample,
    /// The source cannot hold a value that DuckDB can.
    WithoutPushdown,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Diagnostic::new(code, message).into()
    }

    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string())
    }

    pub(crate) fn cancelled() -> Self {
        Self::internal("the query was cancelled")
    }

    pub(crate) fn changed(what: impl fmt::Display) -> Self {
        Self::new(Code::SchemaChanged, format!("{what} changed while it was being read"))
            .help("run the query again")
            .recover(Recovery::Replan)
    }

    /// A preview that judged a file by its head is run again on any fault in the data, so none shows this.
    pub(crate) fn needs_every_row() -> Self {
        Self::new(Code::InvalidData, "the query reads past the part of the file that was examined")
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostics[0].help = Some(help.into());
        self
    }

    pub(crate) fn recover(self, recovery: Recovery) -> Self {
        Self { recovery, ..self }
    }

    /// The code of its first error.
    pub fn code(&self) -> Code {
        self.diagnostics
            .iter()
            .find(|diagnostic| diagnostic.is_error())
            .map_or(Code::Internal, |first| first.code)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, recovery: Recovery::None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        f.write_str(&errors.map(|error| error.message.as_str()).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Error {}
