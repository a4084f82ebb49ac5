"""Random queries: what validates runs as announced, and no store changes the rows.

ISOQL_RANDOM_COUNT sets the number of queries and ISOQL_RANDOM_SEED the first seed, so a count of 1
repeats one failure.
"""

import os
from collections import Counter

import httpx
import pytest

from query_generator import generate
from sidecar import Refused
from stores import STORES
from values import broken_promise, difference

FIRST_SEED = int(os.environ.get("ISOQL_RANDOM_SEED", "0"))
MOST_FAILURES_SHOWN = 10
# DuckDB 2.0.0's optimiser raises this for a comparison that its statistics show to be always NULL.
DUCKDB_FAULT = "BindBuiltinScalarFunction did not return"


def counts(quick, full):
    if count := os.environ.get("ISOQL_RANDOM_COUNT"):
        return pytest.mark.parametrize("count", [int(count)])
    return pytest.mark.parametrize("count", [quick, pytest.param(full, marks=pytest.mark.full)])


def run(count, sidecar, tables, intricacy, check):
    """Calls `check`, which describes a fault or returns None, on each query that validates."""
    tally, failures, rejections = Counter(), [], []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        query = generate(seed, tables, intricacy)
        explanation = sidecar.explain(query.sql)
        if not explanation["valid"]:
            rejections.append(f"seed {seed}: {query.sql}\n  {explanation['diagnostics']}")
            continue
        try:
            fault = check(query, explanation)
        except (Refused, httpx.RemoteProtocolError) as error:
            # Whether a row that a filter removes can still raise is open, so one side may fail.
            bad_data = not isinstance(error, Refused) or error.status == 422
            is_excused = (query.can_fail and bad_data) or DUCKDB_FAULT in str(error)
            fault = None if is_excused else str(error)
            tally["raised"] += 1
        if fault:
            sent = "".join(f"\n  {r['source']}: {r['text']}" for r in explanation["requests"])
            failures.append(f"seed {seed}: {query.sql}\n  params: {query.params}{sent}\n{fault}")
            if len(failures) == MOST_FAILURES_SHOWN:
                break
        tally.update({n["operation"] for n in explanation["nodes"] if n["disposition"] == "pushed"})
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
    if len(rejections) > count * 0.03:
        shown = "\n\n".join(rejections[:MOST_FAILURES_SHOWN])
        pytest.fail(f"{len(rejections)} of {count} were rejected:\n{shown}", pytrace=False)
    assert tally["raised"] <= count * 0.05 + 1
    return tally


@counts(quick=1000, full=30_000)
def test_what_validates_runs_as_announced(lab, count):
    sidecar = lab.store("parquet")

    def check(query, explanation):
        return broken_promise(sidecar.arrow(query.sql, params=query.params), explanation["columns"])

    run(count, sidecar, STORES["parquet"].tables, 0.6, check)


@counts(quick=500, full=100_000)
@pytest.mark.parametrize("store", [store for store in STORES if store != "parquet"])
def test_rows_are_those_from_parquet(lab, store, count):
    reference, sidecar = lab.store("parquet"), lab.store(store)

    def check(query, _):
        expected = reference.query(query.sql, params=query.params, pushdown=False)
        result = sidecar.query(query.sql, params=query.params)
        types = [[column["type"] for column in each["columns"]] for each in (result, expected)]
        if types[0] != types[1]:
            return f"the types are {types[0]}, not {types[1]}"
        return difference(result, expected["rows"], query.ordered)

    pushed = run(count, sidecar, STORES[store].tables, 0.3, check)
    # Agreement would prove nothing if the work stayed in DuckDB.
    for operation in "filter", "aggregate", "sort", "limit":
        assert pushed[operation] >= count // 50, pushed
