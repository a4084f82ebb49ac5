"""TPC-H data, queries and answers, from DuckDB's tpch extension."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from paths import cached

PRIMARY_KEYS = {
    "region": ["r_regionkey"],
    "nation": ["n_nationkey"],
    "supplier": ["s_suppkey"],
    "customer": ["c_custkey"],
    "part": ["p_partkey"],
    "partsupp": ["ps_partkey", "ps_suppkey"],
    "orders": ["o_orderkey"],
    "lineitem": ["l_orderkey", "l_linenumber"],
}
INDEXES = {
    "supplier": ["s_nationkey"],
    "customer": ["c_nationkey"],
    "partsupp": ["ps_suppkey"],
    "orders": ["o_custkey"],
    "lineitem": ["l_partkey", "l_suppkey"],
}

# The extension is built for an older DuckDB, so the two get a folder and a process of their own.
_PACKAGES = ["duckdb==1.5.5", "duckdb-extension-tpch==1.5.5"]
_RUN = """
import duckdb, glob, json, sys
duckdb.execute("SET enable_progress_bar = false")
duckdb.load_extension(glob.glob("./**/tpch.duckdb_extension", recursive=True)[0])
print(json.dumps(duckdb.execute(sys.argv[1]).fetchall()))
"""


def parquet(scale: float) -> Path:
    """A folder with TABLE.parquet for each of the eight tables."""

    def generate(folder: Path) -> None:
        copies = [f"COPY {table} TO '{folder / table}.parquet'" for table in PRIMARY_KEYS]
        _run(";".join([f"CALL dbgen(sf = {scale})", *copies]))

    return cached(f"tpch-{scale:g}", generate)


@cache
def queries() -> dict[int, str]:
    return dict(_run("SELECT query_nr, query FROM tpch_queries()"))


@cache
def sf1_answers() -> dict[int, list[list[str]]]:
    """Each query's rows at scale 1, with every value as text."""
    answers = _run("SELECT query_nr, answer FROM tpch_answers() WHERE scale_factor = 1")
    return {n: [line.split("|") for line in text.splitlines()[1:]] for n, text in answers}


def _run(sql: str) -> list[Any]:
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", *_PACKAGES]
    packages = cached("tpch-extension", lambda to: subprocess.check_call([*install, "-t", to]))
    return json.loads(subprocess.check_output([sys.executable, "-c", _RUN, sql], cwd=packages))
