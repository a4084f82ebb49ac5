"""How the time to explain a query in WASM grows with its size. Linear growth is a ratio of 10."""

from collections.abc import Callable

from checkers import Schema, warm
from measure import show

COLUMNS = {"id": "BIGINT", "amount": "BIGINT"}


def or_terms(n: int) -> tuple[Schema, str]:
    terms = (f"{'id =' if at % 2 else 'amount <'} {at}" for at in range(n))
    return {"t": COLUMNS}, f"SELECT id FROM t WHERE {' OR '.join(terms)}"


def chained_ctes(n: int) -> tuple[Schema, str]:
    steps = (f"t{at + 1} AS (SELECT id, amount + 1 AS amount FROM t{at})" for at in range(n))
    return {"t0": COLUMNS}, f"WITH {', '.join(steps)} SELECT * FROM t{n}"


def columns(n: int) -> tuple[Schema, str]:
    names = [f"c{at}" for at in range(n)]
    outputs = ", ".join(f"{name} + 1 AS {name}" for name in names)
    return {"t": dict.fromkeys(names, "BIGINT")}, f"SELECT {outputs} FROM t"


def catalog_tables(n: int) -> tuple[Schema, str]:
    return {f"t{at}": COLUMNS for at in range(n)}, f"SELECT * FROM t0 JOIN t{n - 1} USING (id)"


SHAPES: dict[str, tuple[Callable[[int], tuple[Schema, str]], int]] = {
    "OR terms": (or_terms, 1_000),
    "chained CTEs": (chained_ctes, 100),
    "columns": (columns, 200),
    "catalog tables": (catalog_tables, 1_000),
}


def main() -> None:
    rows = []
    for name, (shape, n) in SHAPES.items():
        small, large = (warm("explain", schema, [sql]) for schema, sql in map(shape, (n, 10 * n)))
        if not all(small.valid + large.valid):
            raise SystemExit(f"the planner refused the query with many {name}")
        rows.append([name, n, *small.query_ms, *large.query_ms])
        if shape is catalog_tables:
            rows.append([f"{name}, loading their DDL", n, small.load_ms, large.load_ms])
    headers = ["what grows", "n", "ms at n", "ms at 10n", "ratio"]
    show("Planning time in Node", headers, [[*row, row[3] / row[2]] for row in rows])


if __name__ == "__main__":
    main()
