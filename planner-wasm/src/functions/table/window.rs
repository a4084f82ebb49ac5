//! Functions that need an OVER clause.

use crate::functions::{Function, sig, window};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    window("row_number", &[], "The number of the row in its partition, from 1.", &[
        sig("-> int64", "row_number(){over}").never_null().example("SELECT row_number() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "4"),
    ]),
    window("rank", &[], "The rank of the row, with gaps after ties.", &[
        sig("-> int64", "rank(){over}").never_null().example("SELECT rank() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "4"),
    ]),
    window("dense_rank", &[], "The rank of the row, without gaps.", &[
        sig("-> int64", "dense_rank(){over}").never_null().example("SELECT dense_rank() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "3"),
    ]),
    window("percent_rank", &[], "The relative rank, (rank - 1) / (rows - 1).", &[
        sig("-> float64", "percent_rank(){over}").never_null().example("SELECT percent_rank() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "1.0"),
    ]),
    window("cume_dist", &[], "The share of rows that come before the row or tie with it.", &[
        sig("-> float64", "cume_dist(){over}").never_null().example("SELECT cume_dist() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x LIMIT 1", "0.25"),
    ]),
    window("ntile", &[], "Which of n nearly equal groups holds the row, from 1.", &[
        sig("int64 -> int64", "ntile({0}){over}").fallible().example("SELECT ntile(2) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "2"),
    ]),
    window("lag", &[], "The value n rows earlier (1 by default), or a default (NULL unless given) where there is no such row.", &[
        sig("T -> T", "lag({0}{nulls}){over}").nullable().example("SELECT lag(x) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "20"),
        sig("T, int64 -> T", "lag({0}, {1}{nulls}){over}").nullable().fallible().example("SELECT lag(x, 2) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "20"),
        sig("T, int64, T -> T", "lag({0}, {1}, {2}{nulls}){over}").nullable().fallible().example("SELECT lag(x, 9, 0) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "0"),
    ]),
    window("lead", &[], "The value n rows later (1 by default), or a default (NULL unless given) where there is no such row.", &[
        sig("T -> T", "lead({0}{nulls}){over}").nullable().example("SELECT lead(x) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x LIMIT 1", "20"),
        sig("T, int64 -> T", "lead({0}, {1}{nulls}){over}").nullable().fallible().example("SELECT lead(x, 2) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x LIMIT 1", "20"),
        sig("T, int64, T -> T", "lead({0}, {1}, {2}{nulls}){over}").nullable().fallible().example("SELECT lead(x, 9, 0) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x LIMIT 1", "0"),
    ]),
    window("first_value", &[], "The value on the first row of the frame.", &[
        sig("T -> T", "first_value({0}{nulls}){over}").nullable().example("SELECT first_value(x) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "10"),
    ]),
    window("last_value", &[], "The value on the last row of the frame.", &[
        sig("T -> T", "last_value({0}{nulls}){over}").nullable().example("SELECT last_value(x) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "30"),
    ]),
    window("nth_value", &[], "The value on the nth row of the frame, from 1.", &[
        sig("T, int64 -> T", "nth_value({0}, {1}{nulls}){over}").nullable().fallible().example("SELECT nth_value(x, 3) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t(x) ORDER BY x DESC LIMIT 1", "20"),
    ]),
];
