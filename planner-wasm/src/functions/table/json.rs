//! JSON functions. A path is a key, a JSONPath (`$.a[0]`) or a JSON Pointer (`/a/0`).

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("json_extract", &[], "The JSON value at a path, or at a position in an array (from 0); NULL if there is none.", &[
        sig("json, text -> json", "json_extract({0}, {1})").nullable().fallible().example(r#"json_extract(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a.b')"#, r#"[1,"x"]"#),
        sig("json, int64 -> json", "json_extract({0}, {1})").nullable().fallible().example(r#"json_extract(CAST('[1, "x"]' AS JSON), 1)"#, r#""x""#),
    ]),
    scalar("json_extract_string", &[], "The value at a path, or at a position in an array (from 0), as text; NULL if there is none.", &[
        sig("json, text -> text", "json_extract_string({0}, {1})").nullable().fallible().example(r#"json_extract_string(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a.b[1]')"#, r#""x""#),
        sig("json, int64 -> text", "json_extract_string({0}, {1})").nullable().fallible().example(r#"json_extract_string(CAST('[1, "x"]' AS JSON), 1)"#, r#""x""#),
    ]),
    scalar("json_extract_path", &["jsonb_extract_path"], "The JSON value at a path, or under a series of keys.", &[
        sig("json, text -> json", "json_extract({0}, {1})").nullable().fallible().example(r#"json_extract_path(CAST('{"a": {"b": [1, "x"]}}' AS JSON), 'a')"#, r#"{"b":[1,"x"]}"#),
        sig("json, text, text... -> json", "json_extract({0}, list_reduce(list_transform([{1}, {*}], lambda k: '/' || replace(replace(k, '~', '~0'), '/', '~1')), lambda a, b: a || b))").nullable().fallible().example(r#"json_extract_path(CAST('{"a": {"b": [1, "x"]}}' AS JSON), 'a', 'b', '1')"#, r#""x""#),
    ]),
    scalar("json_extract_path_text", &["jsonb_extract_path_text"], "The value at a path, or under a series of keys, as text.", &[
        sig("json, text -> text", "json_extract_string({0}, {1})").nullable().fallible().example(r#"json_extract_path_text(CAST('{"a": {"b": [1, "x"]}}' AS JSON), 'a')"#, r#""{\"b\":[1,\"x\"]}""#),
        sig("json, text, text... -> text", "json_extract_string({0}, list_reduce(list_transform([{1}, {*}], lambda k: '/' || replace(replace(k, '~', '~0'), '/', '~1')), lambda a, b: a || b))").nullable().fallible().example(r#"json_extract_path_text(CAST('{"a": {"b": [1, "x"]}}' AS JSON), 'a', 'b', '1')"#, r#""x""#),
    ]),
    scalar("json_value", &[], "The JSON text of the scalar at a path; NULL for an array or an object.", &[
        sig("json, text -> text", "json_value({0}, {1})").nullable().fallible().example(r#"json_value(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a.b[0]')"#, r#""1""#),
    ]),
    scalar("json_exists", &[], "Whether a path leads to a value.", &[
        sig("json, text -> boolean", "json_exists({0}, {1})").fallible().example(r#"json_exists(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a.c')"#, "false"),
    ]),
    scalar("json_contains", &[], "Whether the second value occurs anywhere in the first.", &[
        sig("json, json -> boolean", "json_contains({0}, {1})").fallible().example(r#"json_contains(CAST('{"a": {"b": [1, "x"]}}' AS JSON), CAST('"x"' AS JSON))"#, "true"),
    ]),
    scalar("json_type", &[], "The type of a JSON value, or of the one at a path: OBJECT, ARRAY, VARCHAR, BIGINT, UBIGINT, DOUBLE, BOOLEAN or NULL.", &[
        sig("json -> text", "json_type({0})").fallible().example(r#"json_type(CAST('{"a": {"b": [1, "x"]}}' AS JSON))"#, r#""OBJECT""#),
        sig("json, text -> text", "json_type({0}, {1})").nullable().fallible().example(r#"json_type(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a.b')"#, r#""ARRAY""#),
    ]),
    scalar("json_typeof", &["jsonb_typeof"], "The type of a JSON value: object, array, string, number, boolean or null.", &[
        sig("json -> text", "replace(replace(replace(replace(lower(json_type({0})), 'varchar', 'string'), 'ubigint', 'number'), 'bigint', 'number'), 'double', 'number')").fallible().example(r#"json_typeof(CAST('[1, "x"]' AS JSON))"#, r#""array""#),
    ]),
    scalar("json_array_length", &["jsonb_array_length"], "The number of elements in a JSON array, or in the one at a path; 0 for any other value.", &[
        sig("json -> int64", "json_array_length({0})").fallible().example(r#"json_array_length(CAST('[1, "x"]' AS JSON))"#, "2"),
        sig("json, text -> int64", "json_array_length({0}, {1})").nullable().fallible().example(r#"json_array_length(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a.b')"#, "2"),
    ]),
    scalar("json_keys", &[], "The keys of a JSON object, or of the one at a path.", &[
        sig("json -> list<text>", "json_keys({0})").fallible().example(r#"json_keys(CAST('{"a": {"b": [1, "x"]}}' AS JSON))"#, r#"["a"]"#),
        sig("json, text -> list<text>", "json_keys({0}, {1})").nullable().fallible().example(r#"json_keys(CAST('{"a": {"b": [1, "x"]}}' AS JSON), '$.a')"#, r#"["b"]"#),
    ]),
    scalar("json_valid", &[], "Whether a text is valid JSON.", &[
        sig("text -> boolean", "json_valid({0})").example("json_valid('[1,')", "false"),
    ]),
    scalar("json", &[], "The JSON value without white space.", &[
        sig("json -> json", "json_extract({0}, '$')").fallible().example(r#"json(CAST('[1, "x"]' AS JSON))"#, r#"[1,"x"]"#),
    ]),
    scalar("json_pretty", &["jsonb_pretty"], "A JSON value as indented text.", &[
        sig("json -> text", "json_pretty({0})").fallible().example(r#"json_pretty(CAST('[1, "x"]' AS JSON))"#, r#""[\n    1,\n    \"x\"\n]""#),
    ]),
    scalar("to_json", &["to_jsonb", "json_quote"], "A value as JSON.", &[
        sig("any -> json", "to_json({0})").fallible().example("to_json([1, 2])", "[1,2]"),
    ]),
    scalar("json_array", &["json_build_array", "jsonb_build_array"], "The JSON array of the arguments.", &[
        sig("-> json", "json_array()").never_null().example("json_array()", "[]"),
        sig("any... -> json", "json_array({*})").never_null().fallible().example("json_array(1, 'a', NULL)", r#"[1,"a",null]"#),
    ]),
    scalar("json_object", &["json_build_object", "jsonb_build_object"], "The JSON object of up to twelve keys, each followed by its value.", &[
        sig("-> json", "json_object()").never_null().example("json_object()", "{}"),
        sig("text, any -> json", "json_object({0}, {1})").never_null().fallible().example("json_object('a', 1)", r#"{"a":1}"#),
        sig("text, any, text, any -> json", "json_object({0}, {1}, {2}, {3})").never_null().fallible().example("json_object('a', 1, 'b', 2)", r#"{"a":1,"b":2}"#),
        sig("text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3)", r#"{"a":1,"b":2,"c":3}"#),
        sig("text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4)", r#"{"a":1,"b":2,"c":3,"d":4}"#),
        sig("text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11}, {12}, {13})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6, 'g', 7)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11}, {12}, {13}, {14}, {15})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6, 'g', 7, 'h', 8)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11}, {12}, {13}, {14}, {15}, {16}, {17})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6, 'g', 7, 'h', 8, 'i', 9)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11}, {12}, {13}, {14}, {15}, {16}, {17}, {18}, {19})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6, 'g', 7, 'h', 8, 'i', 9, 'j', 10)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j":10}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11}, {12}, {13}, {14}, {15}, {16}, {17}, {18}, {19}, {20}, {21})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6, 'g', 7, 'h', 8, 'i', 9, 'j', 10, 'k', 11)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j":10,"k":11}"#),
        sig("text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any, text, any -> json", "json_object({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}, {11}, {12}, {13}, {14}, {15}, {16}, {17}, {18}, {19}, {20}, {21}, {22}, {23})").never_null().fallible().example("json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5, 'f', 6, 'g', 7, 'h', 8, 'i', 9, 'j', 10, 'k', 11, 'l', 12)", r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j":10,"k":11,"l":12}"#),
    ]),
    scalar("json_merge_patch", &[], "The first value patched with the others in turn, as in RFC 7396.", &[
        sig("json, json... -> json", "json_merge_patch({0}, {*})").nullable().fallible().example(r#"json_merge_patch(CAST('{"a": 1, "b": 2}' AS JSON), CAST('{"b": null, "c": 3}' AS JSON))"#, r#"{"a":1,"c":3}"#),
    ]),
    scalar("json_strip_nulls", &["jsonb_strip_nulls"], "The JSON value without the object members that are null.", &[
        sig("json -> json", "json_strip_nulls({0})").fallible().example(r#"json_strip_nulls(CAST('{"a": 1, "b": null}' AS JSON))"#, r#"{"a":1}"#),
    ]),
    scalar("json_structure", &[], "The shape of a JSON value, with a type name in place of each scalar.", &[
        sig("json -> json", "json_structure({0})").fallible().example(r#"json_structure(CAST('{"a": ["x"]}' AS JSON))"#, r#"{"a":["VARCHAR"]}"#),
    ]),
];
