//! List and map functions. Positions in a list count from 1.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("list_value", &["list_pack"], "The list of the arguments.", &[
        sig("T... -> list<T>", "list_value({*})").never_null().example("list_value(1, 2)", "[1,2]"),
    ]),
    scalar("list_extract", &["list_element", "array_extract"], "The element or character at a position (negative counts from the end); out of range, NULL for a list and an empty text for a text.", &[
        sig("list<T>, int64 -> T", "list_extract({0}, {1})").nullable().example("list_extract([3, 1, 2], 1)", "3"),
        sig("text, int64 -> text", "list_extract({0}, {1})").fallible().example("list_extract('héllo', 2)", r#""é""#),
    ]),
    scalar("list_slice", &["array_slice"], "The part of a list or text between two positions, both included; negative ones count from the end.", &[
        sig("list<T>, int64, int64 -> list<T>", "list_slice({0}, {1}, {2})").example("list_slice([3, 1, 2], 2, 3)", "[1,2]"),
        sig("text, int64, int64 -> text", "list_slice({0}, {1}, {2})").fallible().example("list_slice('héllo', 2, 3)", r#""él""#),
        sig("list<T>, int64, int64, int64 -> list<T>", "list_slice({0}, {1}, {2}, {3})").fallible().example("list_slice([3, 1, 2], 1, 3, 2)", "[3,2]"),
    ]),
    scalar("array_length", &[], "The number of elements in a list, optionally in a given dimension.", &[
        sig("list<T> -> int64", "array_length({0})").example("array_length([3, 1, 2])", "3"),
        sig("list<T>, int64 -> int64", "array_length({0}, {1})").fallible().example("array_length([3, 1, 2], 1)", "3"),
    ]),
    scalar("cardinality", &[], "The number of elements in a list, or of entries in a map.", &[
        sig("list<T> -> int64", "len({0})").example("cardinality([3, 1, 2])", "3"),
        sig("map<T,U> -> int64", "cardinality({0})").example("cardinality(MAP {'a': 1, 'b': 2})", "2"),
    ]),
    scalar("list_contains", &["list_has", "array_contains", "array_has"], "Whether a list holds a value.", &[
        sig("list<T>, T -> boolean", "list_contains({0}, {1})").example("list_contains([3, 1, 2], 2)", "true"),
    ]),
    scalar("list_has_all", &["array_has_all"], "Whether the first list holds every element of the second, ignoring NULLs.", &[
        sig("list<T>, list<T> -> boolean", "list_has_all({0}, {1})").example("list_has_all([3, 1, 2], [1, 4])", "false"),
    ]),
    scalar("list_has_any", &["array_has_any"], "Whether two lists share an element, ignoring NULLs.", &[
        sig("list<T>, list<T> -> boolean", "list_has_any({0}, {1})").example("list_has_any([3, 1, 2], [1, 4])", "true"),
    ]),
    scalar("list_position", &["list_indexof", "array_position", "array_indexof"], "The first position of a value in a list, or NULL.", &[
        sig("list<T>, T -> int64", "list_position({0}, {1})").nullable().example("list_position([3, 1, 2], 2)", "3"),
    ]),
    scalar("list_concat", &["list_cat", "array_concat", "array_cat"], "The lists joined end to end, skipping NULL lists.", &[
        sig("list<T>... -> list<T>", "list_concat({*})").never_null().example("list_concat([1], [2, 3])", "[1,2,3]"),
    ]),
    scalar("list_append", &["array_append", "array_push_back"], "The list with a value added at the end.", &[
        sig("list<T>, T -> list<T>", "list_append({0}, {1})").never_null().example("list_append([1, 2], 3)", "[1,2,3]"),
    ]),
    scalar("list_prepend", &["array_prepend"], "The list with a value added at the start.", &[
        sig("T, list<T> -> list<T>", "list_prepend({0}, {1})").never_null().example("list_prepend(1, [2, 3])", "[1,2,3]"),
    ]),
    scalar("array_pop_front", &[], "The list without its first element.", &[
        sig("list<T> -> list<T>", "array_pop_front({0})").example("array_pop_front([3, 1, 2])", "[1,2]"),
    ]),
    scalar("array_pop_back", &[], "The list without its last element.", &[
        sig("list<T> -> list<T>", "array_pop_back({0})").example("array_pop_back([3, 1, 2])", "[3,1]"),
    ]),
    scalar("list_reverse", &["array_reverse"], "The list backwards.", &[
        sig("list<T> -> list<T>", "list_reverse({0})").example("list_reverse([3, 1, 2])", "[2,1,3]"),
    ]),
    scalar("list_sort", &["array_sort"], "The list sorted, optionally 'ASC' or 'DESC' and 'NULLS FIRST' or 'NULLS LAST'.", &[
        sig("list<T> -> list<T>", "list_sort({0})").example("list_sort([3, NULL, 1])", "[1,3,null]"),
        sig("list<T>, const text -> list<T>", "list_sort({0}, {1})").fallible().example("list_sort([3, 1, 2], 'DESC')", "[3,2,1]"),
        sig("list<T>, const text, const text -> list<T>", "list_sort({0}, {1}, {2})").fallible().example("list_sort([1, NULL, 3], 'DESC', 'NULLS FIRST')", "[null,3,1]"),
    ]),
    scalar("list_reverse_sort", &["array_reverse_sort"], "The list sorted from greatest to least.", &[
        sig("list<T> -> list<T>", "list_reverse_sort({0})").example("list_reverse_sort([3, 1, 2])", "[3,2,1]"),
    ]),
    scalar("list_distinct", &["array_distinct"], "The distinct elements other than NULL, in no set order.", &[
        sig("list<T> -> list<T>", "list_distinct({0})").example("list_distinct([1, NULL, 1])", "[1]"),
    ]),
    scalar("list_unique", &["array_unique"], "The number of distinct elements other than NULL.", &[
        sig("list<T> -> int64", "list_unique({0})").example("list_unique([1, NULL, 1, 2])", "2"),
    ]),
    scalar("list_intersect", &["array_intersect"], "The distinct elements that two lists share, in no set order.", &[
        sig("list<T>, list<T> -> list<T>", "list_intersect({0}, {1})").nullable().example("list_intersect([3, 1, 2], [2, 4])", "[2]"),
    ]),
    scalar("list_select", &["array_select"], "The elements at the given positions.", &[
        sig("list<T>, list<int64> -> list<T>", "list_select({0}, {1})").fallible().example("list_select([3, 1, 2], [3, 1])", "[2,3]"),
    ]),
    scalar("flatten", &[], "The inner lists joined end to end.", &[
        sig("list<list<T>> -> list<T>", "flatten({0})").example("flatten([[1, 2], [3]])", "[1,2,3]"),
    ]),
    scalar("array_to_string", &[], "The elements joined as text with a separator, skipping NULLs.", &[
        sig("list<T>, const text -> text", "array_to_string({0}, {1})").nullable().example("array_to_string([1, NULL, 2], '-')", r#""1-2""#),
    ]),
    scalar("list_count", &[], "The number of elements other than NULL.", &[
        sig("list<T> -> int64", "list_count({0})").example("list_count([1, NULL, 2])", "2"),
    ]),
    scalar("list_min", &[], "The least element.", &[
        sig("list<T> -> T", "list_min({0})").nullable().example("list_min([3, 1, 2])", "1"),
    ]),
    scalar("list_max", &[], "The greatest element.", &[
        sig("list<T> -> T", "list_max({0})").nullable().example("list_max([3, 1, 2])", "3"),
    ]),
    scalar("list_first", &[], "The first element.", &[
        sig("list<T> -> T", "list_first({0})").nullable().example("list_first([3, 1, 2])", "3"),
    ]),
    scalar("list_last", &[], "The last element.", &[
        sig("list<T> -> T", "list_last({0})").nullable().example("list_last([3, 1, 2])", "2"),
    ]),
    scalar("list_sum", &[], "The sum of the elements.", &[
        sig("list<float64> -> float64", "list_sum({0})").nullable().example("list_sum([1.5e0, 2e0])", "3.5"),
        sig("list<int64> -> decimal(38,0)", "list_sum({0})").nullable().example("list_sum([3, 1, 2])", r#""6""#),
    ]),
    scalar("list_avg", &[], "The mean of the elements.", &[
        sig("list<float64> -> float64", "list_avg({0})").nullable().example("list_avg([1e0, 2e0])", "1.5"),
    ]),
    scalar("list_median", &[], "The median of the elements.", &[
        sig("list<float64> -> float64", "list_median({0})").nullable().example("list_median([1e0, 2e0, 9e0])", "2.0"),
    ]),
    scalar("list_dot_product", &["list_inner_product"], "The dot product of two vectors.", &[
        sig("list<float64>, list<float64> -> float64", "list_dot_product({0}, {1})").fallible().example("list_dot_product([1e0, 2e0], [3e0, 4e0])", "11.0"),
    ]),
    scalar("list_distance", &[], "The Euclidean distance between two vectors.", &[
        sig("list<float64>, list<float64> -> float64", "list_distance({0}, {1})").fallible().example("list_distance([0e0, 0e0], [3e0, 4e0])", "5.0"),
    ]),
    scalar("list_cosine_similarity", &[], "The cosine of the angle between two vectors.", &[
        sig("list<float64>, list<float64> -> float64", "list_cosine_similarity({0}, {1})").nullable().fallible().example("list_cosine_similarity([1e0, 0e0], [3e0, 4e0])", "0.6"),
    ]),
    scalar("range", &[], "The list of values from a start (0 by default) up to, but not including, a stop, by a step (1 by default).", &[
        sig("int64 -> list<int64>", "range({0})").fallible().example("range(3)", "[0,1,2]"),
        sig("int64, int64 -> list<int64>", "range({0}, {1})").fallible().example("range(1, 3)", "[1,2]"),
        sig("int64, int64, int64 -> list<int64>", "range({0}, {1}, {2})").fallible().example("range(10, 0, -5)", "[10,5]"),
        sig("timestamp, timestamp, interval -> list<timestamp>", "range({0}, {1}, {2})").fallible().example("range(TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-03-01 00:00:00', INTERVAL '1 month')", r#"["2024-01-01T00:00:00","2024-02-01T00:00:00"]"#),
        sig("timestamptz, timestamptz, interval -> list<timestamptz>", "range({0}, {1}, {2})").fallible().example("range(TIMESTAMPTZ '2024-01-01 00:00:00+00:00', TIMESTAMPTZ '2024-01-02 00:00:00+00:00', INTERVAL '1 day')", r#"["2024-01-01T00:00:00Z"]"#),
    ]),
    scalar("generate_series", &[], "The list of values from a start (0 by default) up to and including a stop, by a step (1 by default).", &[
        sig("int64 -> list<int64>", "generate_series({0})").fallible().example("generate_series(3)", "[0,1,2,3]"),
        sig("int64, int64 -> list<int64>", "generate_series({0}, {1})").fallible().example("generate_series(1, 3)", "[1,2,3]"),
        sig("int64, int64, int64 -> list<int64>", "generate_series({0}, {1}, {2})").fallible().example("generate_series(10, 0, -5)", "[10,5,0]"),
        sig("timestamp, timestamp, interval -> list<timestamp>", "generate_series({0}, {1}, {2})").fallible().example("generate_series(TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-03-01 00:00:00', INTERVAL '1 month')", r#"["2024-01-01T00:00:00","2024-02-01T00:00:00","2024-03-01T00:00:00"]"#),
        sig("timestamptz, timestamptz, interval -> list<timestamptz>", "generate_series({0}, {1}, {2})").fallible().example("generate_series(TIMESTAMPTZ '2024-01-01 00:00:00+00:00', TIMESTAMPTZ '2024-01-02 00:00:00+00:00', INTERVAL '1 day')", r#"["2024-01-01T00:00:00Z","2024-01-02T00:00:00Z"]"#),
    ]),
    scalar("map", &[], "The map from a list of keys to a list of values.", &[
        sig("list<T>, list<U> -> map<T,U>", "map({0}, {1})").fallible().example("map(['a', 'b'], [1, 2])", r#"[{"key":"a","value":1},{"key":"b","value":2}]"#),
    ]),
    scalar("map_extract_value", &[], "The value for a key, or NULL.", &[
        sig("map<T,U>, T -> U", "map_extract_value({0}, {1})").nullable().example("map_extract_value(MAP {'a': 1, 'b': 2}, 'b')", "2"),
    ]),
    scalar("map_extract", &["element_at"], "A list of the value for a key, empty if the key is absent.", &[
        sig("map<T,U>, T -> list<U>", "map_extract({0}, {1})").nullable().example("map_extract(MAP {'a': 1, 'b': 2}, 'b')", "[2]"),
    ]),
    scalar("map_contains", &[], "Whether a map holds a key.", &[
        sig("map<T,U>, T -> boolean", "map_contains({0}, {1})").example("map_contains(MAP {'a': 1, 'b': 2}, 'a')", "true"),
    ]),
    scalar("map_keys", &[], "The keys of a map.", &[
        sig("map<T,U> -> list<T>", "map_keys({0})").example("map_keys(MAP {'a': 1, 'b': 2})", r#"["a","b"]"#),
    ]),
    scalar("map_values", &[], "The values of a map.", &[
        sig("map<T,U> -> list<U>", "map_values({0})").example("map_values(MAP {'a': 1, 'b': 2})", "[1,2]"),
    ]),
    scalar("map_concat", &[], "The maps merged; for a repeated key the last value wins.", &[
        sig("map<T,U>, map<T,U> -> map<T,U>", "map_concat({0}, {1})").null_if_all().example("map_concat(MAP {'a': 1, 'b': 2}, MAP {'b': 3})", r#"[{"key":"a","value":1},{"key":"b","value":3}]"#),
    ]),
];
