//! The clauses of a query and the tables of a `FROM`, found by their keywords alone.

use sqlparser::keywords::Keyword::{self, *};

use super::{
    keywords::{self, is_join_word},
    lexeme::{self, Kind, Lexeme, inside, outermost},
};
use crate::{diagnostic::Span, limits, names::Name};

pub type Lexemes<'s> = &'s [Lexeme<'s>];

/// Some keywords and what follows them. With no head, it is what comes before the first keyword.
#[derive(Clone, Copy)]
pub struct Part<'s> {
    pub whole: Lexemes<'s>,
    pub head: Lexemes<'s>,
    pub body: Lexemes<'s>,
}

impl Part<'_> {
    pub fn word(&self) -> Keyword {
        self.head.first().map_or(NoKeyword, |first| first.word)
    }
}

/// `head_length` is zero where no part starts.
fn parts<'s>(lexemes: Lexemes<'s>, head_length: impl Fn(usize) -> usize) -> Vec<Part<'s>> {
    let mut heads = vec![(0, 0)];
    for at in outermost(lexemes) {
        let (start, length) = heads[heads.len() - 1];
        if at >= start + length {
            heads.extend(Some((at, head_length(at))).filter(|(_, length)| *length > 0));
        }
    }
    let ends = heads.iter().skip(1).map(|(start, _)| *start).chain([lexemes.len()]);
    let part = |(&(start, length), end): (&(usize, usize), usize)| {
        let (head, body) = lexemes[start..end].split_at(length);
        Part { whole: &lexemes[start..end], head, body }
    };
    heads.iter().zip(ends).map(part).filter(|part| !part.whole.is_empty()).collect()
}

pub fn clauses(query: Lexemes<'_>) -> Vec<Part<'_>> {
    parts(query, |at| {
        let previous = |back: usize| query.get(at.wrapping_sub(back));
        let follows = |back: usize, keyword| previous(back).is_some_and(|lexeme| lexeme.is(keyword));
        let more: &[Keyword] = match query[at].word {
            _ if query[at].kind != Kind::Keyword => return 0,
            FROM if follows(1, DISTINCT) && (follows(2, IS) || follows(2, NOT)) => return 0,
            GROUP if follows(1, WITHIN) => return 0,
            EXCEPT if previous(1).is_some_and(|star| star.text == "*") => return 0,
            WITH if at > 0 => return 0,
            WITH => &[RECURSIVE],
            SELECT => &[DISTINCT],
            GROUP | ORDER | PARTITION => &[BY],
            UNION | INTERSECT | EXCEPT => &[ALL, DISTINCT, BY, NAME],
            FROM | WHERE | HAVING | WINDOW | QUALIFY | LIMIT | OFFSET | FETCH | VALUES => &[],
            _ => return 0,
        };
        1 + query[at + 1..].iter().take_while(|next| more.iter().any(|word| next.is(*word))).count()
    })
}

pub fn is_set_operator(word: Keyword) -> bool {
    matches!(word, UNION | INTERSECT | EXCEPT)
}

/// Each table, headed by its comma or its `JOIN`.
pub fn tables(from: Lexemes<'_>) -> Vec<Part<'_>> {
    parts(from, |at| match from[at].kind {
        Kind::Comma => 1,
        _ => {
            from[at..].iter().take_while(|next| next.kind == Kind::Keyword && is_join_word(next.word)).count()
        }
    })
}

/// A table with its alias, and its `ON` or `USING` with what follows.
pub fn split_condition(table: Lexemes<'_>) -> (Lexemes<'_>, Lexemes<'_>) {
    table.split_at(
        outermost(table).find(|at| table[*at].is(ON) || table[*at].is(USING)).unwrap_or(table.len()),
    )
}

pub fn is_query(lexemes: &[Lexeme]) -> bool {
    match lexemes.first() {
        Some(first) if first.kind == Kind::Open => {
            let continues = |next: &Lexeme| {
                next.kind == Kind::Keyword
                    && (is_set_operator(next.word) || matches!(next.word, ORDER | LIMIT))
            };
            lexemes.get(first.reach + 1).is_none_or(continues) && is_query(inside(lexemes, 0))
        }
        first => first.is_some_and(|first| [SELECT, WITH, FROM, VALUES].iter().any(|word| first.is(*word))),
    }
}

/// The statement around an offset, with one lexeme marked as the cursor.
pub struct Focus<'a> {
    pub lexemes: Vec<Lexeme<'a>>,
    pub at: usize,
}

impl<'a> Focus<'a> {
    /// The cursor is the word that is being typed, or else an empty name. `None` inside a comment.
    pub fn typing(sql: &'a str, offset: u32) -> Option<Self> {
        Self::new(
            sql,
            offset,
            |lexeme| {
                let Span { start, end } = lexeme.span;
                match lexeme.kind {
                    Kind::Name | Kind::Keyword | Kind::Param | Kind::Number | Kind::Broken => {
                        start < offset && offset <= end
                    }
                    Kind::Operator if lexeme.text == ":" => offset == end,
                    _ => start < offset && offset < end,
                }
            },
            true,
        )
    }

    /// The cursor is the name or parameter under the offset, or one that ends there.
    pub fn pointing(sql: &'a str, offset: u32) -> Option<Self> {
        let is_under = |lexeme: &Lexeme| {
            (lexeme.is_name() || lexeme.kind == Kind::Param)
                && (lexeme.span.start..=lexeme.span.end).contains(&offset)
        };
        Self::new(sql, offset, is_under, false)
    }

    fn new(sql: &'a str, offset: u32, is_cursor: impl Fn(&Lexeme) -> bool, is_typing: bool) -> Option<Self> {
        let mut lexemes = if sql.len() > limits::SQL_BYTES { return None } else { lexeme::lex(sql) };
        let in_comment = |comment: &Lexeme| {
            let is_closed = comment.text.starts_with("/*") && comment.text.ends_with("*/");
            // A line comment goes on over the spaces that end its line.
            let after = Span { start: comment.span.end, end: offset.max(comment.span.end) };
            comment.span.start < offset
                && (offset < comment.span.end || !is_closed && !sql[after.bytes(sql)].contains('\n'))
        };
        let last = lexemes.iter().rfind(|lexeme| lexeme.span.start < offset);
        if last.is_some_and(|last| last.kind == Kind::Comment && in_comment(last)) {
            return None;
        }
        lexemes.retain(|lexeme| lexeme.kind != Kind::Comment);
        let at = match lexemes.iter().position(is_cursor) {
            Some(at) => at,
            None if is_typing => {
                let at = lexemes.partition_point(|lexeme| lexeme.span.start < offset);
                let offset = offset.min(sql.encode_utf16().count() as u32);
                lexemes.insert(at, Lexeme::new(Kind::Name, "", Span { start: offset, end: offset }));
                at
            }
            None => return None,
        };
        let cursor = &mut lexemes[at];
        (cursor.is_cursor, cursor.holds_cursor) = (true, true);
        if is_typing && matches!(cursor.kind, Kind::Name | Kind::Keyword) {
            // `or` may be the start of `orders`.
            (cursor.kind, cursor.word) = (Kind::Name, NoKeyword);
        }
        let mut statements = lexemes.split_mut(|lexeme| lexeme.kind == Kind::Semicolon);
        let statement = statements.find(|statement| statement.iter().any(|lexeme| lexeme.is_cursor))?;
        keywords::mark(statement);
        let lexemes = lexeme::balance(statement)?;
        Some(Self { at: lexemes.iter().position(|lexeme| lexeme.is_cursor)?, lexemes })
    }

    pub fn cursor(&self) -> &Lexeme<'a> {
        &self.lexemes[self.at]
    }

    /// The lexeme this far before a position.
    pub fn before(&self, at: usize, back: usize) -> Lexeme<'a> {
        *self.lexemes.get(at.wrapping_sub(back)).unwrap_or(&Lexeme::new(Kind::Semicolon, "", Span::default()))
    }

    /// Where the operand that ends just before `end` starts: names, fields, calls and subscripts.
    pub fn operand_start(&self, end: usize) -> usize {
        let mut start = end;
        loop {
            let previous = self.before(start, 1);
            if previous.is_name() {
                if self.before(start, 2).kind != Kind::Dot {
                    return start - 1;
                }
                start -= 2;
            } else if previous.kind == Kind::Close {
                let close = start - 1;
                start = (0..close).rfind(|at| at + self.lexemes[*at].reach == close).unwrap_or(0);
            } else {
                return start;
            }
        }
    }

    /// Where the cursor's dotted name starts.
    pub fn path_start(&self) -> usize {
        if self.before(self.at, 1).kind == Kind::Dot { self.operand_start(self.at - 1) } else { self.at }
    }

    /// The names before the cursor's, in its dotted name.
    pub fn qualifier(&self) -> Vec<Name> {
        self.lexemes[self.path_start()..self.at]
            .iter()
            .filter(|lexeme| lexeme.is_name())
            .map(Lexeme::name)
            .collect()
    }

    /// The brackets around the cursor, the innermost first.
    pub fn brackets(&self) -> impl Iterator<Item = usize> {
        (0..self.at).rev().filter(|at| self.lexemes[*at].holds_cursor)
    }
}
