//! Text and binary functions.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("length", &["char_length", "character_length", "len"], "The number of code points in a text, or of elements in a list.", &[
        sig("text -> int64", "length({0})").example("length('é😀')", "2").postgres("CAST(char_length({0}) AS int8)").mysql("CHAR_LENGTH({0})"),
        sig("list<T> -> int64", "len({0})").example("length([1, 2])", "2"),
    ]),
    scalar("octet_length", &["strlen"], "The number of bytes in a binary value, or in a text as UTF-8.", &[
        sig("text -> int64", "strlen({0})").example("octet_length('é😀')", "6"),
        sig("binary -> int64", "octet_length({0})").example("octet_length(CAST('abc' AS BLOB))", "3"),
    ]),
    scalar("bit_length", &[], "The number of bits in a text as UTF-8.", &[
        sig("text -> int64", "bit_length({0})").example("bit_length('é')", "16"),
    ]),
    scalar("lower", &["lcase"], "The text in lower case.", &[
        sig("text -> text", "lower({0})").example("lower('ÉCOLE')", r#""école""#),
    ]),
    scalar("upper", &["ucase"], "The text in upper case.", &[
        sig("text -> text", "upper({0})").example("upper('école')", r#""ÉCOLE""#),
    ]),
    scalar("initcap", &[], "The text with each run of letters and digits capitalised.", &[
        sig("text -> text", r#"array_to_string(list_transform(regexp_extract_all({0}, '[\pL\pN]+|[^\pL\pN]+'), lambda w: upper(left(w, 1)) || lower(substring(w, 2))), '')"#).example("initcap('jean-luc o''NEIL')", r#""Jean-Luc O'Neil""#),
    ]),
    scalar("trim", &["btrim"], "The text without spaces, or the given characters, at both ends.", &[
        sig("text -> text", "trim({0}, ' ')").example("trim('  a b  ')", r#""a b""#).postgres("btrim({0})").mysql("TRIM({0})"),
        sig("text, text -> text", "trim({0}, {1})").example("trim('xyaxy', 'yx')", r#""a""#).postgres("btrim({0:bin}, {1:bin})"),
    ]),
    scalar("ltrim", &[], "The text without spaces, or the given characters, at the start.", &[
        sig("text -> text", "ltrim({0}, ' ')").example("ltrim('  a b  ')", r#""a b  ""#).postgres("ltrim({0})").mysql("LTRIM({0})"),
        sig("text, text -> text", "ltrim({0}, {1})").example("ltrim('xyaxy', 'yx')", r#""axy""#).postgres("ltrim({0:bin}, {1:bin})"),
    ]),
    scalar("rtrim", &[], "The text without spaces, or the given characters, at the end.", &[
        sig("text -> text", "rtrim({0}, ' ')").example("rtrim('  a b  ')", r#""  a b""#).postgres("rtrim({0})").mysql("RTRIM({0})"),
        sig("text, text -> text", "rtrim({0}, {1})").example("rtrim('xyaxy', 'yx')", r#""xya""#).postgres("rtrim({0:bin}, {1:bin})"),
    ]),
    scalar("substring", &["substr"], "The text from a position (the first is 1; a negative one counts from the end), optionally of a given length.", &[
        sig("text, int64 -> text", "substring({0}, {1})").fallible().example("substring('héllo', 2)", r#""éllo""#),
        sig("text, int64, int64 -> text", "substring({0}, {1}, {2})").fallible().example("substring('héllo', 2, 3)", r#""éll""#),
    ]),
    scalar("left", &[], "The first n code points, or all but the last -n.", &[
        sig("text, int64 -> text", "left({0}, {1})").fallible().example("left('héllo', 2)", r#""hé""#),
    ]),
    scalar("right", &[], "The last n code points, or all but the first -n.", &[
        sig("text, int64 -> text", "right({0}, {1})").fallible().example("right('héllo', 2)", r#""lo""#),
    ]),
    scalar("overlay", &[], "The text with the part at a position replaced; the part is as long as its replacement unless a length is given.", &[
        sig("text, text, int64 -> text", r#""overlay"({0}, {1}, {2})"#).fallible().example("overlay('abcdef', 'XY', 2)", r#""aXYdef""#),
        sig("text, text, int64, int64 -> text", r#""overlay"({0}, {1}, {2}, {3})"#).fallible().example("overlay('abcdef', 'XY', 2, 4)", r#""aXYf""#),
    ]),
    scalar("strpos", &["instr", "position"], "The position of the second text in the first, from 1, or 0 if it is absent.", &[
        sig("text, text -> int64", "strpos({0}, {1})").example("strpos('héllo', 'l')", "3").postgres("CAST(strpos({0:bin}, {1:bin}) AS int8)").mysql("LOCATE({1:bin}, {0:bin})"),
    ]),
    scalar("contains", &[], "Whether a text holds another, a list holds a value, or a map holds a key.", &[
        sig("text, text -> boolean", "contains({0}, {1})").example("contains('hello', 'ell')", "true").postgres("(strpos({0:bin}, {1:bin}) > 0)").mysql("(LOCATE({1:bin}, {0:bin}) > 0)"),
        sig("list<T>, T -> boolean", "list_contains({0}, {1})").example("contains([1, 2], 2)", "true"),
        sig("map<T,U>, T -> boolean", "map_contains({0}, {1})").example("contains(MAP {'a': 1, 'b': 2}, 'a')", "true"),
    ]),
    scalar("starts_with", &["prefix"], "Whether the first text starts with the second.", &[
        sig("text, text -> boolean", "starts_with({0}, {1})").example("starts_with('hello', 'he')", "true").postgres("starts_with({0:bin}, {1:bin})").mysql("(LOCATE({1:bin}, {0:bin}) = 1)"),
    ]),
    scalar("ends_with", &["suffix"], "Whether the first text ends with the second.", &[
        sig("text, text -> boolean", "ends_with({0}, {1})").example("ends_with('hello', 'lo')", "true"),
    ]),
    scalar("replace", &[], "The text with every occurrence of the second argument replaced by the third.", &[
        sig("text, text, text -> text", "replace({0}, {1}, {2})").example("replace('banana', 'an', 'o')", r#""booa""#).postgres("replace({0:bin}, {1:bin}, {2:bin})").mysql("REPLACE({0:bin}, {1:bin}, {2:bin})"),
    ]),
    scalar("translate", &[], "The text with each character of the second argument replaced by the one at its position in the third, or removed.", &[
        sig("text, text, text -> text", "translate({0}, {1}, {2})").example("translate('12345', '143', 'ax')", r#""a2x5""#),
    ]),
    scalar("concat", &[], "The values joined as text, skipping NULLs.", &[
        sig("any... -> text", "concat_ws('', {*})").never_null().example("concat('a', NULL, 1)", r#""a1""#),
    ]),
    scalar("concat_ws", &[], "The values joined as text with a separator, skipping NULLs.", &[
        sig("text, any... -> text", "concat_ws({0}, {*})").nullable().example("concat_ws('-', 'a', NULL, 1)", r#""a-1""#),
    ]),
    scalar("repeat", &[], "A text or a list repeated n times.", &[
        sig("text, int64 -> text", "repeat({0}, {1})").fallible().example("repeat('ab', 3)", r#""ababab""#),
        sig("list<T>, int64 -> list<T>", "repeat({0}, {1})").fallible().example("repeat([1, 2], 2)", "[1,2,1,2]"),
    ]),
    scalar("reverse", &[], "The text backwards, keeping combining marks with their letters.", &[
        sig("text -> text", "reverse({0})").example("reverse('abc')", r#""cba""#),
    ]),
    scalar("lpad", &[], "The text padded on the left to a length, with spaces or the given text, or cut to that length.", &[
        sig("text, int64 -> text", "lpad({0}, CAST({1} AS INTEGER), ' ')").fallible().example("lpad('7', 3)", r#""  7""#),
        sig("text, int64, text -> text", "lpad({0}, CAST({1} AS INTEGER), {2})").fallible().example("lpad('7', 3, '0')", r#""007""#),
    ]),
    scalar("rpad", &[], "The text padded on the right to a length, with spaces or the given text, or cut to that length.", &[
        sig("text, int64 -> text", "rpad({0}, CAST({1} AS INTEGER), ' ')").fallible().example("rpad('7', 3)", r#""7  ""#),
        sig("text, int64, text -> text", "rpad({0}, CAST({1} AS INTEGER), {2})").fallible().example("rpad('7', 3, '0')", r#""700""#),
    ]),
    scalar("split_part", &[], "The nth field between separators, from 1 (negative counts from the end), or an empty text.", &[
        sig("text, text, int64 -> text", "split_part({0}, {1}, {2})").example("split_part('a,b,c', ',', 2)", r#""b""#),
    ]),
    scalar("string_split", &["str_split", "split", "string_to_array"], "The list of fields between separators.", &[
        sig("text, text -> list<text>", "string_split({0}, {1})").nullable().example("string_split('a,b,c', ',')", r#"["a","b","c"]"#),
    ]),
    scalar("ascii", &[], "The first code point of a text, or 0 if it is empty.", &[
        sig("text -> int64", "ascii({0})").example("ascii('é')", "233"),
    ]),
    scalar("unicode", &["ord"], "The first code point of a text, or -1 if it is empty.", &[
        sig("text -> int64", "unicode({0})").example("unicode('😀')", "128512"),
    ]),
    scalar("chr", &[], "The character with a code point.", &[
        sig("int64 -> text", "chr(CAST({0} AS INTEGER))").fallible().example("chr(233)", r#""é""#),
    ]),
    scalar("format", &[], "Values put into a format, with {} for each.", &[
        sig("text, any... -> text", "format({0}, {*})").fallible().example("format('{} of {}', 1, 'two')", r#""1 of two""#),
    ]),
    scalar("printf", &[], "Values put into a format, with %s, %d or %f for each.", &[
        sig("text, any... -> text", "printf({0}, {*})").fallible().example("printf('%s: %03d', 'id', 7)", r#""id: 007""#),
    ]),
    scalar("format_bytes", &[], "A number of bytes in KiB, MiB and so on.", &[
        sig("int64 -> text", "format_bytes({0})").example("format_bytes(1536)", r#""1.5 KiB""#),
    ]),
    scalar("strip_accents", &[], "The text without accents.", &[
        sig("text -> text", "strip_accents({0})").example("strip_accents('crème brûlée')", r#""creme brulee""#),
    ]),
    scalar("nfc_normalize", &[], "The text in Unicode normal form C.", &[
        sig("text -> text", "nfc_normalize({0})").example("nfc_normalize(concat('e', chr(769)))", r#""é""#),
    ]),
    scalar("md5", &[], "The MD5 digest in hexadecimal.", &[
        sig("text -> text", "md5({0})").example("md5('abc')", r#""900150983cd24fb0d6963f7d28e17f72""#),
        sig("binary -> text", "md5({0})").example("md5(CAST('abc' AS BLOB))", r#""900150983cd24fb0d6963f7d28e17f72""#),
    ]),
    scalar("sha1", &[], "The SHA-1 digest in hexadecimal.", &[
        sig("text -> text", "sha1({0})").example("sha1('abc')", r#""a9993e364706816aba3e25717850c26c9cd0d89d""#),
        sig("binary -> text", "sha1({0})").example("sha1(CAST('abc' AS BLOB))", r#""a9993e364706816aba3e25717850c26c9cd0d89d""#),
    ]),
    scalar("sha256", &[], "The SHA-256 digest in hexadecimal.", &[
        sig("text -> text", "sha256({0})").example("sha256('abc')", r#""ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad""#),
        sig("binary -> text", "sha256({0})").example("sha256(CAST('abc' AS BLOB))", r#""ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad""#),
    ]),
    scalar("hex", &["to_hex"], "An integer or bytes in upper-case hexadecimal.", &[
        sig("text -> text", "hex({0})").example("hex('é')", r#""C3A9""#),
        sig("int64 -> text", "hex({0})").example("hex(255)", r#""FF""#),
        sig("binary -> text", "hex({0})").example("hex(CAST('abc' AS BLOB))", r#""616263""#),
    ]),
    scalar("unhex", &["from_hex"], "The bytes that a hexadecimal text spells.", &[
        sig("text -> binary", "unhex({0})").fallible().example("unhex('616263')", r#""YWJj""#),
    ]),
    scalar("bin", &["to_binary"], "An integer in base 2.", &[
        sig("int64 -> text", "bin({0})").example("bin(5)", r#""101""#),
    ]),
    scalar("to_base", &[], "A non-negative integer in a base from 2 to 36, optionally padded with zeros to a length.", &[
        sig("int64, int64 -> text", "to_base({0}, CAST({1} AS INTEGER))").fallible().example("to_base(255, 16)", r#""FF""#),
        sig("int64, int64, int64 -> text", "to_base({0}, CAST({1} AS INTEGER), CAST({2} AS INTEGER))").fallible().example("to_base(5, 2, 8)", r#""00000101""#),
    ]),
    scalar("to_base64", &["base64"], "Bytes in base64.", &[
        sig("binary -> text", "to_base64({0})").example("to_base64(CAST('abc' AS BLOB))", r#""YWJj""#),
    ]),
    scalar("from_base64", &[], "The bytes that a base64 text spells.", &[
        sig("text -> binary", "from_base64({0})").fallible().example("from_base64('YWJj')", r#""YWJj""#),
    ]),
    scalar("encode", &[], "The UTF-8 bytes of a text.", &[
        sig("text -> binary", "encode({0})").example("encode('é')", r#""w6k=""#),
    ]),
    scalar("decode", &[], "The text that UTF-8 bytes spell.", &[
        sig("binary -> text", "decode({0})").fallible().example("decode(CAST('abc' AS BLOB))", r#""abc""#),
    ]),
    scalar("url_encode", &[], "The text percent-encoded for a URL.", &[
        sig("text -> text", "url_encode({0})").example("url_encode('a b/é')", r#""a%20b%2F%C3%A9""#),
    ]),
    scalar("url_decode", &[], "The text with its percent-encoding undone.", &[
        sig("text -> text", "url_decode({0})").fallible().example("url_decode('a%20b')", r#""a b""#),
    ]),
    scalar("levenshtein", &["editdist3"], "The fewest insertions, deletions and substitutions of bytes that turn one text into the other.", &[
        sig("text, text -> int64", "levenshtein({0}, {1})").example("levenshtein('kitten', 'sitting')", "3"),
    ]),
    scalar("damerau_levenshtein", &[], "The Levenshtein distance, with a swap of neighbours as one edit.", &[
        sig("text, text -> int64", "damerau_levenshtein({0}, {1})").example("damerau_levenshtein('form', 'from')", "1"),
    ]),
    scalar("hamming", &["mismatches"], "The number of bytes that differ between two texts of one length.", &[
        sig("text, text -> int64", "hamming({0}, {1})").fallible().example("hamming('duck', 'luck')", "1"),
    ]),
    scalar("jaccard", &[], "The Jaccard similarity of the sets of bytes in two texts, from 0 to 1.", &[
        sig("text, text -> float64", "jaccard({0}, {1})").fallible().example("jaccard('abc', 'bcd')", "0.5"),
    ]),
    scalar("jaro_similarity", &[], "The Jaro similarity of two texts, from 0 to 1.", &[
        sig("text, text -> float64", "jaro_similarity({0}, {1})").example("jaro_similarity('ab', 'ac')", "0.6666666666666666"),
    ]),
    scalar("jaro_winkler_similarity", &[], "The Jaro-Winkler similarity of two texts, from 0 to 1.", &[
        sig("text, text -> float64", "jaro_winkler_similarity({0}, {1})").example("jaro_winkler_similarity('duck', 'duckling')", "0.9"),
    ]),
    scalar("uuid_text", &[], "A UUID in its usual lower-case spelling, as `CAST(x AS UUID)` gives it.", &[
        sig("text -> text", "CAST(CAST({0} AS UUID) AS VARCHAR)").fallible().example("uuid_text('A0EEBC999C0B4EF8BB6D6BB9BD380A11')", r#""a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11""#),
    ]),
    scalar("uuid", &["gen_random_uuid", "uuidv4"], "A random version 4 UUID.", &[
        sig("-> text", "uuid()").never_null().volatile().example("length(uuid())", "36"),
    ]),
];
