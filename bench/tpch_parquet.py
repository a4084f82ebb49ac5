"""TPC-H on Parquet, through HTTP to Arrow, beside DuckDB called directly."""

import duckdb

import tpch_data
from measure import arrow_client, option, race
from sidecar import Sidecar, file_sources


def main() -> None:
    scale = option("scale", 1, __doc__)
    folder = tpch_data.parquet(scale)
    queries = {f"Q{number}": sql for number, sql in tpch_data.queries().items()}
    with duckdb.connect() as db, Sidecar(file_sources(folder)) as sidecar:
        db.execute("SET enable_progress_bar = false")
        for path in folder.iterdir():
            db.read_parquet(str(path)).create_view(path.stem)
        race(
            f"TPC-H SF{scale:g} on Parquet beside DuckDB {duckdb.__version__} in process",
            queries,
            arrow_client(sidecar),
            lambda sql: db.sql(sql).to_arrow_table(),
        )


if __name__ == "__main__":
    main()
