"""TPC-DS data and queries, from DuckDB's tpcds extension."""

from functools import cache
from importlib.metadata import files
from pathlib import Path

import duckdb

from paths import cached


def parquet(scale: float) -> Path:
    """A folder with TABLE.parquet for each of the 24 tables."""

    def generate(folder: Path) -> None:
        with _connect() as db:
            db.execute(f"CALL dsdgen(sf = {scale})")
            for (table,) in db.sql("SHOW TABLES").fetchall():
                db.table(table).write_parquet(str(folder / f"{table}.parquet"))

    return cached(f"tpcds-{scale:g}", generate)


@cache
def queries() -> dict[int, str]:
    with _connect() as db:
        return dict(db.sql("SELECT query_nr, query FROM tpcds_queries()").fetchall())


def _connect() -> duckdb.DuckDBPyConnection:
    packaged = files("duckdb-extension-tpcds") or []
    extension = next(file for file in packaged if file.suffix == ".duckdb_extension")
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    db.load_extension(str(extension.locate()))
    return db
