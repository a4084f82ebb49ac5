"""Everyday queries on TPC-H in PostgreSQL, through HTTP to Arrow, beside DuckDB's scanner."""

import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

import tpch_data
from measure import arrow_client, option, race
from paths import cached
from servers import Database, Postgres
from sidecar import Sidecar, file_source

SCANNER_VERSION = "1.5.5"

QUERIES = {
    "lookup: one order": "SELECT * FROM orders WHERE o_orderkey = 4711",
    "lookup: a customer's orders": """
        SELECT o_orderkey, o_orderdate, o_totalprice FROM orders WHERE o_custkey = 370""",
    "lookup: by name, no index": """
        SELECT c_custkey, c_phone FROM customer WHERE c_name = 'Customer#000001234'""",
    "preview: a table": "SELECT * FROM lineitem LIMIT 100",
    "preview: filtered": """
        SELECT * FROM orders WHERE o_orderstatus = 'P' AND o_totalprice > 200000 LIMIT 100""",
    "top-N: by key": "SELECT * FROM orders ORDER BY o_orderkey DESC LIMIT 20",
    "top-N: no index": """
        SELECT o_orderkey, o_totalprice FROM orders
        ORDER BY o_totalprice DESC, o_orderkey LIMIT 10""",
    "group: orders by priority": """
        SELECT o_orderpriority, count(*) AS orders, sum(o_totalprice) AS total
        FROM orders GROUP BY o_orderpriority""",
    "group: a month by ship mode": """
        SELECT l_shipmode, sum(l_extendedprice * (1 - l_discount)) AS revenue FROM lineitem
        WHERE l_shipdate >= DATE '1995-03-01' AND l_shipdate < DATE '1995-04-01'
        GROUP BY l_shipmode""",
    "join: a customer's items": """
        SELECT o_orderkey, l_linenumber, p_name, l_quantity
        FROM orders JOIN lineitem ON l_orderkey = o_orderkey JOIN part ON p_partkey = l_partkey
        WHERE o_custkey = 370""",
    "join: a supplier's sales by year": """
        SELECT extract(year FROM o_orderdate) AS sold_in, sum(l_extendedprice) AS revenue
        FROM lineitem JOIN orders ON o_orderkey = l_orderkey
        WHERE l_suppkey = 42 GROUP BY 1""",
    "file join: customers to orders": """
        SELECT segment, count(*) AS orders, sum(o_totalprice) AS total
        FROM watchlist JOIN orders ON o_custkey = custkey GROUP BY segment""",
    "file join: customers to items": """
        SELECT segment, sum(l_quantity) AS quantity
        FROM watchlist JOIN orders ON o_custkey = custkey JOIN lineitem ON l_orderkey = o_orderkey
        GROUP BY segment""",
}


def load_tpch(database: Database, folder: Path) -> None:
    for table, key in tpch_data.PRIMARY_KEYS.items():
        rows = pq.read_table(folder / f"{table}.parquet")
        database.load(table, rows, key=key, indexes=tpch_data.INDEXES.get(table, []))
    # Otherwise PostgreSQL does this work in the middle of the timings.
    database.execute("VACUUM ANALYZE", "CHECKPOINT")


def write_watchlist(path: Path, customers: int) -> Path:
    keys = random.Random(1).sample(range(1, customers + 1), 100)
    path.write_text("custkey,segment\n" + "".join(f"{key},tier {key % 3}\n" for key in keys))
    return path


def connect_scanner(database: Database, watchlist: Path) -> Any:
    """The scanner is built for an older DuckDB than the tests', so it gets a folder of its own."""
    names = ["duckdb", "duckdb-extension-postgres-scanner"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    install = [*pip, "--no-deps", *(f"{name}=={SCANNER_VERSION}" for name in names)]
    packages = cached(
        f"postgres-scanner-{SCANNER_VERSION}",
        lambda folder: subprocess.check_call([*install, "--target", folder]),
    )
    sys.path.insert(0, str(packages))
    import duckdb

    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    db.load_extension(str(next(packages.rglob("postgres_scanner.duckdb_extension"))))
    db.execute(f"ATTACH '{database.url()}' AS tpch (TYPE postgres, READ_ONLY)")
    db.execute(f"CREATE TEMP VIEW watchlist AS FROM read_csv('{watchlist}')")
    db.execute("USE tpch.public")
    return db


def main() -> None:
    scale = option("scale", 1, __doc__)
    with Postgres() as server:
        database = server.database("tpch")
        load_tpch(database, tpch_data.parquet(scale))
        [(customers,)] = database.execute("SELECT count(*) FROM customer")
        [(version,)] = database.execute("SHOW server_version")
        watchlist = write_watchlist(server.folder / "watchlist.csv", customers)
        sources = {"tpch": database.source(), "watchlist": file_source(watchlist)}
        with connect_scanner(database, watchlist) as db, Sidecar(sources) as sidecar:
            race(
                f"TPC-H SF{scale:g} in PostgreSQL {version.split()[0]} "
                f"beside DuckDB {SCANNER_VERSION}'s scanner in process",
                QUERIES,
                arrow_client(sidecar),
                lambda sql: db.execute(sql).to_arrow_table(),
            )


if __name__ == "__main__":
    main()
