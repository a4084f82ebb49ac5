"""Databases as sources: names, TLS, read-only access, and what happens when things go wrong."""

import json
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

import httpx
import psycopg
import pyarrow as pa
import pymysql
import pytest
import trustme

from servers import PASSWORD
from sidecar import ARROW, Refused, Sidecar, file_source

COUNT = "SELECT count(*) FROM shop.numbers"


def fill(database):
    database.load("numbers", pa.table({"n": range(1000)}), key=["n"])
    database.execute(
        "CREATE VIEW endless AS SELECT a.n + b.n + c.n AS n FROM numbers a, numbers b, numbers c",
        "CREATE VIEW slow AS SELECT max(a.n * b.n) AS n FROM endless a, numbers b",
    )
    return database


@pytest.fixture
def shop(lab, kind):
    database = fill(lab.database(kind))
    yield database
    # A query that a failed test left running would take a core from all the others.
    stop = {"postgres": "SELECT pg_terminate_backend({})", "mysql": "KILL {}"}[kind]
    for (connection,) in running_queries(database):
        with suppress(psycopg.Error, pymysql.Error):
            database.execute(stop.format(connection))


@pytest.fixture
def fragile(lab, kind):
    """A database on the second server, which has TLS and which tests may kill."""
    database = fill(lab.database(kind, tls=True))
    yield database
    if database.server.process.poll() is not None:
        database.server.start()


def running_queries(database):
    return database.execute(
        {
            "postgres": "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND"
            " backend_type = 'client backend' AND state = 'active' AND pid <> pg_backend_pid()",
            "mysql": "SELECT id FROM performance_schema.processlist WHERE db = database() AND"
            " command <> 'Sleep' AND id <> connection_id()",
        }[database.server.kind]
    )


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_unreachable(sidecar, sql):
    with pytest.raises(Refused, match="shop") as caught:
        sidecar.query(sql)
    assert caught.value.status == 503
    assert PASSWORD not in str(caught.value) + sidecar.log()


def test_the_catalog_has_keys_types_and_collations_but_no_secret(shop):
    shop.execute("CREATE TABLE people (a int, b int, name varchar(9), PRIMARY KEY (b, a))")
    with Sidecar({"shop": shop.source()}) as sidecar:
        catalog, explanation = sidecar.catalog(), sidecar.explain(COUNT)
    tables = {table["path"][-1]: table for table in catalog["sources"][0]["tables"]}
    assert tables.keys() == {"numbers", "endless", "slow", "people"}
    assert tables["people"]["keys"] == [["b", "a"]]
    a, _, name = tables["people"]["columns"]
    assert (a["type"], a["nullable"], name["type"], name["nullable"]) == (
        "int32",
        False,
        "text",
        True,
    )
    assert "var" in name["native"]
    assert name["collation"]["name"]
    assert PASSWORD not in json.dumps([catalog, explanation])


def test_a_name_can_be_as_short_as_is_unique(lab):
    shop = fill(lab.database("postgres"))
    shop.execute("CREATE SCHEMA old", "CREATE TABLE old.twin (a int)", "CREATE TABLE twin (b int)")
    with Sidecar({"shop": shop.source()}) as sidecar:
        for name in "shop.public.numbers", "shop.numbers", "numbers":
            assert sidecar.rows(f"SELECT count(*) FROM {name}") == [[1000]]
        assert sidecar.rows("SELECT a FROM shop.old.twin") == []
        assert not sidecar.validate("SELECT * FROM twin")["valid"]


def test_a_source_can_be_one_table(shop):
    with Sidecar({"counts": shop.source(table="numbers")}) as sidecar:
        assert sidecar.rows("SELECT n FROM counts WHERE n > 998") == [[999]]
        for hidden in "numbers", "endless", "counts.endless":
            assert not sidecar.validate(f"SELECT * FROM {hidden}")["valid"]


def test_a_view_cannot_write(shop, kind):
    header = {"postgres": "LANGUAGE plpgsql AS $$", "mysql": "MODIFIES SQL DATA"}[kind]
    shop.execute(
        f"CREATE FUNCTION grow() RETURNS int {header}"
        f" BEGIN INSERT INTO numbers VALUES (-1); RETURN 1; END {'$$' * (kind == 'postgres')}",
        "CREATE VIEW growing AS SELECT grow() AS n",
    )
    with (
        Sidecar({"shop": shop.source()}) as sidecar,
        pytest.raises(Refused, match=r"(?i)read.only"),
    ):
        sidecar.query("SELECT n FROM growing")
    assert shop.execute("SELECT min(n) FROM numbers") == [(0,)]
    assert shop.execute("SELECT n FROM growing") == [(1,)]


def test_a_timeout_ends_the_query_at_the_server(shop):
    with Sidecar({"shop": shop.source(timeout=1)}) as sidecar:
        with pytest.raises(Refused, match=r"(?i)time ?out|timed out"):
            sidecar.query("SELECT n FROM slow")
        eventually(lambda: not running_queries(shop))
        assert sidecar.rows(COUNT) == [[1000]]


@pytest.mark.parametrize("view", ["slow", "endless"], ids=["before the first row", "in mid-stream"])
def test_a_disconnect_cancels_the_query_at_the_server(shop, view, pushdown):
    with Sidecar({"shop": shop.source()}) as sidecar:
        sidecar.catalog()
        body = json.dumps({"sql": f"SELECT n FROM {view} WHERE n >= 0", "pushdown": pushdown})
        headers = {**sidecar.http.headers, "content-type": "application/json", "accept": ARROW}
        with closing(HTTPConnection(sidecar.url.removeprefix("http://"), timeout=60)) as client:
            client.request("POST", "/v1/query", body, headers)
            eventually(lambda: running_queries(shop))
            assert view == "slow" or client.getresponse().read(1000)
        eventually(lambda: not running_queries(shop))
        assert sidecar.rows(COUNT) == [[1000]]


def test_a_kill_in_mid_scan_is_an_error_and_a_restart_reconnects(fragile, pushdown):
    with Sidecar({"shop": fragile.source()}) as sidecar:
        with sidecar.stream("SELECT n FROM endless WHERE n >= 0", pushdown=pushdown) as response:
            chunks = response.raise_for_status().iter_bytes()
            next(chunks)
            fragile.server.kill()
            with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
                list(chunks)
        assert_unreachable(sidecar, COUNT)
        fragile.server.start()
        assert sidecar.rows(COUNT) == [[1000]]


def test_a_restart_between_queries_goes_unnoticed(fragile):
    with Sidecar({"shop": fragile.source()}) as sidecar:
        assert sidecar.rows(COUNT) == [[1000]]
        fragile.server.kill()
        fragile.server.start()
        assert sidecar.rows(COUNT) == [[1000]]


def test_one_dead_source_does_not_stop_the_others(shop, fragile, tmp_path):
    (tmp_path / "pets.csv").write_text("n,name\n7,Rex\n")
    sources = {"shop": fragile.source(), "depot": shop.source()}
    fragile.server.kill()
    with Sidecar(sources | {"pets": file_source(tmp_path / "pets.csv")}) as sidecar:
        assert sidecar.rows("SELECT name FROM pets JOIN depot.numbers USING (n)") == [["Rex"]]
        assert {"depot", "pets"} <= {source["name"] for source in sidecar.catalog()["sources"]}
        assert_unreachable(sidecar, COUNT)
        fragile.server.start()
        assert sidecar.rows(COUNT) == [[1000]]


def redefine(columns, values):
    return ["DROP TABLE t", f"CREATE TABLE t ({columns})", f"INSERT INTO t VALUES ({values})"]


ALTERATIONS = {
    "names swapped": [
        f"ALTER TABLE t RENAME COLUMN {old} TO {new}" for old, new in ("ax", "ba", "xb")
    ],
    "column moved": ["ALTER TABLE t DROP COLUMN a", "ALTER TABLE t ADD COLUMN a int DEFAULT 9"],
    "column dropped": ["ALTER TABLE t DROP COLUMN a"],
    "integer to text": redefine("a varchar(9), b decimal(6,2)", "'007', 2.5"),
    "integer to float": redefine("a float(24), b decimal(6,2)", "1.5, 2.5"),
    "integer widened": redefine("a bigint, b decimal(6,2)", "5000000000, 2.5"),
    "scale widened": redefine("a int NOT NULL, b decimal(8,4)", "1, 2.5678"),
    "null allowed": redefine("a int, b decimal(6,2)", "NULL, 2.5"),
}


@pytest.mark.parametrize("change", ALTERATIONS)
def test_an_altered_table_is_read_as_it_now_is_or_fails_by_name(lab, kind, change, pushdown):
    def outcome(sidecar):
        try:
            return sidecar.query("SELECT a, b FROM stock", pushdown=pushdown)
        except Refused as refused:
            return refused

    database = lab.database(kind)
    database.execute(*redefine("a int NOT NULL, b decimal(6,2)", "1, 2.25")[1:])
    sources = {"stock": database.source(table="t")}
    with Sidecar(sources) as running:
        assert outcome(running)["rows"] == [[1, "2.25"]]
        database.execute(*ALTERATIONS[change])
        seen = outcome(running)
    if isinstance(seen, Refused):
        assert any(name in str(seen.diagnostics) for name in ("stock", "`a`", "`b`"))
    else:
        with Sidecar(sources) as fresh:
            assert seen == outcome(fresh)


def verifying(database, ca, host="localhost"):
    options = {
        "postgres": {"sslmode": "verify-full", "sslrootcert": ca},
        "mysql": {"ssl-mode": "VERIFY_IDENTITY", "ssl-ca": ca},
    }[database.server.kind]
    return Sidecar({"shop": database.source(url=database.url(options, host))})


def test_tls_with_the_right_authority(fragile, kind):
    cipher = {
        "postgres": "SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        "mysql": "SELECT variable_value AS cipher FROM performance_schema.session_status"
        " WHERE variable_name = 'Ssl_cipher'",
    }[kind]
    fragile.execute(f"CREATE VIEW link AS {cipher}")
    with verifying(fragile, fragile.server.ca) as sidecar:
        assert sidecar.rows("SELECT length(cipher) > 0 FROM link") == [[True]]


def test_tls_refuses_another_authority(fragile, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    with verifying(fragile, tmp_path / "other.pem") as sidecar:
        assert_unreachable(sidecar, COUNT)


def test_tls_refuses_a_certificate_for_another_name(fragile):
    with verifying(fragile, fragile.server.ca, host="127.0.0.1") as sidecar:
        assert_unreachable(sidecar, COUNT)


def test_tls_does_not_fall_back_to_plain_text(shop):
    with verifying(shop, shop.server.ca) as sidecar:
        assert_unreachable(sidecar, COUNT)
