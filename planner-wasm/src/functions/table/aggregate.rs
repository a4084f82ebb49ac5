//! Aggregate functions. They skip NULLs unless their help says otherwise.

use crate::functions::{Function, aggregate, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    aggregate("count", &[], "The number of rows, or of values that are not NULL.", &[
        sig("-> int64", "count(*){over}").never_null().example("SELECT count(*) FROM (VALUES (NULL), (2), (1)) AS t(x)", "3").postgres("count(*){over}").mysql("COUNT(*){over}"),
        sig("any -> int64", "count({distinct}{0}{order}){over}").never_null().example("SELECT count(x) FROM (VALUES (NULL), (2), (1)) AS t(x)", "2").postgres("count({distinct}{0:bin}){over}").mysql("COUNT({distinct}{0:bin}){over}"),
    ]),
    aggregate("count_if", &["countif"], "The number of values that are true.", &[
        sig("boolean -> int64", "count_if({distinct}{0}{order}){over}").example("SELECT count_if(x) FROM (VALUES (true), (false), (true)) AS t(x)", "2"),
    ]),
    aggregate("approx_count_distinct", &[], "An estimate of the number of distinct values.", &[
        sig("any -> int64", "approx_count_distinct({distinct}{0}{order}){over}").never_null().example("SELECT approx_count_distinct(x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", "2"),
    ]),
    // Without the cast, MySQL gives 0 for a float sum that overflows.
    aggregate("sum", &[], "The sum.", &[
        sig("float64 -> float64", "sum({distinct}{0}{order}){over}").example("SELECT sum(x) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "9.0").postgres("sum({distinct}{0}){over}").mysql("CAST(SUM({distinct}{0}){over} AS DOUBLE)"),
        sig("int64 -> decimal(38,0)", "sum({distinct}{0}{order}){over}").example("SELECT sum(x) FROM (VALUES (1), (2), (6)) AS t(x)", r#""9""#).postgres("sum({distinct}{0}){over}").mysql("SUM({distinct}{0}){over}"),
        sig("decimal -> decimal_total", "sum({distinct}{0}{order}){over}").fallible().example("SELECT sum(x) FROM (VALUES (1.50), (2.25), (6.00)) AS t(x)", r#""9.75""#).postgres("sum({distinct}{0}){over}").mysql("SUM({distinct}{0}){over}"),
        sig("boolean -> decimal(38,0)", "sum({distinct}{0}{order}){over}").example("SELECT sum(x) FROM (VALUES (true), (false), (true)) AS t(x)", r#""2""#),
    ]),
    // Adding no time raises an error for a result outside the calendar, which DuckDB would otherwise return.
    aggregate("avg", &["mean"], "The sum divided by the count.", &[
        sig("float64 -> float64", "(CAST(sum({distinct}{0}){over} AS DOUBLE) / count({distinct}{0}){over})").example("SELECT avg(x) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "3.0").postgres("(CAST(sum({distinct}{0}){over} AS float8) / count({distinct}{0}){over})").mysql("(CAST(SUM({distinct}{0}){over} AS DOUBLE) / COUNT({distinct}{0}){over})"),
        sig("int64 -> float64", "(CAST(sum({distinct}{0}){over} AS DOUBLE) / count({distinct}{0}){over})").example("SELECT avg(x) FROM (VALUES (1), (2), (6)) AS t(x)", "3.0").postgres("(CAST(sum({distinct}{0}){over} AS float8) / count({distinct}{0}){over})").mysql("(CAST(SUM({distinct}{0}){over} AS DOUBLE) / COUNT({distinct}{0}){over})"),
        sig("decimal -> float64", "(CAST(sum({distinct}{0}){over} AS DOUBLE) / count({distinct}{0}){over})").fallible().example("SELECT avg(x) FROM (VALUES (1.50), (2.25), (6.00)) AS t(x)", "3.25").postgres("(CAST(sum({distinct}{0}){over} AS float8) / count({distinct}{0}){over})").mysql("(CAST(SUM({distinct}{0}){over} AS DOUBLE) / COUNT({distinct}{0}){over})"),
        sig("interval -> interval", "avg({distinct}{0}{order}){over}").fallible().example("SELECT avg(x) FROM (VALUES (INTERVAL '1 hour'), (INTERVAL '3 hours')) AS t(x)", r#""PT2H""#),
        sig("timestamp -> timestamp", "(avg({distinct}{0}{order}){over} + to_microseconds(0))").fallible().example("SELECT avg(x) FROM (VALUES (TIMESTAMP '2024-01-01 00:00:00'), (TIMESTAMP '2024-01-04 00:00:00')) AS t(x)", r#""2024-01-02T12:00:00""#),
        sig("timestamptz -> timestamptz", "(avg({distinct}{0}{order}){over} + to_microseconds(0))").fallible().example("SELECT avg(x) FROM (VALUES (TIMESTAMPTZ '2024-01-01 00:00:00+00:00'), (TIMESTAMPTZ '2024-01-04 00:00:00+00:00')) AS t(x)", r#""2024-01-02T12:00:00Z""#),
    ]),
    aggregate("fsum", &["kahan_sum"], "The sum, compensated for rounding.", &[
        sig("float64 -> float64", "fsum({distinct}{0}{order}){over}").example("SELECT fsum(x) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "9.0"),
    ]),
    aggregate("product", &[], "The product.", &[
        sig("float64 -> float64", "product({distinct}{0}{order}){over}").example("SELECT product(x) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "12.0"),
    ]),
    aggregate("geomean", &["geometric_mean"], "The geometric mean.", &[
        sig("float64 -> float64", "exp(avg({distinct}ln({0})){over})").example("SELECT geomean(x) FROM (VALUES (2e0), (8e0)) AS t(x)", "4.0"),
    ]),
    aggregate("min", &[], "The least value, or a list of the n least.", &[
        sig("T -> T", "min({distinct}{0}{order}){over}").example("SELECT min(x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", r#""a""#).postgres("min({distinct}{0:bin}){over}").mysql("MIN({distinct}{0:bin}){over}"),
        sig("T, const int64 -> list<T>", "min({distinct}{0}, {1}{order}){over}").fallible().example("SELECT min(x, 2) FROM (VALUES (1), (2), (6)) AS t(x)", "[1,2]"),
    ]),
    aggregate("max", &[], "The greatest value, or a list of the n greatest.", &[
        sig("T -> T", "max({distinct}{0}{order}){over}").example("SELECT max(x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", r#""b""#).postgres("max({distinct}{0:bin}){over}").mysql("MAX({distinct}{0:bin}){over}"),
        sig("T, const int64 -> list<T>", "max({distinct}{0}, {1}{order}){over}").fallible().example("SELECT max(x, 2) FROM (VALUES (1), (2), (6)) AS t(x)", "[6,2]"),
    ]),
    aggregate("arg_min", &["argmin", "min_by"], "The first argument on the row where the second is least, or a list of it for the n such rows.", &[
        sig("T, U -> T", "arg_min({distinct}{0}, {1}{order}){over}").ordered().example("SELECT arg_min(x, y) FROM (VALUES ('a', 2), ('b', 3), ('c', 1)) AS t(x, y)", r#""c""#),
        sig("T, U, const int64 -> list<T>", "arg_min({distinct}{0}, {1}, {2}{order}){over}").fallible().ordered().example("SELECT arg_min(x, y, 2) FROM (VALUES ('a', 2), ('b', 3), ('c', 1)) AS t(x, y)", r#"["c","a"]"#),
    ]),
    aggregate("arg_max", &["argmax", "max_by"], "The first argument on the row where the second is greatest, or a list of it for the n such rows.", &[
        sig("T, U -> T", "arg_max({distinct}{0}, {1}{order}){over}").ordered().example("SELECT arg_max(x, y) FROM (VALUES ('a', 2), ('b', 3), ('c', 1)) AS t(x, y)", r#""b""#),
        sig("T, U, const int64 -> list<T>", "arg_max({distinct}{0}, {1}, {2}{order}){over}").fallible().ordered().example("SELECT arg_max(x, y, 2) FROM (VALUES ('a', 2), ('b', 3), ('c', 1)) AS t(x, y)", r#"["b","a"]"#),
    ]),
    aggregate("any_value", &[], "The first value that is not NULL.", &[
        sig("T -> T", "any_value({distinct}{0}{order}){over}").ordered().example("SELECT any_value(x) FROM (VALUES (NULL), (2)) AS t(x)", "2"),
    ]),
    aggregate("first", &["arbitrary"], "The first value, even if it is NULL.", &[
        sig("T -> T", "arbitrary({distinct}{0}{order}){over}").ordered().example("SELECT first(x ORDER BY x) FROM (VALUES (1), (2), (6)) AS t(x)", "1"),
    ]),
    aggregate("last", &[], "The last value, even if it is NULL.", &[
        sig("T -> T", "last({distinct}{0}{order}){over}").ordered().example("SELECT last(x ORDER BY x) FROM (VALUES (1), (2), (6)) AS t(x)", "6"),
    ]),
    aggregate("bool_and", &["every"], "Whether every value is true.", &[
        sig("boolean -> boolean", "bool_and({distinct}{0}{order}){over}").example("SELECT bool_and(x) FROM (VALUES (true), (false), (true)) AS t(x)", "false").postgres("bool_and({distinct}{0}){over}").mysql("MIN({distinct}{0} <> 0){over}"),
    ]),
    aggregate("bool_or", &[], "Whether any value is true.", &[
        sig("boolean -> boolean", "bool_or({distinct}{0}{order}){over}").example("SELECT bool_or(x) FROM (VALUES (true), (false), (true)) AS t(x)", "true").postgres("bool_or({distinct}{0}){over}").mysql("MAX({distinct}{0} <> 0){over}"),
    ]),
    aggregate("bit_and", &[], "The bitwise and.", &[
        sig("int64 -> int64", "bit_and({distinct}{0}{order}){over}").example("SELECT bit_and(x) FROM (VALUES (6), (3)) AS t(x)", "2"),
    ]),
    aggregate("bit_or", &[], "The bitwise or.", &[
        sig("int64 -> int64", "bit_or({distinct}{0}{order}){over}").example("SELECT bit_or(x) FROM (VALUES (6), (3)) AS t(x)", "7"),
    ]),
    aggregate("bit_xor", &[], "The bitwise exclusive or.", &[
        sig("int64 -> int64", "bit_xor({distinct}{0}{order}){over}").example("SELECT bit_xor(x) FROM (VALUES (6), (3)) AS t(x)", "5"),
    ]),
    aggregate("string_agg", &["group_concat", "listagg"], "The values joined as text with a separator, a comma by default.", &[
        sig("any -> text", "string_agg({distinct}{0}{order}){over}").ordered().example("SELECT string_agg(x ORDER BY x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", r#""a,b,b""#),
        sig("any, const text -> text", "string_agg({distinct}{0}, {1}{order}){over}").ordered().example("SELECT string_agg(x, '; ' ORDER BY x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", r#""a; b; b""#),
    ]),
    aggregate("array_agg", &["list"], "The list of the values, NULLs included.", &[
        sig("T -> list<T>", "array_agg({distinct}{0}{order}){over}").ordered().example("SELECT array_agg(x ORDER BY x) FROM (VALUES (NULL), (2), (1)) AS t(x)", "[1,2,null]"),
    ]),
    aggregate("json_group_array", &["json_agg", "jsonb_agg"], "The JSON array of the values, NULLs included.", &[
        sig("any -> json", "to_json(list({distinct}{0}{order}){over})").fallible().ordered().example("SELECT json_group_array(x ORDER BY x) FROM (VALUES (NULL), (2), (1)) AS t(x)", "[1,2,null]"),
    ]),
    aggregate("json_group_object", &["json_object_agg", "jsonb_object_agg"], "The JSON object of the keys and values; a row with a NULL key is skipped.", &[
        sig("text, any -> json", "CAST(chr(123) || string_agg({distinct}to_json({0}) || ':' || COALESCE(to_json({1}), 'null'), ','{order}){over} || chr(125) AS JSON)").fallible().ordered().example("SELECT json_group_object(x, y ORDER BY x) FROM (VALUES ('a', 2), ('b', 3), ('c', 1)) AS t(x, y)", r#"{"a":2,"b":3,"c":1}"#),
    ]),
    aggregate("histogram", &[], "The map from each value to its count.", &[
        sig("T -> map<T,int64>", "histogram({distinct}{0}{order}){over}").example("SELECT histogram(x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", r#"[{"key":"a","value":1},{"key":"b","value":2}]"#),
    ]),
    aggregate("mode", &[], "The most frequent value.", &[
        sig("T -> T", "mode({distinct}{0}{order}){over}").ordered().example("SELECT mode(x) FROM (VALUES ('b'), ('a'), ('b')) AS t(x)", r#""b""#),
    ]),
    // Adding no time raises an error for a result outside the calendar, which DuckDB would otherwise return.
    aggregate("median", &[], "The middle value, or halfway between the middle two; a decimal keeps its scale.", &[
        sig("float64 -> float64", "median({distinct}{0}{order}){over}").example("SELECT median(x) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "2.0"),
        sig("int64 -> float64", "median({distinct}{0}{order}){over}").fallible().example("SELECT median(x) FROM (VALUES (1), (2), (6)) AS t(x)", "2.0"),
        sig("decimal -> decimal", "median({distinct}{0}{order}){over}").fallible().example("SELECT median(x) FROM (VALUES (1.50), (2.25), (6.00)) AS t(x)", r#""2.25""#),
        sig("timestamp -> timestamp", "(median({distinct}{0}{order}){over} + to_microseconds(0))").fallible().example("SELECT median(x) FROM (VALUES (TIMESTAMP '2024-01-01 00:00:00'), (TIMESTAMP '2024-01-04 00:00:00')) AS t(x)", r#""2024-01-02T12:00:00""#),
        sig("timestamptz -> timestamptz", "(median({distinct}{0}{order}){over} + to_microseconds(0))").fallible().example("SELECT median(x) FROM (VALUES (TIMESTAMPTZ '2024-01-01 00:00:00+00:00'), (TIMESTAMPTZ '2024-01-04 00:00:00+00:00')) AS t(x)", r#""2024-01-02T12:00:00Z""#),
        sig("date -> timestamp", "(median({distinct}{0}{order}){over} + to_microseconds(0))").fallible().example("SELECT median(x) FROM (VALUES (DATE '2024-01-01'), (DATE '2024-01-04')) AS t(x)", r#""2024-01-02T12:00:00""#),
        sig("time -> time", "median({distinct}{0}{order}){over}").fallible().example("SELECT median(x) FROM (VALUES (TIME '01:00:00'), (TIME '02:00:00')) AS t(x)", r#""01:30:00""#),
        sig("interval -> interval", "median({distinct}{0}{order}){over}").fallible().example("SELECT median(x) FROM (VALUES (INTERVAL '1 hour'), (INTERVAL '3 hours')) AS t(x)", r#""PT2H""#),
    ]),
    // Adding no time raises an error for a result outside the calendar, which DuckDB would otherwise return.
    aggregate("quantile_cont", &["percentile_cont"], "The value at a fraction from 0 to 1 of the sorted values, interpolated; or a list of them for a list of fractions.", &[
        sig("float64, const float64 -> float64", "quantile_cont({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_cont(x, 0.25) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "1.5"),
        sig("int64, const float64 -> float64", "quantile_cont({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_cont(x, 0.25) FROM (VALUES (1), (2), (6)) AS t(x)", "1.5"),
        sig("decimal, const float64 -> decimal", "quantile_cont({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_cont(x, 0.5) FROM (VALUES (1.50), (2.25), (6.00)) AS t(x)", r#""2.25""#),
        sig("timestamp, const float64 -> timestamp", "(quantile_cont({distinct}{0}, {1}{order}){over} + to_microseconds(0))").fallible().example("SELECT quantile_cont(x, 0.25) FROM (VALUES (TIMESTAMP '2024-01-01 00:00:00'), (TIMESTAMP '2024-01-04 00:00:00')) AS t(x)", r#""2024-01-01T18:00:00""#),
        sig("timestamptz, const float64 -> timestamptz", "(quantile_cont({distinct}{0}, {1}{order}){over} + to_microseconds(0))").fallible().example("SELECT quantile_cont(x, 0.25) FROM (VALUES (TIMESTAMPTZ '2024-01-01 00:00:00+00:00'), (TIMESTAMPTZ '2024-01-04 00:00:00+00:00')) AS t(x)", r#""2024-01-01T18:00:00Z""#),
        sig("date, const float64 -> timestamp", "(quantile_cont({distinct}{0}, {1}{order}){over} + to_microseconds(0))").fallible().example("SELECT quantile_cont(x, 0.25) FROM (VALUES (DATE '2024-01-01'), (DATE '2024-01-04')) AS t(x)", r#""2024-01-01T18:00:00""#),
        sig("time, const float64 -> time", "quantile_cont({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_cont(x, 0.25) FROM (VALUES (TIME '01:00:00'), (TIME '02:00:00')) AS t(x)", r#""01:15:00""#),
        sig("float64, const list<float64> -> list<float64>", "quantile_cont({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_cont(x, [0.25e0, 0.75e0]) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "[1.5,4.0]"),
    ]),
    aggregate("quantile_disc", &["percentile_disc", "quantile"], "The first sorted value at or past a fraction from 0 to 1; or a list of them for a list of fractions.", &[
        sig("T, const float64 -> T", "quantile_disc({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_disc(x, 0.5) FROM (VALUES (1), (2), (6)) AS t(x)", "2"),
        sig("T, const list<float64> -> list<T>", "quantile_disc({distinct}{0}, {1}{order}){over}").fallible().example("SELECT quantile_disc(x, [0.25e0, 0.75e0]) FROM (VALUES (1), (2), (6)) AS t(x)", "[1,6]"),
    ]),
    aggregate("approx_quantile", &[], "An estimate of the value at a fraction from 0 to 1 of the sorted values.", &[
        sig("float64, const float64 -> float64", "approx_quantile({distinct}{0}, CAST({1} AS FLOAT){order}){over}").nullable().fallible().example("SELECT approx_quantile(x, 0.5) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "2.0"),
        sig("int64, const float64 -> int64", "approx_quantile({distinct}{0}, CAST({1} AS FLOAT){order}){over}").nullable().fallible().example("SELECT approx_quantile(x, 0.5) FROM (VALUES (1), (2), (6)) AS t(x)", "2"),
    ]),
    aggregate("mad", &[], "The median of the distances from the median.", &[
        sig("float64 -> float64", "mad({distinct}{0}{order}){over}").example("SELECT mad(x) FROM (VALUES (1e0), (2e0), (6e0)) AS t(x)", "1.0"),
    ]),
    aggregate("stddev_samp", &["stddev"], "The sample standard deviation; NULL for one value.", &[
        sig("float64 -> float64", "stddev_samp({distinct}{0}{order}){over}").nullable().fallible().example("SELECT stddev_samp(x) FROM (VALUES (1e0), (3e0), (5e0)) AS t(x)", "2.0"),
    ]),
    aggregate("stddev_pop", &[], "The population standard deviation.", &[
        sig("float64 -> float64", "stddev_pop({distinct}{0}{order}){over}").fallible().example("SELECT stddev_pop(x) FROM (VALUES (1e0), (5e0)) AS t(x)", "2.0"),
    ]),
    aggregate("var_samp", &["variance"], "The sample variance; NULL for one value.", &[
        sig("float64 -> float64", "var_samp({distinct}{0}{order}){over}").nullable().fallible().example("SELECT var_samp(x) FROM (VALUES (1e0), (3e0), (5e0)) AS t(x)", "4.0"),
    ]),
    aggregate("var_pop", &[], "The population variance.", &[
        sig("float64 -> float64", "var_pop({distinct}{0}{order}){over}").fallible().example("SELECT var_pop(x) FROM (VALUES (1e0), (5e0)) AS t(x)", "4.0"),
    ]),
    aggregate("sem", &[], "The standard error of the mean.", &[
        sig("float64 -> float64", "sem({distinct}{0}{order}){over}").fallible().example("SELECT sem(x) FROM (VALUES (1e0), (1e0), (5e0), (5e0)) AS t(x)", "1.0"),
    ]),
    aggregate("skewness", &[], "The sample skewness.", &[
        sig("float64 -> float64", "skewness({distinct}{0}{order}){over}").nullable().fallible().example("SELECT skewness(x) FROM (VALUES (1e0), (3e0), (5e0)) AS t(x)", "0.0"),
    ]),
    aggregate("kurtosis", &[], "The sample excess kurtosis.", &[
        sig("float64 -> float64", "kurtosis({distinct}{0}{order}){over}").nullable().fallible().example("SELECT kurtosis(x) FROM (VALUES (1e0), (1e0), (5e0), (5e0)) AS t(x)", "-6.0"),
    ]),
    aggregate("entropy", &[], "The entropy of the values, in bits.", &[
        sig("any -> float64", "entropy({distinct}{0}{order}){over}").example("SELECT entropy(x) FROM (VALUES ('a'), ('b')) AS t(x)", "1.0"),
    ]),
    aggregate("corr", &[], "The Pearson correlation of two variables.", &[
        sig("float64, float64 -> float64", "corr({distinct}{0}, {1}{order}){over}").nullable().example("SELECT corr(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "1.0"),
    ]),
    aggregate("covar_pop", &[], "The population covariance.", &[
        sig("float64, float64 -> float64", "covar_pop({distinct}{0}, {1}{order}){over}").example("SELECT covar_pop(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "2.0"),
    ]),
    aggregate("covar_samp", &[], "The sample covariance; NULL for one pair.", &[
        sig("float64, float64 -> float64", "covar_samp({distinct}{0}, {1}{order}){over}").nullable().example("SELECT covar_samp(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "4.0"),
    ]),
    aggregate("regr_slope", &[], "The slope of the least-squares line through the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_slope({distinct}{0}, {1}{order}){over}").nullable().example("SELECT regr_slope(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "2.0"),
    ]),
    aggregate("regr_intercept", &[], "The intercept of the least-squares line through the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_intercept({distinct}{0}, {1}{order}){over}").nullable().example("SELECT regr_intercept(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "1.0"),
    ]),
    aggregate("regr_r2", &[], "The squared correlation of the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_r2({distinct}{0}, {1}{order}){over}").nullable().example("SELECT regr_r2(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "1.0"),
    ]),
    aggregate("regr_avgx", &[], "The mean of x over the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_avgx({distinct}{0}, {1}{order}){over}").example("SELECT regr_avgx(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "2.0"),
    ]),
    aggregate("regr_avgy", &[], "The mean of y over the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_avgy({distinct}{0}, {1}{order}){over}").example("SELECT regr_avgy(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "5.0"),
    ]),
    aggregate("regr_sxx", &[], "The sum of squared deviations of x over the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_sxx({distinct}{0}, {1}{order}){over}").example("SELECT regr_sxx(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "2.0"),
    ]),
    aggregate("regr_syy", &[], "The sum of squared deviations of y over the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_syy({distinct}{0}, {1}{order}){over}").example("SELECT regr_syy(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "8.0"),
    ]),
    aggregate("regr_sxy", &[], "The sum of products of deviations over the (y, x) pairs.", &[
        sig("float64, float64 -> float64", "regr_sxy({distinct}{0}, {1}{order}){over}").example("SELECT regr_sxy(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "4.0"),
    ]),
    aggregate("regr_count", &[], "The number of (y, x) pairs in which neither is NULL.", &[
        sig("float64, float64 -> int64", "regr_count({distinct}{0}, {1}{order}){over}").never_null().example("SELECT regr_count(y, x) FROM (VALUES (1e0, 3e0), (3e0, 7e0)) AS t(x, y)", "2"),
    ]),
];
