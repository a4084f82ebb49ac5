"""Every ordinary database type arrives without loss, and a value that cannot is an error."""

import pytest

from sidecar import Refused
from values import assert_rows, broken_promise

UUID = "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9"
SETUP = {
    "postgres": [
        "CREATE TYPE mood AS ENUM ('sad', 'happy')",
        "CREATE DOMAIN price AS numeric(8,2) CHECK (VALUE > 0)",
        "CREATE DOMAIN sale_price AS price",
    ],
    "mysql": [],
}
SESSION = {"postgres": [], "mysql": ["SET sql_mode = '', time_zone = '+00:00'"]}

# Store, native type, native literal, announced type (None where several would do) and JSON value.
VALUES = [
    ("postgres", "boolean", "true", "boolean", True),
    ("postgres", "smallint", "-32768", "int16", -32768),
    ("postgres", "integer", "2147483647", "int32", 2147483647),
    ("postgres", "bigint", "-9223372036854775808", "int64", "-9223372036854775808"),
    ("postgres", "real", "0.1", "float32", 0.10000000149011612),
    ("postgres", "double precision", "'NaN'", "float64", "NaN"),
    ("postgres", "numeric(38,0)", "9" * 38, "decimal(38,0)", "9" * 38),
    ("postgres", "numeric(9,7)", "-0.0000012", "decimal(9,7)", "-0.0000012"),
    ("postgres", "numeric", "1e20", "decimal(38,10)", "100000000000000000000"),
    ("postgres", "numeric", "1.123456789012345678", None, "1.123456789012345678"),
    ("postgres", "sale_price", "19.99", "decimal(8,2)", "19.99"),
    ("postgres", "varchar(9)", "'é😀 '", "text", "é😀 "),
    ("postgres", "char(5)", "'ab'", "text", "ab"),
    ("postgres", "mood", "'happy'", "text", "happy"),
    ("postgres", "uuid", f"'{UUID.upper()}'", "text", UUID),
    ("postgres", "bytea", r"'\x00ff'", "binary", "AP8="),
    ("postgres", "json", """'{"a": [1, null]}'""", "json", {"a": [1, None]}),
    ("postgres", "jsonb", """'{"n": 9007199254740993}'""", "json", {"n": 9007199254740993}),
    ("postgres", "date", "'0001-01-01'", "date", "0001-01-01"),
    ("postgres", "date", "'infinity'", "date", "infinity"),
    ("postgres", "date", "'-infinity'", "date", "-infinity"),
    ("postgres", "time", "'23:59:59.999999'", "time", "23:59:59.999999"),
    ("postgres", "timestamp", "'1969-12-31 23:59:59.5'", "timestamp", "1969-12-31T23:59:59.5"),
    ("postgres", "timestamp", "'-infinity'", "timestamp", "-infinity"),
    ("postgres", "timestamptz", "'2024-11-03 01:30-05'", "timestamptz", "2024-11-03T06:30:00Z"),
    ("postgres", "timestamptz", "'infinity'", "timestamptz", "infinity"),
    ("postgres", "interval", "'14 months 3 days 04:05:06.5'", "interval", "P1Y2M3DT4H5M6.5S"),
    ("postgres", "interval[]", "'{1 day,NULL}'", "list<interval>", ["P1D", None]),
    ("postgres", "integer[]", "'{1,NULL,3}'", "list<int32>", [1, None, 3]),
    ("postgres", "text[]", "'{}'", "list<text>", []),
    ("postgres", "text[]", """'{"a,b","NULL"}'""", "list<text>", ["a,b", "NULL"]),
    ("postgres", "numeric(4,2)[]", "'{1.25}'", "list<decimal(4,2)>", ["1.25"]),
    ("postgres", "uuid[]", f"'{{{UUID}}}'", "list<text>", [UUID]),
    ("postgres", "point", "'(1,2)'", "text", "(1,2)"),
    ("postgres", "int4range", "'[1,5)'", "text", "[1,5)"),
    ("postgres", "tsvector", "'b a'", "text", "'a' 'b'"),
    ("mysql", "tinyint(1)", "-128", "int8", -128),
    ("mysql", "tinyint unsigned", "255", "int16", 255),
    ("mysql", "smallint unsigned", "65535", "int32", 65535),
    ("mysql", "mediumint", "-8388608", "int32", -8388608),
    ("mysql", "int unsigned", "4294967295", "int64", 4294967295),
    ("mysql", "bigint", "-9223372036854775808", "int64", "-9223372036854775808"),
    ("mysql", "bigint unsigned", str(2**64 - 1), "decimal(20,0)", str(2**64 - 1)),
    ("mysql", "bit(1)", "1", "boolean", True),
    ("mysql", "bit(1)", "0", "boolean", False),
    ("mysql", "year", "2155", None, 2155),
    ("mysql", "float", "16777216", "float32", 16777216.0),
    ("mysql", "double", "0.30000000000000004", "float64", 0.30000000000000004),
    ("mysql", "decimal(38,30)", f"-1.{'7' * 30}", "decimal(38,30)", f"-1.{'7' * 30}"),
    ("mysql", "char(5)", "'ab'", "text", "ab"),
    ("mysql", "longtext", "'é😀 '", "text", "é😀 "),
    ("mysql", "varchar(5) CHARACTER SET latin1", "'é€'", "text", "é€"),
    ("mysql", "enum('sad', 'happy')", "'happy'", "text", "happy"),
    ("mysql", "set('a', 'b', 'c')", "'c,a'", "text", "a,c"),
    ("mysql", "varbinary(4)", "x'00ff'", "binary", "AP8="),
    ("mysql", "blob", "x'00ff'", "binary", "AP8="),
    ("mysql", "json", """'{"a": [1, null]}'""", "json", {"a": [1, None]}),
    ("mysql", "date", "'9999-12-31'", "date", "9999-12-31"),
    ("mysql", "date", "'0000-00-00'", "date", None),
    ("mysql", "datetime", "'0000-00-00 00:00:00'", "timestamp", None),
    ("mysql", "datetime(6)", "'2024-03-10 02:30:00.5'", "timestamp", "2024-03-10T02:30:00.5"),
    ("mysql", "timestamp", "'2024-11-03 06:30:00'", "timestamptz", "2024-11-03T06:30:00Z"),
]
UNFIT = [
    ("postgres", "numeric", "1e50"),
    ("postgres", "numeric", "1e-50"),
    ("postgres", "numeric(8,3)", "'NaN'"),
    ("postgres", "integer[]", "'{{1,2},{3,4}}'"),
    ("mysql", "decimal(65,0)", "9" * 60),
    ("mysql", "date", "'2024-00-15'"),
]


def serve(lab, kind):
    """A sidecar with a table per sample, which has the value in row 1 and NULL in row 2."""

    def set_up():
        database = lab.database(kind)
        statements = SETUP[kind] + SESSION[kind]
        for sample in VALUES + UNFIT:
            if sample[0] == kind:
                statements += [
                    f"CREATE TABLE {table(sample)} (id int, reading {sample[1]})",
                    f"INSERT INTO {table(sample)} VALUES (1, {sample[2]}), (2, NULL)",
                ]
        database.execute(*statements)
        return lab.serve({"meters": database.source()})

    return lab.once(("types", kind), set_up)


def table(sample):
    return f"sample_{(VALUES + UNFIT).index(sample)}"


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: " ".join(sample[:3])[:60])


@each(VALUES)
def test_value_arrives_exactly(lab, sample, pushdown):
    kind, _, _, announced, value = sample
    sidecar, sql = serve(lab, kind), f"SELECT reading, id FROM {table(sample)} ORDER BY id"
    result = sidecar.query(sql, pushdown=pushdown)
    assert announced in (None, result["columns"][0]["type"])
    assert_rows(result, [[value, 1], [None, 2]])
    assert not isinstance(value, float) or result["rows"][0][0] == value
    assert broken_promise(sidecar.arrow(sql, pushdown=pushdown), result["columns"]) is None


@each(VALUES)
def test_pushed_work_sees_the_value_that_is_read(lab, sample):
    sidecar, name = serve(lab, sample[0]), table(sample)
    present = sample[4] is not None
    assert sidecar.rows(f"SELECT count(reading) FROM {name}") == [[int(present)]]
    assert sidecar.rows(f"SELECT id FROM {name} WHERE reading IS NOT NULL") == [[1]] * present
    if sample[3] != "json" and not isinstance(sample[4], list):
        sql = f"SELECT id FROM {name} WHERE reading = :value"
        assert sidecar.rows(sql, params={"value": sample[4]}) == [[1]] * present


@each(UNFIT)
def test_unfit_value_is_an_error_that_names_its_column(lab, sample, pushdown):
    sidecar = serve(lab, sample[0])
    with pytest.raises(Refused) as caught:
        sidecar.query(f"SELECT * FROM {table(sample)}", pushdown=pushdown)
    assert caught.value.status == 422
    assert all(name in str(caught.value) for name in ("meters", "reading"))
    assert sidecar.rows(f"SELECT id FROM {table(sample)} ORDER BY id") == [[1], [2]]


def test_a_zero_date_makes_a_not_null_column_nullable(lab):
    database = lab.database("mysql")
    database.execute(
        *SESSION["mysql"],
        "CREATE TABLE visits (seen date NOT NULL)",
        "INSERT INTO visits VALUES ('0000-00-00')",
    )
    result = lab.serve({"log": database.source()}).query("SELECT seen FROM visits")
    assert (result["columns"][0]["nullable"], result["rows"]) == (True, [[None]])
