"""The conformance tables, and the stores that hold them.

A new kind of source joins the conformance and random suites with one entry in `STORES`.
`MONGODB_STORES` are other ways to meet MongoDB, each of which is sent other commands.
`FILE_STORES` are the other formats and storages, which are sent no query of their own.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

import writers
from paths import CASES
from sidecar import file_source
from values import ARROW_TYPES

CONFORMANCE = json.loads((CASES / "conformance.json").read_text())
TABLES = CONFORMANCE["tables"]


def arrow_table(name):
    def array(values, type_name):
        if type_name.startswith("decimal"):
            digits = type_name.removeprefix("decimal(").removesuffix(")").split(",")
            return pa.array(values).cast(pa.decimal128(*map(int, digits)))
        if type_name.startswith("float"):
            values = [value if value is None else float(value) for value in values]
        return pa.array(values).cast(ARROW_TYPES[type_name])

    columns = zip(TABLES[name]["columns"], zip(*TABLES[name]["rows"], strict=True), strict=True)
    return pa.table({column: array(values, type_name) for (column, type_name), values in columns})


def is_finite(name):
    floats = [column for column in arrow_table(name).columns if pa.types.is_floating(column.type)]
    return all(
        math.isfinite(value) for column in floats for value in column.drop_null().to_pylist()
    )


def in_parquet(lab, names):
    folder = lab.folder()
    for name in names:
        pq.write_table(arrow_table(name), folder / f"{name}.parquet")
    return {name: file_source(folder / f"{name}.parquet") for name in names}


def in_text(suffix, lab, names, padding=0):
    """The types are declared, since text cannot tell an int32 from an int64."""
    place = lab.place("local")
    for name in names:
        place.put(f"{name}.{suffix}", getattr(writers, suffix)(arrow_table(name)) + "\n" * padding)
    return {
        name: place.source(f"{name}.{suffix}", columns=dict(TABLES[name]["columns"]))
        for name in names
    }


def in_s3(lab, names):
    """Row groups this small put every filter to the test of their statistics."""
    place = lab.place("s3")
    for name in names:
        place.put(f"{name}.parquet", writers.parquet(arrow_table(name), row_group_size=2))
    return {name: place.source(f"{name}.parquet") for name in names}


def in_lake(write, lab, names):
    folder = lab.folder()
    for name in names:
        table = arrow_table(name)
        write(folder / name, *(table.slice(start, 4) for start in range(0, len(table), 4)))
    return {name: file_source(folder / name) for name in names}


def in_database(kind, lab, names):
    database = lab.database(kind)
    for name in names:
        table = arrow_table(name)
        database.load(name, table, key=["id"], indexes=table.column_names[1:])
    if kind == "postgres":
        # Tables this small would never be read through their indexes.
        database.execute(f"ALTER DATABASE {database.name} SET enable_seqscan = off")
    return {kind: database.source()}


def in_mongodb(lab, names, collation=None, **settings):
    database = lab.database("mongodb")
    for name in names:
        table = arrow_table(name)
        database.db.create_collection(name, collation=collation)
        database.load(name, table, key=["id"], indexes=table.column_names[1:])
    return database.sources(**settings)


def in_declared_collections(lab, names):
    (source,) = in_mongodb(lab, names).values()
    common = {"type": "mongodb", "url": source["url"]}
    return {n: common | {"table": n, "schema": dict(TABLES[n]["columns"])} for n in names}


def in_neo4j(lab, names):
    graph = lab.database("neo4j")
    for name in names:
        table = arrow_table(name)
        graph.load(name, table, indexes=table.column_names)
    return graph.sources()


def spread(lab, names):
    in_mysql = ["words", "orders", "micros"]
    in_postgres = ["customers", "specials", "wide", "events"]
    return (
        in_database("mysql", lab, in_mysql)
        | in_database("postgres", lab, in_postgres)
        | in_parquet(lab, [name for name in names if name not in in_mysql + in_postgres])
    )


@dataclass(frozen=True)
class Store:
    load: Callable
    holds_non_finite_floats: bool = True
    # Its tables have an `_id` as well, and their columns in an order of the store's own.
    adds_id: bool = False
    lacks: tuple[str, ...] = ()

    @property
    def tables(self):
        held = [name for name in TABLES if name not in self.lacks]
        return [name for name in held if self.holds_non_finite_floats or is_finite(name)]

    def sources(self, lab):
        return self.load(lab, self.tables)


STORES = {
    "parquet": Store(in_parquet),
    "postgres": Store(partial(in_database, "postgres")),
    "mysql": Store(partial(in_database, "mysql"), holds_non_finite_floats=False),
    "mongodb": Store(in_mongodb, adds_id=True),
    "neo4j": Store(in_neo4j, adds_id=True),
    "spread": Store(spread),
}

MONGODB_STORES = {
    "collated": Store(partial(in_mongodb, collation={"locale": "en", "strength": 1}), adds_id=True),
    # A `schema` says that each field is stored as its type, and BSON's own have too few digits.
    "declared": Store(in_declared_collections, lacks=("micros", "wide")),
    "cosmos": Store(partial(in_mongodb, cosmos=True), adds_id=True),
}

FILE_STORES = {
    "csv": Store(partial(in_text, "csv")),
    # Blank lines make the files large enough for the columnar cache.
    "cached-csv": Store(partial(in_text, "csv", padding=300_000)),
    "jsonl": Store(partial(in_text, "jsonl")),
    "xml": Store(partial(in_text, "xml")),
    "s3": Store(in_s3),
    "delta": Store(partial(in_lake, writers.delta)),
    "iceberg": Store(partial(in_lake, writers.iceberg)),
}

ALL_STORES = STORES | MONGODB_STORES | FILE_STORES
