"""All 99 TPC-DS queries give DuckDB's rows."""

import re

import pytest

import tpcds_data
from reference import duckdb_over
from sidecar import file_sources
from values import assert_rows, difference

# Below this scale, many queries select nothing.
SCALE = 1


@pytest.fixture(scope="module")
def sidecar(lab):
    return lab.serve(file_sources(tpcds_data.parquet(SCALE)))


@pytest.fixture(scope="module")
def duckdb():
    return duckdb_over(tpcds_data.parquet(SCALE))


def with_ties_broken(sql, width):
    """The query with every result column added to its final ORDER BY."""
    body, limit = re.fullmatch(r"(?is)(.*?)(LIMIT \d+)?\s*;\s*", sql).groups("")
    return f"{body}, {', '.join(str(n + 1) for n in range(width))} {limit}"


@pytest.mark.parametrize("number", range(1, 100))
def test_rows_are_duckdbs(sidecar, duckdb, number):
    sql = tpcds_data.queries()[number]
    result, expected = sidecar.query(sql), duckdb.execute(sql).fetchall()
    assert len(result["rows"]) == len(expected) > 0
    # The order of tied rows, and which of them a LIMIT keeps, is left open.
    if len(expected) > 1 and difference(result, expected):
        sql = with_ties_broken(sql, len(expected[0]))
        result, expected = sidecar.query(sql), duckdb.execute(sql).fetchall()
    assert_rows(result, expected)
