//! Tokenises SQL, and remembers where each token stands so that any node can get an exact span.
//!
//! sqlparser's spans are lines and columns, and many nodes have none. Each token handed to the parser
//! therefore carries its own index as its line and its nesting as its column, and a node's span is grown from the tokens
//! inside it to the brackets and keywords around them.

use sqlparser::{
    dialect::Dialect,
    keywords::Keyword,
    tokenizer::{self, Location, Token, TokenWithSpan, Tokenizer},
};

use crate::diagnostic::{Code, Diagnostic, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Open,
    Close,
    Word(Keyword),
    Other,
}

struct Place {
    span: Span,
    bytes: (u32, u32),
    mark: Mark,
    /// The opening bracket around this token.
    parent: Option<u32>,
    /// For a bracket, the other one of its pair.
    partner: u32,
}

pub struct Places<'a> {
    sql: &'a str,
    places: Vec<Place>,
}

/// Turns the tokeniser's lines and columns, which only grow, into offsets.
pub struct Cursor<'a> {
    rest: std::str::Chars<'a>,
    location: (u64, u64),
    units: u32,
    bytes: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(sql: &'a str) -> Self {
        Self { rest: sql.chars(), location: (1, 1), units: 0, bytes: 0 }
    }

    /// The offset in UTF-16 units, and in bytes.
    pub fn seek(&mut self, to: Location) -> (u32, u32) {
        while self.location < (to.line, to.column) {
            let Some(c) = self.rest.next() else { break };
            self.location =
                if c == '\n' { (self.location.0 + 1, 1) } else { (self.location.0, self.location.1 + 1) };
            self.units += c.len_utf16() as u32;
            self.bytes += c.len_utf8() as u32;
        }
        (self.units, self.bytes)
    }
}

/// The tokens without white space and comments, ending in `EOF`.
pub fn tokenize<'a>(
    sql: &'a str,
    dialect: &dyn Dialect,
) -> Result<(Vec<TokenWithSpan>, Places<'a>), Diagnostic> {
    let mut cursor = Cursor::new(sql);
    let mut raw = Vec::with_capacity(sql.len() / 3);
    if let Err(error) = Tokenizer::new(dialect, sql).tokenize_with_location_into_buf(&mut raw) {
        let start = cursor.seek(raw.last().map_or(Location::new(1, 1), |token| token.span.end)).0;
        let end = start + cursor.rest.take_while(|c| *c != '\n').map(|c| c.len_utf16() as u32).sum::<u32>();
        return Err(Diagnostic::at(Code::SyntaxError, Span { start, end }, lower_first(&error.message)));
    }
    raw.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let mut raw = without_isnull(raw).into_iter().peekable();
    let (mut tokens, mut places) = (Vec::<TokenWithSpan>::with_capacity(raw.len() + 1), Vec::<Place>::new());
    let (mut open, mut level) = (Vec::<u32>::new(), 0u64);
    while let Some(TokenWithSpan { mut token, mut span }) = raw.next() {
        // In `list[a:b]` and `{'k':v}` a colon after an operand is punctuation.
        let separates = || {
            open.last().is_some_and(|&at| tokens[at as usize].token != Token::LParen)
                && tokens.last().is_some_and(|previous| ends_operand(&previous.token))
        };
        if token == Token::Colon && !separates() {
            let named =
                |next: &TokenWithSpan| matches!(&next.token, Token::Word(w) if w.quote_style.is_none());
            if let Some(name) = raw.next_if(|next| next.span.start == span.end && named(next)) {
                (token, span.end) = (Token::Placeholder(format!(":{}", name.token)), name.span.end);
            }
        }
        let index = places.len() as u32;
        let (start, end) = (cursor.seek(span.start), cursor.seek(span.end));
        let mark = match &token {
            Token::LParen | Token::LBracket | Token::LBrace => Mark::Open,
            Token::RParen | Token::RBracket | Token::RBrace => Mark::Close,
            Token::Word(word) => Mark::Word(word.keyword),
            _ => Mark::Other,
        };
        let partner = if mark == Mark::Close { open.pop().unwrap_or(index) } else { index };
        let (span, bytes) = (Span { start: start.0, end: end.0 }, (start.1, end.1));
        places.push(Place { span, bytes, mark, parent: open.last().copied(), partner });
        places[partner as usize].partner = index;
        if mark == Mark::Open {
            open.push(index);
        }
        let is_keyword = |keyword| {
            mark == Mark::Word(keyword)
                && tokens.last().is_none_or(|previous| previous.token != Token::Period)
        };
        let (opens, closes) = (
            mark == Mark::Open || is_keyword(Keyword::CASE),
            mark == Mark::Close || is_keyword(Keyword::END),
        );
        level = level.saturating_sub(closes.into());
        tokens.push(numbered(plain_string(token), index, level));
        level += u64::from(opens);
    }
    let (units, bytes) = places.last().map_or((0, 0), |last| (last.span.end, last.bytes.1));
    let partner = places.len() as u32;
    tokens.push(numbered(Token::EOF, partner, 0));
    let span = Span { start: units, end: units };
    places.push(Place {
        span,
        bytes: (bytes, bytes),
        mark: Mark::Other,
        parent: open.last().copied(),
        partner,
    });
    Ok((tokens, Places { sql, places }))
}

/// `x ISNULL` is `x IS NULL`. The parser would take it for an alias, and test nothing.
fn without_isnull(mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let is_isnull = |token: &Token| matches!(token, Token::Word(w) if w.quote_style.is_none() && w.value.eq_ignore_ascii_case("isnull"));
    if !tokens.iter().any(|token| is_isnull(&token.token)) {
        return tokens;
    }
    let mut rest = std::mem::take(&mut tokens).into_iter().peekable();
    while let Some(token) = rest.next() {
        let follows_value = tokens.last().is_some_and(|previous: &TokenWithSpan| match &previous.token {
            Token::Word(word) => {
                word.keyword == Keyword::END
                    || !super::dialect::is_reserved_keyword(word.keyword) && word.keyword != Keyword::BY
            }
            other => ends_operand(other),
        });
        if is_isnull(&token.token)
            && follows_value
            && rest.peek().is_none_or(|next| next.token != Token::LParen)
        {
            tokens
                .extend(["IS", "NULL"].map(|word| TokenWithSpan::new(Token::make_keyword(word), token.span)));
        } else {
            tokens.push(token);
        }
    }
    tokens
}

fn ends_operand(token: &Token) -> bool {
    use Token::*;
    matches!(
        token,
        Word(_) | Number(..) | SingleQuotedString(_) | Placeholder(_) | RParen | RBracket | RBrace
    )
}

fn plain_string(token: Token) -> Token {
    match token {
        Token::EscapedStringLiteral(text)
        | Token::NationalStringLiteral(text)
        | Token::UnicodeStringLiteral(text) => Token::SingleQuotedString(text),
        Token::DollarQuotedString(quoted) => Token::SingleQuotedString(quoted.value),
        other => other,
    }
}

pub fn index_of(token: &TokenWithSpan) -> usize {
    (token.span.start.line as usize).saturating_sub(1)
}

/// How many brackets and `CASE`s are around a token.
pub fn level_of(token: &TokenWithSpan) -> u64 {
    token.span.start.column.saturating_sub(1)
}

fn numbered(token: Token, index: u32, level: u64) -> TokenWithSpan {
    let location = Location::new(u64::from(index) + 1, level + 1);
    TokenWithSpan::new(token, tokenizer::Span::new(location, location))
}

pub fn lower_first(message: &str) -> String {
    let mut characters = message.chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}

impl<'a> Places<'a> {
    fn place(&self, index: usize) -> &Place {
        &self.places[index.min(self.end())]
    }

    /// The index of `EOF`.
    pub fn end(&self) -> usize {
        self.places.len() - 1
    }

    pub fn span(&self, index: usize) -> Span {
        self.place(index).span
    }

    pub fn mark(&self, index: usize) -> Mark {
        self.place(index).mark
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.place(index).parent.map(|parent| parent as usize)
    }

    pub fn partner(&self, index: usize) -> usize {
        self.place(index).partner as usize
    }

    /// The span of a token that the parser kept, unless the parser made it up.
    pub fn locate(&self, span: tokenizer::Span) -> Option<Span> {
        let index = |location: Location| (location.line as usize).checked_sub(1);
        Some(self.span(index(span.start)?).to(self.span(index(span.end)?)))
    }

    pub fn first(&self, span: Span) -> usize {
        self.places.partition_point(|place| place.span.start < span.start)
    }

    /// The index of the token that follows the span.
    pub fn after(&self, span: Span) -> usize {
        self.places.partition_point(|place| place.span.start < span.end)
    }

    pub fn text(&self, span: Span) -> &'a str {
        let (start, end) =
            (self.place(self.first(span)).bytes.0, self.place(self.after(span).max(1) - 1).bytes.1);
        self.sql.get(start as usize..end as usize).unwrap_or("")
    }

    /// Grows a span by some tokens on each side.
    pub fn widen(&self, span: Span, left: usize, right: usize) -> Span {
        let last = (self.after(span) + right).saturating_sub(1);
        span.to(self.span(self.first(span).saturating_sub(left))).to(self.span(last))
    }

    /// The brackets around a span, with what is between them.
    pub fn enclosing(&self, span: Span) -> Span {
        self.parent(self.first(span)).map_or(span, |open| self.span(open).to(self.span(self.partner(open))))
    }

    /// The first token after a span that passes a test.
    pub fn next(&self, span: Span, wanted: impl Fn(Mark) -> bool) -> usize {
        (self.after(span)..self.end()).find(|&index| wanted(self.mark(index))).unwrap_or(self.end())
    }

    /// The next pair of brackets after a span.
    pub fn next_group(&self, span: Span) -> Span {
        let open = self.next(span, |mark| mark == Mark::Open);
        self.span(open).to(self.span(self.partner(open)))
    }

    /// Grows a span over the `::` and the type name that follow it.
    pub fn through_type(&self, span: Span) -> Span {
        use Keyword::*;
        let mut last = self.after(span) + 1;
        loop {
            match self.mark(last + 1) {
                Mark::Open => last = self.partner(last + 1),
                Mark::Word(PRECISION | VARYING | UNSIGNED | WITH | WITHOUT | TIME | ZONE) => last += 1,
                _ => return span.to(self.span(last)),
            }
        }
    }

    /// Grows a span back over the type name before it.
    pub fn back_through_type(&self, span: Span) -> Span {
        use Keyword::*;
        let mut first = self.first(span).saturating_sub(1);
        while first > 0 {
            first = match self.mark(first) {
                Mark::Close => self.partner(first).saturating_sub(1),
                Mark::Word(ZONE) => first.saturating_sub(3),
                Mark::Word(PRECISION | VARYING) => first - 1,
                _ => break,
            };
        }
        span.to(self.span(first))
    }
}
