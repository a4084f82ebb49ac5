"""Pushed work really happens at the source: few rows travel, and its indexes are used."""

import json

import pyarrow as pa
import pytest

from sidecar import file_source, isoql
from values import assert_rows

PEOPLE = 20_000
TEAMS = 10


@pytest.fixture
def crm(lab, kind):
    """A database with a big table and a small one, and a sidecar that also has a small file."""

    def set_up():
        database, ids = lab.database(kind), range(PEOPLE)
        people = {"id": ids, "name": [f"name-{i}" for i in ids], "team": [i % TEAMS for i in ids]}
        database.load("people", pa.table(people), key=["id"], indexes=["name"])
        teams = {"id": range(TEAMS), "title": [f"team-{i}" for i in range(TEAMS)]}
        database.load("teams", pa.table(teams), key=["id"])
        uuid = {"postgres": "gen_random_uuid()", "mysql": "uuid()"}[kind]
        database.execute(f"CREATE VIEW changing AS SELECT {uuid} AS token")
        wanted = lab.folder() / "wanted.csv"
        wanted.write_text("id,name\n7,name-7\n7,NAME-8\n19999,name-9 \n-1,name-10\n,nobody\n")
        return database, lab.serve({"crm": database.source(), "wanted": file_source(wanted)})

    return lab.once(("crm", kind), set_up)


def analyze(sidecar, sql):
    done = isoql("explain", "-c", sidecar.config, "-q", sql, "--analyze", "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["analysis"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM people WHERE name = 'name-77'",
        "SELECT id FROM people WHERE name IN ('name-77', 'NAME-78')",
        "SELECT name FROM people WHERE id BETWEEN 70 AND 75",
        "SELECT name FROM people ORDER BY id DESC LIMIT 5",
    ],
)
def test_the_request_uses_an_index(crm, kind, sql):
    database, sidecar = crm
    (request,) = sidecar.explain(sql)["requests"]
    if kind == "postgres":
        plan = str(database.execute(f"EXPLAIN {request['text']}"))
        assert "Index Cond" in plan or "Index Scan Backward" in plan, plan
        assert "Seq Scan" not in plan, plan
    else:
        plan = database.execute(f"EXPLAIN FORMAT=TRADITIONAL {request['text']}")
        reads = [(step[6], step[9]) for step in plan if not step[2].startswith("<")]
        assert reads and all(index and rows < 100 for index, rows in reads), plan


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT id FROM people WHERE name = 'name-77'", 1),
        ("SELECT id FROM people WHERE name LIKE 'name-1999%'", 11),
        ("SELECT id FROM people WHERE team >= 0 ORDER BY id LIMIT 4 OFFSET 2", 4),
        ("SELECT name FROM people ORDER BY name DESC LIMIT 3", 3),
        ("SELECT DISTINCT team FROM people", TEAMS),
        ("SELECT team, count(*), avg(id), max(name) FROM people GROUP BY team", TEAMS),
        ("SELECT title, count(*) FROM people JOIN teams t ON t.id = team GROUP BY title", TEAMS),
        ("SELECT title FROM teams t WHERE EXISTS (SELECT 1 FROM people WHERE team = t.id)", TEAMS),
        ("SELECT count(*) FROM people WHERE team IN (SELECT id FROM teams WHERE id > 7)", 1),
        # These send the file's keys to the table.
        ("SELECT p.name FROM wanted w JOIN people p ON p.id = w.id", 3),
        ("SELECT p.id FROM people p JOIN wanted w ON p.name = w.name", 2),
        ("SELECT w.id, p.name FROM wanted w LEFT JOIN people p ON p.id = w.id", 5),
        ("SELECT name FROM people WHERE id IN (SELECT id FROM wanted)", 2),
    ],
)
def test_few_rows_leave_the_database(crm, sql, count):
    _, sidecar = crm
    analysis = analyze(sidecar, sql)
    fetched = [source for source in analysis["sources"] if source["source"] == "crm"]
    assert analysis["rows"] == count
    assert 0 < sum(source["rows"] for source in fetched) <= 20
    assert all(source["bytes"] > 0 and source["milliseconds"] >= 0 for source in fetched)
    assert_rows(sidecar.query(sql), sidecar.rows(sql, pushdown=False), ordered=False)


@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("LEFT JOIN wanted w ON w.id = p.id", PEOPLE + 1),
        ("FULL JOIN wanted w ON w.id = p.id", PEOPLE + 3),
        ("WHERE NOT EXISTS (SELECT 1 FROM wanted w WHERE w.id = p.id)", PEOPLE - 2),
        ("WHERE id NOT IN (SELECT id FROM wanted WHERE id IS NOT NULL)", PEOPLE - 2),
        ("WHERE id NOT IN (SELECT id FROM wanted)", 0),
    ],
)
def test_keys_are_not_sent_where_unmatched_rows_count(crm, rest, count):
    assert crm[1].rows(f"SELECT count(*) FROM people p {rest}") == [[count]]


def test_explain_says_why_a_filter_stayed_behind(crm):
    explanation = crm[1].explain(
        "SELECT id FROM people WHERE team = 1 AND upper(name) = 'X' LIMIT 1"
    )
    nodes = {(node["operation"], node["disposition"]): node for node in explanation["nodes"]}
    assert ("filter", "pushed") in nodes
    assert "upper" in nodes["filter", "residual"]["evidence"].lower()
    assert nodes["filter", "residual"]["reason"]
    assert nodes["limit", "residual"]["reason"]


def test_verify_tells_agreement_from_a_difference(crm):
    def verify(sql):
        return isoql("verify", "-c", crm[1].config, "-q", sql)

    agreed = verify("SELECT team, min(name) FROM people WHERE name > 'name-5' GROUP BY team")
    assert agreed.returncode == 0, agreed.stderr
    differed = verify("SELECT 'row-' || token FROM changing")
    assert differed.returncode == 1
    assert (differed.stdout + differed.stderr).count("row-") >= 2


@pytest.mark.parametrize(
    ("condition", "params"),
    [
        ("id = (SELECT avg(7.2) FROM teams)", None),
        ("id IN (SELECT 7.2 + id * 0 FROM teams)", None),
        ("id = CAST(:near AS DECIMAL(9,2))", {"near": "7.2"}),
    ],
)
def test_an_index_lookup_never_rounds_its_key(crm, condition, params):
    _, sidecar = crm
    assert sidecar.rows(f"SELECT id FROM people WHERE {condition}", params=params) == []
