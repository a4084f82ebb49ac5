"""MongoDB as tables: its types, the places where its rules are not SQL's, and what can go wrong."""

import json
import math
import uuid
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from http.client import HTTPConnection

import httpx
import pytest
import trustme
from bson import (
    Binary,
    Code,
    DatetimeMS,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
    json_util,
)

from servers import PASSWORD
from sidecar import ARROW, Refused, Sidecar, file_source, isoql
from stores import CONFORMANCE
from test_database_sources import assert_unreachable, eventually
from test_pushdown import analyze
from values import assert_rows, broken_promise

OID = "65aa00000000000000000001"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
NOON = datetime(2024, 3, 10, 12, 0, 0, 123000, UTC)
IGNORES_CASE = {"locale": "en", "strength": 2}
MISSING = object()


def as_uuid(text):
    return Binary.from_uuid(uuid.UUID(text))


def numbered(*values):
    """Documents with `_id` 1, 2 and so on, and each value as `reading`."""
    return [
        {"_id": at} | ({} if value is MISSING else {"reading": value})
        for at, value in enumerate(values, 1)
    ]


@pytest.fixture
def shop(lab):
    return lab.database("mongodb")


@pytest.fixture
def serve(shop):
    """Fills the collection `meters`, and starts a sidecar over its database."""
    with ExitStack() as stack:

        def start(documents=(), **settings):
            if documents:
                shop.db.meters.insert_many(documents)
            return stack.enter_context(Sidecar({"shop": shop.source(**settings)}))

        yield start


def types(result):
    return {column["name"]: column["type"] for column in result["columns"]}


def pushed(sidecar, sql):
    """The operations of which no part stays in DuckDB."""
    nodes = sidecar.explain(sql)["nodes"]
    kept = {node["operation"] for node in nodes if node["disposition"] != "pushed"}
    return {node["operation"] for node in nodes} - kept


def assert_unfit(sidecar, sql, *names, **fields):
    with pytest.raises(Refused) as caught:
        sidecar.query(sql, **fields)
    assert caught.value.status == 422, caught.value
    assert all(name in str(caught.value) for name in ("shop", *names)), caught.value


def profile(db, action):
    """What the server's profiler records while `action` runs."""
    db.system.profile.drop()
    db.create_collection("system.profile", capped=True, size=50 << 20)
    db.command("profile", 2)
    try:
        action()
    finally:
        db.command("profile", 0)
    return [entry for entry in db.system.profile.find() if "profile" not in entry["command"]]


# Types

# The stored values, the type that is inferred or `=declared`, and the values in a result.
VALUES = {
    "bool": ([True, False], "boolean", [True, False]),
    "int": ([1, -(2**31)], "int64", [1, -(2**31)]),
    "int and long": ([1, 2**63 - 1, -(2**63)], "int64", [1, str(2**63 - 1), str(-(2**63))]),
    "double": ([0.1, 5e-324, -math.inf, math.nan], "float64", [0.1, 5e-324, "-Infinity", "NaN"]),
    "double and integers": ([1, 0.5, Int64(2**53)], "float64", [1.0, 0.5, 2.0**53]),
    "decimal": (
        [Decimal128("1.5"), Decimal128("-0.125"), Decimal128("1E+3"), 7],
        "decimal(38,3)",
        ["1.5", "-0.125", "1000", "7"],
    ),
    "34 digits": (
        [Decimal128("9" * 28 + ".999999"), Decimal128("-0.0001")],
        "decimal(38,6)",
        ["9" * 28 + ".999999", "-0.0001"],
    ),
    "small decimal": ([Decimal128("1E-30")], "decimal(38,30)", ["0." + "0" * 29 + "1"]),
    "string": (["", "a\0b", "😀 "], "text", ["", "a\0b", "😀 "]),
    "objectId": ([ObjectId(OID)], "text", [OID]),
    "uuid": ([as_uuid(UUID)], "text", [UUID]),
    "date": (
        [NOON, DatetimeMS(-1), datetime(1, 1, 1)],
        "timestamptz",
        ["2024-03-10T12:00:00.123Z", "1969-12-31T23:59:59.999Z", "0001-01-01T00:00:00Z"],
    ),
    "binary": ([b"\0\xff", b""], "binary", ["AP8=", ""]),
    "document": (
        [{"a": 1, "b": {"c": "x"}}, {"b": None, "a": 2}, {}],
        "struct<a:int64,b:struct<c:text>>",
        [{"a": 1, "b": {"c": "x"}}, {"a": 2, "b": None}, {"a": None, "b": None}],
    ),
    "array": ([[1, None, 3], [], [None]], "list<int64>", [[1, None, 3], [], [None]]),
    "arrays in arrays": ([[[1], [], None]], "list<list<int64>>", [[[1], [], None]]),
    "documents in arrays": (
        [[{"a": ObjectId(OID)}, {"b": [0.5]}]],
        "list<struct<a:text,b:list<float64>>>",
        [[{"a": OID, "b": None}, {"a": None, "b": [0.5]}]],
    ),
    "narrower integer": ([127, Int64(-128)], "=int8", [127, -128]),
    "narrower float": ([0.5, 3], "=float32", [0.5, 3.0]),
    "narrower decimal": ([Decimal128("1.500"), 2], "=decimal(4,2)", ["1.5", "2"]),
    "whole doubles": ([2.0, 3], "=int64", [2, 3]),
    "date as date": ([datetime(1969, 12, 31)], "=date", ["1969-12-31"]),
    "date as timestamp": ([NOON], "=timestamp", ["2024-03-10T12:00:00.123"]),
    "string as decimal": (["9" * 38], "=decimal(38,0)", ["9" * 38]),
    "string as date": (["2024-02-29"], "=date", ["2024-02-29"]),
    "string as time": (["23:59:59.999999"], "=time", ["23:59:59.999999"]),
    "string as interval": (["P1M2DT3S"], "=interval", ["P1M2DT3S"]),
    "any text": (["a", ObjectId(OID), as_uuid(UUID)], "=text", ["a", OID, UUID]),
}

# The stored values, which make a json column, and what each is in relaxed Extended JSON.
MIXED = {
    "number and string": ([5, "5", 0.5, True], [5, "5", 0.5, True]),
    "scalar and array": ([5, [5, 9], {"a": None}], [5, [5, 9], {"a": None}]),
    "long past a double": ([2**53 + 1, 0.5], [2**53 + 1, 0.5]),
    "tagged": (
        ["a", NOON, Decimal128("1.10"), math.nan, b"\xff"],
        [
            "a",
            {"$date": "2024-03-10T12:00:00.123Z"},
            {"$numberDecimal": "1.10"},
            {"$numberDouble": "NaN"},
            {"$binary": {"base64": "/w==", "subType": "00"}},
        ],
    ),
    "objectId and number": ([ObjectId(OID), 1], [{"$oid": OID}, 1]),
    "timestamp": ([Timestamp(7, 1)], [{"$timestamp": {"t": 7, "i": 1}}]),
    "regex": ([Regex("^a", "i")], [{"$regularExpression": {"pattern": "^a", "options": "i"}}]),
    "code and bounds": (
        [Code("f()"), MinKey(), MaxKey()],
        [{"$code": "f()"}, {"$minKey": 1}, {"$maxKey": 1}],
    ),
}

# A value, and a declared type that would change it.
UNFIT = {
    "too large": (128, "int8"),
    "fraction": (1.5, "int64"),
    "long as float": (2**53 + 1, "float64"),
    "double as float32": (0.1, "float32"),
    "more places": (Decimal128("1.005"), "decimal(9,2)"),
    "decimal NaN": (Decimal128("NaN"), "decimal(9,2)"),
    "huge decimal": (Decimal128("1E+100"), "decimal(38,0)"),
    "time of day": (NOON, "date"),
    "far date": (DatetimeMS(2**62), "timestamptz"),
    "array": ([5], "int64"),
    "scalar": (5, "list<int64>"),
    "word": ("five", "int64"),
    "number": (2, "boolean"),
}


@pytest.fixture(scope="module")
def samples(lab):
    """A collection for each of the samples above, with a null and a missing value at its end."""
    database, declared = lab.database("mongodb"), {}
    for name, (stored, *rest) in (VALUES | MIXED).items():
        database.db[name].insert_many(numbered(*stored, None, MISSING))
        if name in VALUES and rest[0].startswith("="):
            declared[f"{name}.reading"] = rest[0][1:]
    for name, (stored, type_name) in UNFIT.items():
        database.db[f"unfit {name}"].insert_many([{"_id": 1}, {"_id": 4711, "reading": stored}])
        declared[f"unfit {name}.reading"] = type_name
    return lab.serve({"shop": database.source(columns=declared)})


@pytest.mark.parametrize("name", VALUES)
def test_value_arrives_exactly(samples, name, pushdown):
    _, type_name, values = VALUES[name]
    sql = f'SELECT reading, _id FROM "{name}" ORDER BY _id'
    result = samples.query(sql, pushdown=pushdown)
    assert types(result)["reading"].replace(" ", "") == type_name.removeprefix("=")
    assert_rows(result, [[value, at] for at, value in enumerate([*values, None, None], 1)])
    assert broken_promise(samples.arrow(sql, pushdown=pushdown), result["columns"]) is None


@pytest.mark.parametrize("name", VALUES)
def test_pushed_work_sees_the_value_that_is_read(samples, name):
    values = VALUES[name][2]
    assert samples.rows(f'SELECT count(reading) FROM "{name}"') == [[len(values)]]
    for test, count in ("IS NOT NULL", len(values)), ("IS NULL", 2):
        assert len(samples.rows(f'SELECT _id FROM "{name}" WHERE reading {test}')) == count
    for at, value in enumerate(values, 1):
        if not isinstance(value, list | dict):
            sql = f'SELECT _id FROM "{name}" WHERE reading = :value'
            assert samples.rows(sql, params={"value": value}) == [[at]]


@pytest.mark.parametrize("name", MIXED)
def test_a_mixed_or_exotic_field_is_json(samples, name, pushdown):
    table = samples.arrow(f'SELECT reading FROM "{name}" ORDER BY _id', pushdown=pushdown)
    *texts, null, missing = table["reading"].to_pylist()
    assert [json.loads(text) for text in texts] == MIXED[name][1]
    assert (null, missing) == (None, None)
    nulls = samples.query(f'SELECT reading FROM "{name}" WHERE reading IS NULL', pushdown=pushdown)
    assert (types(nulls), nulls["rows"]) == ({"reading": "json"}, [[None], [None]])


@pytest.mark.parametrize("name", UNFIT)
def test_an_unfit_value_is_an_error_that_names_its_place(samples, name, pushdown):
    assert_unfit(
        samples, f'SELECT * FROM "unfit {name}"', name, "reading", "4711", pushdown=pushdown
    )
    assert samples.rows(f'SELECT count(_id) FROM "unfit {name}"', pushdown=pushdown) == [[2]]


@pytest.mark.parametrize(
    "values",
    [
        [Decimal128("1.5"), Decimal128("NaN")],
        [Decimal128("1E+100")],
        [Decimal128("1E+30"), Decimal128("1E-30")],
        [Binary(b"ab", 128), b"ab"],
        [as_uuid(UUID), b"ab"],
        [OID, ObjectId(OID)],
        [{"a": 1, "A": 2}],
        [{}],
        [[]],
        [[1, "a"]],
    ],
    ids=str,
)
def test_an_awkward_field_leaves_its_table_readable(serve, values):
    """Which type holds these is left open, but one must."""
    sidecar = serve(numbered(*values))
    assert sidecar.rows("SELECT count(_id) FROM meters") == [[len(values)]]
    rows = sidecar.rows("SELECT reading FROM meters")
    assert len(rows) == len(values)
    assert [None] not in rows


def test_a_document_nested_very_deeply_is_kept_whole(serve):
    nested = 7
    for _ in range(90):
        nested = {"a": nested}
    (value,) = serve(numbered(nested)).arrow("SELECT reading FROM meters")["reading"].to_pylist()
    for _ in range(90):
        value = (json.loads(value) if isinstance(value, str) else value)["a"]
    assert value == 7


def test_a_document_whose_keys_are_data_is_json(serve):
    sidecar = serve(numbered(*({f"user{n}": n} for n in range(2000))))
    result = sidecar.query("SELECT reading, reading ->> 'user7' FROM meters WHERE _id = 8")
    assert (types(result)["reading"], result["rows"][0][1]) == ("json", "7")


def test_a_time_series_is_a_table(serve, shop):
    shop.db.create_collection("meters", timeseries={"timeField": "taken"})
    sidecar = serve([{"taken": NOON, "n": 2}, {"taken": NOON}, {"taken": NOON, "n": 1}])
    assert sidecar.rows("SELECT n FROM meters ORDER BY n LIMIT 5") == [[1], [2], [None]]


# Where MongoDB's rules are not SQL's

TRAP_DATA = {
    "ints": numbered(5, 7, None, MISSING, -3),
    "longs": numbered(2**63 - 1, 2**63 - 1, 1),
    "empty": numbered(None, MISSING, 1),
    "floats": numbered(1.5, math.inf, math.nan, -math.inf, None, -0.0, 0.0),
    "tenths": numbered(Decimal128("0.100"), Decimal128("2.5"), Decimal128("0.1"), None),
    "vast": numbered(Decimal128("9" * 34), Decimal128("9" * 34), Decimal128("1")),
    "texts": numbered("apple", "apple\n", "a\nb", "a.b", "$reading", "é", " x\t", None, MISSING),
    "dates": numbered(DatetimeMS(59_999), DatetimeMS(60_000), DatetimeMS(-1), None),
    "oids": numbered(ObjectId(OID), ObjectId("f" * 24), None),
    "uuids": numbered(as_uuid(UUID), as_uuid("0" * 32), None),
    "lists": numbered([5, 9], [None], [], None, MISSING),
    "mixed": numbered(5, [5, 9], "abc", [None], [], None, MISSING),
    "nested": numbered(
        {"a": {"b": 5}, "s": "x"}, {"a": {"b": None}}, {"a": None}, {"a": {"b": 7}}, None, MISSING
    ),
    "items": numbered([{"a": 5}, {"a": 9}], [{"a": 9}], [], None),
    "pairs": [{"a": 1, "b": None}, {"a": 1}, {"b": 2}, {"a": None, "b": 2}],
}

# A collection, a condition, whether it must be pushed, and the ids that pass.
FILTERS = [
    ("ints", "reading <> 5", True, [2, 5]),
    ("ints", "NOT (reading = 5 OR reading < 0)", True, [2]),
    ("ints", "reading IN (7, NULL)", True, [2]),
    ("ints", "reading NOT IN (5)", True, [2, 5]),
    ("ints", "reading NOT IN (5, NULL)", False, []),
    ("ints", "reading NOT BETWEEN 0 AND 6", True, [2, 5]),
    ("ints", "reading IS NULL", True, [3, 4]),
    ("ints", "reading < 6", True, [1, 5]),
    ("ints", "reading < 5.5", True, [1, 5]),
    ("ints", "reading = 5.5", False, []),
    ("ints", "reading < 99999999999999999999", False, [1, 2, 5]),
    ("ints", "reading IS DISTINCT FROM 5", False, [2, 3, 4, 5]),
    ("ints", "reading < _id", False, [5]),
    ("ints", "reading / 0 IS NULL AND reading % 0 IS NULL", False, [1, 2, 3, 4, 5]),
    ("longs", "reading = 9223372036854775806", True, []),
    ("floats", "reading > 1", True, [1, 2, 3]),
    ("floats", "reading < 1", True, [4, 6, 7]),
    ("floats", "NOT reading < 1", True, [1, 2, 3]),
    ("floats", "reading <> 1.5", True, [2, 3, 4, 6, 7]),
    ("floats", "reading = 0", True, [6, 7]),
    ("floats", "reading = CAST('NaN' AS DOUBLE)", True, [3]),
    ("floats", "reading < CAST('NaN' AS DOUBLE)", True, [1, 2, 4, 6, 7]),
    ("tenths", "reading = 0.1", True, [1, 3]),
    ("tenths", "reading = CAST(0.1 AS DOUBLE)", False, [1, 3]),
    ("tenths", f"reading < 0.1{'0' * 34}1", False, [1, 3]),
    ("tenths", "round(reading) = 3", False, [2]),
    ("texts", "reading LIKE 'apple'", True, [1]),
    ("texts", "reading LIKE '%le'", True, [1]),
    ("texts", "reading LIKE 'a_b'", True, [3, 4]),
    ("texts", "reading LIKE 'a.b'", True, [4]),
    ("texts", "reading LIKE '_'", True, [6]),
    ("texts", "reading NOT LIKE 'a%'", True, [5, 6, 7]),
    ("texts", "reading = '$reading'", True, [5]),
    ("texts", "upper(reading) = 'É'", False, [6]),
    ("texts", "trim(reading) = 'x'", False, []),
    ("texts", "length(substring(reading, 1, 1)) IS NULL", False, [8, 9]),
    ("dates", "reading >= '1970-01-01 00:00:59.999001Z'", True, [2]),
    ("dates", "reading < '1970-01-01 00:00:59.999001Z'", True, [1, 3]),
    ("dates", "reading = '1970-01-01 00:00:59.999001Z'", False, []),
    ("dates", "reading <= '1969-12-31 23:59:59.998999Z'", True, []),
    ("dates", "extract(year FROM reading) = 1969", False, [3]),
    ("oids", f"reading = '{OID}'", True, [1]),
    ("oids", f"reading = '{OID.upper()}'", False, []),
    ("oids", "reading <> 'x'", False, [1, 2]),
    ("oids", f"reading > '{OID}'", True, [2]),
    ("oids", "reading > '7'", False, [2]),
    ("oids", "reading LIKE '65aa%'", False, [1]),
    ("uuids", f"reading = '{UUID}'", True, [1]),
    ("uuids", f"reading = '{UUID.upper()}'", False, []),
    ("uuids", f"reading < '{UUID}'", False, [2]),
    ("lists", "reading IS NULL", True, [4, 5]),
    ("lists", "reading IS NOT NULL", True, [1, 2, 3]),
    ("lists", "reading = [5, 9]", False, [1]),
    ("lists", "reading[2] = 5", False, []),
    ("mixed", "reading IS NULL", True, [6, 7]),
    ("mixed", "reading IS NOT NULL", True, [1, 2, 3, 4, 5]),
    ("mixed", "reading ->> '$' = '5'", False, [1]),
    ("nested", "reading.a.b = 5", True, [1]),
    ("nested", "reading.a.b <> 5", True, [4]),
    ("nested", "reading.a.b IS NULL", True, [2, 3, 5, 6]),
    ("nested", "reading.a IS NOT NULL", True, [1, 2, 4]),
    ("nested", "reading.s LIKE 'x%' OR reading.a.b BETWEEN 6 AND 8", True, [1, 4]),
    ("items", "reading[1].a = 9", False, [2]),
]

# A query, the operation that must be pushed, and its rows.
QUERIES = [
    ("SELECT reading FROM ints ORDER BY 1 LIMIT 2", "sort", [[-3], [5]]),
    ("SELECT reading FROM ints ORDER BY 1 LIMIT 3 OFFSET 2", "sort", [[7], [None], [None]]),
    ("SELECT reading FROM ints ORDER BY 1 DESC LIMIT 4", "sort", [[7], [5], [-3], [None]]),
    ("SELECT reading FROM ints ORDER BY 1 DESC NULLS FIRST LIMIT 1 OFFSET 2", "sort", [[7]]),
    (
        "SELECT _id FROM ints ORDER BY reading NULLS FIRST, _id DESC LIMIT 3",
        "sort",
        [[4], [3], [5]],
    ),
    ("SELECT reading FROM ints ORDER BY 1 LIMIT 0", None, []),
    ("SELECT reading FROM ints LIMIT 0", None, []),
    ("SELECT reading FROM floats ORDER BY 1 DESC LIMIT 2", "sort", [["NaN"], ["Infinity"]]),
    ("SELECT reading FROM floats ORDER BY 1 LIMIT 1", "sort", [["-Infinity"]]),
    ("SELECT _id FROM lists ORDER BY reading, _id LIMIT 1", None, [[3]]),
    ("SELECT min(reading), max(reading) FROM floats", "aggregate", [["-Infinity", "NaN"]]),
    ("SELECT min(reading) FROM floats WHERE _id = 3", "aggregate", [["NaN"]]),
    ("SELECT count(*) FROM floats WHERE reading = 0 GROUP BY reading", "aggregate", [[2]]),
    (
        "SELECT a, b, count(*) FROM pairs GROUP BY a, b ORDER BY a",
        "aggregate",
        [[1, None, 2], [None, 2, 2]],
    ),
    ("SELECT DISTINCT a, b FROM pairs ORDER BY a", None, [[1, None], [None, 2]]),
    ("SELECT sum(reading), avg(reading) FROM empty WHERE _id < 3", "aggregate", [[None, None]]),
    ("SELECT sum(reading) FROM longs", "aggregate", [[str(2**64 - 1)]]),
    ("SELECT sum(reading), avg(reading) FROM tenths", "aggregate", [["2.7", 0.9]]),
    ("SELECT sum(reading) FROM vast", None, [[str(2 * (10**34 - 1) + 1)]]),
    ("SELECT count(reading), count(*) FROM ints", "aggregate", [[3, 5]]),
    ("SELECT count(DISTINCT reading) FROM ints", None, [[3]]),
    ("SELECT count(*), max(reading) FROM ints WHERE _id > 9", "aggregate", [[0, None]]),
    ("SELECT count(*) FROM ints WHERE _id > 9 GROUP BY reading", "aggregate", []),
    ("SELECT min(reading), max(reading) FROM oids", "aggregate", [[OID, "f" * 24]]),
    ("SELECT sum(reading.a.b), count(reading.s) FROM nested", "aggregate", [["12", 1]]),
    ("SELECT count(*) FROM ints a JOIN empty b USING (reading)", None, [[0]]),
    ("SELECT sum(i.a) FROM items, unnest(reading) AS t(i)", None, [["23"]]),
]


@pytest.fixture(scope="module")
def traps(lab):
    database = lab.database("mongodb")
    for name, documents in TRAP_DATA.items():
        database.db[name].insert_many(documents)
        database.db[name].create_index("reading")
    return lab.serve({"shop": database.source()})


@pytest.mark.parametrize("case", FILTERS, ids=lambda case: f"{case[0]}: {case[1]}")
def test_filter(traps, case, pushdown):
    table, condition, is_pushed, ids = case
    sql = f"SELECT _id FROM {table} WHERE {condition} ORDER BY _id"
    assert traps.rows(sql, pushdown=pushdown) == [[at] for at in ids]
    assert not is_pushed or "filter" in pushed(traps, sql)


@pytest.mark.parametrize(("sql", "operation", "rows"), QUERIES, ids=[q[0] for q in QUERIES])
def test_query(traps, sql, operation, rows, pushdown):
    assert_rows(traps.query(sql, pushdown=pushdown), rows)
    assert operation is None or operation in pushed(traps, sql)


LONG_CONDITIONS = {
    "100,000 values": f"reading IN ({', '.join(map(str, range(6, 100_006)))})",
    "10,000 terms": " OR ".join(f"reading BETWEEN {n} AND {n + 1}" for n in range(6, 30_006, 3)),
    "60 levels": "".join(f"reading > {n} OR (reading <> {n} AND (" for n in range(100, 130))
    + f"reading = 7{'))' * 30}",
}


@pytest.mark.parametrize("name", LONG_CONDITIONS)
def test_a_long_condition(traps, name):
    assert traps.rows(f"SELECT reading FROM ints WHERE {LONG_CONDITIONS[name]}") == [[7]]


def test_integer_overflow_is_an_error(traps):
    with pytest.raises(Refused, match=r"(?i)overflow"):
        traps.query("SELECT reading + 1 FROM longs")


@pytest.mark.parametrize(
    ("stray", "condition"),
    [
        ([5, 9], "reading = 5"),
        ([5, 9], "reading IN (5, 6)"),
        ([5, 9], "reading BETWEEN 4 AND 8"),
        ([None], "reading IS NULL OR reading = 5"),
        ("abc", "reading <> 7"),
        ([9], "reading NOT IN (7)"),
    ],
)
def test_a_value_of_another_type_never_matches(serve, stray, condition):
    sidecar = serve(numbered(5, stray), columns={"reading": "int64"})
    try:
        assert sidecar.rows(f"SELECT _id FROM meters WHERE {condition}") == [[1]]
    except Refused:
        assert_unfit(sidecar, f"SELECT _id FROM meters WHERE {condition}", "reading")


def test_a_nested_filter_does_not_look_into_an_array(serve, shop):
    sidecar = serve(numbered({"a": 5}))
    sql = "SELECT _id FROM meters WHERE reading.a = 5"
    assert sidecar.rows(sql) == [[1]]
    shop.db.meters.insert_one({"_id": 2, "reading": [{"a": 5}]})
    assert sidecar.rows(sql) == [[1]]


WORDS = ["a", "A", "á", "b", "B", "a ", None]


@pytest.mark.parametrize("table", ["words", "viewed"])
@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT reading FROM {} WHERE reading = 'a'", ["a"]),
        ("SELECT reading FROM {} WHERE reading IN ('A', 'b') ORDER BY 1", ["A", "b"]),
        ("SELECT reading FROM {} WHERE reading <> 'a' ORDER BY 1 LIMIT 2", ["A", "B"]),
        ("SELECT reading FROM {} WHERE reading < 'a' ORDER BY 1", ["A", "B"]),
        ("SELECT reading FROM {} WHERE reading LIKE 'a%' ORDER BY 1", ["a", "a "]),
        ("SELECT count(*) FROM {} GROUP BY reading", [1] * 7),
        ("SELECT max(reading) FROM {}", ["á"]),
        ("SELECT w.reading FROM {} w JOIN (VALUES ('B')) AS v(s) ON w.reading = s", ["B"]),
    ],
)
def test_a_default_collation_changes_nothing(lab, table, sql, rows):
    def set_up():
        database = lab.database("mongodb")
        database.db.create_collection("words", collation=IGNORES_CASE)
        database.db.words.insert_many(numbered(*WORDS))
        database.db.words.create_index("reading")
        database.db.create_collection("viewed", viewOn="words", collation=IGNORES_CASE)
        return lab.serve({"shop": database.source()})

    assert lab.once("collated words", set_up).rows(sql.format(table)) == [[row] for row in rows]


@pytest.mark.parametrize("stray", ["7", [7], {"a": 7}, True, 0.5], ids=str)
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(reading) FROM meters",
        "SELECT avg(reading) FROM meters",
        "SELECT min(reading) FROM meters",
        "SELECT max(reading) FROM meters",
        "SELECT count(*) FROM meters GROUP BY reading",
    ],
)
def test_a_pushed_aggregate_never_skips_a_value_of_the_wrong_type(lab, sql, stray):
    def set_up():
        database = lab.database("mongodb")
        database.db.meters.insert_many(numbered(0, stray, 2))
        source = database.source(table="meters", schema={"reading": "int64"})
        return lab.serve({"shop": source}, views={"meters": "SELECT * FROM shop"})

    sidecar = lab.once(("stray", str(stray)), set_up)
    assert "aggregate" in pushed(sidecar, sql)
    assert_unfit(sidecar, sql, "reading")


# Names and literals

ODD_NAMES = [
    "a.b",
    "$x",
    "a$",
    "`",
    "\\u0060",
    'q"',
    "a b",
    "é😀",
    "0",
    "c1",
    "unfit",
    "_isoql_rank1",
]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.mark.parametrize("name", ODD_NAMES)
def test_an_odd_field_name_is_only_a_name(serve, name):
    sidecar = serve(
        [{"_id": n, "a": {"b": -n}, name: n, "in": {name: n}} for n in (1, 2, 3)] + [{"_id": 4}]
    )
    for column in quoted(name), f'"in".{quoted(name)}':
        for sql, rows in [
            (f"SELECT {column} FROM meters WHERE {column} >= 2 ORDER BY _id", [[2], [3]]),
            (f"SELECT _id, {column} FROM meters ORDER BY 2 LIMIT 2", [[1, 1], [2, 2]]),
            (f"SELECT max({column}), count({column}) FROM meters", [[3, 3]]),
            (f"SELECT _id FROM meters WHERE {column} IS NULL", [[4]]),
        ]:
            assert sidecar.rows(sql) == rows, sql


def test_fields_that_differ_in_case_stay_apart(serve):
    sidecar = serve([{"name": "small", "Name": "capital"}])
    assert sidecar.rows('SELECT "Name", name FROM meters') == [["capital", "small"]]


def test_an_odd_collection_name_is_only_a_name(serve, shop):
    names = ["a.b", "`", "\\u0060", 'q"', "é😀 x"]
    for name in names:
        shop.db[name].insert_one({"name": name})
    sidecar = serve()
    for name in names:
        assert sidecar.rows(f"SELECT name FROM shop.{quoted(name)} ORDER BY 1 LIMIT 5") == [[name]]


ODD_TEXTS = [
    *[
        '{"$ne": null}',
        '{"$param": 1}',
        "$reading",
        "$$ROOT",
        '"}}, {"$out": "x"}',
        "\\",
        "\\E",
        "'",
    ],
    *[".*", "(", "[a-z]", "a|b", "^$", "\\u0060", "\n", "\0", "😀", "", "x" * 40_000],
]


@pytest.mark.parametrize("collation", [None, IGNORES_CASE], ids=["plain", "collated"])
def test_an_odd_literal_is_only_text(serve, shop, collation):
    shop.db.create_collection("meters", collation=collation)
    sidecar = serve(numbered(*ODD_TEXTS))
    for at, text in enumerate(ODD_TEXTS, 1):
        literal = "'" + text.replace("'", "''") + "'"
        for test in "=", "LIKE":
            sql = f"SELECT _id FROM meters WHERE reading {test} "
            assert sidecar.rows(f"{sql}:text", params={"text": text}) == [[at]], text[:40]
            assert "\0" in text or sidecar.rows(sql + literal) == [[at]], text[:40]
    assert shop.db.list_collection_names() == ["meters"]


def test_explain_shows_the_command_with_no_value_in_it(traps):
    (request,) = traps.explain("SELECT _id FROM ints WHERE reading > :least")["requests"]
    assert request["language"] == "mongodb"
    assert json.loads(request["text"])["aggregate"] == "ints"
    assert '{"$param": 1}' in request["text"]


# Indexes

PEOPLE = 5_000


@pytest.fixture(scope="module")
def crm(lab):
    database = lab.database("mongodb")
    for name, collation in ("people", None), ("collated", IGNORES_CASE):
        database.db.create_collection(name, collation=collation).insert_many(
            {
                "_id": ObjectId(f"{n:024x}"),
                "n": n,
                "name": f"name-{n:04}",
                "score": n / 2,
                "paid": Decimal128(f"{n}.50"),
                "seen": DatetimeMS(n * 1000),
                "home": {"zip": n},
                "team": n % 10,
            }
            for n in range(PEOPLE)
        )
        for field in "n", "name", "score", "paid", "seen", "home.zip":
            database.db[name].create_index(field)
    wanted = lab.folder() / "wanted.csv"
    wanted.write_text(f"n,name,oid\n7,name-0007,{10:024x}\n7,NAME-0008,x\n,nobody,\n")
    sidecar = lab.serve({"crm": database.source(), "wanted": file_source(wanted)})
    sidecar.rows("SELECT * FROM people, collated LIMIT 0")
    return database, sidecar


INDEXED = [
    ("WHERE n = 77", 1),
    ("WHERE n = :n", 1),
    ("WHERE n IN (77, 78, NULL)", 2),
    ("WHERE n BETWEEN 70 AND 75", 6),
    ("WHERE n < 3 OR name = 'name-0077'", 4),
    ("WHERE n IS NULL", 0),
    ("WHERE name = 'name-0077'", 1),
    ("WHERE name IN ('name-0077', 'NAME-0078')", 1),
    (f"WHERE _id = '{77:024x}'", 1),
    ("WHERE score > 2497", 5),
    ("WHERE score BETWEEN 1000 AND 1002", 5),
    ("WHERE paid = 77.5", 1),
    ("WHERE seen >= '1970-01-01 00:01:00Z' AND seen < '1970-01-01 00:01:05Z'", 5),
    ("WHERE home.zip = 77", 1),
    ("ORDER BY n LIMIT 5", 5),
    ("ORDER BY n DESC LIMIT 5", 5),
    ("ORDER BY _id DESC LIMIT 5", 5),
    ("JOIN wanted w ON w.n = p.n", 2),
    ("JOIN wanted w ON w.name = p.name", 1),
    ("JOIN wanted w ON w.oid = p._id", 1),
]
# An index with a collation does not hold text in the order of its code points.
INDEXED_UNLESS_COLLATED = [
    ("WHERE name >= 'name-4995'", 5),
    ("WHERE name LIKE 'name-007%'", 10),
    ("ORDER BY name LIMIT 5", 5),
]


@pytest.mark.parametrize(
    ("table", "rest", "count"),
    [("people", *case) for case in INDEXED + INDEXED_UNLESS_COLLATED]
    + [("collated", *case) for case in INDEXED],
)
def test_the_server_uses_an_index(crm, table, rest, count):
    database, sidecar = crm

    def query():
        sql = f"SELECT p.n, p.name, p._id FROM {table} p {rest}"
        assert len(sidecar.rows(sql, params={"n": 77} if ":n" in rest else None)) == count

    reads = [entry for entry in profile(database.db, query) if "planSummary" in entry]
    assert any("aggregate" in entry["command"] for entry in reads)
    for entry in reads:
        assert "COLLSCAN" not in entry["planSummary"], entry["command"]
        assert entry["keysExamined"] < 50 and entry["docsExamined"] < 50, entry["command"]


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT n FROM people WHERE team = 1 LIMIT 4 OFFSET 2", 4),
        ("SELECT team, score FROM people ORDER BY team DESC, score LIMIT 3", 3),
        ("SELECT DISTINCT team FROM people", 10),
        ("SELECT team, count(*), avg(n), sum(paid), max(name) FROM collated GROUP BY team", 10),
    ],
)
def test_few_rows_leave_the_database(crm, sql, count):
    (fetched,) = analyze(crm[1], sql)["sources"]
    assert fetched["rows"] == count
    assert fetched["bytes"] > 0


# Schemas


def table_in(catalog, name):
    return next(t for t in catalog["sources"][0]["tables"] if t["path"][-1] == name)


def codes(answer):
    return [diagnostic["code"] for diagnostic in answer.get("diagnostics", [])]


def test_a_rare_late_field_is_found(serve):
    late = {"_id": 20_000, "reading": 0.5, "home": {"zip": 1, "rare": [{"deep": True}]}}
    sidecar = serve([{"_id": n, "reading": n, "home": {"zip": n}} for n in range(20_000)] + [late])
    result = sidecar.query("SELECT reading, home.rare[1].deep FROM meters WHERE _id = 20000")
    assert result["rows"] == [[0.5, True]]
    assert not result.get("sampled")
    assert not table_in(sidecar.catalog(), "meters").get("sampled")


@pytest.mark.parametrize(("size", "is_sampled"), [(100, False), (99, True)])
def test_a_sample_is_announced(serve, size, is_sampled):
    sidecar = serve(numbered(*range(100)), sample_size=size)
    result = sidecar.query("SELECT sum(reading) FROM meters")
    assert result["rows"] == [["4950"]]
    assert result.get("sampled", False) == is_sampled
    assert table_in(sidecar.catalog(), "meters").get("sampled", False) == is_sampled
    assert ("sampled_schema" in codes(sidecar.validate("SELECT * FROM meters"))) == is_sampled
    done = isoql("-c", sidecar.config, "-q", "SELECT count(*) FROM meters")
    assert ("sampled_schema" in done.stderr) == is_sampled


@pytest.mark.parametrize("column", ["rare", "RARE", "m.rare", "home.scarce"])
def test_naming_a_field_that_the_sample_missed_finds_it(serve, column):
    documents = [{"_id": n, "home": {"zip": n}} for n in range(3000)]
    documents[1700] |= {"rare": "here", "home": {"scarce": "here"}}
    sidecar = serve(documents, sample_size=2)
    sql = f"SELECT _id, {column} FROM meters m WHERE {column} IS NOT NULL"
    assert sidecar.rows(sql) == [[1700, "here"]]
    with pytest.raises(Refused, match="nowhere") as caught:
        sidecar.query("SELECT nowhere FROM meters")
    assert "unknown_column" in [diagnostic["code"] for diagnostic in caught.value.diagnostics]


def test_a_type_that_the_sample_missed_widens_the_column(serve, pushdown):
    sidecar = serve(numbered(*[1] * 1700, 0.5, *[1] * 1300), sample_size=2)
    assert_rows(sidecar.query("SELECT sum(reading) FROM meters", pushdown=pushdown), [[3000.5]])


def test_a_declared_schema_is_the_whole_table(serve, shop):
    shop.db.meters.insert_many([{"a": 1, "b": {"c": "x", "d": 2}, "extra": [1]}])
    schema = {"b": "struct<c: text>", "a": "int32", "absent": "date"}
    results = []

    def query():
        sidecar = serve(table="meters", schema=schema, sample_size=1)
        results.append(sidecar.query("SELECT * FROM shop"))

    reads = [entry for entry in profile(shop.db, query) if "aggregate" in entry["command"]]
    assert list(types(results[0])) == list(schema)
    assert results[0]["rows"] == [[{"c": "x"}, 1, None]]
    assert len(reads) == 1


def test_a_source_lists_collections_and_views_or_is_one_table(serve, shop):
    shop.db.create_collection("high", viewOn="meters", pipeline=[{"$match": {"reading": 2}}])
    shop.db.create_collection("vacant")
    whole, single = serve(numbered(1, 2)), serve(table="high")
    assert whole.rows("SELECT reading FROM shop.high") == [[2]]
    assert whole.rows("SELECT count(*) FROM vacant") == [[0]]
    catalog = whole.catalog()
    assert {t["path"][-1] for t in catalog["sources"][0]["tables"]} == {"meters", "high", "vacant"}
    assert PASSWORD not in json.dumps(catalog)
    assert single.rows("SELECT reading FROM shop") == [[2]]
    assert not single.validate("SELECT * FROM meters")["valid"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (1, 0.5),
        (1, "one"),
        (1, [1]),
        (None, 7),
        (0.5, 2**53 + 1),
        (Decimal128("1.5"), Decimal128("1.125")),
        ([1], ["one"]),
        ({"a": 1}, {"a": "one"}),
        ({"a": 1}, {"a": 2, "b": 3}),
        ([{"a": 1}], [{"b": 3}]),
        (ObjectId(OID), OID),
    ],
    ids=str,
)
def test_a_value_of_a_new_shape_is_read_as_a_new_sidecar_would(
    serve, shop, before, after, pushdown
):
    sql, running = "SELECT reading FROM meters ORDER BY _id", serve(numbered(before))
    assert len(running.rows(sql, pushdown=pushdown)) == 1
    shop.db.meters.insert_one({"_id": 2, "reading": after})
    assert running.query(sql, pushdown=pushdown) == serve().query(sql)


def test_a_new_type_under_a_pushed_aggregate_counts(serve, shop):
    sidecar = serve(numbered(1, 2))
    assert sidecar.rows("SELECT sum(reading) FROM meters") == [["3"]]
    shop.db.meters.insert_one({"reading": 0.5})
    assert sidecar.rows("SELECT sum(reading) FROM meters") == [[3.5]]
    shop.db.meters.insert_one({"reading": "4"})
    with pytest.raises(Refused, match=r"json|reading"):
        sidecar.query("SELECT sum(reading) FROM meters")


def test_a_new_kind_of_number_passes_a_negated_filter(serve, shop):
    sidecar, sql = serve(numbered(5)), "SELECT reading FROM meters WHERE reading <> 5"
    assert sidecar.rows(sql) == []
    shop.db.meters.insert_one({"_id": 2, "reading": 0.5})
    assert sidecar.rows(sql) == [[0.5]]


def test_a_scan_of_every_column_takes_in_a_new_field(serve, shop):
    sidecar, sql = serve(numbered(1)), "SELECT * FROM meters ORDER BY _id"
    assert sidecar.rows(sql) == [[1, 1]]
    shop.db.meters.insert_one({"_id": 2, "unit": "kWh"})
    assert sidecar.rows(sql) == [[1, 1, None], [2, None, "kWh"]]


def test_a_new_field_or_collection_can_be_named(serve, shop):
    sidecar = serve(numbered(1))
    assert sidecar.rows("SELECT * FROM meters") == [[1, 1]]
    shop.db.meters.insert_one({"_id": 2, "unit": "kWh"})
    shop.db.later.insert_one({"_id": 3})
    eventually(lambda: sidecar.validate("SELECT unit FROM meters, later")["valid"])
    assert sidecar.rows("SELECT max(unit) FROM meters, later") == [["kWh"]]


@pytest.mark.parametrize("sql", ["SELECT * FROM meters", "SELECT count(*) FROM meters"])
def test_a_dropped_collection_is_an_error_and_not_an_empty_table(serve, shop, sql):
    sidecar = serve(numbered(1))
    assert len(sidecar.rows(sql)) == 1
    shop.db.meters.drop()
    with pytest.raises(Refused, match="meters"):
        sidecar.query(sql)


@pytest.mark.parametrize("collations", [(None, IGNORES_CASE), (IGNORES_CASE, None)], ids=str)
def test_a_collection_made_again_with_another_collation(serve, shop, collations):
    sidecar = None
    for collation in collations:
        shop.db.meters.drop()
        shop.db.create_collection("meters", collation=collation).insert_many(numbered(*WORDS))
        sidecar = sidecar or serve()
        assert sidecar.rows("SELECT reading FROM meters WHERE reading = 'a'") == [["a"]]
        assert len(sidecar.rows("SELECT DISTINCT reading FROM meters")) == len(WORDS)


# Cosmos DB

# Those that read, of what Azure's "Supported features and syntax" lists for versions 4.2 and 7.0.
COSMOS_COMMANDS = """
    aggregate buildInfo collStats count currentOp dbStats distinct explain find getMore hello
    killCursors listCollections listDatabases listIndexes"""
COSMOS_OPERATORS = """
    addFields count facet group limit match project redact replaceRoot replaceWith sample set skip
    sort sortByCount unset unwind regexFind regexFindAll regexMatch and not or nor convert toBool
    toDate toDecimal toDouble toInt toLong toObjectId toString setEquals setIntersection setUnion
    setDifference setIsSubset anyElementTrue allElementsTrue cmp eq gt gte lt lte ne in nin abs add
    ceil divide exp floor ln log log10 mod multiply pow round sqrt subtract trunc concat
    indexOfBytes indexOfCP ltrim rtrim trim split strLenBytes strLenCP strcasecmp substr substrBytes
    substrCP toLower toUpper arrayElemAt arrayToObject concatArrays filter indexOfArray isArray
    objectToArray range reverseArray reduce size slice zip map let literal cond ifNull switch type
    sum avg first last max min push addToSet mergeObjects exists expr regex all elemMatch comment"""


def operators_in(value):
    if isinstance(value, dict):
        own = {key[1:] for key in value if key.startswith("$")}
        return own | operators_in(list(value.values()))
    return set().union(*map(operators_in, value)) if isinstance(value, list) else set()


def assert_cosmos_has(commands):
    assert commands
    for command in commands:
        assert next(iter(command)) in COSMOS_COMMANDS.split(), command
        assert "collation" not in command, command
        used = operators_in([command.get("pipeline"), command.get("filter")])
        assert not used - set(COSMOS_OPERATORS.split()), command


def test_cosmos_is_sent_only_what_it_documents(serve, shop):
    for name, documents in TRAP_DATA.items():
        shop.db[name].insert_many(documents)
    for name, (stored, *_) in (VALUES | MIXED).items():
        shop.db[name].insert_many(numbered(*stored))
    shop.db.meters.insert_many([{"n": n} for n in range(500)] + [{"rare": 1}])

    def query():
        sidecar = serve(cosmos=True, sample_size=10)
        for table, condition, _, ids in FILTERS:
            sql = f"SELECT _id FROM {table} WHERE {condition} ORDER BY _id"
            assert sidecar.rows(sql) == [[at] for at in ids], sql
        for sql, _, rows in QUERIES:
            assert_rows(sidecar.query(sql), rows)
        for name in VALUES | MIXED:
            assert sidecar.rows(f'SELECT * FROM "{name}" LIMIT 1')
        assert sidecar.rows("SELECT max(rare) FROM meters") == [[1]]

    assert_cosmos_has([entry["command"] for entry in profile(shop.db, query)])


def test_cosmos_plans_use_only_what_it_documents(lab):
    sidecar = lab.store("cosmos")
    requests = [r for c in CONFORMANCE["cases"] for r in sidecar.explain(c["sql"])["requests"]]
    texts = [
        r["text"].replace('"$param"', '"param"') for r in requests if r["language"] != "duckdb"
    ]
    assert_cosmos_has([json_util.loads(text) for text in texts])


# Connections

COUNT = "SELECT count(*) FROM shop.numbers"
THOUSANDFOLD = [{"$set": {"m": {"$range": [0, 1000]}}}, {"$unwind": "$m"}]
SLOW_VIEWS = {
    "endless": [*THOUSANDFOLD * 3, {"$project": {"_id": 0, "n": 1}}],
    "slow": [*THOUSANDFOLD * 3, {"$group": {"_id": None, "n": {"$max": "$m"}}}],
}


def running_queries(database):
    ours = {"ns": {"$regex": f"^{database.name}\\."}}
    current = [{"$currentOp": {"allUsers": True, "idleCursors": True}}, {"$match": ours}]
    return list(database.server.client.admin.aggregate(current))


def fill(database):
    database.db.numbers.insert_many({"n": n} for n in range(1000))
    database.server.client.admin.command("fsync")
    return database


def with_view(database, view, **settings):
    """The numbers, and as `work` a view whose columns could never be inferred."""
    database.db.create_collection(view, viewOn="numbers", pipeline=SLOW_VIEWS[view])
    work = database.source(table=view, schema={"n": "int64"}, **settings)
    return Sidecar({"shop": work, "depot": database.source(table="numbers")})


@pytest.fixture
def busy(shop):
    yield fill(shop)
    # A query that a failed test left running would take a core from all the others.
    for query in running_queries(shop):
        if "opid" in query:
            shop.server.client.admin.command("killOp", op=query["opid"])


@pytest.fixture
def fragile(lab):
    """A database on the second server, which has TLS and which tests may kill."""
    database = fill(lab.database("mongodb", tls=True))
    yield database
    if database.server.process.poll() is not None:
        database.server.start()


def test_an_account_that_can_only_read_is_enough(serve, shop):
    shop.db.command("createUser", "reader", pwd="p@ss/#", roles=["read"])
    url = f"mongodb://reader:p%40ss%2F%23@127.0.0.1:{shop.server.port}/{shop.name}"
    sidecar = serve(numbered(3, None, 1), url=url)
    assert sidecar.rows("SELECT reading FROM meters ORDER BY 1 LIMIT 2") == [[1], [3]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PASSWORD, f"{PASSWORD}-wrong"),
        (PASSWORD, f"{PASSWORD}%zz"),
        ("?", "?noSuchOption=1&"),
        ("?", "?tls=perhaps&"),
        ("?", "?tlsCAFile=/no/such/file&"),
        ("mongodb://", "mongo://"),
        ("mongodb://", "mongodb+srv://"),
        ("127.0.0.1:", "127.0.0.1:9999"),
    ],
)
def test_a_bad_url_is_an_error_without_the_password(shop, tmp_path, old, new):
    config = tmp_path / "isoql.toml"
    config.write_text(f'[sources.shop]\ntype = "mongodb"\nurl = "{shop.url().replace(old, new)}"')
    done = isoql("-c", config, "-q", COUNT)
    assert done.returncode in (1, 2)
    assert "shop" in done.stderr
    assert PASSWORD not in done.stdout + done.stderr


def test_connections_are_pooled_and_many_scans_share_few(busy):
    def opened():
        return busy.server.client.admin.command("serverStatus")["connections"]["totalCreated"]

    with Sidecar({"shop": busy.source(connections=1)}) as sidecar:
        sql = "SELECT count(*) FROM numbers a JOIN numbers b USING (n) JOIN numbers c USING (n)"
        assert sidecar.rows(sql, pushdown=False) == [[1000]]
        before = opened()
        for _ in range(20):
            assert sidecar.rows(sql) == [[1000]]
        assert opened() - before < 10


def test_a_timeout_ends_the_query_at_the_server(busy):
    with with_view(busy, "slow", timeout=1) as sidecar:
        with pytest.raises(Refused, match=r"(?i)time ?out|timed out"):
            sidecar.query("SELECT n FROM shop")
        eventually(lambda: not running_queries(busy))
        assert sidecar.rows("SELECT count(*) FROM depot") == [[1000]]


def test_a_timeout_also_bounds_inference(busy):
    busy.db.create_collection("slow", viewOn="numbers", pipeline=SLOW_VIEWS["slow"])
    with Sidecar({"shop": busy.source(timeout=1)}) as sidecar:
        with pytest.raises(Refused, match=r"(?i)time ?out|timed out"):
            sidecar.query("SELECT n FROM slow")
        assert sidecar.rows(COUNT) == [[1000]]
        eventually(lambda: not running_queries(busy))


@pytest.mark.parametrize("view", ["slow", "endless"], ids=["before the first row", "in mid-stream"])
def test_a_disconnect_cancels_the_query_at_the_server(busy, view, pushdown):
    with with_view(busy, view) as sidecar:
        sidecar.catalog()
        body = json.dumps({"sql": "SELECT n FROM shop WHERE n >= 0", "pushdown": pushdown})
        headers = {**sidecar.http.headers, "content-type": "application/json", "accept": ARROW}
        with closing(HTTPConnection(sidecar.url.removeprefix("http://"), timeout=60)) as client:
            client.request("POST", "/v1/query", body, headers)
            eventually(lambda: running_queries(busy))
            assert view == "slow" or client.getresponse().read(1000)
        eventually(lambda: not running_queries(busy))
        assert sidecar.rows("SELECT count(*) FROM depot") == [[1000]]


def test_a_kill_in_mid_scan_is_an_error_and_a_restart_reconnects(fragile):
    with with_view(
        fragile, "endless", url=fragile.url({"serverSelectionTimeoutMS": 2000})
    ) as sidecar:
        with sidecar.stream("SELECT n FROM shop") as response:
            chunks = response.raise_for_status().iter_bytes()
            next(chunks)
            fragile.server.kill()
            with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
                list(chunks)
        assert_unreachable(sidecar, "SELECT n FROM shop LIMIT 1")
        fragile.server.start()
        assert sidecar.rows("SELECT n FROM shop LIMIT 1") == [[0]]


def test_a_restart_between_queries_goes_unnoticed(fragile):
    with Sidecar({"shop": fragile.source()}) as sidecar:
        assert sidecar.rows(COUNT) == [[1000]]
        fragile.server.kill()
        fragile.server.start()
        assert sidecar.rows(COUNT) == [[1000]]


def verifying(database, ca, host="localhost"):
    url = database.url({"tls": "true", "tlsCAFile": ca, "serverSelectionTimeoutMS": 700}, host)
    return Sidecar({"shop": database.source(url=url)})


def test_tls_with_the_right_authority(fragile):
    def handshakes():
        return sum(fragile.db.command("serverStatus")["transportSecurity"].values())

    before = handshakes()
    with verifying(fragile, fragile.server.ca) as sidecar:
        assert sidecar.rows(COUNT) == [[1000]]
    assert handshakes() > before


def test_tls_refuses_another_authority(fragile, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    with verifying(fragile, tmp_path / "other.pem") as sidecar:
        assert_unreachable(sidecar, COUNT)


def test_tls_refuses_a_certificate_for_another_name(fragile):
    with verifying(fragile, fragile.server.ca, host="127.0.0.1") as sidecar:
        assert_unreachable(sidecar, COUNT)


def test_tls_does_not_fall_back_to_plain_text(busy):
    with verifying(busy, busy.server.ca) as sidecar:
        assert_unreachable(sidecar, COUNT)
