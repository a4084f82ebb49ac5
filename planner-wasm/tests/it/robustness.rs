//! No input panics: mutated SQL and DDL, and queries at and past each limit.

use isoql_planner::{Catalog, Code, Options, Statement, Type};

use crate::fixture::{on_deep_stack, planner};

const PIECES: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ".",
    "*",
    "::",
    ":p",
    "$1",
    "?",
    "'",
    "\"",
    "--",
    ";",
    "NULL",
    "SELECT",
    "FROM",
    "AS",
    "NOT",
    "IN",
    "CASE",
    "END",
    "OVER",
    "UNION",
    "JOIN",
    "DISTINCT",
    "GROUP BY",
    "ORDER BY",
    "LIMIT",
    "WITH",
    "LATERAL",
    "1e999",
    "-",
    "😀",
    "\0",
    "()",
    "unnest(tags)",
    "count(*)",
    "(SELECT id)",
    "INTERVAL",
    "ANY",
    "VALUES",
];

/// `ISOQL_FUZZ_ROUNDS` makes a longer run.
fn mutations(seed: u64, originals: Vec<&'static str>) -> impl Iterator<Item = String> {
    let rounds = std::env::var("ISOQL_FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    (0..rounds).map(move |_| {
        let words = |random: &mut fastrand::Rng| {
            originals[random.usize(..originals.len())]
                .split_inclusive([' ', '(', ')', ','])
                .collect::<Vec<_>>()
        };
        let (mut own, other) = (words(&mut random), words(&mut random));
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..own.len());
            match random.u8(..6) {
                0 => own.truncate(at + 1),
                1 => own[at] = "",
                2 => drop(own.splice(at..at, [PIECES[random.usize(..PIECES.len())], " "])),
                3 => own[at] = other[random.usize(..other.len())],
                4 => own[at] = own[random.usize(..own.len())],
                _ => drop(own.splice(at.., other[random.usize(..other.len())..].iter().copied())),
            }
        }
        own.concat()
    })
}

#[test]
fn mutated_sql_is_planned_or_refused_with_spans_inside_it() {
    on_deep_stack(|| {
        let cases = include_str!("plans.sql").lines().chain(include_str!("diagnostics.sql").lines());
        let (planner, mut valid) = (planner(), 0);
        for sql in mutations(1, cases.filter(|line| !line.starts_with("--")).collect()) {
            let explain =
                std::panic::AssertUnwindSafe(|| planner.explain(&Statement::parse(&sql), Options::default()));
            let validation = std::panic::catch_unwind(explain).unwrap_or_else(|_| panic!("{sql}")).validation;
            let length = sql.encode_utf16().count() as u32;
            assert!(
                validation
                    .diagnostics
                    .iter()
                    .flat_map(|fault| fault.span)
                    .all(|span| span.start <= span.end && span.end <= length),
                "{sql}"
            );
            valid += usize::from(validation.valid);
        }
        assert!(valid > 500, "only {valid} mutations reached planning");
    });
}

#[test]
fn mutated_ddl_and_type_names_are_read_or_refused() {
    let originals = vec![
        "CREATE TABLE a.t (id serial PRIMARY KEY, n numeric(9, 2) NOT NULL, s STRUCT(x INT)[], UNIQUE (n)); ALTER TABLE t ADD c text",
        "CREATE MATERIALIZED VIEW v (x) WITH (fillfactor = 1) AS SELECT 1 WITH NO DATA; DROP TABLE t",
        r#"map<text, list<struct<a: decimal(9, 2), "b ""c": int64>>>"#,
    ];
    on_deep_stack(move || {
        for text in mutations(2, originals).take(5_000) {
            std::panic::catch_unwind(|| Catalog::from_ddl(&text).is_ok())
                .unwrap_or_else(|_| panic!("{text}"));
            if let Ok(ty) = text.parse::<Type>() {
                assert_eq!(ty.to_string().parse(), Ok(ty));
            }
        }
    });
}

fn repeated(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn nested(levels: usize, open: &str, core: &str, close: &str) -> String {
    format!("{}{core}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn long_chains_plan_and_deep_nesting_is_refused() {
    on_deep_stack(|| {
        let planner = planner();
        let codes = |sql: &str| -> Vec<Code> {
            planner
                .explain(&Statement::parse(sql), Options::default())
                .validation
                .diagnostics
                .iter()
                .map(|fault| fault.code)
                .collect()
        };
        let chain =
            repeated(1_000, ", ", |n| format!("c{} AS (SELECT id + 1 AS id FROM c{n} WHERE id > 0)", n + 1));
        let doubling = repeated(60, ", ", |n| format!("a{n} + a{n} AS a{}", n + 1));
        let shapes = |levels: usize| {
            [
                format!("SELECT {}", nested(levels, "(", "1", ")")),
                format!("SELECT {}", nested(levels, "(SELECT ", "1", ")")),
                format!("SELECT {}", nested(levels, "CASE WHEN true THEN ", "1", " END")),
                format!("SELECT {} FROM users", nested(levels, "nullif(", "id", ", 1)")),
                format!(
                    "SELECT id FROM {}",
                    nested(levels, "(SELECT id FROM ", "users", " WHERE id > 1 LIMIT 5) t")
                ),
                format!("SELECT {} FROM users", repeated(levels * 5, " + ", |_| "id".into())),
            ]
        };
        let long = [
            format!("SELECT id FROM users WHERE {}", repeated(10_000, " OR ", |n| format!("id = {n}"))),
            format!("SELECT id FROM users WHERE id IN ({})", repeated(100_000, ",", |n| n.to_string())),
            format!("WITH c0 AS (SELECT id FROM users), {chain} SELECT * FROM c1000"),
            repeated(5_000, " UNION ALL ", |n| format!("SELECT {n}")),
        ];
        for sql in shapes(199).into_iter().chain(long) {
            assert_eq!(codes(&sql), [], "{}", &sql[..60]);
        }
        let past = [
            format!("SELECT id AS a0, {doubling} FROM users"),
            format!("SELECT {}true", "NOT ".repeat(100_000)),
            format!("SELECT 1{}", " ".repeat(1 << 20)),
        ];
        for sql in shapes(201).into_iter().chain(shapes(20_000)).chain(past) {
            assert_eq!(codes(&sql), [Code::LimitExceeded], "{}", &sql[..60]);
        }
    });
}
