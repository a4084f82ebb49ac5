//! Functions that choose between values.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("coalesce", &["ifnull", "nvl"], "The first argument that is not NULL.", &[
        sig("T... -> T", "COALESCE({*})").null_if_all().example("coalesce(NULL, 2, 3)", "2").postgres("COALESCE({*})").mysql("COALESCE({*})"),
    ]),
    scalar("nullif", &[], "NULL if the two values are equal, else the first.", &[
        sig("T, T -> T", "NULLIF({0}, {1})").nullable().example("nullif(1, 1)", "null").postgres("NULLIF({0:bin}, {1:bin})").mysql("NULLIF({0:bin}, {1:bin})"),
    ]),
    scalar("if", &["iif"], "The second argument if the condition is true, else the third.", &[
        sig("boolean, T, T -> T", "CASE WHEN {0} THEN {1} ELSE {2} END").nullable().example("if(false, 'yes', 'no')", r#""no""#).postgres("CASE WHEN {0} THEN {1} ELSE {2} END").mysql("CASE WHEN {0} THEN {1} ELSE {2} END"),
    ]),
    scalar("greatest", &[], "The greatest argument, skipping NULLs.", &[
        sig("T... -> T", "greatest({*})").null_if_all().example("greatest(1, NULL, 3)", "3"),
    ]),
    scalar("least", &[], "The least argument, skipping NULLs.", &[
        sig("T... -> T", "least({*})").null_if_all().example("least(1, NULL, 3)", "1"),
    ]),
];
