"""A bulk read from MongoDB and Neo4j into Arrow, beside their Python clients. Linux only."""

import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, ClassVar

import neo4j
import pyarrow as pa
import pymongo

from document_servers import DocumentServer, MongoDB, Neo4j
from measure import arrow_client, option, show
from paths import cached
from servers import PASSWORD, USER
from sidecar import Sidecar
from stream_memory import peak_megabytes

PYMONGOARROW = "pymongoarrow==1.15.0"
NEO4J_IN_RUST = f"neo4j-rust-ext=={neo4j.__version__}.0"
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "customer": pa.int64(),
        "price": pa.float64(),
        "paid": pa.bool_(),
        "status": pa.utf8(),
        "note": pa.utf8(),
        "placed": pa.timestamp("us", "UTC"),
    }
)
SQL = f"SELECT {', '.join(SCHEMA.names)} FROM orders"

# Gives the seconds that a read took, and its rows if they are asked for and it has any.
Reader = Callable[[bool], tuple[float, pa.Table | None]]


class LargeMongoDB(MongoDB):
    cache_gigabytes: ClassVar = 2


class LargeNeo4j(Neo4j):
    java_options: ClassVar = ["-Xmx3g"]
    page_cache: ClassVar = "2g"


def orders(rows: int) -> pa.Table:
    ids = range(rows)
    columns = [
        ids,
        [n * 7919 % 50_000 for n in ids],
        [n % 100_000 / 100 for n in ids],
        [n % 3 == 0 for n in ids],
        [("open", "shipped", "closed")[n % 3] for n in ids],
        [f"leave parcel {n} with the neighbour" if n % 10 else None for n in ids],
        [(1_700_000_000_000 + 1001 * n) * 1000 for n in ids],
    ]
    return pa.table(columns, schema=SCHEMA)


@cache
def collection(url: str) -> Any:
    return pymongo.MongoClient(url).get_default_database().orders


def read_with_pymongoarrow(url: str) -> pa.Table:
    """It is given the schema, which is its fastest way."""
    # Its wheel warns of the very pyarrow that it asks for. The rows are checked.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        api = import_module("pymongoarrow.api")
    types = {field.name: field.type for field in SCHEMA} | {"placed": pa.timestamp("ms", "UTC")}
    return api.find_arrow_all(collection(url), {}, schema=api.Schema(types))


def drain_raw_batches(url: str) -> None:
    for _ in collection(url).find_raw_batches():
        pass


@cache
def driver(port: int) -> neo4j.Driver:
    return neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{port}", auth=(USER, PASSWORD))


def read_with_driver(port: int, label: str) -> pa.Table:
    query: Any = f"MATCH (n:{label}) RETURN {', '.join(f'n.{name}' for name in SCHEMA.names)}"
    with driver(port).session(database="neo4j", fetch_size=-1) as session:
        *plain, placed = zip(*session.run(query), strict=True)
    return pa.table([*plain, [instant.to_native() for instant in placed]], schema=SCHEMA)


def timed(read: Callable[[], pa.Table | None], keep: bool) -> tuple[float, pa.Table | None]:
    start = time.perf_counter()
    table = read()
    return time.perf_counter() - start, table if keep else None


@contextmanager
def apart(package: str, read: Callable[[], pa.Table | None]) -> Iterator[Reader]:
    """Reads in a process that has the package, which needs other versions than the tests have."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    install = [*pip, "--no-warn-conflicts", package, "--target"]
    folder = cached(package.replace("==", "-"), lambda to: subprocess.check_call([*install, to]))
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        sys.path.insert(0, str(folder))
        process.submit(int).result()
        sys.path.pop(0)
        yield lambda keep: process.submit(timed, read, keep).result()


def cpu_seconds(server: DocumentServer) -> float:
    assert server.process
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def compare(title: str, database: Any, expected: pa.Table, peers: Mapping[str, Reader]) -> None:
    with Sidecar(database.sources()) as sidecar:
        query = arrow_client(sidecar)
        query(f"{SQL} LIMIT {len(expected) // 10}")
        early_peak = peak_megabytes(sidecar.process.pid)
        readers = {"isoql over HTTP": partial(timed, partial(query, SQL)), **peers}
        for name, read in readers.items():
            table = read(True)[1]
            if table is not None and not table.cast(SCHEMA).sort_by("id").equals(expected):
                raise SystemExit(f"{name} gives other rows than were stored")
        turns: dict[str, list[tuple[float, float]]] = {name: [] for name in readers}
        # Taking turns spreads any other load on the machine over all.
        for name, read in [*readers.items()] * 5:
            before = cpu_seconds(database.server)
            turns[name].append((read(False)[0], cpu_seconds(database.server) - before))
        peak = peak_megabytes(sidecar.process.pid)
    medians = {name: [*map(median, zip(*runs, strict=True))] for name, runs in turns.items()}
    ours = medians["isoql over HTTP"][0]
    rows = [[name, seconds, seconds / ours, cpu] for name, (seconds, cpu) in medians.items()]
    headers = ["reader", "seconds", "seconds / isoql's", "server's CPU seconds"]
    show(f"{len(expected):,} rows of {len(SCHEMA)} columns from {title}", headers, rows)
    print(f"\nThe sidecar's peak memory: {peak:.0f} MB, and {early_peak:.0f} MB for a tenth.")


def from_mongodb(table: pa.Table) -> None:
    with LargeMongoDB() as server:
        database = server.database("bench")
        database.load("orders", table)
        url = database.url()
        with apart(PYMONGOARROW, partial(read_with_pymongoarrow, url)) as peer:
            floor = partial(timed, partial(drain_raw_batches, url))
            peers = {PYMONGOARROW: peer, "PyMongo's raw batches, not decoded": floor}
            compare(f"MongoDB {server.client.server_info()['version']}", database, table, peers)


def from_neo4j(table: pa.Table) -> None:
    with LargeNeo4j() as server:
        graph = server.database("bench")
        graph.load("orders", table)
        read = partial(read_with_driver, server.port, graph.label("orders"))
        with apart(NEO4J_IN_RUST, read) as in_rust:
            peers = {f"neo4j=={neo4j.__version__}": partial(timed, read), NEO4J_IN_RUST: in_rust}
            compare(server.driver.get_server_info().agent.replace("/", " "), graph, table, peers)


def main() -> None:
    rows = int(option("rows", 1_000_000, __doc__))
    from_mongodb(orders(rows))
    # Neo4j's driver is over ten times slower than PyMongoArrow.
    from_neo4j(orders(rows // 10))


if __name__ == "__main__":
    main()
