//! Turns SQL text into [`ast`], rejecting by name whatever isoql does not run.
//!
//! Invariant: sqlparser's structs are taken apart with no `..`, so no clause is ever ignored.

pub mod ast;
pub mod data_type;
pub mod depth;
mod dialect;
mod errors;
mod keywords;
mod lower_call;
mod lower_expr;
mod lower_from;
mod lower_query;
mod pieces;
pub mod tokens;

pub use dialect::{Isoql, is_reserved, is_reserved_keyword};
pub use errors::explain as explain_error;
use rustc_hash::FxHashMap;
use sqlparser::{
    ast as sql,
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{self, Token, TokenWithSpan},
};
use tokens::{Mark, Places};

use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits,
    names::{self, Name},
};

pub struct Parsed {
    pub query: ast::Query,
    /// Every name in a `FROM` that is not a CTE's.
    pub tables: Vec<Vec<Name>>,
    /// How often each one-part name, folded, stands in a `FROM`.
    pub mentions: FxHashMap<String, usize>,
    /// Parameter names, in order of first appearance.
    pub params: Vec<String>,
    /// Faults that leave the rest of the query worth checking.
    pub diagnostics: Vec<Diagnostic>,
}

pub fn parse(text: &str) -> Result<Parsed, Diagnostic> {
    if text.len() > limits::SQL_BYTES {
        let message = format!("the SQL is {} bytes long, past the limit of 1 MiB", text.len());
        return Err(Diagnostic::at(Code::LimitExceeded, Span::default(), message));
    }
    let (mut tokens, places) = tokens::tokenize(text, &dialect::Isoql)?;
    depth::check(&tokens, &places)?;
    errors::check_statement(&tokens, &places)?;
    let params = name_params(&mut tokens, &places)?;
    keywords::free_names(&mut tokens);
    // Most queries are one piece, and need no copy of their tokens.
    let is_deep = tokens.iter().any(|token| tokens::level_of(token) > pieces::LEVELS);
    let mut parser =
        pieces::parser(if is_deep { tokens.clone() } else { std::mem::take(&mut tokens) }, &places);
    let query = match parse_to(&mut parser, Token::EOF) {
        Ok(query) => query,
        Err(error) => {
            let tokens = if is_deep {
                tokens
            } else {
                (0..=places.end()).map(|at| parser.token_at(at).clone()).collect()
            };
            return Err(errors::locate(&error, &parser, &tokens, &places));
        }
    };
    let mut lowering = Lowering {
        places,
        tokens,
        syntax_error: None,
        latest: Span::default(),
        ctes: FxHashMap::default(),
        depth: 0,
        tables: Vec::new(),
        mentions: FxHashMap::default(),
        diagnostics: Vec::new(),
    };
    let query = lowering.query(*query);
    let Lowering { tables, mentions, diagnostics, syntax_error, .. } = lowering;
    syntax_error.map_or(Ok(Parsed { query, tables, mentions, params, diagnostics }), Err)
}

fn parse_to(parser: &mut Parser, end: Token) -> Result<Box<sql::Query>, ParserError> {
    let query = parser.parse_query()?;
    while parser.consume_token(&Token::SemiColon) {}
    expect_end(parser, &end).map(|()| query)
}

fn expect_end(parser: &Parser, end: &Token) -> Result<(), ParserError> {
    match parser.peek_token_ref() {
        next if next.token == *end => Ok(()),
        next => parser.expected_ref("the next clause or the end of the query", next),
    }
}

/// Runs `work` in a stack frame of its own, so that a recursive caller's frame stays small.
#[inline(never)]
pub(crate) fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Strips each placeholder to its name, numbering `?` from 1, and lists the names.
fn name_params(tokens: &mut [TokenWithSpan], places: &Places) -> Result<Vec<String>, Diagnostic> {
    let (mut names, mut seen, mut style) = (Vec::new(), rustc_hash::FxHashSet::default(), None);
    for (index, token) in tokens.iter_mut().enumerate() {
        let Token::Placeholder(written) = &mut token.token else { continue };
        let fault = |code, message: &str| Err(Diagnostic::at(code, places.span(index), message));
        let this_style = match (written.as_str(), written[1..].parse::<u32>()) {
            ("?", _) => "?",
            ("$", _) | (_, Ok(0)) => return fault(Code::SyntaxError, "write a parameter as :name, $1 or ?"),
            (_, Ok(_)) => "$1",
            _ => ":name",
        };
        if *style.get_or_insert(this_style) != this_style {
            return fault(Code::ParameterConflict, "a query takes one style of parameter: :name, $1 or ?");
        }
        *written = if this_style == "?" { (names.len() + 1).to_string() } else { written[1..].to_owned() };
        if seen.insert(written.clone()) {
            names.push(written.clone());
        }
    }
    if style == Some("$1") {
        names.sort_by_key(|name| name.parse::<u32>().ok());
    }
    Ok(names)
}

/// The walk from sqlparser's tree to ours.
struct Lowering<'a> {
    places: Places<'a>,
    /// For the pieces that are still to be parsed, and the first fault in one.
    tokens: Vec<TokenWithSpan>,
    syntax_error: Option<Diagnostic>,
    /// The last token seen, which places the nodes that hold no token of their own.
    latest: Span,
    /// How many CTEs in scope have each folded name.
    ctes: FxHashMap<String, usize>,
    /// Levels of set operations around the current one.
    depth: usize,
    tables: Vec<Vec<Name>>,
    mentions: FxHashMap<String, usize>,
    diagnostics: Vec<Diagnostic>,
}

impl Lowering<'_> {
    fn span(&mut self, span: tokenizer::Span) -> Span {
        self.latest = self.places.locate(span).unwrap_or(self.latest);
        self.latest
    }

    fn name(&mut self, sql::Ident { value, quote_style, span }: sql::Ident) -> Name {
        let span = self.span(span);
        if quote_style == Some('`') {
            let fault = Diagnostic::at(Code::OtherDialect, span, "backticks are MySQL's way to quote a name");
            self.diagnostics.push(fault.help("use double quotes").fix(span, names::spelled(&value)));
        }
        Name { text: value, quoted: matches!(quote_style, Some('"' | '\'')), span }
    }

    fn path(&mut self, sql::ObjectName(parts): sql::ObjectName) -> Vec<Name> {
        let part = |part| match part {
            sql::ObjectNamePart::Identifier(ident) => self.name(ident),
            sql::ObjectNamePart::Function(function) => self.name(function.name),
        };
        parts.into_iter().map(part).collect()
    }

    /// The next place where a keyword stands, for a clause that holds no token of its own.
    fn keyword(&self, keywords: &[Keyword]) -> Span {
        let wanted = |mark| matches!(mark, Mark::Word(keyword) if keywords.contains(&keyword));
        let after = self.places.next(self.latest, wanted);
        let before =
            || (0..self.places.after(self.latest)).rev().find(|&index| wanted(self.places.mark(index)));
        let index = if after < self.places.end() { Some(after) } else { before() };
        index.map_or(self.latest, |index| self.places.span(index))
    }

    fn unsupported(&mut self, span: Span, what: &str) {
        self.diagnostics.push(Diagnostic::at(Code::Unsupported, span, format!("{what} is not supported")));
    }

    /// Rejects each clause that is present, underlining its keyword.
    fn reject(&mut self, clauses: &[(bool, Keyword, &str)]) {
        for &(_, keyword, what) in clauses.iter().filter(|(present, ..)| *present) {
            self.unsupported(self.keyword(&[keyword]), what);
        }
    }
}
