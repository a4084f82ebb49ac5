//! Tokens for any text at all, with its comments, and with brackets that always pair up.

use sqlparser::{
    keywords::Keyword,
    tokenizer::{Token, Tokenizer, Whitespace},
};

use crate::{
    diagnostic::Span,
    limits,
    names::Name,
    syntax::{Isoql, is_reserved_keyword, tokens::Cursor},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A word that is a name, as far as can be told.
    Name,
    Keyword,
    Quoted,
    Text,
    Number,
    Param,
    Open,
    Close,
    Comma,
    Dot,
    Semicolon,
    Operator,
    Comment,
    /// An opening quote that is never closed, or a stray character, with the word after it.
    Broken,
}

#[derive(Debug, Clone, Copy)]
pub struct Lexeme<'a> {
    pub kind: Kind,
    /// What the word would be as a keyword.
    pub word: Keyword,
    pub text: &'a str,
    pub span: Span,
    /// The white space before it.
    pub gap: &'a str,
    /// For an opening bracket, how far ahead its partner is.
    pub reach: usize,
    pub is_cursor: bool,
    /// Whether it is the cursor, or a bracket around the cursor.
    pub holds_cursor: bool,
}

impl<'a> Lexeme<'a> {
    pub fn new(kind: Kind, text: &'a str, span: Span) -> Self {
        let word = Keyword::NoKeyword;
        Self { kind, word, text, span, gap: "", reach: 0, is_cursor: false, holds_cursor: false }
    }

    pub fn is(&self, keyword: Keyword) -> bool {
        self.kind == Kind::Keyword && self.word == keyword
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Quoted)
    }

    /// Whether an operator can come next.
    pub fn ends_operand(&self) -> bool {
        use Keyword::*;
        match self.kind {
            Kind::Name | Kind::Quoted | Kind::Text | Kind::Number | Kind::Param | Kind::Close => true,
            Kind::Keyword => matches!(self.word, END | NULL | TRUE | FALSE),
            _ => false,
        }
    }

    pub fn name(&self) -> Name {
        let quoted = self.text.starts_with('"');
        let text = if quoted { unquote(self.text, "\"") } else { self.text.to_owned() };
        Name { text, quoted, span: self.span }
    }
}

/// Takes off quotes, of which the last may be missing.
pub fn unquote(text: &str, quote: &str) -> String {
    let inner = text.strip_prefix(quote).unwrap_or(text);
    inner.strip_suffix(quote).unwrap_or(inner).replace(&quote.repeat(2), quote)
}

/// Every token and comment. Only reserved words are keywords so far.
pub fn lex(sql: &str) -> Vec<Lexeme<'_>> {
    /// Each fault starts the tokeniser again, and it may read to the end before it finds the next.
    const MOST_FAULTS: usize = 16;
    let (mut lexemes, mut rest, mut start) = (Vec::with_capacity(sql.len() / 4), sql, 0);
    for _ in 0..MOST_FAULTS {
        let (bytes, gap) = lex_until_fault(rest, start, &mut lexemes);
        start += units(&rest[..bytes]);
        rest = &rest[bytes..];
        let Some(first) = rest.chars().next() else { break };
        let ends_word = |(_, c): &(usize, char)| !c.is_alphanumeric() && *c != '_';
        let (kind, length) = match rest.char_indices().skip(1).find(ends_word) {
            _ if rest.starts_with("/*") => (Kind::Comment, rest.len()),
            Some((end, _)) => (Kind::Broken, end.max(first.len_utf8())),
            None => (Kind::Broken, rest.len()),
        };
        let span = Span { start, end: start + units(&rest[..length]) };
        lexemes.push(Lexeme { gap, ..Lexeme::new(kind, &rest[..length], span) });
        (rest, start) = (&rest[length..], span.end);
    }
    lexemes
}

fn units(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

/// Gives the bytes read, and the white space that they end in.
fn lex_until_fault<'a>(sql: &'a str, base: u32, lexemes: &mut Vec<Lexeme<'a>>) -> (usize, &'a str) {
    let mut tokens = Vec::with_capacity(sql.len() / 3);
    let _fault = Tokenizer::new(&Isoql, sql).tokenize_with_location_into_buf(&mut tokens);
    let (mut cursor, mut gap_start, mut read, mut colon) = (Cursor::new(sql), 0, 0, None);
    for token in tokens {
        let ((start, first), (end, last)) = (cursor.seek(token.span.start), cursor.seek(token.span.end));
        let (first, span) = (first as usize, Span { start: base + start, end: base + end });
        read = last as usize;
        let mut lexeme =
            Lexeme { gap: &sql[gap_start..first], ..Lexeme::new(Kind::Name, &sql[first..read], span) };
        lexeme.kind = match &token.token {
            Token::Whitespace(Whitespace::Space | Whitespace::Newline | Whitespace::Tab) => continue,
            Token::Whitespace(_) => Kind::Comment,
            Token::Word(word) if word.quote_style.is_some() => Kind::Quoted,
            Token::Word(word) => {
                lexeme.word = word.keyword;
                if is_reserved_keyword(word.keyword) { Kind::Keyword } else { Kind::Name }
            }
            Token::Number(..) => Kind::Number,
            Token::Placeholder(_) => Kind::Param,
            Token::LParen | Token::LBracket | Token::LBrace => Kind::Open,
            Token::RParen | Token::RBracket | Token::RBrace => Kind::Close,
            Token::Comma => Kind::Comma,
            Token::Period => Kind::Dot,
            Token::SemiColon => Kind::Semicolon,
            _ if lexeme.text.ends_with(['\'', '$']) => Kind::Text,
            _ => Kind::Operator,
        };
        gap_start = read;
        if lexeme.kind == Kind::Comment {
            // A line comment's own line break belongs to the gap after it.
            lexeme.text = lexeme.text.trim_end();
            (gap_start, lexeme.span.end) = (first + lexeme.text.len(), span.start + units(lexeme.text));
        }
        let is_word = matches!(lexeme.kind, Kind::Name | Kind::Keyword);
        match (colon.take().filter(|colon| is_word && colon + 1 == first), lexemes.last_mut()) {
            (Some(colon), Some(last)) => {
                (last.kind, last.text, last.span.end) = (Kind::Param, &sql[colon..read], span.end)
            }
            (_, last) => {
                // In `list[a:b]` a colon after an operand is punctuation.
                let follows_operand = last.is_some_and(|last| last.ends_operand()) && lexeme.gap.is_empty();
                colon = (token.token == Token::Colon && !follows_operand).then_some(first);
                lexemes.push(lexeme);
            }
        }
    }
    (read, &sql[gap_start..read])
}

/// Closes the brackets that are left open and drops stray ones. `None` past the limit on nesting.
pub fn balance<'a>(lexemes: &[Lexeme<'a>]) -> Option<Vec<Lexeme<'a>>> {
    let count = |kind| lexemes.iter().filter(|lexeme| lexeme.kind == kind).count();
    let mut missing = count(Kind::Open).saturating_sub(count(Kind::Close));
    let (mut paired, mut open) = (Vec::<Lexeme>::with_capacity(lexemes.len() + missing), Vec::<usize>::new());
    let close = |paired: &mut Vec<Lexeme<'a>>, at: usize, written: Option<Lexeme<'a>>| {
        let text = match paired[at].text {
            "[" => "]",
            "{" => "}",
            _ => ")",
        };
        let end = paired[paired.len() - 1].span.end;
        paired[at].reach = paired.len() - at;
        paired.push(written.unwrap_or(Lexeme::new(Kind::Close, text, Span { start: end, end })));
    };
    for &lexeme in lexemes {
        while missing > 0
            && let Some(at) = open.pop_if(|at| cannot_hold(&paired, *at, &lexeme))
        {
            close(&mut paired, at, None);
            missing -= 1;
        }
        if lexeme.is_cursor {
            open.iter().for_each(|at| paired[*at].holds_cursor = true);
        }
        match lexeme.kind {
            Kind::Close => open.pop().into_iter().for_each(|at| close(&mut paired, at, Some(lexeme))),
            Kind::Open if open.len() == limits::NESTING => return None,
            kind => {
                open.extend((kind == Kind::Open).then_some(paired.len()));
                paired.push(lexeme);
            }
        }
    }
    open.into_iter().rev().for_each(|at| close(&mut paired, at, None));
    Some(paired)
}

/// Whether `next` starts a clause, which shows that the bracket at `open` should have been closed.
fn cannot_hold(before: &[Lexeme], open: usize, next: &Lexeme) -> bool {
    use Keyword::*;
    let (Some(first), Kind::Keyword) = (before.get(open + 1), next.kind) else { return false };
    if first.kind == Kind::Open || [SELECT, WITH, FROM, VALUES].iter().any(|start| first.is(*start)) {
        return false;
    }
    let function = open.checked_sub(1).map_or(NoKeyword, |at| before[at].word);
    match next.word {
        FROM => {
            !matches!(function, EXTRACT | SUBSTRING | TRIM | OVERLAY)
                && !before[before.len() - 1].is(DISTINCT)
        }
        WHERE | HAVING | LIMIT | UNION | GROUP => true,
        _ => false,
    }
}

/// The positions that are in no bracket of the slice. A pair counts as its opening bracket.
pub fn outermost(lexemes: &[Lexeme]) -> impl Iterator<Item = usize> {
    let next = |at: &usize| Some(at + lexemes.get(*at)?.reach + 1);
    std::iter::successors(Some(0), next).take_while(|at| *at < lexemes.len())
}

/// What stands between the bracket at `open` and its partner.
pub fn inside<'s, 'a>(lexemes: &'s [Lexeme<'a>], open: usize) -> &'s [Lexeme<'a>] {
    &lexemes[open + 1..open + lexemes[open].reach]
}

pub fn holds_cursor(lexemes: &[Lexeme]) -> bool {
    outermost(lexemes).any(|at| lexemes[at].holds_cursor)
}

/// The parts between outermost commas.
pub fn list<'s, 'a>(lexemes: &'s [Lexeme<'a>]) -> Vec<&'s [Lexeme<'a>]> {
    let mut start = 0;
    let commas = outermost(lexemes).filter(|at| lexemes[*at].kind == Kind::Comma);
    commas.chain([lexemes.len()]).map(|end| &lexemes[std::mem::replace(&mut start, end + 1)..end]).collect()
}
