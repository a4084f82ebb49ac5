//! Lays SQL out: a clause to a line, and whatever fits in the width on one line.
//!
//! Invariant: only white space and the case of keywords change, and every comment is kept.

use std::ops::Range;

use sqlparser::keywords::Keyword::*;

use super::{
    keywords,
    lexeme::{self, Kind, Lexeme, outermost},
    outline::{self, Part},
    spacing::{has_space_before, spelling},
};
use crate::limits;

const WIDTH: usize = 88;
const STEP: usize = 2;

/// Text with an unclosed quote or bracket comes back unchanged.
pub fn format(sql: &str) -> String {
    laid_out(sql).unwrap_or_else(|| sql.to_owned())
}

fn laid_out(sql: &str) -> Option<String> {
    let written = if sql.len() > limits::SQL_BYTES { return None } else { lexeme::lex(sql) };
    let (mut code, mut comments) = (Vec::new(), vec![Vec::new()]);
    for &lexeme in &written {
        match lexeme.kind {
            Kind::Broken => return None,
            Kind::Comment => comments.last_mut()?.push(lexeme),
            kind => {
                code.push(lexeme);
                // A comma on the line after a comment moves up in front of it.
                let moves_up =
                    matches!(kind, Kind::Comma | Kind::Semicolon) && comments.last()?.iter().any(ends_line);
                let at = comments.len() - usize::from(moves_up);
                comments.insert(at, Vec::new());
            }
        }
    }
    keywords::mark(&mut code);
    let lexemes = lexeme::balance(&code)
        .filter(|paired| paired.iter().map(|l| l.span).eq(code.iter().map(|l| l.span)))?;
    let mut ends = vec![0];
    for (at, lexeme) in lexemes.iter().enumerate() {
        // What has a comment or a line break in it never fits on a line.
        let breaks = lexeme.text.contains('\n') || comments[at].iter().any(ends_line);
        let width = lexeme.text.chars().count() + usize::from(has_space_before(&lexemes, at));
        ends.push(ends[at] + width + if breaks { WIDTH } else { 0 });
    }
    let mut printer = Printer {
        lexemes: &lexemes,
        comments,
        ends,
        text: String::new(),
        column: 0,
        next_line: None,
        indent: 0,
        depth: 0,
    };
    printer.statements();
    let same = |a: &Lexeme, b: &Lexeme| a.text.eq_ignore_ascii_case(b.text);
    let again: Vec<Lexeme> =
        lexeme::lex(&printer.text).into_iter().filter(|lexeme| lexeme.kind != Kind::Comment).collect();
    (again.len() == code.len() && again.iter().zip(&code).all(|(a, b)| same(a, b))).then_some(printer.text)
}

fn ends_line(comment: &Lexeme) -> bool {
    comment.text.starts_with("--") || comment.text.contains('\n') || comment.gap.contains('\n')
}

struct Printer<'s> {
    lexemes: &'s [Lexeme<'s>],
    /// Those before each lexeme, and those at the end.
    comments: Vec<Vec<Lexeme<'s>>>,
    /// The running width of the lexemes, if they were all on one line.
    ends: Vec<usize>,
    text: String,
    column: usize,
    /// The indent of a line that starts before the next token.
    next_line: Option<usize>,
    /// That of the current line.
    indent: usize,
    depth: usize,
}

impl<'s> Printer<'s> {
    fn range(&self, slice: &[Lexeme]) -> Range<usize> {
        let start = (slice.as_ptr().addr() - self.lexemes.as_ptr().addr()) / size_of::<Lexeme>();
        start..start + slice.len()
    }

    fn line(&mut self, indent: usize) {
        // Past half the width, more indenting would only make deep queries grow.
        self.next_line = Some(indent.min(WIDTH / 2));
    }

    fn put(&mut self, text: &str, is_spaced: bool) {
        match self.next_line.take() {
            _ if self.text.is_empty() => {}
            Some(indent) => {
                self.text.extend(["\n", &" ".repeat(indent)]);
                (self.column, self.indent) = (indent, indent);
            }
            None if is_spaced => {
                self.text.push(' ');
                self.column += 1;
            }
            None => {}
        }
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    /// A comment that shared a line with the token before it still does, and the rest get lines of their own.
    fn comments_before(&mut self, at: usize) {
        for comment in std::mem::take(&mut self.comments[at]) {
            let wanted = self.next_line.take();
            let is_alone = comment.gap.contains('\n') || self.text.is_empty() || self.column == 0;
            let indent = wanted.unwrap_or(self.indent + if self.text.is_empty() { 0 } else { STEP });
            self.next_line = is_alone.then_some(indent);
            self.put(comment.text, true);
            self.next_line = if is_alone || ends_line(&comment) { Some(indent) } else { wanted };
            if is_alone || ends_line(&comment) {
                self.column = 0;
            }
        }
    }

    fn flat(&mut self, slice: &[Lexeme]) {
        for at in self.range(slice) {
            let follows_comment = !self.comments[at].is_empty();
            self.comments_before(at);
            self.put(&spelling(&self.lexemes[at]), follows_comment || has_space_before(self.lexemes, at));
        }
    }

    fn fits(&self, slice: &[Lexeme]) -> bool {
        let Range { start, end } = self.range(slice);
        let Some(first) = slice.first() else { return true };
        let is_broken = self.next_line.is_none() && self.comments[start].iter().any(ends_line);
        let width = first.text.chars().count() + self.ends[end] - self.ends[start + 1];
        !is_broken && self.next_line.unwrap_or(self.column + 1) + width < WIDTH
    }

    fn statements(&mut self) {
        let (lexemes, mut start) = (self.lexemes, 0);
        for end in outermost(lexemes).filter(|at| lexemes[*at].kind == Kind::Semicolon).chain([lexemes.len()])
        {
            if start > 0 && start < end {
                let is_beside = |comment: &&Lexeme| !comment.gap.contains('\n');
                let beside = self.comments[start].iter().take_while(is_beside).count();
                let above = self.comments[start].split_off(beside);
                self.comments_before(start);
                self.comments[start] = above;
                self.text.push('\n');
            }
            self.query(&lexemes[start..end], 0);
            self.flat(&lexemes[end..lexemes.len().min(end + 1)]);
            start = end + 1;
        }
        self.line(0);
        self.comments_before(lexemes.len());
    }

    fn query(&mut self, query: &'s [Lexeme<'s>], indent: usize) {
        for clause in outline::clauses(query) {
            let Part { head, body, .. } = clause;
            self.line(indent);
            self.flat(head);
            match clause.word() {
                WITH => self.items(body, indent, false),
                FROM => self.from(body, indent),
                word if outline::is_set_operator(word) && !body.is_empty() => {
                    self.line(indent);
                    self.expr(body, indent);
                }
                _ if self.fits(body)
                    || lexeme::list(body).len() == 1
                        && !head.first().is_some_and(|first| first.is(SELECT)) =>
                {
                    self.expr(body, indent)
                }
                _ => self.items(body, indent + STEP, true),
            }
        }
    }

    fn from(&mut self, from: &'s [Lexeme<'s>], indent: usize) {
        let tables = outline::tables(from);
        let is_join = |table: &Part| table.head.first().is_some_and(|first| first.kind != Kind::Comma);
        let is_short = self.fits(from) && !tables.iter().any(is_join);
        for table in tables {
            if is_join(&table) {
                self.line(indent);
            }
            self.flat(table.head);
            if !is_short && !is_join(&table) && !table.head.is_empty() {
                self.line(indent + STEP);
            }
            let (name, condition) = outline::split_condition(table.body);
            let own = self.next_line.unwrap_or(indent);
            self.expr(name, own);
            if !self.fits(condition) {
                self.line(own + STEP);
            }
            self.expr(condition, own);
        }
    }

    /// One to a line, but for plain values, which fill each line.
    fn items(&mut self, items: &'s [Lexeme<'s>], indent: usize, starts_line: bool) {
        let is_value = |lexeme: &Lexeme| {
            matches!(lexeme.kind, Kind::Number | Kind::Text | Kind::Comma) || lexeme.text == "-"
        };
        let fills = items.iter().all(is_value);
        for (at, item) in lexeme::list(items).into_iter().enumerate() {
            if at > 0 {
                let comma = self.range(item).start - 1;
                self.flat(&self.lexemes[comma..=comma]);
            }
            if !item.is_empty() && if at == 0 { starts_line } else { !fills || !self.fits(item) } {
                self.line(indent);
            }
            self.expr(item, indent);
        }
    }

    /// `indent` is that of the line on which it starts.
    fn expr(&mut self, expr: &'s [Lexeme<'s>], indent: usize) {
        self.hanging(expr, indent, indent + STEP);
    }

    /// Its later lines have the indent `later`.
    fn hanging(&mut self, expr: &'s [Lexeme<'s>], indent: usize, later: usize) {
        let is_cte = |at: usize| expr[at].is(AS) && expr.get(at + 2).is_some_and(|first| first.is(SELECT));
        if self.depth > limits::NESTING || self.fits(expr) && !outermost(expr).any(is_cte) {
            return self.flat(expr);
        }
        self.depth += 1;
        let (units, mut in_between, mut own) = (units(expr), false, indent);
        for (at, &unit) in units.iter().enumerate() {
            let first = &unit[0];
            let is_logic = first.is(OR) || first.is(AND) && !std::mem::take(&mut in_between);
            in_between |= first.is(BETWEEN);
            let is_operator =
                first.kind == Kind::Operator && first.text != "::" || first.is(THEN) || first.is(AND);
            let operand = units[at + 1..]
                .iter()
                .take(8)
                .take_while(|next| next[0].kind != Kind::Keyword && next[0].kind != Kind::Operator);
            let with_operand =
                &self.lexemes[self.range(unit).start..self.range(operand.last().unwrap_or(&unit)).end];
            let has_subquery = with_operand.iter().take(4).any(|lexeme| lexeme.is(SELECT));
            if at > 0
                && (is_logic
                    || is_operator
                        && !has_subquery
                        && !self.fits(with_operand)
                        && self.column > own + 4 * STEP)
            {
                own = later;
                self.line(own);
            }
            let follows_as =
                at > 0 && units[at - 1][0].is(AS) && unit.get(1).is_some_and(|first| first.is(SELECT));
            match first.kind {
                _ if self.fits(unit) && !follows_as || unit.len() <= 2 => self.flat(unit),
                Kind::Open => self.bracket(unit, own),
                _ => self.case(unit, own),
            }
        }
        self.depth -= 1;
    }

    fn bracket(&mut self, group: &'s [Lexeme<'s>], indent: usize) {
        let inner = lexeme::inside(group, 0);
        self.flat(&group[..1]);
        self.line(indent + STEP);
        if outline::is_query(inner) || inner[0].is(PARTITION) || inner[0].is(ORDER) {
            self.query(inner, indent + STEP);
        } else if self.fits(inner) {
            self.flat(inner);
        } else if lexeme::list(inner).len() == 1 {
            self.hanging(inner, indent + STEP, indent + STEP);
        } else {
            self.items(inner, indent + STEP, true);
        }
        self.close(&group[group.len() - 1..], indent);
    }

    fn case(&mut self, case: &'s [Lexeme<'s>], indent: usize) {
        self.flat(&case[..1]);
        let (arms, end) = case[1..].split_at(case.len() - 2);
        let mut start = 0;
        let starts = units(arms).into_iter().filter(|unit| unit[0].is(WHEN) || unit[0].is(ELSE));
        let starts: Vec<usize> = starts.map(|unit| self.range(unit).start - self.range(arms).start).collect();
        for next in starts.into_iter().chain([arms.len()]) {
            self.expr(&arms[std::mem::replace(&mut start, next)..next], indent + STEP);
            self.line(indent + STEP);
        }
        self.close(end, indent);
    }

    /// Comments before a closing token belong to what it closes.
    fn close(&mut self, token: &[Lexeme], indent: usize) {
        self.line(indent + STEP);
        self.comments_before(self.range(token).start);
        self.line(indent);
        self.flat(token);
    }
}

/// Single tokens, pairs of brackets with what they hold, and `CASE` to `END`.
fn units<'s>(expr: &'s [Lexeme<'s>]) -> Vec<&'s [Lexeme<'s>]> {
    let (mut units, mut cases) = (Vec::<(usize, usize)>::new(), Vec::new());
    for at in outermost(expr) {
        if expr[at].is(CASE) {
            cases.push(units.len());
        }
        units.push((at, at + expr[at].reach));
        if let Some(case) = cases.pop_if(|_| expr[at].is(END)) {
            units.truncate(case + 1);
            units[case].1 = at;
        }
    }
    units.into_iter().map(|(first, last)| &expr[first..=last]).collect()
}
