//! Cuts unfinished SQL down to a query that parses and has the same names in scope at the cursor.
//!
//! On the way to the cursor only `WITH`, the select list and `FROM` are kept, and the cursor becomes
//! the probe in a `WHERE`. What lies off that way is copied, and cut down only if it does not parse.

use sqlparser::keywords::Keyword::{self, *};

use super::{
    lexeme::{Kind, Lexeme, holds_cursor, inside, list, outermost},
    outline::{Lexemes, Part, clauses, is_query, is_set_operator, split_condition, tables},
};
use crate::syntax;

/// Past this many pieces that fail to parse, one inside another, the rest are given up.
const DEEPEST_REPAIR: usize = 8;

pub struct Skeleton<'p> {
    pub text: String,
    /// The innermost query's clause at the cursor, where `ON` and `USING` count as clauses.
    pub clause: Keyword,
    /// Whether the cursor is where a table is named.
    pub at_table: bool,
    probe: &'p str,
    /// Whether a table that is named at the cursor is kept, or is still being typed.
    keeps_table: bool,
    /// Whether to test each piece before it is copied.
    is_wary: bool,
    repairs: usize,
}

fn written(lexemes: &[Lexeme]) -> String {
    let mut text = String::new();
    for lexeme in lexemes {
        // Where a comment was dropped there may be no gap left.
        let is_tight =
            lexeme.gap.is_empty() && !matches!(lexeme.kind, Kind::Name | Kind::Keyword | Kind::Number);
        text.extend((!is_tight && !text.ends_with(':')).then_some(' '));
        text.push_str(lexeme.text);
    }
    text
}

impl<'p> Skeleton<'p> {
    /// `subject` is the value whose field the probe is, and may be empty.
    pub fn probe_of(subject: &[Lexeme]) -> String {
        let probe = format!("\"{}\"", crate::bind::probe::PROBE);
        if subject.is_empty() { probe } else { format!("{probe} AND {}.{probe}", written(subject)) }
    }

    pub fn new(statement: Lexemes, probe: &'p str, keeps_table: bool, is_wary: bool) -> Self {
        let (text, clause) = (String::new(), NoKeyword);
        let mut skeleton = Self { text, clause, at_table: false, probe, keeps_table, is_wary, repairs: 0 };
        skeleton.query(statement);
        skeleton
    }

    fn push(&mut self, text: &str) {
        self.text.extend([" ", text]);
    }

    /// Copies a piece that is away from the cursor, if it parses after `context`.
    fn copy(&mut self, context: &str, piece: &[Lexeme]) -> bool {
        let text = written(piece);
        let fits = !piece.is_empty()
            && !holds_cursor(piece)
            && (!self.is_wary || syntax::parse(&format!("{context} {text}")).is_ok());
        if fits {
            self.push(&text);
        }
        fits
    }

    fn subquery(&mut self, query: Lexemes) {
        self.push("(");
        if holds_cursor(query) {
            self.query(query);
        } else if !self.copy("", query) {
            self.repairs += 1;
            self.query(if self.repairs > DEEPEST_REPAIR { &[] } else { query });
            self.repairs -= 1;
        }
        self.push(")");
    }

    fn query(&mut self, query: Lexemes) {
        let mut clauses = clauses(query);
        if clauses.first().is_some_and(|first| first.word() == WITH) && self.with(clauses.remove(0)) {
            return;
        }
        let branches: Vec<&[Part]> = clauses.chunk_by(|_, next| !is_set_operator(next.word())).collect();
        let own = branches.iter().position(|branch| branch.iter().any(|clause| holds_cursor(clause.whole)));
        // The first branch gives a recursive CTE its columns.
        self.select(branches.first().copied().unwrap_or_default());
        if let Some(own @ 1..) = own {
            self.push("UNION ALL");
            self.select(branches[own]);
        }
    }

    /// True if the cursor is inside a CTE, after which the query is complete.
    fn with(&mut self, with: Part) -> bool {
        let mut separator = written(with.head);
        for cte in list(with.body) {
            let after_as =
                outermost(cte).skip_while(|at| !cte[*at].is(AS)).find(|at| cte[*at].kind == Kind::Open);
            let Some(open) = after_as.filter(|_| cte[0].is_name() && !cte[0].text.is_empty()) else {
                continue;
            };
            self.push(&std::mem::replace(&mut separator, ",".into()));
            self.push(cte[0].text);
            if cte[1].kind == Kind::Open {
                self.copy("SELECT 1 FROM t AS t", &cte[1..=1 + cte[1].reach]);
            }
            self.push("AS");
            self.subquery(inside(cte, open));
            if cte[open].holds_cursor {
                self.push(&format!("SELECT 1 FROM {}", cte[0].text));
                return true;
            }
        }
        false
    }

    fn select(&mut self, clauses: &[Part]) {
        let body = |word| clauses.iter().find(|clause| clause.word() == word).map(|clause| clause.body);
        let own = clauses.iter().find(|clause| holds_cursor(clause.whole));
        let bracketed =
            clauses.first().filter(|first| first.head.is_empty() || is_set_operator(first.word()));
        if let Some(first) = bracketed.filter(|first| first.body.first().is_some_and(|open| open.text == "("))
        {
            self.push("SELECT * FROM");
            self.subquery(inside(first.body, 0));
            if first.body[0].holds_cursor {
                return;
            }
        } else {
            self.push("SELECT");
            let items = list(body(SELECT).unwrap_or_default());
            for item in &items {
                // An alias is in scope under the pointer too.
                let unmarked: Vec<Lexeme> = item
                    .iter()
                    .map(|lexeme| Lexeme {
                        holds_cursor: lexeme.holds_cursor && !self.keeps_table,
                        ..*lexeme
                    })
                    .collect();
                if self.copy("SELECT", &unmarked) {
                    self.push(",");
                }
            }
            self.push(if body(SELECT).is_none() && body(FROM).is_some() { "*" } else { "NULL AS \"\u{1}\"" });
            self.clause = own.map_or(self.clause, Part::word);
            if body(FROM).is_some_and(|from| self.from(from, &mut "FROM")) {
                return;
            }
        }
        if let Some(own) = own {
            self.clause = own.word();
            self.reach(own.body);
        }
    }

    /// Ends a query in a `WHERE` that leads to the cursor.
    fn reach(&mut self, mut expr: Lexemes) {
        while let Some(open) =
            outermost(expr).find(|at| expr[*at].holds_cursor && expr[*at].kind == Kind::Open)
        {
            expr = inside(expr, open);
            if is_query(expr) {
                self.push("WHERE EXISTS");
                return self.subquery(expr);
            }
        }
        self.push("WHERE");
        self.push(self.probe);
    }

    /// True if the cursor is inside, after which the query is complete.
    fn from(&mut self, from: Lexemes, separator: &mut &'static str) -> bool {
        for Part { head, body, whole } in tables(from) {
            let (table, condition) = split_condition(body);
            let table = &table[usize::from(table.first().is_some_and(|first| first.is(LATERAL)))..];
            let group = table.first().filter(|first| first.kind == Kind::Open).map(|_| inside(table, 0));
            let is_own = holds_cursor(whole);
            match group {
                Some(joined) if !is_query(joined) && (is_own || self.is_wary) => {
                    if self.from(joined, separator) {
                        return true;
                    }
                }
                Some(query) if table[0].holds_cursor => {
                    self.push(separator);
                    self.subquery(query);
                    return true;
                }
                _ => self.table(head, table, condition, separator),
            }
            if is_own {
                self.clause =
                    condition.first().filter(|_| holds_cursor(condition)).map_or(FROM, |first| first.word);
                self.reach(body);
                return true;
            }
        }
        false
    }

    fn table(&mut self, head: Lexemes, table: Lexemes, condition: Lexemes, separator: &mut &'static str) {
        let is_path = |part: &&Lexeme| part.is_name() || part.kind == Kind::Dot;
        let dots = table
            .iter()
            .take_while(is_path)
            .skip(1)
            .step_by(2)
            .take_while(|dot| dot.kind == Kind::Dot)
            .count();
        let in_name = table.iter().take(2 * dots + 1).any(|part| part.is_cursor);
        self.at_table |= in_name;
        let mut kept: Vec<Lexeme> =
            table.iter().map(|part| Lexeme { holds_cursor: false, ..*part }).collect();
        if !self.keeps_table && holds_cursor(table) {
            // What is being typed is the table's name, its alias or the keyword after it.
            kept.truncate(if in_name {
                0
            } else {
                outermost(table).find(|at| table[*at].holds_cursor).unwrap_or(0)
            });
            kept.pop_if(|last| last.is(AS));
        }
        let (start, is_first) = (self.text.len(), *separator == "FROM");
        let is_join = !is_first && head.last().is_some_and(|last| last.is(JOIN));
        self.push(&if is_join { written(head) } else { (*separator).to_owned() });
        if !self.copy("FROM", &kept) {
            let Some(open) =
                kept.first().filter(|first| first.kind == Kind::Open && is_query(inside(&kept, 0)))
            else {
                return self.text.truncate(start);
            };
            self.subquery(inside(&kept, 0));
            self.copy("FROM t", &kept[open.reach + 1..]);
        }
        *separator = ",";
        if is_join && !head[0].is(CROSS) && !head[0].is(NATURAL) && !self.copy("FROM t JOIN u", condition) {
            self.push("ON TRUE");
        }
    }
}
