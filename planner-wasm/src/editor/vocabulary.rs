//! The keywords that can come next, judged from the clause and the tokens just before the cursor.

use sqlparser::keywords::Keyword::{self, *};

use super::{
    lexeme::{Kind, inside, outermost},
    outline::{Focus, is_query},
};

pub const TYPES: &str = "TEXT,BIGINT,INTEGER,SMALLINT,TINYINT,DECIMAL,DOUBLE,REAL,BOOLEAN,DATE,TIME,TIMESTAMP,\
    TIMESTAMPTZ,INTERVAL,JSON,BLOB,UUID,VARCHAR";
pub const OPERANDS: &str = "CASE,CAST,TRY_CAST,NOT,EXISTS,NULL,TRUE,FALSE,INTERVAL,DATE,TIMESTAMP";
const OPERATORS: &str =
    "AND,OR,IS NULL,IS NOT NULL,IN,NOT IN,LIKE,ILIKE,NOT LIKE,BETWEEN,IS DISTINCT FROM,AT TIME ZONE";
const JOINS: &str = "JOIN,LEFT JOIN,INNER JOIN,RIGHT JOIN,FULL JOIN,CROSS JOIN";
/// In the order in which a query has them.
const CLAUSES: &str = "FROM,WHERE,GROUP BY,HAVING,WINDOW,QUALIFY,ORDER BY,LIMIT,OFFSET";
const SETS: &str = "UNION ALL,UNION,INTERSECT,EXCEPT";
const FRAMES: &str = "ROWS BETWEEN,RANGE BETWEEN";

/// Lists of keywords, each separated by commas. `None` where a name or a value comes next.
pub fn only_keywords(focus: &Focus, clause: Keyword) -> Option<Vec<&'static str>> {
    let (previous, earlier) = (focus.before(focus.at, 1), focus.before(focus.at, 2));
    let bracket = focus.brackets().next().filter(|open| !is_query(inside(&focus.lexemes, *open)));
    let opener = bracket.map_or(NoKeyword, |open| focus.before(open, 1).word);
    let is_window = opener == OVER || opener == AS && clause == WINDOW;
    let is_star = previous.text == "*" && !earlier.ends_operand();
    let follows_operand = earlier.ends_operand();
    Some(vec![match previous.word {
        _ if focus.at == 0 => "SELECT,WITH,FROM,VALUES",
        _ if previous.text == "(" && is_window => "PARTITION BY,ORDER BY,ROWS BETWEEN",
        _ if previous.text == "(" && opener == FILTER => "WHERE",
        _ if previous.text == "(" && matches!(opener, EXISTS | AS) => "SELECT,WITH,VALUES",
        _ if previous.text == "(" && opener == EXTRACT => {
            "YEAR,QUARTER,MONTH,WEEK,DAY,DOW,DOY,HOUR,MINUTE,SECOND,EPOCH"
        }
        _ if earlier.is(INTERVAL) => "DAY,WEEK,MONTH,YEAR,HOUR,MINUTE,SECOND",
        GROUP | ORDER if previous.kind == Kind::Keyword => "BY",
        PARTITION if is_window => "BY",
        NULLS if follows_operand || earlier.kind == Kind::Keyword => "FIRST,LAST",
        IS => "NULL,NOT NULL,TRUE,FALSE,DISTINCT FROM,NOT DISTINCT FROM",
        NOT if earlier.is(IS) => "NULL,TRUE,FALSE,DISTINCT FROM",
        NOT if follows_operand => "IN,LIKE,ILIKE,BETWEEN",
        LEFT | RIGHT | FULL if follows_operand => "JOIN,OUTER JOIN",
        INNER | CROSS | OUTER | NATURAL | SEMI | ANTI if follows_operand => "JOIN",
        UNION | INTERSECT | EXCEPT => "ALL,SELECT",
        ALL if matches!(earlier.word, UNION | INTERSECT | EXCEPT) => "SELECT",
        WITH if clause == WITH => "RECURSIVE",
        AS | LIMIT | OFFSET => "",
        _ if clause == WITH => {
            if previous.kind == Kind::Close {
                "SELECT,AS"
            } else if previous.is_name() {
                "AS"
            } else {
                ""
            }
        }
        UNBOUNDED if is_window => "PRECEDING,FOLLOWING",
        ROWS | RANGE if is_window => "BETWEEN,UNBOUNDED PRECEDING",
        BETWEEN | AND if is_window => "UNBOUNDED PRECEDING,CURRENT ROW,UNBOUNDED FOLLOWING",
        _ if is_star => return Some(vec!["FROM,EXCLUDE,REPLACE,RENAME"]),
        word if previous.ends_operand()
            || previous.kind == Kind::Keyword && matches!(word, ASC | DESC | FIRST | LAST | ALL) =>
        {
            return Some(match bracket {
                _ if is_in_case(focus) => match last_of(focus, &[CASE, WHEN, THEN, ELSE]) {
                    WHEN => vec!["THEN", OPERATORS],
                    ELSE => vec!["END", OPERATORS],
                    _ => vec!["WHEN,ELSE,END", OPERATORS],
                },
                _ if clause == FROM && last_of(focus, &[FROM, JOIN]) == JOIN => {
                    return Some([vec!["ON,USING"], after_operand(clause, false)].concat());
                }
                Some(_) if is_window => vec!["ORDER BY,DESC,ASC", FRAMES, "PRECEDING,FOLLOWING,AND"],
                Some(_) if matches!(opener, CAST | TRY_CAST) => vec!["AS"],
                Some(_) if clause != FROM => vec![OPERATORS, "ORDER BY"],
                _ => after_operand(clause, previous.kind == Kind::Close),
            });
        }
        _ => return None,
    }])
}

fn after_operand(clause: Keyword, follows_call: bool) -> Vec<&'static str> {
    let from = |first: &str| CLAUSES.find(first).map_or("", |at| &CLAUSES[at..]);
    let over = if follows_call { "OVER,FILTER" } else { "" };
    match clause {
        SELECT => vec!["FROM,AS", over, OPERATORS, SETS],
        FROM => vec!["WHERE", JOINS, "AS", from("GROUP"), SETS],
        ON | USING => vec!["WHERE", JOINS, OPERATORS, from("GROUP"), SETS],
        WHERE => vec![OPERATORS, from("GROUP"), SETS],
        GROUP => vec![from("HAVING"), SETS],
        HAVING | QUALIFY | WINDOW => vec![OPERATORS, over, from("QUALIFY"), SETS],
        ORDER => vec!["DESC,ASC,NULLS FIRST,NULLS LAST", from("LIMIT"), over],
        LIMIT => vec!["OFFSET"],
        OFFSET => vec!["LIMIT"],
        _ => vec![SETS, from("ORDER")],
    }
}

/// Which of some keywords was written last, at the cursor's own level.
fn last_of(focus: &Focus, words: &[Keyword]) -> Keyword {
    let before = &focus.lexemes[focus.brackets().next().map_or(0, |open| open + 1)..focus.at];
    let found = outermost(before).filter_map(|at| words.iter().find(|word| before[at].is(**word)));
    found.last().copied().unwrap_or(NoKeyword)
}

fn is_in_case(focus: &Focus) -> bool {
    let before = &focus.lexemes[focus.brackets().next().map_or(0, |open| open + 1)..focus.at];
    let count = |word| outermost(before).filter(|at| before[*at].is(word)).count();
    count(CASE) > count(END)
}
