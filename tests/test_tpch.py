"""TPC-H: the published answers, the same rows from every store, and one plan on every host."""

import pyarrow.parquet as pq
import pytest

import tpch_data
from hosts import WasmPlanner, run_node
from reference import duckdb_over
from sidecar import file_source, file_sources
from values import assert_rows

# The smallest round scale at which every query has an answer.
SMALL = 0.02
TABLES = list(tpch_data.PRIMARY_KEYS)
# Tables that a layout leaves out stay in Parquet.
LAYOUTS = {
    "parquet": {},
    "postgres": {"postgres": TABLES},
    "spread": {"postgres": ["lineitem", "supplier"], "mysql": ["orders", "customer", "partsupp"]},
    "everywhere": {
        "postgres": ["lineitem"],
        "mysql": ["partsupp"],
        "mongodb": ["orders", "part"],
        "neo4j": ["customer", "supplier", "nation"],
    },
    "mongodb": {"mongodb": TABLES},
    "neo4j": {"neo4j": TABLES},
}
SLOW_LAYOUTS = ["mongodb", "neo4j"]

each_query = pytest.mark.parametrize("number", range(1, 23))


@pytest.fixture(scope="module")
def scale_one(lab):
    return lab.serve(file_sources(tpch_data.parquet(1)))


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=[pytest.mark.full] * (n in SLOW_LAYOUTS)) for n in LAYOUTS],
)
def small(lab, request):
    files = {table: tpch_data.parquet(SMALL) / f"{table}.parquet" for table in TABLES}
    sources = {}
    for kind, tables in LAYOUTS[request.param].items():
        database = lab.database(kind)
        for table in tables:
            keys = tpch_data.PRIMARY_KEYS[table], tpch_data.INDEXES.get(table, [])
            database.load(table, pq.read_table(files.pop(table)), *keys)
        is_sql = kind in ("postgres", "mysql")
        sources |= {kind: database.source()} if is_sql else database.sources()
    return lab.serve(sources | {table: file_source(path) for table, path in files.items()})


@pytest.fixture(scope="module")
def duckdb():
    return duckdb_over(tpch_data.parquet(SMALL))


@each_query
def test_published_answer_at_scale_one(scale_one, number):
    assert_rows(scale_one.query(tpch_data.queries()[number]), tpch_data.sf1_answers()[number])


@each_query
def test_same_rows_wherever_the_tables_are(small, duckdb, number, pushdown):
    sql = tpch_data.queries()[number]
    assert_rows(small.query(sql, pushdown=pushdown), duckdb.execute(sql).fetchall())


def test_wasmtime_explains_as_the_sidecar_does(small, pushdown):
    planner = WasmPlanner("load", catalog=small.catalog())
    for sql in tpch_data.queries().values():
        native = small.explain(sql, pushdown=pushdown)
        assert native["valid"], native
        assert planner.call("explain", sql=sql, pushdown=pushdown) == native


def test_node_explains_as_the_sidecar_does(small):
    queries = list(tpch_data.queries().values())
    in_node = run_node("explain.mjs", catalog=small.catalog(), queries=queries)
    for sql, explanation in zip(queries, in_node, strict=True):
        assert explanation["valid"], explanation
        assert explanation == small.explain(sql)
