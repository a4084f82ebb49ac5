//! What each token of a text is, for a terminal that colours it.

use super::{
    keywords,
    lexeme::{Kind, lex},
};
use crate::diagnostic::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Highlight {
    Keyword,
    Text,
    Number,
    Parameter,
    Comment,
    /// A quote that is never closed, or a stray character.
    Broken,
    /// The semicolon after a statement.
    End,
    Other,
}

/// In the order of the text.
pub fn highlights(sql: &str) -> Vec<(Span, Highlight)> {
    let (comments, mut code): (Vec<_>, Vec<_>) =
        lex(sql).into_iter().partition(|lexeme| lexeme.kind == Kind::Comment);
    keywords::mark(&mut code);
    let highlight = |kind| match kind {
        Kind::Keyword => Highlight::Keyword,
        Kind::Text => Highlight::Text,
        Kind::Number => Highlight::Number,
        Kind::Param => Highlight::Parameter,
        Kind::Comment => Highlight::Comment,
        Kind::Broken => Highlight::Broken,
        Kind::Semicolon => Highlight::End,
        _ => Highlight::Other,
    };
    let mut found: Vec<_> =
        code.iter().chain(&comments).map(|lexeme| (lexeme.span, highlight(lexeme.kind))).collect();
    found.sort_by_key(|(span, _)| span.start);
    found
}
