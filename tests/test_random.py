"""Random queries: what validates runs as announced, and no store changes the rows.

ISOQL_RANDOM_COUNT sets the number of queries and ISOQL_RANDOM_SEED the first seed, so a count of 1
repeats one failure.
"""

import os
import re
from collections import Counter
from functools import partial

import httpx
import pytest

from query_generator import FAMILY, Generator, Query, Value, generate, literal
from sidecar import Refused
from stores import ALL_STORES, MONGODB_STORES, STORES
from values import broken_promise, difference

FIRST_SEED = int(os.environ.get("ISOQL_RANDOM_SEED", "0"))
MOST_FAILURES_SHOWN = 10
# DuckDB 2.0.0's optimiser raises this for a comparison that its statistics show to be always NULL.
DUCKDB_FAULT = "BindBuiltinScalarFunction did not return"


def counts(quick, full):
    if count := os.environ.get("ISOQL_RANDOM_COUNT"):
        return pytest.mark.parametrize("count", [int(count)])
    return pytest.mark.parametrize("count", [quick, pytest.param(full, marks=pytest.mark.full)])


def run(count, sidecar, make, check):
    """Calls `check`, which describes a fault or returns None, on each query that validates."""
    tally, failures, rejections = Counter(), [], []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        query = make(seed)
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

    run(count, sidecar, partial(generate, tables=STORES["parquet"].tables, intricacy=0.6), check)


def compare_with_parquet(lab, store, count, make):
    reference, sidecar = lab.store("parquet"), lab.store(store)

    def check(query, _):
        expected = reference.query(query.sql, params=query.params, pushdown=False)
        result = sidecar.query(query.sql, params=query.params)
        types = [[column["type"] for column in each["columns"]] for each in (result, expected)]
        if types[0] != types[1]:
            return f"the types are {types[0]}, not {types[1]}"
        return difference(result, expected["rows"], query.ordered)

    return run(count, sidecar, partial(make, tables=ALL_STORES[store].tables), check)


@counts(quick=500, full=100_000)
@pytest.mark.parametrize("store", [s for s in STORES if s not in ("parquet", "mongodb", "neo4j")])
def test_rows_are_those_from_parquet(lab, store, count):
    pushed = compare_with_parquet(lab, store, count, partial(generate, intricacy=0.3))
    # Agreement would prove nothing if the work stayed in DuckDB.
    for operation in "filter", "aggregate", "sort", "limit":
        assert pushed[operation] >= count // 50, pushed


@counts(quick=60, full=20_000)
@pytest.mark.parametrize("store", ["mongodb", "neo4j"])
def test_rows_from_documents_are_those_from_parquet(lab, store, count):
    pushed = compare_with_parquet(lab, store, count, partial(generate, intricacy=0.3))
    assert pushed["filter"] >= count // 50, pushed


class Lookups(Generator):
    """Queries on one table, of the few shapes that MongoDB and Neo4j are sent."""

    def __init__(self, seed, tables):
        super().__init__(seed, tables, intricacy=0)

    def operand(self, left, *_):
        """A constant, at times of a kind whose values fall between the column's."""
        if self.chance(0.2):
            return self.parameter(self.pick([*left.samples, None]))
        other = Value("", self.pick(FAMILY[left.kind])) if self.chance(0.25) else left
        return literal(self.sample(other), other.kind)

    def condition(self, scope, depth=2):
        if depth == 0 or self.chance(0.6):
            return self.predicate(scope, 0)
        left, right = (self.condition(scope, depth - 1) for _ in range(2))
        return f"{self.pick(['', 'NOT '])}({left} {self.pick(['AND', 'OR'])} {right})"

    def aggregate(self, scope):
        column = self.pick(scope)
        sums = ["sum", "avg"] if column.kind in ("int", "big", "dec") else []
        call = f"{self.pick(['count', 'min', 'max', *sums])}({column.sql})"
        return Value("count(*)" if self.chance(0.15) else call, "")

    def query(self):
        table, scope = self.relation(0)
        body = f"FROM {table}" + (f" WHERE {self.condition(scope)}" if self.chance(0.75) else "")
        outputs = self.random.sample(scope, self.random.randint(1, 3))
        keyword, ordered = self.pick(["SELECT"] * 9 + ["SELECT DISTINCT"]), False
        if self.chance(0.3):
            keys = outputs[1:]
            body += f" GROUP BY {', '.join(key.sql for key in keys)}" if keys else ""
            outputs = keys + self.some(lambda: self.aggregate(scope), 3)
        elif ordered := self.chance(0.45):
            body += self.limit(outputs)
        sql, _ = self.render(keyword, outputs, body)
        params = {name: self.params[name] for name in re.findall(r":(p\d+)", sql)}
        return Query(sql, params, ordered, can_fail=False)


def generate_lookup(seed, tables):
    return Lookups(seed, tables).query()


@counts(quick=100, full=20_000)
@pytest.mark.parametrize("store", ["mongodb", *MONGODB_STORES, "neo4j"])
def test_lookups_give_the_rows_from_parquet(lab, store, count):
    pushed = compare_with_parquet(lab, store, count, generate_lookup)
    unsent = {"cosmos": {"aggregate", "sort", "limit"}, "neo4j": {"aggregate"}}.get(store, set())
    for operation in {"filter", "aggregate", "sort", "limit"} - unsent:
        assert pushed[operation] >= count // 30, pushed
