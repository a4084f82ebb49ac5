//! Arithmetic and concatenation.
//!
//! Float arithmetic has no template for a database, where it raises on overflow and underflow.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("+", &[], "Addition.", &[
        sig("decimal, decimal -> decimal_sum", "({0} + {1})").fallible().everywhere().example("0.1 + 0.25", r#""0.35""#),
        sig("int64, int64 -> int64", "({0} + {1})").fallible().everywhere().example("2147483647 + 1", "2147483648"),
        sig("float64, float64 -> float64", "({0} + {1})").example("0.5e0 + 1", "1.5"),
        sig("date, int64 -> date", "({0} + CAST({1} AS INTEGER))").fallible().postgres("({0} + CAST({1} AS integer))").example("DATE '2024-02-28' + 2", r#""2024-03-01""#),
        sig("int64, date -> date", "({1} + CAST({0} AS INTEGER))").fallible().example("2 + DATE '2024-02-28'", r#""2024-03-01""#),
        sig("timestamp, interval -> timestamp", "({0} + {1})").fallible().mysql("({0}{1:+})").postgres("({0} + {1})").example("DATE '2024-01-31' + INTERVAL '1' MONTH", r#""2024-02-29T00:00:00""#),
        sig("interval, timestamp -> timestamp", "({1} + {0})").fallible().postgres("({1} + {0})").example("INTERVAL '1' HOUR + TIMESTAMP '2024-03-10 02:30:00'", r#""2024-03-10T03:30:00""#),
        sig("timestamptz, interval -> timestamptz", "CAST(CAST({0} AS TIMESTAMP) + {1} AS TIMESTAMPTZ)").fallible().mysql("({0}{1:+})").postgres("({0} + {1})").example("to_timestamp(0) + INTERVAL '1' DAY", r#""1970-01-02T00:00:00Z""#),
        sig("interval, timestamptz -> timestamptz", "CAST(CAST({1} AS TIMESTAMP) + {0} AS TIMESTAMPTZ)").fallible().postgres("({1} + {0})").example("INTERVAL '1' DAY + to_timestamp(0)", r#""1970-01-02T00:00:00Z""#),
        sig("interval, interval -> interval", "({0} + {1})").fallible().example("INTERVAL '1 day' + INTERVAL '2 hours'", r#""P1DT2H""#),
        sig("time, interval -> time", "({0} + {1})").example("TIME '23:30' + INTERVAL '1' HOUR", r#""00:30:00""#),
        sig("date, time -> timestamp", "({0} + {1})").fallible().example("DATE '2024-03-10' + TIME '02:30'", r#""2024-03-10T02:30:00""#),
        sig("int64 -> int64", "{0}").everywhere().example("+(1)", "1"),
        sig("decimal -> decimal", "{0}").everywhere().example("+(1.5)", r#""1.5""#),
        sig("float64 -> float64", "{0}").everywhere().example("+(1.5e0)", "1.5"),
    ]),
    scalar("-", &[], "Subtraction, and negation.", &[
        sig("decimal, decimal -> decimal_sum", "({0} - {1})").fallible().everywhere().example("0.3 - 0.1", r#""0.2""#),
        sig("int64, int64 -> int64", "({0} - {1})").fallible().everywhere().example("1 - 3", "-2"),
        sig("float64, float64 -> float64", "({0} - {1})").example("0.5e0 - 1", "-0.5"),
        sig("date, int64 -> date", "({0} - CAST({1} AS INTEGER))").fallible().postgres("({0} - CAST({1} AS integer))").example("DATE '2024-03-01' - 1", r#""2024-02-29""#),
        sig("date, date -> int64", "({0} - {1})").mysql("DATEDIFF({0}, {1})").example("DATE '2024-03-01' - DATE '2024-02-01'", "29"),
        sig("timestamp, interval -> timestamp", "({0} - {1})").fallible().mysql("({0}{1:-})").postgres("({0} - {1})").example("DATE '2024-03-31' - INTERVAL '1' MONTH", r#""2024-02-29T00:00:00""#),
        sig("timestamptz, interval -> timestamptz", "CAST(CAST({0} AS TIMESTAMP) - {1} AS TIMESTAMPTZ)").fallible().mysql("({0}{1:-})").postgres("({0} - {1})").example("to_timestamp(0) - INTERVAL '1' DAY", r#""1969-12-31T00:00:00Z""#),
        sig("timestamp, timestamp -> interval", "({0} - {1})").fallible().example("TIMESTAMP '2024-03-10 02:30' - TIMESTAMP '2024-03-09 00:00'", r#""P1DT2H30M""#),
        sig("timestamptz, timestamptz -> interval", "(CAST({0} AS TIMESTAMP) - CAST({1} AS TIMESTAMP))").fallible().example("to_timestamp(90) - to_timestamp(0)", r#""PT1M30S""#),
        sig("interval, interval -> interval", "({0} - {1})").fallible().example("INTERVAL '3 hours' - INTERVAL '1 hour'", r#""PT2H""#),
        sig("time, interval -> time", "({0} - {1})").example("TIME '00:30' - INTERVAL '1' HOUR", r#""23:30:00""#),
        sig("time, time -> interval", "to_microseconds(epoch_us({0}) - epoch_us({1}))").example("TIME '12:30' - TIME '10:00'", r#""PT2H30M""#),
        sig("int64 -> int64", "(- {0})").fallible().postgres("(- {0})").mysql("(0 - {0})").example("-(1)", "-1"),
        sig("decimal -> decimal", "(- {0})").everywhere().example("-(1.5)", r#""-1.5""#),
        sig("float64 -> float64", "(- {0})").everywhere().example("-(1.5e0)", "-1.5"),
        sig("interval -> interval", "(- {0})").fallible().example("-INTERVAL '1 day'", r#""P-1D""#),
    ]),
    scalar("*", &[], "Multiplication. Decimals add their scales.", &[
        sig("decimal, decimal -> decimal_product", "({0:wide} * {1})").fallible().everywhere().example("1.5 * 0.25", r#""0.375""#),
        sig("int64, int64 -> int64", "({0} * {1})").fallible().everywhere().example("6 * 7", "42"),
        sig("float64, float64 -> float64", "({0} * {1})").example("0.5e0 * 3", "1.5"),
        sig("interval, int64 -> interval", "({0} * {1})").fallible().example("INTERVAL '1 day' * 3", r#""P3D""#),
        sig("int64, interval -> interval", "({1} * {0})").fallible().example("3 * INTERVAL '1 day'", r#""P3D""#),
        sig("interval, float64 -> interval", "({0} * {1})").fallible().example("INTERVAL '1 hour' * 1.5", r#""PT1H30M""#),
        sig("float64, interval -> interval", "({1} * {0})").fallible().example("1.5 * INTERVAL '1 hour'", r#""PT1H30M""#),
    ]),
    scalar("/", &[], "Division, giving a float64; NULL on zero.", &[
        sig("float64, float64 -> float64", "({0} / {1:nonzero})").null_on_zero().everywhere().example("7 / 2", "3.5"),
        sig("interval, float64 -> interval", "({0} / {1:nonzero})").null_on_zero().fallible().example("INTERVAL '1 hour' / 4", r#""PT15M""#),
    ]),
    scalar("//", &[], "Division of integers, cut towards zero; NULL on zero.", &[
        sig("int64, int64 -> int64", "({0} // {1:nonzero})").null_on_zero().fallible().postgres("({0} / {1:nonzero})").mysql("({0} DIV {1:nonzero})").example("-7 // 2", "-3"),
        sig("decimal(38,0), decimal(38,0) -> decimal(38,0)", "(CAST({0} AS HUGEINT) // NULLIF(CAST({1} AS HUGEINT), 0))").null_on_zero().example("CAST(7 AS DECIMAL(38,0)) // 2", r#""3""#),
    ]),
    scalar("%", &[], "The remainder, with the dividend's sign; NULL on zero.", &[
        sig("int64, int64 -> int64", "({0} % {1:nonzero})").null_on_zero().fallible().everywhere().example("-7 % 2", "-1"),
        // DuckDB computes in floats unless both sides have one scale.
        sig("decimal, decimal -> decimal_common", "({0:result} % NULLIF({1:result}, 0))").null_on_zero().fallible().postgres("({0} % {1:nonzero})").mysql("({0} % {1:nonzero})").example("7.5 % 2", r#""1.5""#),
        sig("float64, float64 -> float64", "({0} % {1:nonzero})").null_on_zero().example("7.5e0 % 2", "1.5"),
    ]),
    scalar("||", &[], "Concatenation; NULL if either side is NULL.", &[
        sig("text, text -> text", "({0} || {1})").postgres("({0:bin} || {1})").mysql("CONCAT({0:bin}, {1:bin})").example("'a' || 'b'", r#""ab""#),
        sig("list<T>, list<T> -> list<T>", "({0} || {1})").example("[1] || [2]", "[1,2]"),
        sig("binary, binary -> binary", "({0} || {1})").example("x'61' || x'62'", r#""YWI=""#),
        sig("text, any -> text", "({0} || CAST({1} AS VARCHAR))").example("'a' || 1", r#""a1""#),
        sig("any, text -> text", "(CAST({0} AS VARCHAR) || {1})").example("1 || 'a'", r#""1a""#),
        sig("any, any -> text", "(CAST({0} AS VARCHAR) || CAST({1} AS VARCHAR))").example("1 || 2", r#""12""#),
    ]),
    scalar("&", &[], "Bitwise AND.", &[
        sig("int64, int64 -> int64", "({0} & {1})").postgres("({0} & {1})").example("6 & 3", "2"),
    ]),
    scalar("|", &[], "Bitwise OR.", &[
        sig("int64, int64 -> int64", "({0} | {1})").postgres("({0} | {1})").example("6 | 3", "7"),
    ]),
    scalar("~", &[], "Bitwise NOT.", &[
        sig("int64 -> int64", "(~ {0})").postgres("(~ {0})").example("~5", "-6"),
    ]),
    scalar("<<", &[], "A shift to the left.", &[
        sig("int64, int64 -> int64", "({0} << {1})").fallible().example("1 << 4", "16"),
    ]),
    scalar(">>", &[], "A shift to the right.", &[
        sig("int64, int64 -> int64", "({0} >> {1})").example("16 >> 2", "4"),
    ]),
];
