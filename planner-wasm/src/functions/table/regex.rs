//! Regular expression functions. Patterns are in RE2 syntax.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("regexp_matches", &["regexp_like"], "Whether a pattern matches anywhere in a text; the option 'i' ignores case.", &[
        sig("text, text -> boolean", "regexp_matches({0}, {1})").fallible().example("regexp_matches('abc123', '[0-9]+')", "true"),
        sig("text, text, const text -> boolean", "regexp_matches({0}, {1}, {2})").fallible().example("regexp_matches('ABC', 'b', 'i')", "true"),
    ]),
    scalar("regexp_full_match", &[], "Whether a pattern matches the whole of a text; the option 'i' ignores case.", &[
        sig("text, text -> boolean", "regexp_full_match({0}, {1})").fallible().example("regexp_full_match('abc123', '[0-9]+')", "false"),
        sig("text, text, const text -> boolean", "regexp_full_match({0}, {1}, {2})").fallible().example("regexp_full_match('ABC', 'a.c', 'i')", "true"),
    ]),
    scalar("regexp_extract", &[], "The first match of a pattern, or a numbered group of it; an empty text if there is none.", &[
        sig("text, text -> text", "regexp_extract({0}, {1})").fallible().example("regexp_extract('abc123', '[0-9]+')", r#""123""#),
        sig("text, text, const int64 -> text", "regexp_extract({0}, {1}, CAST({2} AS INTEGER))").nullable().fallible().example("regexp_extract('abc123', '([a-z]+)([0-9]+)', 1)", r#""abc""#),
        sig("text, text, const int64, const text -> text", "regexp_extract({0}, {1}, CAST({2} AS INTEGER), {3})").nullable().fallible().example("regexp_extract('ABC123', '([a-z]+)', 1, 'i')", r#""ABC""#),
    ]),
    scalar("regexp_extract_all", &[], "Every match of a pattern, or a numbered group of each.", &[
        sig("text, text -> list<text>", "regexp_extract_all({0}, {1})").fallible().example("regexp_extract_all('a1b22', '[0-9]+')", r#"["1","22"]"#),
        sig("text, text, int64 -> list<text>", "regexp_extract_all({0}, {1}, CAST({2} AS INTEGER))").fallible().example("regexp_extract_all('a1b22', '([a-z])[0-9]+', 1)", r#"["a","b"]"#),
        sig("text, text, int64, const text -> list<text>", "regexp_extract_all({0}, {1}, CAST({2} AS INTEGER), {3})").fallible().example("regexp_extract_all('A1b22', '([a-z])[0-9]+', 1, 'i')", r#"["A","b"]"#),
    ]),
    scalar("regexp_replace", &[], "The text with the first match of a pattern replaced, or every match with the option 'g'.", &[
        sig("text, text, text -> text", "regexp_replace({0}, {1}, {2})").fallible().example("regexp_replace('a1b2', '[0-9]', '#')", r#""a#b2""#),
        sig("text, text, text, const text -> text", "regexp_replace({0}, {1}, {2}, {3})").fallible().example("regexp_replace('a1b2', '[0-9]', '#', 'g')", r#""a#b#""#),
    ]),
    scalar("regexp_split_to_array", &["string_split_regex", "str_split_regex"], "The list of fields between the matches of a pattern.", &[
        sig("text, text -> list<text>", "regexp_split_to_array({0}, {1})").nullable().fallible().example("regexp_split_to_array('a1b22c', '[0-9]+')", r#"["a","b","c"]"#),
        sig("text, text, const text -> list<text>", "regexp_split_to_array({0}, {1}, {2})").nullable().fallible().example("regexp_split_to_array('1a2A3', 'a', 'i')", r#"["1","2","3"]"#),
    ]),
    scalar("regexp_count", &[], "The number of matches of a pattern in a text.", &[
        sig("text, text -> int64", "len(regexp_extract_all({0}, {1}))").fallible().example("regexp_count('a1b22', '[0-9]+')", "2"),
    ]),
    scalar("regexp_escape", &[], "A pattern that matches exactly the given text.", &[
        sig("text -> text", "regexp_escape({0})").example("regexp_escape('a.b')", r#""a\\.b""#),
    ]),
];
