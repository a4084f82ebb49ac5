"""Repeated queries on text come from a columnar copy, which is never stale or left behind."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import sidecar as sidecars
import writers
from http_servers import HttpProxy
from reading import on, result
from sidecar import Refused, Sidecar

COUNT = 5000
SUMMARY = "SELECT count(*), min(edition), max(edition) FROM t"


def text(edition, suffix="csv", count=COUNT):
    """Large enough to be cached. Editions of one digit are of one size."""
    table = pa.table({"edition": [edition] * count, "padding": ["x" * 60] * count})
    return getattr(writers, suffix)(table)


def assert_edition(sidecar, edition, count=COUNT):
    # The first query may still read the text, and the last has had time to get a copy.
    for _ in range(3):
        assert sidecar.rows(SUMMARY) == [[count, edition, edition]]


def test_a_changed_file_is_never_served_stale(place):
    place.put("data.csv", text(1))
    with Sidecar({"t": place.source("data.csv")}) as sidecar:
        assert_edition(sidecar, 1)
        place.put("data.csv", text(2))
        assert_edition(sidecar, 2)
        place.put("data.csv", text("third", count=COUNT + 1))
        assert_edition(sidecar, "third", COUNT + 1)
        place.delete("data.csv")
        with pytest.raises(Refused, match=r"data\.csv"):
            sidecar.rows(SUMMARY)


@on("local")
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xml"])
def test_a_rewrite_that_keeps_the_size_and_the_time_is_seen(place, suffix):
    place.put(f"data.{suffix}", text(1, suffix))
    path = place.server.files / place.prefix / f"data.{suffix}"
    before = path.stat()
    with Sidecar({"t": place.source(path.name)}) as sidecar:
        for edition in range(1, 6):
            path.write_text(text(edition, suffix))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            assert_edition(sidecar, edition)


@on("local", "s3")
def test_files_that_join_or_leave_a_folder_are_seen(place):
    place.put("d/a.csv", text(1))
    with Sidecar({"t": place.source("d")}) as sidecar:
        assert_edition(sidecar, 1)
        place.put("d/b.csv", text(1))
        assert_edition(sidecar, 1, 2 * COUNT)
        place.delete("d/a.csv")
        assert_edition(sidecar, 1)


@on("http")
def test_a_server_that_marks_no_versions_is_asked_again(place):
    def drop_marks(exchange):
        for name in "etag", "last-modified":
            exchange.headers.pop(name, None)

    place.put("data.csv", text(1))
    with HttpProxy(place.server.port) as proxy:
        proxy.fault = drop_marks
        with Sidecar({"t": place.through(proxy.port).source("data.csv")}) as sidecar:
            assert_edition(sidecar, 1)
            place.put("data.csv", text(2))
            assert_edition(sidecar, 2)


@on("s3")
def test_an_unchanged_object_is_fetched_once(place):
    place.put("data.csv", text(1))
    with (
        HttpProxy(place.server.port) as proxy,
        Sidecar({"t": place.through(proxy.port).source("data.csv")}) as sidecar,
    ):
        assert_edition(sidecar, 1)
        assert sidecar.rows("SELECT max(padding) FROM t") == [["x" * 60]]
        assert proxy.sent < 1.5 * len(text(1))


@on("local")
def test_the_copy_holds_the_same_values_and_serves_callers_at_once(place):
    rows = [
        '{"id":%d,"f":-0.0,"big":12345678901234567890123,"any":1,"s":{"l":[null,[]]},"z":null}',
        '{"id":%d,"f":1e300,"any":{"k":"v"},"s":{"l":null},"at":"1582-10-10T00:00:00.000001Z"}',
        '{"id":%d,"any":"1","s":null,"text":"","day":"9999-12-31"}',
    ]
    place.put("data.jsonl", "\n".join(rows[id % 3] % id for id in range(COUNT)))
    source, sql = place.source("data.jsonl"), "FROM t ORDER BY id"
    expected = json.dumps(result(source, sql))
    with Sidecar({"t": source}) as sidecar, ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda _: json.dumps(sidecar.query(sql)), range(12))
        assert [answer == expected for answer in found] == [True] * 12


@on("local")
def test_one_file_under_two_sets_of_options_has_two_copies(place):
    place.put("data.csv", "day,id\n" + "03/04/2025,1\n" * 30_000)
    sources = {order: place.source("data.csv", date_order=order) for order in ("dmy", "mdy")}
    with Sidecar(sources) as sidecar:
        for _ in range(3):
            sql = "SELECT (SELECT max(day) FROM dmy), (SELECT max(day) FROM mdy)"
            assert sidecar.rows(sql) == [["2025-04-03", "2025-03-04"]]


@on("local")
@pytest.mark.parametrize("megabytes", [0, 1])
def test_a_file_too_large_for_the_cache_is_still_read(place, megabytes):
    place.put(
        "data.csv",
        "edition,noise\n" + "".join(f"1,x{os.urandom(200).hex()}\n" for _ in range(9000)),
    )
    with Sidecar({"t": place.source("data.csv")}, cache={"megabytes": megabytes}) as sidecar:
        assert_edition(sidecar, 1, 9000)


@on("s3")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)
def test_copies_are_private_and_end_with_the_process(place, tmp_path, monkeypatch, ending):
    monkeypatch.setitem(sidecars.ENVIRONMENT, "TMPDIR", str(tmp_path))
    place.put("data.csv", text(1))
    with Sidecar({"t": place.source("data.csv")}) as sidecar:
        assert_edition(sidecar, 1)
        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o700}
        sidecar.process.send_signal(ending)
        sidecar.process.wait(60)
    assert not [*tmp_path.iterdir()]
