"""Pushdown changes no answer on indexed columns whose own comparisons differ from isoql's."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest

from sidecar import file_sources
from values import difference

WORDS = ["a", "A", "a ", "b", "B", "é", "ß", "ss", "?", ""]
SOUGHT = ["a", "a ", "é"]
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
LONG = "x" * 1100
UNSIGNED_MAX = str(2**64 - 1)

SETUP = {
    "postgres": [
        "CREATE EXTENSION citext",
        "CREATE COLLATION folding (provider=icu, locale='und-u-ks-level1', deterministic=false)",
        'CREATE SCHEMA "Odd Schema"',
        """CREATE TYPE "Odd Schema"."Mood" AS ENUM ('b', 'a', 'A')""",
        "CREATE DOMAIN code AS varchar(3) COLLATE folding",
    ],
    "mysql": ["SET sql_mode = '', time_zone = '+00:00'"],
}

# By table: the column's type, how a literal is written, the values stored and the values sought.
COLUMNS = {
    "postgres": {
        "caseless": ("citext", "'{}'", WORDS, SOUGHT),
        "padded": ("char(3)", "'{}'", WORDS, SOUGHT),
        "folded": ("text COLLATE folding", "'{}'", WORDS, SOUGHT),
        "swedish": ('varchar(5) COLLATE "sv-x-icu"', "'{}'", WORDS, SOUGHT),
        "codes": ("code", "'{}'", WORDS, SOUGHT),
        "names": ("name", "'{}'", [*WORDS, "x" * 63], ["a", "x" * 64]),
        "moods": ('"Odd Schema"."Mood"', "'{}'", ["b", "a", "A"], ["a", "no label"]),
        "uuids": ("uuid", "'{}'", [UUID, "0" * 32], [UUID, UUID.upper(), "x"]),
        "dates": (
            "date",
            "DATE '{}'",
            ["infinity", "-infinity", "0044-03-15 BC", "2024-01-31"],
            ["2024-01-31", "0001-01-01"],
        ),
        "times": ("time", "TIME '{}'", ["24:00", "00:00", "12:00:00.5"], ["00:00:00"]),
        "numerics": ("numeric", "{}", ["1", "1.0", "0.1234567890123"], ["1", "0.1234567890123"]),
    },
    "mysql": {
        "latin": ("varchar(9) CHARSET latin1", "'{}'", WORDS, SOUGHT),
        "three_byte": ("varchar(9) CHARSET utf8mb3", "'{}'", WORDS, SOUGHT),
        "general": ("varchar(9) COLLATE utf8mb4_general_ci", "'{}'", [*WORDS, "😀"], ["a", "😁"]),
        "pad_space": ("varchar(9) COLLATE utf8mb4_bin", "'{}'", [*WORDS, "a\t"], SOUGHT),
        "padded": ("char(3)", "'{}'", [*WORDS, "a\t"], SOUGHT),
        "enums": ("enum('b', 'a', '1')", "'{}'", ["b", "a", "1"], ["a", "A", "2"]),
        "flags": ("set('b', 'a')", "'{}'", ["a,b", "a", ""], ["a,b", "b,a"]),
        "long_text": ("text", "'{}'", [LONG + last for last in "baAc"], [LONG + "a"]),
        "huge": ("bigint unsigned", "{}", ["0", "1", UNSIGNED_MAX], ["-1", UNSIGNED_MAX]),
        "zero_filled": ("int(5) zerofill", "{}", ["0", "42"], ["42", "-1"]),
        "bits": ("bit(8)", "{}", ["1", "A"], ["1", "49"]),
        "years": ("year", "{}", ["0000", "1970", "2024"], ["24", "2024", "0"]),
        "rounded": ("float(7,2)", "{}", ["0.1", "1.5", "12345.67"], ["0.1", "1.5"]),
        "wide": ("decimal(65,30)", "{}", ["0.1", "1"], ["0.1", "0.10000000000000000001"]),
        "dates": ("date", "DATE '{}'", ["0000-00-00", "2024-01-31", "9999-12-31"], ["2024-01-31"]),
        "instants": (
            "timestamp",
            "TIMESTAMPTZ '{}'",
            ["0000-00-00", "2024-11-03 05:30:00", "2024-11-03 06:30:00"],
            ["2024-11-03 06:30:00Z", "2100-01-01 00:00:00Z"],
        ),
    },
}
# Each text column is also compared with this table's, which has another collation.
RIVALS = {"postgres": "swedish", "mysql": "latin"}

QUERIES = [
    "SELECT min(v), max(v), count(v), count(DISTINCT v) FROM {table}",
    "SELECT v, count(*) FROM {table} GROUP BY v ORDER BY v",
    "SELECT id FROM {table} ORDER BY v, id LIMIT 3",
    "SELECT v FROM {table} ORDER BY v DESC LIMIT 2",
    "SELECT id FROM {table} WHERE v IS NULL",
    "SELECT id FROM {table} WHERE v NOT IN (SELECT v FROM {table} WHERE id = 1)",
    "SELECT a.id, b.id FROM {table} a JOIN {table} b ON a.v = b.v WHERE a.id = 0",
    "SELECT id FROM {table} JOIN {table}_keys ON v = sought",
]
TEXT_QUERIES = [
    "SELECT id FROM {table} WHERE v LIKE 'a%'",
    "SELECT id FROM {table} WHERE v IN (SELECT v FROM {rival} WHERE id < 2)",
    "SELECT DISTINCT coalesce(a.v, b.v) FROM {table} a JOIN {rival} b ON a.id = b.id + 1",
]
INSTANT_QUERIES = ["SELECT id FROM {table} WHERE v < now() - INTERVAL '1 day'"]


def serve(lab, kind):
    database, folder, statements = lab.database(kind), lab.folder(), list(SETUP[kind])
    for table, (native, _, stored, sought) in COLUMNS[kind].items():
        values = [*(f"'{value}'" for value in [*stored, stored[0]]), "NULL"]
        rows = ", ".join(f"({at}, {value})" for at, value in enumerate(values))
        indexed = "v(20)" if (kind, native) == ("mysql", "text") else "v"
        statements += [
            f"CREATE TABLE {table} (id integer PRIMARY KEY, v {native})",
            f"CREATE INDEX {table}_v ON {table} ({indexed})",
            f"INSERT INTO {table} VALUES {rows}",
        ]
        with (folder / f"{table}_keys.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["sought", "n"], *([key, 1] for key in sought)])
    if kind == "postgres":
        # Tables this small would otherwise never be read through an index.
        statements.append(f"ALTER DATABASE {database.name} SET enable_seqscan = off")
    database.execute(*statements)
    return lab.serve({"db": database.source(), **file_sources(folder)})


def queries(kind, table):
    _, literal, _, sought = COLUMNS[kind][table]
    templates = QUERIES + (TEXT_QUERIES if literal == "'{}'" else [])
    templates += INSTANT_QUERIES if literal.startswith(("DATE", "TIMESTAMP")) else []
    for template in templates:
        yield template.format(table=table, rival=RIVALS[kind]), None
    where = f"SELECT id FROM {table} WHERE v"
    for value in sought:
        yield f"{where} = {literal.format(value)}", None
        yield f"{where} = :value", {"value": value}
        yield f"{where} < {literal.format(value)}", None
    yield f"{where} <> :value", {"value": sought[0]}
    yield f"{where} IN ({', '.join(map(literal.format, sought))})", None
    for values in [], None, [*sought, None]:
        yield f"{where} IN :list", {"list": values}


@pytest.mark.parametrize(("kind", "table"), [(k, table) for k in COLUMNS for table in COLUMNS[k]])
def test_pushdown_gives_the_same_rows(lab, kind, table):
    sidecar = lab.once(("awkward columns", kind), lambda: serve(lab, kind))
    for sql, params in queries(kind, table):
        pushed = sidecar.query(sql, params=params)
        local = sidecar.rows(sql, params=params, pushdown=False)
        assert difference(pushed, local, ordered="ORDER BY" in sql) is None, (sql, params)


def test_concurrent_joins_share_two_connections(lab):
    databases = {kind: lab.database(kind) for kind in COLUMNS}
    rows = ", ".join(f"({number})" for number in range(100))
    for database in databases.values():
        database.execute("CREATE TABLE t (id integer PRIMARY KEY)", f"INSERT INTO t VALUES {rows}")
    sidecar = lab.serve({kind: db.source(connections=2) for kind, db in databases.items()})
    # Three scans of one source are more than its pool holds.
    sql = """SELECT count(*) FROM postgres.t a JOIN mysql.t b ON b.id = a.id
        JOIN postgres.t c ON c.id = b.id + 1 JOIN mysql.t d ON d.id = c.id + 1
        JOIN postgres.t e ON e.id = d.id + 1"""
    with ThreadPoolExecutor(40) as pool:
        answers = pool.map(lambda at: sidecar.rows(sql, pushdown=at % 4 > 0), range(40))
        assert list(answers) == [[[97]]] * 40


GROUPED = [
    "INSERT INTO t VALUES ('a'), ('A'), ('a')",
    "CREATE VIEW g AS SELECT v, count(*) AS n FROM t GROUP BY v",
]
# Where a server's own shortcuts once showed through: the store, its set-up, and a query.
SHORTCUTS = [
    (
        "mysql",
        ["CREATE TABLE t (v varchar(3))", *GROUPED],
        "SELECT n FROM g WHERE v IN ('a', 'A') AND v <> 'b' AND v < 'b' AND v > 'A'",
    ),
    (
        "postgres",
        ["CREATE EXTENSION citext", "CREATE TABLE t (v citext)", *GROUPED],
        "SELECT n FROM g WHERE v = 'a'",
    ),
    (
        "postgres",
        ["CREATE TABLE t (v date)", "INSERT INTO t VALUES ('5000000-01-01')"],
        "SELECT a.v FROM t a JOIN t b USING (v)",
    ),
    (
        "postgres",
        [
            "CREATE TYPE e AS ENUM ('a')",
            "CREATE DOMAIN d AS e",
            "CREATE TABLE t (v d)",
            "INSERT INTO t VALUES ('a')",
        ],
        "SELECT v FROM t WHERE v = 'a'",
    ),
    (
        "mysql",
        [
            "CREATE TABLE t (v char(3) COLLATE utf8mb4_0900_bin, KEY (v))",
            "INSERT INTO t VALUES ('a\t'), ('b'), ('c')",
        ],
        "SELECT v FROM t WHERE v < 'a '",
    ),
    (
        "mysql",
        ["CREATE TABLE t (v varchar(3) CHARACTER SET latin1)", "INSERT INTO t VALUES ('?')"],
        "SELECT count(*) FROM t WHERE v = :emoji",
    ),
    (
        "mysql",
        ["CREATE TABLE t (v int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)"],
        "SELECT a.v, b.v FROM t a LEFT JOIN t b ON a.v = b.v AND b.v = 1.005",
    ),
]


@pytest.mark.parametrize(("kind", "setup", "sql"), SHORTCUTS, ids=[case[2] for case in SHORTCUTS])
def test_a_servers_shortcut_changes_no_row(lab, kind, setup, sql):
    database, params = lab.database(kind), {"emoji": "😀"} if ":emoji" in sql else None
    database.execute(*setup)
    sidecar = lab.serve({"db": database.source()})
    local = sidecar.rows(sql, params=params, pushdown=False)
    assert local
    assert difference(sidecar.query(sql, params=params), local, ordered=False) is None
