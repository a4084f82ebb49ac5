import itertools
import os
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from document_servers import MongoDB, Neo4j
from object_servers import STORAGES, Place
from paths import BINARY
from servers import MySQL, Postgres, Unavailable
from sidecar import Sidecar
from stores import ALL_STORES

SERVERS = {"postgres": Postgres, "mysql": MySQL}
ALL_SERVERS = SERVERS | {"mongodb": MongoDB, "neo4j": Neo4j}


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="add the long runs")


def pytest_sessionstart():
    if not BINARY.exists():
        raise pytest.UsageError(f"{BINARY} is missing: run `make dist` or set ISOQL_BIN")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("full")])
        items[:] = [i for i in items if not i.get_closest_marker("full")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr}"
    return report


class Lab(ExitStack):
    """What the tests share. Each thing starts when first asked for and lasts the whole run."""

    def __init__(self, temp):
        super().__init__()
        self.temp = temp
        self.made = {}
        self.serial = itertools.count()

    def once(self, key, make):
        if key not in self.made:
            self.made[key] = make()
        return self.made[key]

    def folder(self):
        return self.temp.mktemp("files")

    def server(self, make, *options):
        try:
            return self.once((make, *options), lambda: self.enter_context(make(*options)))
        except Unavailable as reason:
            pytest.skip(str(reason))

    def database(self, kind, tls=False):
        """A new, empty database."""
        return self.server(ALL_SERVERS[kind], tls).database(f"db{next(self.serial)}")

    def place(self, storage):
        """A new, empty folder on the named storage."""
        return Place(self.server(STORAGES[storage]), f"place{next(self.serial)}")

    def serve(self, sources, **sections):
        return self.enter_context(Sidecar(sources, **sections))

    def store(self, name):
        """A sidecar over the conformance tables, as the named store holds them."""
        return self.once(("store", name), lambda: self.serve(ALL_STORES[name].sources(self)))


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory) as lab:
        yield lab


@pytest.fixture(params=[True, False], ids=["pushdown", "no-pushdown"])
def pushdown(request):
    return request.param


@pytest.fixture(params=SERVERS)
def kind(request):
    return request.param


@pytest.fixture(params=STORAGES)
def place(request, lab):
    return lab.place(request.param)


@pytest.fixture(scope="session")
def bad_last_row(lab):
    """A file whose `digit` column casts to a number for long enough that a result has begun."""
    path = lab.folder() / "digits.parquet"
    pq.write_table(pa.table({"digit": ["7"] * 2_000_000 + ["seven"]}), path, row_group_size=50_000)
    return path
