//! Tells which unreserved words are keywords where they stand. The rest are names, and keep their case.

use sqlparser::keywords::Keyword::{self, *};

use super::lexeme::{Kind, Lexeme};

/// Words that are keywords whenever they stand together.
const PHRASES: &[&[Keyword]] = &[
    &[GROUP, BY, ALL],
    &[ORDER, BY, ALL],
    &[GROUP, BY],
    &[ORDER, BY],
    &[PARTITION, BY],
    &[WITHIN, GROUP],
    &[GROUPING, SETS],
    &[NULLS, FIRST],
    &[NULLS, LAST],
    &[IGNORE, NULLS],
    &[RESPECT, NULLS],
    &[UNBOUNDED, PRECEDING],
    &[UNBOUNDED, FOLLOWING],
    &[CURRENT, ROW],
    &[AT, TIME, ZONE],
    &[WITH, TIME, ZONE],
    &[WITH, ORDINALITY],
    &[WITH, TIES],
    &[WITH, RECURSIVE],
    &[SIMILAR, TO],
    &[UNION, ALL, BY, NAME],
    &[UNION, BY, NAME],
    &[UNION, ALL],
    &[INTERSECT, ALL],
    &[EXCEPT, ALL],
    &[FETCH, FIRST],
    &[FETCH, NEXT],
    &[ROWS, ONLY],
    &[ROW, ONLY],
];

pub fn is_join_word(word: Keyword) -> bool {
    matches!(word, NATURAL | INNER | LEFT | RIGHT | FULL | OUTER | CROSS | SEMI | ANTI | JOIN)
}

/// Takes lexemes with no comments among them.
pub fn mark(lexemes: &mut [Lexeme]) {
    // For each open bracket, whether an `ORDER BY` or `PARTITION BY` has begun in it.
    let mut ordering = vec![false];
    for at in 0..lexemes.len() {
        let kind = |offset: isize| lexemes.get(at.wrapping_add_signed(offset)).map(|lexeme| lexeme.kind);
        let is_qualified = kind(-1) == Some(Kind::Dot) || kind(1) == Some(Kind::Dot);
        let (Lexeme { kind, word, .. }, level) = (lexemes[at], ordering.len() - 1);
        match kind {
            Kind::Open => ordering.push(false),
            Kind::Close if level > 0 => ordering.truncate(level),
            Kind::Keyword if is_qualified => lexemes[at].kind = Kind::Name,
            Kind::Keyword | Kind::Name if word != NoKeyword && !is_qualified => {
                ordering[level] = (ordering[level] || matches!(word, ORDER | PARTITION)) && word != SELECT;
                let starts = |phrase: &&&[Keyword]| {
                    phrase[0] == word && lexemes[at..].iter().take(phrase.len()).map(|l| &l.word).eq(**phrase)
                };
                let length = match PHRASES.iter().find(starts) {
                    Some(phrase) => phrase.len(),
                    None => usize::from(is_keyword_here(lexemes, at, ordering[level])),
                };
                lexemes[at..at + length].iter_mut().for_each(|lexeme| lexeme.kind = Kind::Keyword);
            }
            _ => {}
        }
    }
}

fn is_keyword_here(lexemes: &[Lexeme], at: usize, is_ordering: bool) -> bool {
    let edge = Lexeme::new(Kind::Semicolon, "", Default::default());
    let near = |offset: isize| *lexemes.get(at.wrapping_add_signed(offset)).unwrap_or(&edge);
    let (previous, next) = (near(-1), near(1));
    let opens = next.text == "(";
    let continues = match next.kind {
        Kind::Comma | Kind::Close | Kind::Semicolon => false,
        Kind::Keyword => matches!(next.word, CASE | CAST | TRY_CAST | NOT | NULL),
        _ => true,
    };
    let is_literal = |lexeme: Lexeme| matches!(lexeme.kind, Kind::Text | Kind::Number | Kind::Param);
    match lexemes[at].word {
        _ if previous.is(AS) => near(0).word == MATERIALIZED && opens,
        word if is_join_word(word) => {
            lexemes[at..].iter().take(4).take_while(|l| is_join_word(l.word)).any(|l| l.word == JOIN)
        }
        LIKE | ILIKE | ESCAPE | BETWEEN => {
            continues
                && (previous.ends_operand() || [NOT, ROWS, RANGE, GROUPS].iter().any(|w| previous.is(*w)))
        }
        ASC | DESC => is_ordering && previous.ends_operand(),
        ROWS | RANGE | GROUPS => {
            (is_ordering || previous.text == "(")
                && (matches!(next.word, UNBOUNDED | CURRENT)
                    || next.word == BETWEEN
                        && (previous.ends_operand()
                            || near(-2).is(OVER)
                            || [ASC, DESC, FIRST, LAST].iter().any(|w| previous.is(*w)))
                    || is_literal(next) && near(2).word == PRECEDING)
        }
        PRECEDING | FOLLOWING => is_literal(previous) && (next.kind == Kind::Close || next.is(AND)),
        OVER => previous.kind == Kind::Close && continues || previous.is(NULLS),
        FILTER => previous.kind == Kind::Close && opens,
        ANY | ALL | SOME => opens && (previous.kind == Kind::Operator || previous.is(LIKE)),
        ROLLUP | CUBE => opens && (previous.is(BY) || previous.kind == Kind::Comma),
        EXCLUDE | REPLACE | RENAME => previous.text == "*" && continues && !near(-2).ends_operand(),
        DATE | TIME | TIMESTAMP | TIMESTAMPTZ => next.kind == Kind::Text,
        INTERVAL => is_literal(next),
        YEAR | YEARS | MONTH | MONTHS | WEEK | WEEKS | DAY | DAYS | HOUR | HOURS | MINUTE | MINUTES
        | SECOND | SECONDS => near(-2).is(INTERVAL) && !previous.text.contains(char::is_alphabetic),
        LATERAL => {
            continues && (previous.kind == Kind::Comma || previous.is(JOIN)) && (opens || near(2).text == "(")
        }
        VALUES => opens && !previous.ends_operand(),
        WINDOW => previous.ends_operand() && next.is_name() && near(2).is(AS),
        _ => false,
    }
}
