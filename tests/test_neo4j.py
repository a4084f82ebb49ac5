"""Neo4j as tables: nodes and relationships, their types, indexes, and what can go wrong."""

import json
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import pytest
import trustme

from servers import PASSWORD, USER
from sidecar import ARROW, Refused, Sidecar, file_source, isoql
from test_database_sources import assert_unreachable, eventually
from test_mongodb import LONG_CONDITIONS, assert_unfit, codes, pushed, quoted, types
from test_pushdown import analyze
from values import assert_rows, broken_promise


def in_cypher(name):
    return "`" + name.replace("`", "``").replace("\\", "\\u005C") + "`"


def create(graph, label, *values, first=1):
    """Nodes with `id` 1, 2 and so on, and each value, which is written in Cypher, as `reading`."""
    nodes = [
        f"(:{in_cypher(graph.label(label))} {{id: {at}, reading: {value}}})"
        for at, value in enumerate(values, first)
    ]
    return f"CREATE {', '.join(nodes)}"


@pytest.fixture
def graph(lab):
    return lab.database("neo4j")


@pytest.fixture
def serve(graph):
    """Starts a sidecar whose table `shop` is the graph's label `meters`."""
    with ExitStack() as stack:

        def start(*values, **settings):
            if values:
                graph.run(create(graph, "meters", *values))
            source = graph.source(table=graph.label("meters"), **settings)
            return stack.enter_context(Sidecar({"shop": source}))

        yield start


def serve_labels(lab, values, declared=None):
    """A sidecar with a table for each list of values."""
    graph = lab.database("neo4j")
    graph.run(" ".join(create(graph, name, *stored) for name, stored in values.items()))
    sources = {name: graph.source(table=graph.label(name)) for name in values}
    for name, type_name in (declared or {}).items():
        sources[name]["columns"] = {"reading": type_name}
    return graph, lab.serve(sources)


# Graphs


@pytest.fixture(scope="module")
def films(lab):
    graph = lab.database("neo4j")
    graph.run("""
        CREATE (ana:Actor {name: 'Ana', born: 1970}), (bo:Actor:Director {name: 'Bo'}),
               (one:Film {title: 'One'}), (two:Film {title: 'Two'}), (:Film {title: 'Three'}),
               (ana)-[:PLAYS {role: 'Cook', fee: 2}]->(one), (ana)-[:PLAYS {role: 'Twin'}]->(one),
               (bo)-[:PLAYS {role: 'Judge', fee: 5}]->(two), (bo)-[:DIRECTS]->(one),
               (ana)-[:ADMIRES]->(bo), (bo)-[:ADMIRES]->(bo),
               (:Twin {side: 'node'}), (ana)-[:Twin {side: 'link'}]->(bo)""")
    with Sidecar({"cinema": graph.source(sample_size=100)}) as sidecar:
        yield graph, sidecar


def test_columns_are_the_ids_and_then_the_properties(films):
    graph, sidecar = films
    actors = sidecar.query("SELECT * FROM cinema.nodes.Actor ORDER BY name")
    assert types(actors) == {"_id": "text", "born": "int64", "name": "text"}
    expected = graph.run("MATCH (n:Actor) RETURN elementId(n), n.born, n.name ORDER BY n.name")
    assert actors["rows"] == expected
    plays = sidecar.query("SELECT * FROM cinema.relationships.PLAYS ORDER BY role")
    assert list(types(plays)) == ["_id", "_start_id", "_end_id", "fee", "role"]
    assert plays["rows"] == graph.run(
        "MATCH (a)-[r:PLAYS]->(b)"
        " RETURN elementId(r), elementId(a), elementId(b), r.fee, r.role ORDER BY r.role"
    )


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (
            "SELECT name, role, title FROM Actor a JOIN PLAYS p ON p._start_id = a._id"
            " JOIN Film f ON f._id = p._end_id WHERE a.name = 'Ana' ORDER BY role",
            [["Ana", "Cook", "One"], ["Ana", "Twin", "One"]],
        ),
        ("SELECT title FROM Film WHERE _id NOT IN (SELECT _end_id FROM PLAYS)", [["Three"]]),
        ("SELECT name FROM Actor JOIN Director USING (_id, name)", [["Bo"]]),
        ("SELECT count(*), count(*) FILTER (WHERE _start_id = _end_id) FROM ADMIRES", [[2, 1]]),
        ("SELECT role, fee FROM PLAYS ORDER BY fee DESC LIMIT 2", [["Judge", 5], ["Cook", 2]]),
        ("SELECT role FROM PLAYS WHERE fee <> 2 OR fee IS NULL ORDER BY 1", [["Judge"], ["Twin"]]),
        ("SELECT count(*) FROM Film WHERE _id IN ('', 'x', '4:x:0', '0')", [[0]]),
        ("SELECT n.side, r.side FROM nodes.Twin n, relationships.Twin r", [["node", "link"]]),
        (
            "WITH RECURSIVE liked(id) AS (SELECT _id FROM Actor WHERE name = 'Ana' UNION"
            " SELECT _end_id FROM ADMIRES JOIN liked ON _start_id = id) SELECT count(*) FROM liked",
            [[2]],
        ),
    ],
)
def test_a_graph_is_walked_with_joins(films, sql, rows, pushdown):
    assert films[1].rows(sql, pushdown=pushdown) == rows


def test_an_id_is_compared_as_text(films):
    """Neo4j takes an id apart to look it up, and would find a node by another spelling of it."""
    _, sidecar = films
    [[own]] = sidecar.rows("SELECT _id FROM Actor WHERE name = 'Ana'")
    head, _, number = own.rpartition(":")
    sql = "SELECT name FROM Actor WHERE _id = :id"
    assert sidecar.rows(sql, params={"id": own}) == [["Ana"]]
    for other in f"{head}:0{number}", f"{head}:+{number}", own.upper(), f"{own} ":
        assert sidecar.rows(sql, params={"id": other}) == [], other


def test_a_name_can_be_as_short_as_is_unique(films):
    _, sidecar = films
    for name in "cinema.nodes.Film", "nodes.Film", "cinema.Film", "film":
        assert sidecar.rows(f"SELECT count(*) FROM {name}") == [[3]]
    assert not sidecar.validate("SELECT * FROM Twin")["valid"]


def test_a_source_can_be_one_relationship_type(films):
    with Sidecar({"roles": films[0].source(table="relationships.PLAYS")}) as sidecar:
        assert sidecar.rows("SELECT count(_end_id) FROM roles") == [[3]]
        assert not sidecar.validate("SELECT * FROM Film")["valid"]
        assert PASSWORD not in json.dumps(sidecar.catalog())


def test_explain_shows_cypher_with_no_value_in_it(films):
    (request,) = films[1].explain("SELECT name FROM Actor WHERE born > :year")["requests"]
    assert request["language"] == "cypher"
    assert "$p1" in request["text"]


# Types

# The stored values in Cypher, the type that is inferred or `=declared`, and the values in a result.
VALUES = {
    "boolean": (["true", "false"], "boolean", [True, False]),
    "integer": (
        ["-17", "200", "9223372036854775807", "-9223372036854775808"],
        "int64",
        [-17, 200, str(2**63 - 1), str(-(2**63))],
    ),
    "float": (["0.1", "-1.0/0.0", "0.0/0.0"], "float64", [0.1, "-Infinity", "NaN"]),
    "float_and_integer": (["1", "0.5"], "float64", [1.0, 0.5]),
    "string": (["''", "'a\\u0000b'", "'😀 '"], "text", ["", "a\0b", "😀 "]),
    "date": (["date('0001-01-01')", "date('1582-10-10')"], "date", ["0001-01-01", "1582-10-10"]),
    "local_time": (["localtime('23:59:59.999999')"], "time", ["23:59:59.999999"]),
    "local_datetime": (
        ["localdatetime('2024-03-10T02:30')", "localdatetime('1969-12-31T23:59:59.999999')"],
        "timestamp",
        ["2024-03-10T02:30:00", "1969-12-31T23:59:59.999999"],
    ),
    "zoned_datetime": (
        [
            "datetime('2024-03-10T08:00:00.000001+05:30')",
            "datetime('2024-11-03T01:30-04:00[America/New_York]')",
            "datetime('2024-11-03T01:30-05:00[America/New_York]')",
        ],
        "timestamptz",
        ["2024-03-10T02:30:00.000001Z", "2024-11-03T05:30:00Z", "2024-11-03T06:30:00Z"],
    ),
    "duration": (
        ["duration('P1M2DT3.000004S')", "duration('PT-0.5S')"],
        "interval",
        ["P1M2DT3.000004S", "PT-0.5S"],
    ),
    "zoned_time": (["time('12:30:01+05:30')"], "text", ["12:30:01+05:30"]),
    "integers": (["[1, 9007199254740993]", "[]"], "list<int64>", [[1, "9007199254740993"], []]),
    "strings": (["['a', '']"], "list<text>", [["a", ""]]),
    "floats": (["[0.5]", "[1]"], "list<float64>", [[0.5], [1.0]]),
    "dates": (["[date('2024-02-29')]"], "list<date>", [["2024-02-29"]]),
    "instants": (
        ["[datetime('2024-01-01T09:00:00.000001+09:00')]"],
        "list<timestamptz>",
        [["2024-01-01T00:00:00.000001Z"]],
    ),
    "narrower": (["127"], "=int8", [127]),
    "string_as_decimal": (["'0.10'", "'9.5'"], "=decimal(4,2)", ["0.10", "9.50"]),
    "nanoseconds": (
        ["localdatetime('2024-01-01T00:00:00.123456789')"],
        "=text",
        ["2024-01-01T00:00:00.123456789"],
    ),
}

MIXED = {
    "number_and_string": (["5", "'5'", "0.5", "true"], [5, "5", 0.5, True]),
    "scalar_and_list": (["5", "[5, 9]"], [5, [5, 9]]),
    "integer_past_a_float": (["9007199254740993", "0.5"], [2**53 + 1, 0.5]),
    "date_and_number": (["date('2024-02-29')", "1"], ["2024-02-29", 1]),
}

# A value, and the declared type, if any, that would change it.
UNFIT = {
    "fine_datetime": ("datetime('2024-01-01T00:00:00.000000001Z')", None),
    "fine_local_datetime": ("localdatetime('2024-01-01T00:00:00.000000001')", None),
    "fine_time": ("localtime('00:00:00.000000001')", None),
    "fine_duration": ("duration({nanoseconds: 1})", None),
    "fine_list": ("[localtime('00:00:00.000000001')]", None),
    "far_date": ("date({year: 999999999})", None),
    "far_datetime": ("localdatetime({year: 999999999})", None),
    "long_duration": ("duration({months: 3000000000})", None),
    "too_large": ("128", "int8"),
    "fraction": ("1.5", "int64"),
    "list": ("[5]", "int64"),
}


@pytest.fixture(scope="module")
def samples(lab):
    values = {name: [*stored, "null"] for name, (stored, *_) in (VALUES | MIXED).items()}
    values |= {f"shop_{name}": ["null", stored] for name, (stored, _) in UNFIT.items()}
    declared = {name: type_[1:] for name, (_, type_, _) in VALUES.items() if type_[0] == "="}
    declared |= {f"shop_{name}": type_ for name, (_, type_) in UNFIT.items() if type_}
    return serve_labels(lab, values, declared)[1]


@pytest.mark.parametrize("name", VALUES)
def test_value_arrives_exactly(samples, name):
    _, type_name, values = VALUES[name]
    sql = f'SELECT reading, id FROM "{name}" ORDER BY id'
    result = samples.query(sql)
    assert types(result)["reading"] == type_name.removeprefix("=")
    assert_rows(result, [[value, at] for at, value in enumerate([*values, None], 1)])
    assert broken_promise(samples.arrow(sql), result["columns"]) is None


@pytest.mark.parametrize("name", [name for name in VALUES if "list" not in VALUES[name][1]])
def test_a_filter_sees_the_value_that_is_read(samples, name):
    for at, value in enumerate(VALUES[name][2], 1):
        sql = f'SELECT id FROM "{name}" WHERE reading = :value'
        assert samples.rows(sql, params={"value": value}) == [[at]]


@pytest.mark.parametrize("name", MIXED)
def test_a_mixed_property_is_json(samples, name):
    sql = f"SELECT reading FROM {name} ORDER BY id"
    assert types(samples.validate(sql)) == {"reading": "json"}
    *texts, missing = samples.arrow(sql)["reading"].to_pylist()
    assert ([json.loads(text) for text in texts], missing) == (MIXED[name][1], None)


@pytest.mark.parametrize("name", UNFIT)
def test_an_unfit_value_is_an_error_that_names_its_column(samples, name):
    assert_unfit(samples, f"SELECT * FROM shop_{name}", "reading")


def test_bytes_and_points(serve, graph):
    graph.run(
        f"CREATE (:{graph.label('meters')} {{raw: $raw, place: point({{x: 1.5, y: 2, z: 3}})}})",
        raw=b"\0\xff",
    )
    sidecar, sql = serve(), "SELECT raw, place FROM shop"
    assert types(sidecar.validate(sql)) == {"raw": "binary", "place": "json"}
    (row,) = sidecar.arrow(sql).to_pylist()
    assert row["raw"] == b"\0\xff"
    assert json.loads(row["place"]) == {"srid": 9157, "x": 1.5, "y": 2, "z": 3}


def test_a_value_that_spans_many_chunks_of_the_protocol(serve, graph):
    text, numbers = "é" * 200_000, list(range(70_000))
    graph.run(f"CREATE (:{graph.label('meters')} {{s: $s, ns: $ns}})", s=text, ns=numbers)
    assert serve().rows("SELECT s, ns FROM shop WHERE s = :s", params={"s": text}) == [
        [text, numbers]
    ]


# Where Cypher's rules are not SQL's

TRAP_DATA = {
    "ints": ["5", "7", "null", "-3"],
    "floats": ["1.5", "1.0/0.0", "0.0/0.0", "-0.0", "0.0", "null"],
    "texts": ["'apple'", "'apple\\n'", "'a\\nb'", "'～'", "'😀'", "'a\\u2028b'", "null"],
    "instants": [
        "datetime('2024-01-01T00:00Z')",
        "datetime('2024-01-01T09:00+09:00')",
        "datetime('2023-12-31T19:00[America/New_York]')",
        "datetime('2024-01-01T08:00+09:00')",
        "null",
    ],
    "durations": ["duration('P1M')", "duration('P30D')", "duration('PT1H')"],
}
MIDNIGHT = "TIMESTAMPTZ '2024-01-01 00:00:00Z'"


@pytest.fixture(scope="module", params=["scanned", "indexed"])
def traps(lab, request):
    graph, sidecar = serve_labels(lab, TRAP_DATA)
    if request.param == "indexed":
        graph.execute(*(f"CREATE INDEX FOR (n:{graph.label(n)}) ON n.reading" for n in TRAP_DATA))
        graph.run("CALL db.awaitIndexes()")
    return sidecar


@pytest.mark.parametrize(
    ("table", "rest", "ids"),
    [
        ("ints", "WHERE reading NOT IN (5)", [2, 4]),
        ("ints", "WHERE reading IN (7, NULL)", [2]),
        ("ints", "WHERE reading < 5.5", [1, 4]),
        ("ints", "ORDER BY reading DESC LIMIT 4", [2, 1, 4, 3]),
        ("ints", "ORDER BY reading NULLS FIRST LIMIT 2", [3, 4]),
        ("floats", "WHERE reading > 1", [1, 2, 3]),
        ("floats", "WHERE reading = 0", [4, 5]),
        ("floats", "WHERE reading >= 0 AND reading <= 0", [4, 5]),
        ("floats", "WHERE reading < 0", []),
        ("floats", "WHERE reading <> 1.5", [2, 3, 4, 5]),
        ("floats", "WHERE reading = CAST('NaN' AS DOUBLE)", [3]),
        ("floats", "WHERE reading > 1 ORDER BY reading DESC LIMIT 2", [3, 2]),
        ("texts", "WHERE reading LIKE 'appl_'", [1]),
        ("texts", "WHERE reading LIKE 'a_b'", [3, 6]),
        ("texts", "WHERE reading LIKE '_'", [4, 5]),
        ("texts", "WHERE reading NOT LIKE 'a%'", [4, 5]),
        ("texts", "WHERE reading > '～'", [5]),
        ("texts", "WHERE reading > 'b' ORDER BY reading LIMIT 1", [4]),
        ("texts", "ORDER BY reading DESC LIMIT 1", [5]),
        ("instants", f"WHERE reading = {MIDNIGHT}", [1, 2, 3]),
        ("instants", f"WHERE reading <> {MIDNIGHT}", [4]),
        ("instants", f"WHERE reading <= {MIDNIGHT}", [1, 2, 3, 4]),
        ("instants", f"WHERE reading > {MIDNIGHT}", []),
    ],
)
def test_pushed_work_has_the_meaning_of_sql(traps, table, rest, ids):
    sql = f"SELECT id, reading FROM {table} {rest}"
    found = [row[0] for row in traps.rows(sql)]
    assert (found if "ORDER" in rest else sorted(found)) == ids
    assert ("sort" if "ORDER" in rest else "filter") in pushed(traps, sql)


@pytest.mark.parametrize(
    ("sql", "ids"),
    [
        ("SELECT id FROM floats WHERE reading = 0 ORDER BY reading, id DESC LIMIT 1", [5]),
        ("SELECT id FROM instants ORDER BY reading, id LIMIT 3", [4, 1, 2]),
        ("SELECT id FROM durations WHERE reading = INTERVAL '30 days' ORDER BY id", [1, 2]),
    ],
)
def test_values_that_only_sql_takes_for_equal(traps, sql, ids):
    assert traps.rows(sql) == [[at] for at in ids]


@pytest.mark.parametrize("name", LONG_CONDITIONS)
def test_a_long_condition(serve, name):
    sidecar = serve("5", "7", timeout=30)
    assert sidecar.rows(f"SELECT reading FROM shop WHERE {LONG_CONDITIONS[name]}") == [[7]]


@pytest.mark.parametrize("stray", ["'7'", "[7]"])
def test_an_aggregate_never_skips_a_value_of_the_wrong_type(serve, stray):
    sidecar = serve("1", stray, schema={"reading": "int64"})
    assert_unfit(sidecar, "SELECT sum(reading) FROM shop", "reading")


# Names and literals

ODD_NAMES = ["a.b", "$p1", "`", "``", "\\u0060", "\\", "a` }) DELETE n //", "q\"'", "é😀 \n", "c1"]


def test_an_odd_name_is_only_a_name(graph):
    label, names = graph.label("`\\u0060.$"), ODD_NAMES
    graph.run(
        f"UNWIND $rows AS row CREATE (n:{in_cypher(label)})-[r:{in_cypher(label)}]->(n)"
        " SET n = row, r = row",
        rows=[{name: 10 * at + n for at, name in enumerate(names)} for n in (1, 2, 3)],
    )
    columns = ", ".join(map(quoted, names))
    tests = " AND ".join(f"{quoted(name)} > {10 * at + 1}" for at, name in enumerate(names))
    with Sidecar({"shop": graph.source(sample_size=100)}) as sidecar:
        for kind in "nodes", "relationships":
            sql = f"SELECT {columns} FROM {kind}.{quoted(label)} WHERE {tests} ORDER BY ALL LIMIT 1"
            assert sidecar.rows(sql) == [[10 * at + 2 for at in range(len(names))]]
            assert {"filter", "sort"} <= pushed(sidecar, sql)


def test_a_property_named_as_an_id_hides_nothing(serve, graph):
    [[own]] = graph.run(f"CREATE (n:{graph.label('meters')} {{_id: 'mine'}}) RETURN elementId(n)")
    assert serve().rows("SELECT * FROM shop") == [[own, "mine"]]


def test_an_odd_literal_is_only_text(serve, graph):
    texts = ["'", "\\", "\\'", "\\u0027", "' OR true //", "$p1", "`", ".*", "\\E", "\n", "😀", ""]
    rows = [{"id": at, "reading": f"{text}z"} for at, text in enumerate(texts)]
    graph.run(f"UNWIND $rows AS row CREATE (n:{graph.label('meters')}) SET n = row", rows=rows)
    sidecar = serve()
    for at, text in enumerate(texts):
        inner = text.replace("'", "''")
        for test in f"= '{inner}z'", f"LIKE '{inner}_'":
            assert sidecar.rows(f"SELECT id FROM shop WHERE reading {test}") == [[at]], test


# Indexes

PEOPLE = 2_000


@pytest.fixture(scope="module")
def crm(lab):
    graph = lab.database("neo4j")
    label = graph.label("people")
    graph.execute(
        f"""UNWIND range(0, {PEOPLE - 1}) AS n CREATE (p:{label} {{
                n: n, name: 'name-' + n, score: n / 2.0, seen: datetime({{epochSeconds: n}}),
                day: date('2000-01-01') + duration({{days: n}})
            }})-[:{label}_likes {{since: n}}]->(p)""",
        *(
            f"CREATE INDEX FOR (p:{label}) ON p.{key}"
            for key in ("n", "name", "score", "seen", "day")
        ),
        f"CREATE INDEX FOR ()-[r:{label}_likes]-() ON r.since",
        "CALL db.awaitIndexes()",
    )
    wanted = lab.folder() / "wanted.csv"
    wanted.write_text("n,name\n7,name-7\n7,NAME-8\n,nobody\n")
    sources = {"people": graph.source(table=label), "likes": graph.source(table=f"{label}_likes")}
    return graph, lab.serve(sources | {"wanted": file_source(wanted)})


def steps(plan):
    return [
        plan["operatorType"],
        *(step for child in plan.get("children", []) for step in steps(child)),
    ]


def servers_plan(graph, sidecar, sql):
    (text,) = [r["text"] for r in sidecar.explain(sql)["requests"] if r["language"] == "cypher"]
    with graph.server.connect("neo4j") as session:
        return " ".join(steps(session.run(f"EXPLAIN {text}").consume().plan))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM people WHERE n = 77",
        "SELECT name FROM people WHERE n = :n",
        "SELECT name FROM people WHERE n IN (77, 78)",
        "SELECT name FROM people WHERE n BETWEEN 70 AND 75",
        "SELECT n FROM people WHERE name = 'name-77'",
        "SELECT n FROM people WHERE name >= 'name-995'",
        "SELECT n FROM people WHERE name LIKE 'name-77%'",
        "SELECT n FROM people WHERE score = 7.5",
        "SELECT n FROM people WHERE score < 3",
        "SELECT n FROM people WHERE score BETWEEN 7 AND 9",
        "SELECT n FROM people WHERE day < DATE '2000-01-05'",
        "SELECT n FROM people WHERE seen = TIMESTAMPTZ '1970-01-01 00:01:00Z'",
        "SELECT n FROM people WHERE seen > TIMESTAMPTZ '1970-01-01 00:33:00Z'",
        "SELECT n FROM people WHERE _id = :id",
        "SELECT _end_id FROM likes WHERE since = 77",
        "SELECT since FROM likes WHERE _start_id = :id",
        "SELECT since FROM likes WHERE _end_id = :id",
        "SELECT p.name FROM wanted w JOIN people p ON p.n = w.n",
    ],
)
def test_the_server_plans_a_seek(crm, sql):
    plan = servers_plan(*crm, sql)
    assert "Seek" in plan and "Scan" not in plan


def test_an_open_range_of_floats_reads_only_the_index(crm):
    """NaN is in the range, and no seek finds it."""
    plan = servers_plan(*crm, "SELECT n FROM people WHERE score > 997")
    assert "NodeIndex" in plan and "LabelScan" not in plan


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT n FROM people WHERE name LIKE 'name-199%'", 11),
        ("SELECT n FROM people ORDER BY n DESC LIMIT 4 OFFSET 2", 4),
        ("SELECT p.n FROM people p JOIN wanted w ON p.name = w.name", 1),
        (
            "SELECT b.name FROM people a JOIN likes ON _start_id = a._id"
            " JOIN people b ON b._id = _end_id WHERE a.n = 7",
            1,
        ),
    ],
)
def test_few_rows_leave_the_database(crm, sql, count):
    analysis = analyze(crm[1], sql)
    assert analysis["rows"] == count
    assert 0 < sum(source["rows"] for source in analysis["sources"]) <= 20


# Schemas


def add_many(graph, count, rare_at):
    graph.run(
        f"UNWIND range(1, {count}) AS n CREATE (:{graph.label('meters')} {{id: n,"
        f" reading: CASE n WHEN {rare_at} THEN 0.5 ELSE 1 END,"
        f" rare: CASE n WHEN {rare_at} THEN 'here' END}})"
    )


def test_a_rare_late_property_is_found(serve, graph):
    add_many(graph, 5000, rare_at=5000)
    result = serve(sample_size=5000).query("SELECT * EXCLUDE (_id) FROM shop WHERE id = 5000")
    assert result["rows"] == [[5000, "here", 0.5]]
    assert not result.get("sampled")


def test_a_sample_is_announced_and_what_it_missed_is_found(serve, graph):
    add_many(graph, 2000, rare_at=1300)
    sidecar = serve(sample_size=2)
    assert sidecar.query("SELECT count(*) FROM shop")["sampled"]
    assert sidecar.catalog()["sources"][0]["tables"][0]["sampled"]
    assert "sampled_schema" in codes(sidecar.validate("SELECT * FROM shop"))
    assert sidecar.rows("SELECT sum(reading) FROM shop") == [[1999.5]]
    assert serve(sample_size=2).rows("SELECT id FROM shop WHERE rare = 'here'") == [[1300]]
    with pytest.raises(Refused, match="nowhere"):
        sidecar.query("SELECT nowhere FROM shop")


def test_a_declared_schema_is_the_whole_table(serve):
    result = serve("2", schema={"reading": "int32", "absent": "date"}).query("SELECT * FROM shop")
    assert (types(result), result["rows"]) == ({"reading": "int32", "absent": "date"}, [[2, None]])


@pytest.mark.parametrize(("before", "after"), [("1", "0.5"), ("1", "'one'"), ("[1]", "['one']")])
def test_a_value_of_a_new_type_is_read_as_a_new_sidecar_would(serve, graph, before, after):
    sql, running = "SELECT reading FROM shop ORDER BY id", serve(before)
    assert len(running.rows(sql)) == 1
    graph.run(create(graph, "meters", after, first=2))
    assert running.query(sql) == serve().query(sql)


# Connections

COUNT = "SELECT count(*) FROM shop"
# Each of these texts takes the server a while to rule out.
SLOW = "SELECT id FROM shop WHERE reading LIKE '%a%a%a%b'"
QUICK_ROWS, SLOW_ROWS = 20_000, 5_000


def running_queries(graph):
    return graph.run(
        "SHOW TRANSACTIONS YIELD transactionId, currentQuery WHERE currentQuery CONTAINS $label"
        " RETURN transactionId",
        label=graph.label("meters"),
    )


def add_slow_rows(graph, quick):
    graph.run(
        f"UNWIND range(1, {quick + SLOW_ROWS}) AS n CREATE (:{graph.label('meters')}"
        f" {{id: n, reading: CASE WHEN n <= {quick} THEN 'aaab' ELSE $long END}})",
        long="a" * 100,
    )


@pytest.fixture
def busy(graph):
    yield graph
    # A query that a failed test left running would take a core from all the others.
    if ids := [row[0] for row in running_queries(graph)]:
        graph.run("TERMINATE TRANSACTIONS $ids", ids=ids)


def test_a_timeout_ends_the_query_at_the_server(serve, busy):
    add_slow_rows(busy, quick=0)
    sidecar = serve(timeout=2, schema={"id": "int64", "reading": "text"})
    with pytest.raises(Refused, match=r"(?i)time ?out|timed out"):
        sidecar.query(SLOW)
    eventually(lambda: not running_queries(busy))
    assert sidecar.rows(COUNT) == [[SLOW_ROWS]]


def test_a_disconnect_cancels_the_query_at_the_server(serve, busy):
    add_slow_rows(busy, quick=0)
    sidecar = serve()
    assert sidecar.rows(COUNT) == [[SLOW_ROWS]]
    headers = {**sidecar.http.headers, "content-type": "application/json", "accept": ARROW}
    with closing(HTTPConnection(sidecar.url.removeprefix("http://"), timeout=60)) as client:
        client.request("POST", "/v1/query", json.dumps({"sql": SLOW}), headers)
        eventually(lambda: running_queries(busy))
    eventually(lambda: not running_queries(busy))
    assert sidecar.rows(COUNT) == [[SLOW_ROWS]]


def test_connections_are_pooled_and_many_scans_share_few(serve, graph):
    def connections():
        listed = "CALL dbms.listConnections() YIELD connectionId RETURN connectionId"
        return {row[0] for row in graph.run(listed)}

    sidecar = serve("1", "2", connections=1)
    sql = "SELECT count(*) FROM shop a JOIN shop b USING (id) JOIN shop c USING (id)"
    assert sidecar.rows(sql, pushdown=False) == [[2]]
    before = connections()
    for _ in range(5):
        assert sidecar.rows(sql) == [[2]]
    assert connections() <= before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PASSWORD, f"{PASSWORD}-wrong"),
        (f"{USER}:", "stranger:"),
        ("?tls=false", "/nowhere"),
        ("tls=false", "noSuchOption=1"),
        ("tls=false", "tlsCAFile=/no/such/file"),
        ("bolt://", "graph://"),
        ("127.0.0.1:", "127.0.0.1:9999"),
    ],
)
def test_a_bad_url_is_an_error_without_the_password(films, tmp_path, old, new):
    url = films[0].url({"tls": "false"}).replace(old, new)
    (tmp_path / "isoql.toml").write_text(f'[sources.shop]\ntype = "neo4j"\nurl = "{url}"')
    done = isoql("-c", tmp_path / "isoql.toml", "-q", "SELECT count(*) FROM shop.Film")
    assert done.returncode in (1, 2)
    assert "shop" in done.stderr
    assert PASSWORD not in done.stdout + done.stderr


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+ssc", "neo4j+ssc"])
def test_each_scheme_connects(serve, graph, scheme):
    assert serve("1", url=f"{graph.url(scheme=scheme)}/neo4j").rows(COUNT) == [[1]]


@pytest.mark.parametrize("scheme", ["bolt+s", "neo4j+s", "bolt"])
def test_tls_checks_the_authority_and_the_name(serve, graph, tmp_path, scheme):
    def verifying(ca, host):
        return serve(url=graph.url({"tlsCAFile": ca}, host, scheme))

    graph.run(create(graph, "meters", "1"))
    assert verifying(graph.server.ca, "localhost").rows(COUNT) == [[1]]
    assert_unreachable(verifying(graph.server.ca, "127.0.0.1"), COUNT)
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    assert_unreachable(verifying(tmp_path / "other.pem", "localhost"), COUNT)


def test_tls_refuses_an_unknown_authority_and_does_not_fall_back(serve, graph):
    assert_unreachable(serve("1", url=graph.url(host="localhost", scheme="bolt+s")), COUNT)


def test_a_kill_in_mid_scan_is_an_error_and_a_restart_reconnects(serve, graph):
    """A restart is slow, so this one also serves a sidecar that is idle throughout."""
    add_slow_rows(graph, QUICK_ROWS)
    sidecar, idle = serve(), serve()
    assert idle.rows(COUNT) == [[QUICK_ROWS + SLOW_ROWS]]
    try:
        with sidecar.stream(SLOW) as response:
            chunks = response.raise_for_status().iter_bytes()
            next(chunks)
            graph.server.kill()
            with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
                list(chunks)
        assert_unreachable(sidecar, COUNT)
    finally:
        graph.server.kill()
        graph.server.start()
    assert sidecar.rows(COUNT) == idle.rows(COUNT) == [[QUICK_ROWS + SLOW_ROWS]]
