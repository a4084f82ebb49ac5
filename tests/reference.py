"""DuckDB called directly, as the source of expected rows."""

import duckdb


def duckdb_over(folder):
    """A connection with a view for each Parquet file, in which division by zero is NULL."""
    db = duckdb.connect()
    for setting in "enable_progress_bar", "error_on_division_by_zero", "ieee_floating_point_ops":
        db.execute(f"SET {setting} = false")
    for path in folder.glob("*.parquet"):
        db.read_parquet(str(path)).create_view(path.stem)
    return db
