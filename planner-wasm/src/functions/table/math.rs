//! Numeric functions.
//!
//! float64 signatures come first, so that a parameter with no other use accepts a fraction.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("abs", &[], "The absolute value.", &[
        sig("float64 -> float64", "abs({0})").example("abs(-1.5e0)", "1.5").postgres("abs({0})").mysql("ABS({0})"),
        sig("int64 -> int64", "abs({0})").fallible().example("abs(-3)", "3").postgres("abs({0})").mysql("ABS({0})"),
        sig("decimal -> decimal", "abs({0})").example("abs(-1.50)", r#""1.50""#).postgres("abs({0})").mysql("ABS({0})"),
    ]),
    scalar("sign", &[], "-1, 0 or 1, as the number is negative, zero or positive.", &[
        sig("float64 -> int64", "sign({0})").example("sign(-1.5e0)", "-1"),
        sig("int64 -> int64", "sign({0})").example("sign(3)", "1"),
        sig("decimal -> int64", "sign({0})").example("sign(-0.5)", "-1"),
    ]),
    scalar("ceil", &["ceiling"], "The nearest whole number that is not smaller.", &[
        sig("float64 -> float64", "ceil({0})").example("ceil(-1.5e0)", "-1.0").postgres("ceil({0})").mysql("CEILING({0})"),
        sig("int64 -> int64", "{0}").example("ceil(3)", "3").postgres("{0}").mysql("{0}"),
        sig("decimal -> decimal_whole", "ceil({0})").example("ceil(-9.5)", r#""-9""#).postgres("ceil({0})").mysql("CEILING({0})"),
    ]),
    scalar("floor", &[], "The nearest whole number that is not greater.", &[
        sig("float64 -> float64", "floor({0})").example("floor(-1.5e0)", "-2.0").postgres("floor({0})").mysql("FLOOR({0})"),
        sig("int64 -> int64", "{0}").example("floor(3)", "3").postgres("{0}").mysql("{0}"),
        sig("decimal -> decimal_whole", "floor({0})").example("floor(-9.5)", r#""-10""#).postgres("floor({0})").mysql("FLOOR({0})"),
    ]),
    // DuckDB turns a NULL decimal into 0 when all of its digits are rounded away.
    scalar("round", &[], "The number rounded to a whole number, or to n decimal places; halves round away from zero.", &[
        sig("float64 -> float64", "round({0})").example("round(2.5e0)", "3.0"),
        sig("int64 -> int64", "{0}").example("round(3)", "3").postgres("{0}").mysql("{0}"),
        sig("decimal -> decimal_whole", "round({0})").example("round(-9.5)", r#""-10""#).postgres("round({0})").mysql("ROUND({0})"),
        sig("float64, int64 -> float64", "round({0}, CAST({1} AS INTEGER))").fallible().example("round(1.125e0, 2)", "1.13"),
        sig("int64, int64 -> int64", "round({0}, CAST({1} AS INTEGER))").fallible().example("round(1250, -2)", "1300"),
        sig("decimal, const int64 -> decimal_rounded", "CASE WHEN {0} IS NOT NULL THEN round({0}, CAST({1} AS INTEGER)) END").fallible().example("round(2.675, 2)", r#""2.68""#).postgres("round({0}, CAST({1} AS int4))").mysql("ROUND({0}, {1})"),
    ]),
    // DuckDB turns a NULL decimal into 0 when all of its digits are rounded away.
    scalar("round_even", &["roundbankers"], "The number rounded to n decimal places; halves round to the even digit.", &[
        sig("float64, int64 -> float64", "round_even({0}, CAST({1} AS INTEGER))").fallible().example("round_even(2.5e0, 0)", "2.0"),
        sig("int64, int64 -> int64", "round_even({0}, CAST({1} AS INTEGER))").fallible().example("round_even(1250, -2)", "1200"),
        sig("decimal, literal int64 -> decimal_rounded", "CASE WHEN {0} IS NOT NULL THEN round_even({0}, CAST({1} AS INTEGER)) END").fallible().example("round_even(2.665, 2)", r#""2.66""#),
    ]),
    // DuckDB turns a NULL decimal into 0 when all of its digits are rounded away.
    scalar("trunc", &[], "The number cut towards zero to a whole number, or to n decimal places.", &[
        sig("float64 -> float64", "trunc({0})").example("trunc(-2.7e0)", "-2.0").postgres("trunc({0})"),
        sig("int64 -> int64", "{0}").example("trunc(3)", "3").postgres("{0}").mysql("{0}"),
        sig("decimal -> decimal_whole", "trunc({0})").example("trunc(-2.7)", r#""-2""#).postgres("trunc({0})").mysql("TRUNCATE({0}, 0)"),
        sig("float64, int64 -> float64", "trunc({0}, CAST({1} AS INTEGER))").fallible().example("trunc(1.129e0, 2)", "1.12"),
        sig("int64, int64 -> int64", "trunc({0}, CAST({1} AS INTEGER))").fallible().example("trunc(1299, -2)", "1200"),
        sig("decimal, literal int64 -> decimal_rounded", "CASE WHEN {0} IS NOT NULL THEN trunc({0}, CAST({1} AS INTEGER)) END").fallible().example("trunc(2.679, 2)", r#""2.67""#),
    ]),
    // Decimals are first brought to one scale: past 38 digits DuckDB would divide them as floats.
    scalar("mod", &[], "The remainder of a division, with the dividend's sign; NULL on zero.", &[
        sig("float64, float64 -> float64", "({0} % NULLIF({1}, 0))").nullable().example("mod(7.5e0, 2e0)", "1.5"),
        sig("int64, int64 -> int64", "({0} % NULLIF({1}, 0))").nullable().fallible().example("mod(-7, 2)", "-1"),
        sig("decimal, decimal -> decimal_common", "({0:result} % NULLIF({1:result}, 0))").nullable().fallible().example("mod(7.5, 2.0)", r#""1.5""#),
    ]),
    scalar("div", &[], "The quotient of two integers, cut towards zero; NULL on zero.", &[
        sig("int64, int64 -> int64", "({0} // NULLIF({1}, 0))").nullable().fallible().example("div(-7, 2)", "-3"),
    ]),
    scalar("pow", &["power"], "The first number raised to the power of the second.", &[
        sig("float64, float64 -> float64", "pow({0}, {1})").example("pow(2, 10)", "1024.0"),
    ]),
    scalar("sqrt", &[], "The square root.", &[
        sig("float64 -> float64", "sqrt({0})").example("sqrt(16)", "4.0"),
    ]),
    scalar("cbrt", &[], "The cube root.", &[
        sig("float64 -> float64", "cbrt({0})").example("cbrt(8)", "2.0"),
    ]),
    scalar("exp", &[], "e raised to a power.", &[
        sig("float64 -> float64", "exp({0})").example("exp(0)", "1.0"),
    ]),
    scalar("ln", &[], "The natural logarithm.", &[
        sig("float64 -> float64", "ln({0})").example("ln(1)", "0.0"),
    ]),
    scalar("log10", &[], "The logarithm in base 10.", &[
        sig("float64 -> float64", "log10({0})").example("log10(1000)", "3.0"),
    ]),
    scalar("log2", &[], "The logarithm in base 2.", &[
        sig("float64 -> float64", "log2({0})").example("log2(8)", "3.0"),
    ]),
    scalar("log", &[], "The logarithm in base 10, or of the second argument in the base that the first gives.", &[
        sig("float64 -> float64", "log({0})").example("log(100)", "2.0"),
        sig("float64, float64 -> float64", "log({0}, {1})").example("log(10, 100)", "2.0"),
    ]),
    scalar("pi", &[], "The number π.", &[
        sig("-> float64", "pi()").never_null().example("pi()", "3.141592653589793"),
    ]),
    scalar("degrees", &[], "Radians as degrees.", &[
        sig("float64 -> float64", "degrees({0})").example("degrees(3.141592653589793e0)", "180.0"),
    ]),
    scalar("radians", &[], "Degrees as radians.", &[
        sig("float64 -> float64", "radians({0})").example("radians(180)", "3.141592653589793"),
    ]),
    scalar("sin", &[], "The sine of an angle in radians.", &[
        sig("float64 -> float64", "sin({0})").example("sin(1.5707963267948966e0)", "1.0"),
    ]),
    scalar("cos", &[], "The cosine of an angle in radians.", &[
        sig("float64 -> float64", "cos({0})").example("cos(0)", "1.0"),
    ]),
    scalar("tan", &[], "The tangent of an angle in radians.", &[
        sig("float64 -> float64", "tan({0})").example("tan(1)", "1.5574077246549023"),
    ]),
    scalar("cot", &[], "The cotangent of an angle in radians.", &[
        sig("float64 -> float64", "cot({0})").example("cot(1)", "0.6420926159343306"),
    ]),
    scalar("asin", &[], "The inverse sine, in radians.", &[
        sig("float64 -> float64", "asin({0})").example("asin(1)", "1.5707963267948966"),
    ]),
    scalar("acos", &[], "The inverse cosine, in radians.", &[
        sig("float64 -> float64", "acos({0})").example("acos(-1)", "3.141592653589793"),
    ]),
    scalar("atan", &[], "The inverse tangent, in radians.", &[
        sig("float64 -> float64", "atan({0})").example("atan(1)", "0.7853981633974483"),
    ]),
    scalar("sinh", &[], "The hyperbolic sine.", &[
        sig("float64 -> float64", "sinh({0})").example("sinh(1)", "1.1752011936438014"),
    ]),
    scalar("cosh", &[], "The hyperbolic cosine.", &[
        sig("float64 -> float64", "cosh({0})").example("cosh(0)", "1.0"),
    ]),
    scalar("tanh", &[], "The hyperbolic tangent.", &[
        sig("float64 -> float64", "tanh({0})").example("tanh(100)", "1.0"),
    ]),
    scalar("asinh", &[], "The inverse hyperbolic sine.", &[
        sig("float64 -> float64", "asinh({0})").example("asinh(1)", "0.881373587019543"),
    ]),
    scalar("acosh", &[], "The inverse hyperbolic cosine.", &[
        sig("float64 -> float64", "acosh({0})").example("acosh(1)", "0.0"),
    ]),
    scalar("atanh", &[], "The inverse hyperbolic tangent.", &[
        sig("float64 -> float64", "atanh({0})").example("atanh(0.5)", "0.5493061443340548"),
    ]),
    scalar("gamma", &[], "The gamma function.", &[
        sig("float64 -> float64", "gamma({0})").example("gamma(5)", "24.0"),
    ]),
    scalar("lgamma", &[], "The natural logarithm of the gamma function.", &[
        sig("float64 -> float64", "lgamma({0})").example("lgamma(2)", "0.0"),
    ]),
    scalar("atan2", &[], "The angle in radians of the point whose y and x are given.", &[
        sig("float64, float64 -> float64", "atan2({0}, {1})").example("atan2(1, 0)", "1.5707963267948966"),
    ]),
    scalar("factorial", &[], "The product of the integers from 1 to n.", &[
        sig("int64 -> decimal(38,0)", "factorial(CAST({0} AS INTEGER))").fallible().example("factorial(5)", r#""120""#),
    ]),
    scalar("gcd", &["greatest_common_divisor"], "The greatest common divisor.", &[
        sig("int64, int64 -> int64", "gcd({0}, {1})").fallible().example("gcd(12, 18)", "6"),
    ]),
    scalar("lcm", &["least_common_multiple"], "The least common multiple.", &[
        sig("int64, int64 -> int64", "lcm({0}, {1})").fallible().example("lcm(4, 6)", "12"),
    ]),
    scalar("xor", &[], "The bitwise exclusive or.", &[
        sig("int64, int64 -> int64", "xor({0}, {1})").example("xor(5, 3)", "6"),
    ]),
    scalar("bit_count", &[], "The number of bits set in a 64-bit integer.", &[
        sig("int64 -> int64", "bit_count({0})").example("bit_count(7)", "3"),
    ]),
    scalar("isnan", &[], "Whether a number is NaN.", &[
        sig("float64 -> boolean", "isnan({0})").example("isnan(CAST('NaN' AS DOUBLE))", "true"),
    ]),
    scalar("isinf", &[], "Whether a number, date or timestamp is infinite.", &[
        sig("float64 -> boolean", "isinf({0})").example("isinf(CAST('Infinity' AS DOUBLE))", "true"),
        sig("timestamp -> boolean", "isinf({0})").example("isinf(TIMESTAMP '2024-03-10 14:30:45.123456')", "false"),
        sig("timestamptz -> boolean", "isinf({0})").example("isinf(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "false"),
        sig("date -> boolean", "isinf({0})").example("isinf(DATE '2024-03-10')", "false"),
    ]),
    scalar("isfinite", &[], "Whether a number, date or timestamp is neither infinite nor NaN.", &[
        sig("float64 -> boolean", "isfinite({0})").example("isfinite(CAST('Infinity' AS DOUBLE))", "false"),
        sig("timestamp -> boolean", "isfinite({0})").example("isfinite(TIMESTAMP '2024-03-10 14:30:45.123456')", "true"),
        sig("timestamptz -> boolean", "isfinite({0})").example("isfinite(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "true"),
        sig("date -> boolean", "isfinite({0})").example("isfinite(DATE '2024-03-10')", "true"),
    ]),
    scalar("width_bucket", &[], "Which of n equal buckets between two bounds holds a number: 0 before the first, n + 1 after the last.", &[
        sig("float64, float64, float64, int64 -> int64", "CASE WHEN {0} IS NULL OR {1} IS NULL OR {2} IS NULL OR {3} IS NULL THEN NULL WHEN {3} <= 0 OR isnan({0}) OR {1} = {2} OR NOT isfinite({2} - {1}) THEN error('width_bucket needs a number, two different finite bounds and a positive count') WHEN sign({0} - {1}) = -sign({2} - {1}) THEN 0 WHEN sign({2} - {0}) <> sign({2} - {1}) THEN {3} + 1 ELSE least(CAST(floor({3} * ({0} - {1}) / ({2} - {1})) AS BIGINT) + 1, {3}) END").fallible().example("width_bucket(5.35, 0, 10, 5)", "3"),
    ]),
    scalar("random", &[], "A random number from 0 up to, but not including, 1.", &[
        sig("-> float64", "random()").never_null().volatile().example("random() < 1", "true"),
    ]),
];
