//! Parses deeply nested SQL a piece at a time.
//!
//! sqlparser takes about 7 KB of a browser's 1 MB stack for each level of nesting. So whatever starts
//! `LEVELS` below the top of a piece becomes a stub, which lowering parses when it gets there.

use sqlparser::{
    ast::{self as sql, Expr, SetExpr, Value},
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{Token, TokenWithSpan},
};

use super::{
    Lowering,
    dialect::Isoql,
    errors,
    tokens::{Mark, Places, index_of, level_of},
};

pub const LEVELS: u64 = 16;
/// No parameter has either name.
const QUERY_STUB: &str = " query";
const VALUE_STUB: &str = " value";

/// A parser of some tokens, with the subqueries that lie too deep in them cut out.
pub fn parser(tokens: Vec<TokenWithSpan>, places: &Places) -> Parser<'static> {
    let deepest = level_of(&tokens[0]) + LEVELS;
    let mut kept = tokens;
    if kept.iter().any(|token| level_of(token) > deepest) {
        let mut rest = std::mem::take(&mut kept).into_iter().peekable();
        while let Some(token) = rest.next() {
            let (open, is_deep) =
                (index_of(&token), token.token == Token::LParen && level_of(&token) >= deepest);
            kept.push(token);
            if is_deep
                && places.partner(open) > open
                && matches!(places.mark(open + 1), Mark::Word(Keyword::SELECT | Keyword::WITH))
            {
                let inside =
                    std::iter::from_fn(|| rest.next_if(|next| index_of(next) < places.partner(open)));
                let span = sqlparser::tokenizer::Span::union_iter(inside.map(|token| token.span));
                kept.extend(
                    [Token::make_keyword("SELECT"), Token::Placeholder(QUERY_STUB.into())]
                        .map(|token| TokenWithSpan::new(token, span)),
                );
            }
        }
    }
    // One level of nesting takes up to four of the parser's.
    Parser::new(&Isoql).with_recursion_limit(8 * LEVELS as usize).with_tokens_with_locations(kept)
}

/// Passes over a bracket, a call or a `CASE` that lies too deep, and gives the stub for it.
pub fn skip_value(parser: &mut Parser) -> Option<Expr> {
    use Keyword::*;
    let (first, level) = (parser.peek_token_ref(), level_of(parser.peek_token_ref()));
    if level < level_of(parser.token_at(0)) + LEVELS {
        return None;
    }
    let opening = match &first.token {
        Token::Word(word) if matches!(word.keyword, NOT | INTERVAL) => return None,
        Token::Word(word) if word.keyword != CASE => 1,
        _ => 0,
    };
    let is_inside = |ahead: &usize| level_of(parser.peek_nth_token_ref(*ahead)) > level;
    let closing = opening + 1 + (opening + 1..).take_while(is_inside).count();
    let continues = match &parser.peek_nth_token_ref(closing + 1).token {
        Token::Word(word) => matches!(word.keyword, OVER | FILTER | WITHIN | IGNORE | RESPECT),
        next => matches!(next, Token::SingleQuotedString(_)),
    };
    let last = parser.peek_nth_token_ref(closing);
    if closing == opening + 1 || continues || last.token == Token::EOF {
        return None;
    }
    let span = first.span.union(&last.span);
    (0..=closing).for_each(|_| parser.advance_token());
    Some(Expr::Value(Value::Placeholder(VALUE_STUB.into()).with_span(span)))
}

fn stub(expr: &Expr, name: &str) -> Option<sqlparser::tokenizer::Span> {
    match expr {
        Expr::Value(sql::ValueWithSpan { value: Value::Placeholder(own), span }) if own == name => {
            Some(*span)
        }
        _ => None,
    }
}

impl Lowering<'_> {
    /// Replaces a stub with what it stands for.
    #[inline(never)]
    pub(super) fn expand_value(&mut self, expr: &mut Expr) {
        if let Some(parsed) = stub(expr, VALUE_STUB).and_then(|span| self.piece(span, Parser::parse_expr)) {
            *expr = parsed;
        }
    }

    #[inline(never)]
    pub(super) fn expand_query(&mut self, query: &mut sql::Query) {
        if let SetExpr::Select(select) = &*query.body
            && let [sql::SelectItem::UnnamedExpr(only)] = &select.projection[..]
            && let Some(parsed) =
                stub(only, QUERY_STUB).and_then(|span| self.piece(span, Parser::parse_query))
        {
            *query = *parsed;
        }
    }

    fn piece<T>(
        &mut self,
        span: sqlparser::tokenizer::Span,
        parse: fn(&mut Parser<'static>) -> Result<T, ParserError>,
    ) -> Option<T> {
        // The token after the piece is what a fault at its end is blamed on.
        let (first, after) = (span.start.line as usize - 1, span.end.line as usize);
        let mut piece = self.tokens[first..=after].to_vec();
        piece[after - first].token = Token::EOF;
        let mut parser = parser(piece, &self.places);
        let parsed =
            parse(&mut parser).and_then(|parsed| super::expect_end(&parser, &Token::EOF).map(|()| parsed));
        parsed
            .map_err(|error| {
                self.syntax_error
                    .get_or_insert_with(|| errors::locate(&error, &parser, &self.tokens, &self.places))
            })
            .ok()
    }
}
