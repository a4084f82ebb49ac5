"""The planner's other hosts: the plain module under wasmtime, and the npm package in Node."""

import json
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import wasmtime

from paths import PACKAGE, ROOT, WASM

# A call that loops runs out of this and traps, where it would otherwise hang the suite.
FUEL = 200_000_000_000


@cache
def compiled():
    config = wasmtime.Config()
    config.consume_fuel = True
    engine = wasmtime.Engine(config)
    return engine, wasmtime.Module.from_file(engine, str(WASM))


class WasmPlanner:
    """One instance of the module. `cost` counts the instructions of its last call."""

    def __init__(self, op, **fields):
        engine, module = compiled()
        self.store = wasmtime.Store(engine)
        self.store.set_fuel(FUEL)
        self.exports = wasmtime.Instance(self.store, module, []).exports(self.store)
        problems = self.call(op, **fields)["diagnostics"]
        assert not errors(problems), problems

    def call(self, op, **fields):
        return self.send(json.dumps({"op": op, **fields}).encode())

    def send(self, request):
        store, memory = self.store, self.exports["memory"]
        store.set_fuel(FUEL)
        start = self.exports["isoql_alloc"](store, len(request))
        memory.write(store, request, start)
        reply = self.exports["isoql_call"](store, start, len(request))
        self.cost = FUEL - store.get_fuel()
        length = int.from_bytes(memory.read(store, reply, reply + 4), "little")
        return json.loads(memory.read(store, reply + 4, reply + 4 + length))


def errors(diagnostics):
    return [diagnostic for diagnostic in diagnostics if diagnostic["severity"] == "error"]


def underlined(sql, span):
    return sql.encode("utf-16-le")[2 * span["start"] : 2 * span["end"]].decode("utf-16-le")


def run_node(program, **arguments):
    """Runs tests/node/PROGRAM in a project that depends on the package: JSON in, JSON out."""
    with tempfile.TemporaryDirectory() as project:
        modules = Path(project, "node_modules")
        modules.mkdir()
        (modules / "isoql").symlink_to(PACKAGE)
        command = ["node", shutil.copy(ROOT / "tests/node" / program, project)]
        return json.loads(subprocess.check_output(command, input=json.dumps(arguments).encode()))
