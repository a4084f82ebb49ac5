//! Frees words that sqlparser always takes for keywords, and that tables often use as names.

use sqlparser::{
    keywords::Keyword,
    tokenizer::{Token, TokenWithSpan},
};

use crate::value::Interval;

/// Makes each such word a plain name, unless the tokens around it are those of its clause.
pub fn free_names(tokens: &mut [TokenWithSpan]) {
    use Keyword::*;
    for at in 0..tokens.len() {
        let Token::Word(word) = &tokens[at].token else { continue };
        let token = |offset: isize| {
            tokens.get(at.wrapping_add_signed(offset)).map_or(&Token::EOF, |token| &token.token)
        };
        let is = |offset, keyword| matches!(token(offset), Token::Word(word) if word.keyword == keyword);
        let is_unit = |offset| matches!(token(offset), Token::Word(word) if word.value.len() > 2 && Interval::unit(&word.value.to_lowercase()).is_some());
        let is_keyword = match word.keyword {
            TOP => {
                matches!(token(1), Token::Number(..) | Token::LParen) && (is(-1, SELECT) || is(-1, DISTINCT))
            }
            TRIM | EXTRACT | SUBSTRING => *token(1) == Token::LParen,
            SORT | CLUSTER | DISTRIBUTE | CONNECT => is(1, BY),
            VIEW => is(-1, LATERAL),
            SAMPLE => is(-1, USING),
            EXCLUDE => *token(-1) == Token::Mul,
            INTERVAL => match token(1) {
                Token::SingleQuotedString(_) | Token::Number(..) | Token::Placeholder(_) | Token::LParen => {
                    true
                }
                Token::Minus => is_unit(3),
                Token::Word(_) => is_unit(2) && !is(1, AS),
                _ => false,
            },
            _ => true,
        };
        if let (false, Token::Word(word)) = (is_keyword, &mut tokens[at].token) {
            word.keyword = NoKeyword;
        }
    }
}
