//! Syntax errors in our own words: the right token, and a fix where the intent is plain.

use sqlparser::{
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{Token, TokenWithSpan},
};

use super::{
    dialect, pieces,
    tokens::{Mark, Places, index_of, lower_first},
};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits, names,
};

const CLAUSES: &[&str] = &[
    "SELECT", "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "JOIN", "UNION", "DISTINCT",
    "WITH",
];

/// Accepts one statement that starts as a query does.
pub fn check_statement(tokens: &[TokenWithSpan], places: &Places) -> Result<(), Diagnostic> {
    use Keyword::*;
    let written = places.text(places.span(0)).to_uppercase();
    let first = |code, message: String| Err(Diagnostic::at(code, places.span(0), message));
    match places.mark(0) {
        Mark::Word(
            INSERT | UPDATE | DELETE | MERGE | REPLACE | CREATE | DROP | ALTER | TRUNCATE | COPY | GRANT
            | REVOKE | SET | RESET | ATTACH | DETACH | INSTALL | LOAD | PRAGMA | CALL | EXECUTE | VACUUM
            | ANALYZE | BEGIN | START | COMMIT | ROLLBACK | LOCK | USE | COMMENT | EXPORT | RENAME | PREPARE,
        ) => {
            return first(
                Code::ReadOnly,
                format!("{written} is not allowed: isoql is read-only and runs only queries"),
            );
        }
        Mark::Word(EXPLAIN | DESCRIBE | DESC | SHOW | PIVOT | UNPIVOT | TABLE) => {
            return first(
                Code::Unsupported,
                format!("{written} is not supported: a statement must be a SELECT"),
            );
        }
        _ if tokens.iter().all(|token| matches!(token.token, Token::SemiColon | Token::EOF)) => {
            return first(Code::SyntaxError, "the query is empty".to_owned());
        }
        _ => {}
    }
    let mut rest = tokens.iter().enumerate().skip_while(|(_, token)| token.token != Token::SemiColon);
    match rest.find(|(_, token)| !matches!(token.token, Token::SemiColon | Token::EOF)) {
        Some((index, _)) => {
            let span = places.span(index).to(places.span(places.end()));
            Err(Diagnostic::at(
                Code::MultipleStatements,
                span,
                "multiple statements are not allowed: send one query",
            ))
        }
        None => Ok(()),
    }
}

/// The message without its position, and the index of the token that it blames.
fn split(error: &ParserError, fallback: usize) -> (&str, usize) {
    let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
        return ("", fallback);
    };
    let located = text.rsplit_once(" at Line: ").and_then(|(message, position)| {
        Some((message, position.split(',').next()?.parse::<usize>().ok()?.checked_sub(1)?))
    });
    located.unwrap_or((text, fallback))
}

/// Finds the fault behind a failed parse.
///
/// When a subquery does not parse, sqlparser tries the brackets as something else and reports that
/// attempt. Parsing the subquery alone gets further, to the real fault.
pub fn locate(error: &ParserError, parser: &Parser, tokens: &[TokenWithSpan], places: &Places) -> Diagnostic {
    let (mut error, mut stopped) = (error.clone(), index_of(parser.peek_token_ref()));
    let opens_query =
        |open: &usize| matches!(places.mark(open + 1), Mark::Word(Keyword::SELECT | Keyword::WITH));
    let mut tried = None;
    loop {
        let at = split(&error, stopped).1;
        let mut enclosing = std::iter::successors(places.parent(at), |&open| places.parent(open));
        let Some(open) = enclosing.find(opens_query).filter(|open| Some(*open) > tried) else { break };
        let close = Some(places.partner(open)).filter(|close| *close > open).unwrap_or(places.end());
        let mut inner = pieces::parser(tokens[open + 1..=close].to_vec(), places);
        match super::parse_to(&mut inner, Token::RParen) {
            Err(deeper) if split(&deeper, 0).1 >= at => {
                (error, stopped) = (deeper, index_of(inner.peek_token_ref()))
            }
            _ => break,
        }
        tried = Some(open);
    }
    let at = split(&error, stopped).1.min(places.end());
    with_hint(explain(&error, stopped, places), at, tokens, places)
}

/// Words a parser error. `stopped` is the token to blame if the error names none.
pub fn explain(error: &ParserError, stopped: usize, places: &Places) -> Diagnostic {
    let (message, at) = split(error, stopped);
    let at_end = at >= places.end();
    let span = places.span(if at_end { places.end().saturating_sub(1) } else { at });
    if matches!(error, ParserError::RecursionLimitExceeded) {
        let message = format!("the query is nested past the limit of {} levels", limits::NESTING);
        return Diagnostic::at(Code::LimitExceeded, span, message);
    }
    let expected = message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found"));
    let message = match expected {
        Some((expected, _)) => {
            let expected = match expected {
                _ if expected.starts_with("SELECT, VALUES") => "SELECT",
                _ if expected.starts_with("[NOT] NULL") => "NULL, TRUE, FALSE or DISTINCT FROM",
                "identifier" => "a name",
                other => other,
            };
            let found: String = places.text(span).chars().take(40).collect();
            match at_end {
                true => format!("expected {expected}, but the text ends after {found}"),
                false => format!("expected {expected}, but found {found}"),
            }
        }
        None => lower_first(message),
    };
    Diagnostic::at(Code::SyntaxError, span, message)
}

fn with_hint(fault: Diagnostic, at: usize, tokens: &[TokenWithSpan], places: &Places) -> Diagnostic {
    if fault.code != Code::SyntaxError {
        return fault;
    }
    let word = |index: usize| match &tokens[index].token {
        Token::Word(word) if word.quote_style.is_none() => Some(word),
        _ => None,
    };
    // The parser knows other databases' forms of these, and its complaint would mislead.
    let statement = (0..=at).rev().take(12).filter(|index| places.parent(*index) == places.parent(at));
    for index in statement.take_while(|index| {
        *index == at || !matches!(places.mark(*index), Mark::Word(Keyword::SELECT | Keyword::WHERE))
    }) {
        let written = word(index).map(|word| word.value.to_uppercase()).unwrap_or_default();
        let is_sample = written == "USING"
            && word((index + 1).min(places.end())).is_some_and(|next| next.keyword == Keyword::SAMPLE);
        let what = match written.as_str() {
            "ASOF" => "ASOF JOIN",
            "EXCLUDE" if index == at && places.parent(at).is_some() => "EXCLUDE in a window's frame",
            _ if is_sample || written == "TABLESAMPLE" => "sampling",
            _ => continue,
        };
        return Diagnostic::at(Code::Unsupported, places.span(index), format!("{what} is not supported"));
    }
    // A misspelt keyword passes for an alias, so the parser stops up to two tokens later.
    for index in at.saturating_sub(2)..=at {
        let unknown =
            word(index).filter(|word| !dialect::is_reserved_keyword(word.keyword) && word.value.len() > 3);
        let near = |clause: &&&str| {
            unknown.is_some_and(|w| strsim::osa_distance(&w.value.to_uppercase(), clause) == 1)
        };
        let in_place_of_name = index > 0
            && matches!(places.mark(index - 1), Mark::Word(Keyword::FROM | Keyword::JOIN | Keyword::AS));
        if let Some(clause) = CLAUSES.iter().find(near).filter(|_| !in_place_of_name) {
            let span = places.span(index);
            let message = format!("{} is not a keyword", places.text(span));
            return Diagnostic::at(Code::SyntaxError, span, message).did_you_mean(span, (*clause).to_owned());
        }
    }
    let span = places.span(at);
    let previous = at.checked_sub(1).map(|index| &tokens[index].token);
    let ends_list = matches!(places.mark(at), Mark::Close) || at == places.end();
    let reserved = word(at).filter(|word| dialect::is_reserved_keyword(word.keyword));
    let next = tokens.get(at + 1).map(|token| &token.token);
    if let Some(word) = reserved.filter(|_| matches!(next, Some(Token::Comma | Token::Eq) | None)) {
        let help = format!("{} is a keyword; as a name it needs double quotes", word.value);
        fault.help(help).fix(span, names::double_quoted(&word.value))
    } else if previous == Some(&Token::Comma) && (ends_list || reserved.is_some()) {
        fault.help("remove the comma before it").fix(places.span(at - 1), "")
    } else if at == places.end() && places.parent(at).is_some_and(|open| tokens[open].token == Token::LParen)
    {
        fault.help("a parenthesis is still open").fix(Span { start: span.end, end: span.end }, ")")
    } else {
        fault
    }
}
