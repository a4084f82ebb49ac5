"""The sidecar's HTTP interface."""

import csv
import io
import json
from datetime import date
from decimal import Decimal

import httpx
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from sidecar import ARROW, Refused, Sidecar, file_source
from values import assert_rows, broken_promise

EDITOR = "https://editor.example"
PETS = [[1, 'Rex, "the dog"'], [2, None], [3, "Zoë\nII"]]
ALL_PETS = "SELECT id, name FROM pets ORDER BY id"
ROUTES = [("GET", "catalog")] + [("POST", r) for r in ("validate", "explain", "preview", "query")]


@pytest.fixture(scope="module")
def folder(lab):
    folder = lab.folder()
    pq.write_table(pa.table(list(zip(*PETS, strict=True)), ["id", "name"]), folder / "pets.parquet")
    pq.write_table(pa.table({"n": range(10_000)}), folder / "numbers.parquet")
    (folder / "unlisted.csv").write_text("word\nhidden-4711\n")
    return folder


@pytest.fixture(scope="module")
def sidecar(lab, folder, bad_last_row):
    sources = {name: file_source(folder / f"{name}.parquet") for name in ("pets", "numbers")}
    return lab.serve(
        sources | {"digits": file_source(bad_last_row)},
        server={"allowed_origins": [EDITOR]},
        views={"named": "SELECT * FROM pets WHERE name IS NOT NULL"},
    )


def refusal(sidecar, sql, route="query", **fields):
    with pytest.raises(Refused) as caught:
        sidecar.post(route, sql, **fields)
    assert caught.value.diagnostics
    return caught.value


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_a_token_is_required(sidecar, method, route):
    def status(headers):
        request = sidecar.http.build_request(method, f"/v1/{route}", json={"sql": ALL_PETS})
        del request.headers["Authorization"]
        request.headers.update(headers)
        return sidecar.http.send(request).status_code

    assert status({}) == 401
    for wrong in "other", sidecar.token[:-1], sidecar.token + "0":
        assert status({"Authorization": f"Bearer {wrong}"}) == 401
    assert status({"Authorization": f"Bearer {sidecar.token}"}) == 200


def test_a_fresh_token_is_made_when_none_is_set(sidecar):
    with Sidecar(sidecar.sources, token=None) as one, Sidecar(sidecar.sources, token=None) as other:
        assert one.rows(ALL_PETS) == PETS
        assert one.token != other.token


def test_health_needs_no_token(sidecar):
    assert httpx.get(f"{sidecar.url}/healthz", trust_env=False).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": f"{EDITOR}.other.example"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(sidecar, headers):
    response = sidecar.http.post("/v1/query", json={"sql": ALL_PETS}, headers=headers)
    assert response.is_client_error
    assert response.json()["diagnostics"]
    assert "access-control-allow-origin" not in response.headers


def test_a_listed_origin_passes_preflight_and_reads_the_reply(sidecar):
    asking = {
        "Origin": EDITOR,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    preflight = httpx.options(f"{sidecar.url}/v1/query", headers=asking, trust_env=False)
    assert preflight.is_success
    assert preflight.headers["access-control-allow-origin"] == EDITOR
    assert "authorization" in preflight.headers["access-control-allow-headers"].lower()
    reply = sidecar.http.post("/v1/query", json={"sql": ALL_PETS}, headers={"Origin": EDITOR})
    assert reply.headers["access-control-allow-origin"] == EDITOR
    assert reply.json()["rows"] == PETS


def test_an_unchanged_catalog_is_not_sent_again(sidecar):
    etag = sidecar.http.get("/v1/catalog").headers["etag"]
    again = sidecar.http.get("/v1/catalog", headers={"If-None-Match": etag})
    assert (again.status_code, again.content) == (304, b"")
    assert sidecar.http.get("/v1/catalog", headers={"If-None-Match": '"old"'}).json()["sources"]


@pytest.mark.parametrize(
    ("available", "asked", "given"), [(5000, None, 1000), (1000, None, 1000), (4, 3, 3), (3, 3, 3)]
)
def test_a_preview_says_when_it_is_cut(sidecar, available, asked, given):
    sql = f"SELECT n FROM numbers WHERE n < {available} ORDER BY n"
    preview = sidecar.post("preview", sql, rows=asked).json()
    assert preview["rows"] == [[n] for n in range(given)]
    assert preview["truncated"] == (available > given)
    whole = sidecar.query(sql)
    assert (len(whole["rows"]), whole["truncated"]) == (available, False)


def test_only_the_previewed_plan_runs(sidecar):
    fingerprint = sidecar.explain("SELECT p.id FROM pets p WHERE p.id = 1")["fingerprint"]
    assert sidecar.rows("select q.id  from pets q where q.id = 1", fingerprint=fingerprint) == [[1]]
    other = "SELECT p.id FROM pets p WHERE p.id = 2"
    assert refusal(sidecar, other, fingerprint=fingerprint).status == 409


@pytest.mark.parametrize(
    ("accept", "read", "expected"),
    [
        ("application/json", lambda r: r.json()["rows"], PETS),
        (
            ARROW,
            lambda r: pa.ipc.open_stream(r.content).read_all().to_pylist(),
            [{"id": id, "name": name} for id, name in PETS],
        ),
        (
            "application/x-ndjson",
            lambda r: [json.loads(line) for line in r.text.splitlines()],
            [{"id": id, "name": name} for id, name in PETS],
        ),
        (
            "text/csv",
            lambda r: list(csv.reader(io.StringIO(r.text))),
            [["id", "name"], *([str(id), name or ""] for id, name in PETS)],
        ),
    ],
    ids=["json", "arrow", "ndjson", "csv"],
)
def test_accept_picks_the_format(sidecar, accept, read, expected):
    response = sidecar.post("query", ALL_PETS, accept)
    assert response.headers["content-type"].startswith(accept)
    assert read(response) == expected


def test_an_empty_result_still_has_its_columns(sidecar):
    sql = "SELECT id, name FROM pets WHERE id < 0"
    assert sidecar.query(sql)["columns"] == sidecar.validate(sql)["columns"]
    assert sidecar.arrow(sql).column_names == ["id", "name"]


ENCODINGS = [
    ("CAST(9007199254740991 AS BIGINT)", "int64", 9007199254740991),
    ("CAST(9007199254740993 AS BIGINT)", "int64", "9007199254740993"),
    ("CAST(-9007199254740993 AS BIGINT)", "int64", "-9007199254740993"),
    ("CAST(-0.05 AS DECIMAL(6,2))", "decimal(6,2)", "-0.05"),
    ("CAST('0.30000000000000004' AS DOUBLE)", "float64", 0.30000000000000004),
    ("CAST('NaN' AS DOUBLE)", "float64", "NaN"),
    ("CAST('Infinity' AS DOUBLE)", "float64", "Infinity"),
    ("CAST('-Infinity' AS DOUBLE)", "float64", "-Infinity"),
    ("TRUE", "boolean", True),
    ("'é\"\\😀'", "text", 'é"\\😀'),
    ("CAST('hi' AS BLOB)", "binary", "aGk="),
    ("DATE '2024-02-29'", "date", "2024-02-29"),
    ("TIME '23:59:01.25'", "time", "23:59:01.25"),
    ("TIMESTAMP '2024-03-10 02:30:00'", "timestamp", "2024-03-10T02:30:00"),
    ("TIMESTAMP '2024-03-10 02:30:00.120'", "timestamp", "2024-03-10T02:30:00.12"),
    ("TIMESTAMPTZ '2024-03-10 08:00:00+05:30'", "timestamptz", "2024-03-10T02:30:00Z"),
    ("INTERVAL '1 year 2 months 3 days 04:05:06.5'", "interval", "P1Y2M3DT4H5M6.5S"),
    ("""CAST('{"a": [1, null]}' AS JSON)""", "json", {"a": [1, None]}),
    ("['a', NULL]", "list<text>", ["a", None]),
    ("{'a': TRUE, 'b c': 'x'}", 'struct<a: boolean, "b c": text>', {"a": True, "b c": "x"}),
    ("MAP {'k': TRUE}", "map<text,boolean>", [{"key": "k", "value": True}]),
]


@pytest.mark.parametrize(("sql", "type_name", "value"), ENCODINGS, ids=[e[0] for e in ENCODINGS])
def test_values_lose_nothing(sidecar, sql, type_name, value):
    result = sidecar.query(f"SELECT {sql} AS v")
    assert result["columns"][0]["type"].replace(", ", ",") == type_name.replace(", ", ",")
    assert result["rows"] == [[value]]
    assert broken_promise(sidecar.arrow(f"SELECT {sql} AS v"), result["columns"]) is None


SCALARS = [encoding for encoding in ENCODINGS if "<" not in encoding[1] and encoding[1] != "json"]


@pytest.mark.parametrize(("sql", "value"), [(sql, value) for sql, _, value in SCALARS])
def test_parameters_are_written_as_results_are(sidecar, sql, value):
    assert sidecar.rows(f"SELECT {sql} = :v", params={"v": value}) == [[True]]


def test_arrow_values_are_exact(sidecar):
    table = sidecar.arrow("SELECT 9007199254740993 AS i, 0.10 AS d, DATE '1582-10-10' AS t")
    assert table.to_pylist() == [{"i": 2**53 + 1, "d": Decimal("0.1"), "t": date(1582, 10, 10)}]


@pytest.mark.parametrize(
    ("clauses", "params", "ids"),
    [
        ("WHERE id > ? AND id < ?", [1, 3], [2]),
        ("WHERE id > $2 AND id < $1", {"1": 3, "2": 1}, [2]),
        ("WHERE id IN :ids ORDER BY id", {"ids": [3, 1, 9]}, [1, 3]),
        ("WHERE id IN :ids", {"ids": []}, []),
        ("ORDER BY id LIMIT :n", {"n": 2}, [1, 2]),
        ("WHERE name = :name", {"name": "' OR ''='"}, []),
    ],
)
def test_parameters(sidecar, clauses, params, ids):
    assert sidecar.rows(f"SELECT id FROM pets {clauses}", params=params) == [[id] for id in ids]


@pytest.mark.parametrize("params", [{}, {"least": "many"}, {"least": 1.5}], ids=str)
def test_a_missing_or_unfit_parameter_is_named(sidecar, params):
    refused = refusal(sidecar, "SELECT id FROM pets WHERE id >= :least", params=params)
    assert refused.status == 400
    assert "least" in refused.diagnostics[0]["message"]


def test_bad_sql_is_a_verdict_from_validate_and_a_refusal_from_query(sidecar):
    sql = "SELECT nmae FROM pets"
    verdict = sidecar.validate(sql)
    assert not verdict["valid"]
    for route in "query", "preview":
        refused = refusal(sidecar, sql, route)
        assert (refused.status, refused.diagnostics) == (400, verdict["diagnostics"])


def test_bad_data_is_a_422(sidecar):
    assert refusal(sidecar, "SELECT max(id) + 9223372036854775807 FROM pets").status == 422


def test_a_view_from_the_config_is_a_table(sidecar):
    assert_rows(sidecar.query("SELECT id FROM named WHERE id > 1"), [[3]])
    assert [view["name"] for view in sidecar.catalog()["views"]] == ["named"]


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO pets VALUES (4, 'x')",
        "UPDATE pets SET id = 0",
        "DELETE FROM pets",
        "DROP TABLE pets",
        "CREATE TABLE more AS SELECT 1",
        "SELECT * INTO more FROM pets",
        "SELECT * FROM pets FOR UPDATE",
        "WITH gone AS (DELETE FROM pets RETURNING id) SELECT * FROM gone",
        "SELECT 1; SELECT 2",
        "SELECT 1; DROP TABLE pets",
        "SET threads = 1",
        "COPY pets TO '{folder}/copy.csv'",
        "ATTACH '{folder}/other.db' AS other",
        "SELECT * FROM '{folder}/unlisted.csv'",
        'SELECT * FROM "{folder}/unlisted.csv"',
        "SELECT * FROM read_csv('{folder}/unlisted.csv')",
        "SELECT * FROM read_text('{folder}/unlisted.csv')",
        "SELECT * FROM glob('{folder}/*')",
        "SELECT * FROM duckdb_settings()",
        "SELECT current_setting('allowed_paths')",
    ],
)
def test_sql_reads_registered_tables_and_does_nothing_else(sidecar, folder, sql):
    before = sorted(folder.iterdir())
    refused = refusal(sidecar, sql.format(folder=folder))
    assert refused.status == 400
    assert "hidden-4711" not in str(refused)
    assert sorted(folder.iterdir()) == before
    assert sidecar.rows(ALL_PETS) == PETS


class Body(io.RawIOBase):
    """A response as a file, so that Arrow reads it without holding it all."""

    def __init__(self, response):
        self.chunks = response.iter_bytes()
        self.rest = b""

    def readable(self):
        return True

    def readinto(self, buffer):
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


@pytest.mark.parametrize("count", [2_000_000, pytest.param(50_000_000, marks=pytest.mark.full)])
def test_a_large_result_streams_whole(sidecar, count):
    sql = f"SELECT a.n * 10000 + b.n AS n FROM numbers a, numbers b WHERE a.n < {count // 10_000}"
    rows = total = 0
    with sidecar.stream(sql) as response:
        for batch in pa.ipc.open_stream(io.BufferedReader(Body(response))):
            rows += len(batch)
            total += pc.sum(batch["n"], min_count=0).as_py()
    assert (rows, total) == (count, count * (count - 1) // 2)


@pytest.mark.parametrize("accept", [ARROW, "application/json", "application/x-ndjson", "text/csv"])
def test_a_failure_in_mid_stream_reaches_the_client(sidecar, accept):
    with sidecar.stream("SELECT CAST(digit AS BIGINT) FROM digits", accept) as response:
        assert response.status_code == 200
        with pytest.raises(httpx.TransportError):
            response.read()
    assert sidecar.rows(ALL_PETS) == PETS
