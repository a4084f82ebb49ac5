"""One suite for every store: the same rows with pushdown and without, and what is pushed."""

import os
import re

import pytest

from paths import CASES
from stores import ALL_STORES, CONFORMANCE, STORES, TABLES
from values import assert_rows


def cases_for(store):
    absent = set(TABLES) - set(ALL_STORES[store].tables)
    return [
        case for case in CONFORMANCE["cases"] if absent.isdisjoint(re.split(r"\W", case["sql"]))
    ]


CASES_BY_STORE = [
    pytest.param(store, case, id=f"{store}-{case['id']}")
    for store in ALL_STORES
    for case in cases_for(store)
]


@pytest.mark.parametrize(("store", "case"), CASES_BY_STORE)
def test_rows(lab, store, case, pushdown):
    result = lab.store(store).query(case["sql"], params=case.get("params"), pushdown=pushdown)
    assert_rows(result, case["rows"], case["ordered"])


@pytest.mark.parametrize(
    ("store", "name"), [(s, t) for s in ALL_STORES for t in ALL_STORES[s].tables]
)
def test_table_is_read_as_stored(lab, store, name):
    names = [column for column, _ in TABLES[name]["columns"]]
    wanted = ", ".join(names) if ALL_STORES[store].adds_id else "*"
    result = lab.store(store).query(f"SELECT {wanted} FROM {name}")
    assert [[c["name"], c["type"]] for c in result["columns"]] == TABLES[name]["columns"]
    assert_rows(result, TABLES[name]["rows"], ordered=False)


@pytest.mark.parametrize("store", STORES)
def test_placement_is_as_recorded(lab, store):
    def describe(node):
        reason = f" ({node['reason']})" if node.get("reason") else ""
        return f"{node['operation']} {node['disposition']}{reason}"

    lines = [
        f"{case['id']}: {', '.join(map(describe, lab.store(store).explain(case['sql'])['nodes']))}"
        for case in cases_for(store)
    ]
    record = CASES / f"placement-{store}.txt"
    if os.environ.get("ISOQL_UPDATE") == "1":
        record.write_text("\n".join(lines) + "\n")
    assert lines == record.read_text().splitlines(), "ISOQL_UPDATE=1 records an intended change"


def test_pushdown_off_sends_plain_scans(lab, kind):
    for case in cases_for(kind):
        requests = lab.store(kind).explain(case["sql"], pushdown=False)["requests"]
        sent = [request["text"] for request in requests if request["language"] == kind]
        assert sent, case["id"]
        assert not re.search(r"\b(WHERE|JOIN|GROUP|ORDER|LIMIT|DISTINCT)\b", " ".join(sent))


@pytest.mark.parametrize(
    ("store", "work"),
    [("mongodb", r"\$(match|group|sort|limit|skip)"), ("neo4j", r"\b(WHERE|ORDER|LIMIT|SKIP)\b")],
    ids=["mongodb", "neo4j"],
)
def test_pushdown_off_sends_plain_reads(lab, store, work):
    for case in cases_for(store):
        requests = lab.store(store).explain(case["sql"], pushdown=False)["requests"]
        sent = [request["text"] for request in requests if request["language"] != "duckdb"]
        assert sent, case["id"]
        assert not re.search(work, " ".join(sent))


def test_the_greatest_float_is_not_taken_from_statistics(lab):
    assert lab.store("parquet").rows("SELECT max(f), max(r) FROM nums") == [[4.5, 16777216.0]]
