"""A read that is cut short, slowed or undercut gives every row or an error, never fewer rows."""

import gzip
import itertools
import json
import os
from functools import cache

import httpx
import pyarrow as pa
import pytest

import writers
from http_servers import HttpProxy, TcpProxy
from reading import assert_refused, on, rows, run
from sidecar import Sidecar

COUNT = 400_000
SUMMARY = "SELECT count(*), count(DISTINCT id), min(edition), max(edition) FROM t"

over_http = on("s3", "azure", "http")
each_format = pytest.mark.parametrize("name", ["data.csv", "data.parquet"])


@cache
def content(name, edition=1):
    """Editions are of one size and layout, so pieces of two would join without a seam."""
    if name.endswith(".csv"):
        return "".join(["id,edition\n", *(f"{id:7},{edition}\n" for id in range(COUNT))]).encode()
    table = {"id": range(COUNT), "edition": [edition] * COUNT}
    return writers.parquet(table, row_group_size=50_000, compression="none", use_dictionary=False)


def whole(edition=1):
    return [[COUNT, COUNT, edition, edition]]


def assert_whole_or_refused(source, name):
    done = run(source, SUMMARY, "--format", "json")
    if done.returncode == 0:
        assert json.loads(done.stdout)["rows"] in (whole(1), whole(2))
    else:
        assert (done.returncode, name in done.stderr) == (1, True), done.stderr


@pytest.fixture
def proxy(place, name):
    place.put(name, content(name))
    with HttpProxy(place.server.port) as proxy:
        proxy.source = place.through(proxy.port).source(name)
        yield proxy


def is_large(exchange):
    return exchange.is_download and len(exchange.body) > 100_000


def cut(exchange):
    """At the end of a line, where what came looks like a whole file."""
    exchange.cut_at = exchange.body.find(b"\n", len(exchange.body) // 2) + 1


def first(times, fault, condition=is_large):
    """A fault that strikes so many answers. Its `struck` lists them."""

    def strike(exchange):
        if condition(exchange) and len(strike.struck) < times:
            strike.struck.append(exchange)
            fault(exchange)

    strike.struck = []
    return strike


SMALL = pa.table({"id": range(5000), "label": [f"no. {id * 7919}" for id in range(5000)]})
WHOLE_FILES = {
    "data.parquet": lambda: writers.parquet(SMALL),
    "data.csv.gz": lambda: gzip.compress(writers.csv(SMALL).encode()),
    "data.jsonl.zst": lambda: pa.compress(writers.jsonl(SMALL).encode(), "zstd", asbytes=True),
    "data.json": lambda: json.dumps(SMALL.to_pylist()).encode(),
    "data.xml": lambda: writers.xml(SMALL).strip().encode(),
}


@on("local", "s3")
@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_truncated_file_is_refused(place, name):
    data = WHOLE_FILES[name]()
    for length in len(data) // 2, len(data) - 1:
        place.put(name, data[:length])
        assert_refused(place.source(name), name, sql="SELECT count(*) FROM t")


@on("local")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.csv", 'id,label\n1,"one"\n2,"tw'),
        ("data.csv", "id,label,kg\n1,one,5\n2,two,6\n3,th"),
        ("data.jsonl", '{"id": 1}\n{"id": 2}\n{"id": 3'),
        ("data.json", '[{"id": 1},\n{"id": 2},\n'),
        ("data.json", '[{"id": 1},\n{"id": 2}'),
        ("data.xml", "<rows><row><id>1</id></row><row><id>2</id></row>"),
    ],
)
def test_text_that_stops_short_is_refused(place, name, text):
    place.put(name, text)
    assert_refused(place.source(name), name, sql="SELECT count(*) FROM t")


@on("local", "s3")
def test_one_truncated_file_fails_its_folder(place):
    place.put("d/a.parquet", writers.parquet(SMALL))
    place.put("d/b.parquet", writers.parquet(SMALL)[:-100])
    assert_refused(place.source("d"), "b.parquet", sql="SELECT count(*) FROM t")


@over_http
@each_format
def test_a_dropped_connection_is_retried(proxy):
    proxy.fault = first(1, cut)
    assert rows(proxy.source, SUMMARY) == whole()
    assert proxy.fault.struck


@on("s3", "http")
@each_format
def test_connections_that_keep_dropping(proxy, name):
    proxy.fault = first(1000, lambda exchange: setattr(exchange, "cut_at", 0))
    assert_refused(proxy.source | {"timeout": 1}, name, sql=SUMMARY)


@on("http")
@each_format
def test_a_drop_on_a_server_that_cannot_resume(proxy, name):
    def ignore_ranges(exchange):
        exchange.status, exchange.body = 200, content(name)
        exchange.headers = {"content-length": str(len(exchange.body))}
        drop(exchange)

    drop = first(1, cut)
    proxy.fault = ignore_ranges
    assert_whole_or_refused(proxy.source, name)
    assert drop.struck


@on("s3")
@each_format
def test_a_store_that_falls_silent_times_out(proxy, name):
    def fall_silent(exchange):
        exchange.cut_at, exchange.stall = 0, True

    proxy.fault = first(1000, fall_silent)
    assert_refused(proxy.source | {"timeout": 1}, name, sql=SUMMARY)


@over_http
@each_format
def test_a_throttled_request_is_retried(proxy):
    statuses = itertools.cycle([503, 429])
    proxy.fault = first(2, lambda exchange: exchange.refuse(next(statuses)))
    assert rows(proxy.source, SUMMARY) == whole()
    assert len(proxy.fault.struck) == 2


@on("s3")
@each_format
def test_a_store_that_stays_throttled(proxy, name):
    proxy.fault = first(1000, lambda exchange: exchange.refuse(503))
    assert_refused(proxy.source | {"timeout": 1}, name, "503", sql=SUMMARY)


@on("s3", "azure")
def test_a_throttled_listing_loses_no_file(place):
    for number in range(3):
        place.put(f"d/{number}.csv", f"n\n{number}\n")
    with HttpProxy(place.server.port) as proxy:
        proxy.fault = first(2, lambda e: e.refuse(503), lambda e: "prefix=" in e.target)
        assert rows(place.through(proxy.port).source("d"), "SELECT count(*) FROM t") == [[3]]
    assert proxy.fault.struck


@over_http
@each_format
def test_an_object_replaced_in_mid_read_is_never_mixed(place, proxy, name):
    def replace(exchange):
        place.put(name, content(name, edition=2))
        cut(exchange)

    proxy.fault = first(1, replace)
    assert_whole_or_refused(proxy.source, name)
    assert proxy.fault.struck


@on("s3")
@each_format
def test_an_object_deleted_in_mid_read(place, proxy, name):
    proxy.fault = first(1, lambda exchange: (place.delete(name), cut(exchange)))
    assert_refused(proxy.source, name, sql=SUMMARY)


@on("sftp")
@each_format
@pytest.mark.parametrize("fault", ["dropped", "replaced", "rewritten", "truncated"])
def test_sftp_in_mid_read(place, name, fault):
    place.put(name, content(name))
    path, struck = place.server.files / place.prefix / name, []
    strike = {
        "dropped": lambda: None,
        "replaced": lambda: place.put(name, content(name, edition=2)),
        "rewritten": lambda: path.write_bytes(content(name, edition=2)),
        "truncated": lambda: os.truncate(path, len("id,edition\n") + 10 * (COUNT - 1000)),
    }[fault]
    # SFTP tells a file's time only in whole seconds.
    os.utime(path, (1e9, 1e9))

    def goes_on(carried):
        if carried < 200_000 or struck:
            return True
        struck.append(strike())
        return fault != "dropped"

    with TcpProxy(place.server.port, goes_on) as proxy:
        done = run(place.through(proxy.port).source(name), SUMMARY, "--format", "json")
    assert struck
    # To read the shortened file again from its start is also right.
    shortened = [[COUNT - 1000, COUNT - 1000, 1, 1]] if fault == "truncated" else None
    if done.returncode == 0:
        assert json.loads(done.stdout)["rows"] in (whole(1), whole(2), shortened)
    else:
        assert (done.returncode, name in done.stderr) == (1, True), done.stderr


@on("local")
@pytest.mark.parametrize("fault", ["rewritten", "truncated"])
def test_a_local_file_changed_while_its_rows_are_sent(place, fault):
    count, path = 600_000, place.server.files / place.prefix / "data.csv"
    place.put("data.csv", "edition,padding\n" + f"1,{'x' * 97}\n" * count)
    with (
        Sidecar({"t": place.source("data.csv")}, cache={"megabytes": 0}) as sidecar,
        sidecar.stream("FROM t") as response,
    ):
        assert response.status_code == 200
        with path.open("r+") as file:
            if fault == "truncated":
                file.truncate(len("edition,padding\n") + 100 * (count - 1000))
            else:
                file.write("edition,padding\n" + f"2,{'x' * 97}\n" * count)
        try:
            editions = pa.ipc.open_stream(response.read()).read_all()["edition"]
        except httpx.RemoteProtocolError:
            assert "data.csv" in sidecar.log()
        else:
            assert (len(editions), editions.unique().to_pylist()) == (count, [1])
