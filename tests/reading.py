"""Reads one file source, as the table `t`, through the command line."""

import json
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest

from object_servers import AZURE_KEY
from servers import PASSWORD
from sidecar import ENVIRONMENT, isoql, write_config

EVERYTHING = "SELECT * FROM t"
NO_CLOUD = {k: v for k, v in ENVIRONMENT.items() if not k.startswith(("AWS_", "AZURE_", "SSH_"))}


def on(*storages):
    """Runs a test with `place` on these storages only."""
    return pytest.mark.parametrize("place", storages, indirect=True)


def run(source, sql, *options, command="query", variables=None, **sections):
    """The home folder is empty, so no keys or known hosts are found by chance."""
    with tempfile.TemporaryDirectory() as folder:
        config = write_config(Path(folder), {"t": source}, **sections)
        environment = NO_CLOUD | {"HOME": folder} | (variables or {})
        done = isoql(command, "-c", config, "-q", sql, *options, env=environment)
    assert done.returncode in (0, 1, 2), done.stderr
    assert "panicked" not in done.stderr
    for secret in PASSWORD, AZURE_KEY:
        assert secret not in done.stdout + done.stderr
    return done


def result(source, sql=EVERYTHING, *options, **settings):
    done = run(source, sql, "--format", "json", *options, **settings)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rows(source, sql=EVERYTHING, *options, **settings):
    return result(source, sql, *options, **settings)["rows"]


def typed(source, sql=EVERYTHING):
    """The columns as `name type, …`, and the rows."""
    found = result(source, sql)
    return ", ".join(f"{c['name']} {c['type']}" for c in found["columns"]), found["rows"]


def arrow(source, sql=EVERYTHING):
    with tempfile.NamedTemporaryFile() as output:
        done = run(source, sql, "--format", "arrow", "-o", output.name)
        assert done.returncode == 0, done.stderr
        return pa.ipc.open_stream(Path(output.name).read_bytes()).read_all()


def work(source, sql, *options):
    """What `explain --analyze` says of the query's one request."""
    explained = result(source, sql, "--analyze", *options, command="explain")
    [request] = explained["analysis"]["sources"]
    return request


def assert_refused(source, *words, sql=EVERYTHING, status=(1,), **settings):
    done = run(source, sql, "--format", "json", **settings)
    assert done.returncode in status, done.stdout[:500] + done.stderr
    assert all(word in done.stderr for word in words), done.stderr
    return done.stderr
