//! How tokens are written side by side on one line.

use std::borrow::Cow;

use sqlparser::keywords::Keyword;

use super::{
    keywords,
    lexeme::{Kind, Lexeme, lex},
};

pub fn spelling<'a>(lexeme: &Lexeme<'a>) -> Cow<'a, str> {
    if lexeme.kind == Kind::Keyword { lexeme.text.to_ascii_uppercase().into() } else { lexeme.text.into() }
}

pub fn has_space_before(lexemes: &[Lexeme], at: usize) -> bool {
    let Some(previous) = lexemes.get(at.wrapping_sub(1)) else { return false };
    let own = &lexemes[at];
    let is_sign = matches!(previous.text, "-" | "+" | "~")
        && lexemes.get(at.wrapping_sub(2)).is_none_or(|earlier| !earlier.ends_operand());
    match (previous.kind, own.kind) {
        (Kind::Open, _) | (_, Kind::Close | Kind::Comma | Kind::Semicolon) => false,
        // `[a :b]` has a parameter, and `[a:b]` does not.
        _ if previous.text == ":" || own.text == ":" => !own.gap.is_empty(),
        // `1 .a` is not `1.a`.
        (Kind::Number, Kind::Dot) | (Kind::Dot, Kind::Number) => true,
        (Kind::Dot, _) | (_, Kind::Dot) => false,
        _ if previous.text == "::" || own.text == "::" => false,
        // `- -1` is not a comment.
        (_, kind) if is_sign => kind == Kind::Operator,
        (Kind::Keyword, Kind::Open) => !matches!(previous.word, Keyword::CAST | Keyword::TRY_CAST),
        (_, Kind::Open) if own.text == "[" => !previous.ends_operand(),
        (Kind::Name | Kind::Quoted, Kind::Open) => own.text == "{",
        _ => true,
    }
}

/// The name of a result column that has no alias: its expression as the formatter spells it, so that
/// formatting renames nothing.
pub fn heading(expr: &str) -> String {
    const MOST_TOKENS: usize = 60;
    let mut lexemes = lex(expr);
    lexemes.retain(|lexeme| lexeme.kind != Kind::Comment);
    keywords::mark(&mut lexemes);
    let mut text = String::new();
    for (at, lexeme) in lexemes.iter().enumerate().take(MOST_TOKENS) {
        text.extend(has_space_before(&lexemes, at).then_some(' '));
        text.push_str(&spelling(lexeme));
    }
    text
}
