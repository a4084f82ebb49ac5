"""No SQL traps the WASM planner or ends the sidecar, and the limits hold in both."""

import random
import re

import pytest

import tpcds_data
import tpch_data
from hosts import WasmPlanner, errors
from sidecar import Refused, Sidecar, file_sources

STRAYS = ["(", ")", ",", "'", '"', "/*", "--", ";", "*", ".", "::", "[", "NULL", ":p", "$0", "?"]
STRAYS += ["😀", "é", "\0", "9" * 50, "1e999", "0.", "OVER ()", "SELECT", "INTERVAL", "DISTINCT"]


def mutate(sql, rng):
    if rng.random() < 0.2:
        return sql[: rng.randrange(len(sql))]
    tokens = re.findall(r"'[^']*'|[\w.]+|[<>=|]+|\S", sql)
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        at = rng.randrange(len(tokens))
        # A word in place of a word mostly still parses, and so reaches the binder.
        word = rng.choice([t for t in tokens if t[0].isalnum() == tokens[at][0].isalnum()])
        stray = rng.choice(STRAYS)
        tokens[at : at + 1] = rng.choice([[], [word], [word], [word], [stray], [stray, tokens[at]]])
    return " ".join(tokens)


@pytest.mark.parametrize("rounds", [10, pytest.param(500, marks=pytest.mark.full)])
@pytest.mark.parametrize("data", [tpch_data, tpcds_data])
def test_damaged_tpc_queries_get_the_same_answer_on_both_hosts(data, rounds):
    rng = random.Random(rounds)
    with Sidecar(file_sources(data.parquet(1))) as sidecar:
        planner = WasmPlanner("load", catalog=sidecar.catalog())
        for original in list(data.queries().values()) * rounds:
            sql = mutate(original, rng)
            try:
                reply = planner.call("explain", sql=sql)
                assert reply == sidecar.explain(sql)
                assert reply["valid"] == (not errors(reply["diagnostics"]))
                for span in filter(None, (d.get("span") for d in reply["diagnostics"])):
                    assert span["start"] <= span["end"] <= len(sql.encode("utf-16-le")) // 2
            except Exception as failure:
                failure.add_note(f"SQL: {sql!r}")
                raise


@pytest.fixture(scope="module")
def planner(lab):
    return WasmPlanner("load", catalog=lab.store("parquet").catalog())


@pytest.mark.parametrize("request_bytes", [b"{", b"[]", b"\xff\xfe", b'{"op": "explain"}'])
def test_a_malformed_request_is_a_diagnostic(planner, request_bytes):
    assert errors(planner.send(request_bytes)["diagnostics"])
    assert planner.call("validate", sql="SELECT id FROM nums")["valid"]


def or_terms(n):
    return "SELECT count(*) FROM nums WHERE " + " OR ".join(f"id = {i + 10}" for i in range(n))


def in_values(n):
    return f"SELECT count(*) FROM nums WHERE id IN ({','.join(str(i + 10) for i in range(n))})"


def ctes(n):
    chain = "".join(f", t{i + 1} AS (SELECT id FROM t{i})" for i in range(n - 1))
    return f"WITH t0 AS (SELECT id FROM nums WHERE id >= 10){chain} SELECT count(*) FROM t{n - 1}"


def columns(n):
    outputs = ", ".join(f"id + {i} AS c{i}" for i in range(n))
    return f"SELECT * FROM (SELECT {outputs} FROM nums) t WHERE c0 = 7"


each_long_shape = pytest.mark.parametrize(
    ("shape", "size"), [(or_terms, 10_000), (in_values, 100_000), (ctes, 1_000), (columns, 2_000)]
)


@each_long_shape
@pytest.mark.parametrize("store", ["parquet", "postgres", "mysql"])
def test_long_queries_run(lab, store, shape, size):
    assert [row[0] for row in lab.store(store).rows(shape(size))] == [7]


def assert_linear(cost, size):
    # Four times the size costs 4 times as much when linear, and 16 times when quadratic.
    assert cost(size) < 6 * cost(size // 4)


@each_long_shape
def test_planning_is_linear_in_the_query(planner, shape, size):
    def instructions(n):
        assert planner.call("explain", sql=shape(n))["valid"]
        return planner.cost

    assert_linear(instructions, size)


def test_planning_is_linear_in_the_catalog():
    def instructions(n):
        ddl = "".join(f"CREATE TABLE t{i} (id INT, name TEXT);" for i in range(n))
        planner = WasmPlanner("load_ddl", ddl=ddl)
        loading = planner.cost
        assert planner.call("explain", sql=f"SELECT name FROM t{n - 1}")["valid"]
        return loading + planner.cost

    assert_linear(instructions, 10_000)


NESTINGS = {
    "parentheses": lambda n: f"SELECT {'(' * n}1{')' * n}",
    "calls": lambda n: f"SELECT {'abs(' * n}1{')' * n}",
    "cases": lambda n: f"SELECT {'CASE WHEN true THEN ' * n}1{' END' * n}",
    "derived tables": lambda n: f"{'SELECT x FROM (' * n}SELECT 1 AS x{') t' * n}",
    "subqueries": lambda n: f"{'SELECT (' * n}SELECT 1{')' * n}",
}


@pytest.mark.parametrize("shape", NESTINGS)
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(lab, planner, shape):
    sidecar = lab.store("parquet")
    for depth in 190, 210, 20_000:
        sql = NESTINGS[shape](depth)
        reply = planner.call("explain", sql=sql)
        assert reply == sidecar.explain(sql)
        assert reply["valid"] == (depth < 200), reply["diagnostics"]
        assert reply["valid"] or "200" in errors(reply["diagnostics"])[0]["message"]


@pytest.mark.parametrize("link", [" + 1", " || 'a'", "::int", " IS NULL", " UNION ALL SELECT 1"])
def test_a_long_chain_does_not_overflow_the_stack(lab, planner, link):
    sql = "SELECT 1" + link * 20_000
    assert planner.call("validate", sql=sql) == lab.store("parquet").validate(sql)


def test_sql_past_one_mebibyte_is_refused(lab, planner):
    sql = f"SELECT '{'x' * 2**20}'"
    assert "1 MiB" in errors(planner.call("validate", sql=sql)["diagnostics"])[0]["message"]
    with pytest.raises(Refused, match="1 MiB"):
        lab.store("parquet").query(sql)
