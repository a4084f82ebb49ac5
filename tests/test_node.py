"""The main job: a Node program checks a query offline, then joins PostgreSQL with a CSV file."""

from hosts import run_node, underlined
from sidecar import Sidecar, file_source
from values import assert_rows

SQL = """
SELECT r.region, sum(o.total) AS revenue
FROM orders o JOIN regions r ON r.country = o.country
WHERE o.total >= :least
GROUP BY r.region ORDER BY r.region
"""


def test_check_offline_then_join_postgres_with_csv(lab, tmp_path):
    shop = lab.database("postgres")
    shop.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, country text, total numeric(8,2))",
        "INSERT INTO orders VALUES (1, 'FR', 10.25), (2, 'DE', 20.50), (3, 'JP', 7.75),"
        " (4, 'JP', 1.00), (5, 'fr', 99.00), (6, NULL, 50.00)",
    )
    regions = tmp_path / "regions.csv"
    regions.write_text("country,region\nFR,Europe\nDE,Europe\nJP,Asia\n")
    draft = SQL.replace("sum(o.total)", "sum(o.totl)")

    with Sidecar({"shop": shop.source(), "regions": file_source(regions)}) as sidecar:
        access = {"url": sidecar.url, "token": sidecar.token}
        seen = run_node("check-then-run.mjs", **access, draft=draft, sql=SQL, params={"least": "5"})

    (mistake,) = seen["validation"]["diagnostics"]
    assert mistake["code"] == "unknown_column"
    assert "totl" in underlined(draft, mistake["span"])
    steps = {(n["operation"], n["disposition"]) for n in seen["explanation"]["nodes"]}
    assert {("filter", "pushed"), ("join", "residual")} <= steps
    assert seen["result"]["columns"] == seen["explanation"]["columns"]
    assert_rows(seen["result"], [["Asia", "7.75"], ["Europe", "30.75"]])
