"""Drives the built binary, as a server and as a command.

with Sidecar(file_sources(folder)) as sidecar:
    sidecar.rows("SELECT count(*) FROM orders")
"""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import httpx
import pyarrow as pa
import tomli_w

from paths import BINARY

ARROW = "application/vnd.apache.arrow.stream"
TOKEN = "token-5d20a8f3"
# A zone far from UTC shows up any use of the host's.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "ISOQL_TOKEN"} | {"TZ": "Asia/Kolkata"}

Sources = Mapping[str, Mapping[str, object]]


class Refused(Exception):
    """The sidecar answered with an error status."""

    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"{response.status_code} {response.text}")
        self.response = response
        self.status = response.status_code

    @property
    def diagnostics(self) -> list[dict[str, Any]]:
        return self.response.json()["diagnostics"]


def file_source(path: Path) -> dict[str, object]:
    return {"type": "file", "path": str(path)}


def file_sources(folder: Path) -> dict[str, dict[str, object]]:
    """One source per file, named by its stem."""
    return {path.stem: file_source(path) for path in sorted(folder.iterdir())}


def write_config(folder: Path, sources: Sources, **sections: object) -> Path:
    path = folder / "isoql.toml"
    path.write_text(tomli_w.dumps({"sources": sources, **sections}))
    return path


def isoql(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs one command to its end. `options` go to `subprocess.run`."""
    defaults = {"env": ENVIRONMENT, "input": "", "timeout": 300, "encoding": "utf-8"}
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=False, **(defaults | options))


class Sidecar:
    """`isoql serve` on a free port. `sections` are further tables of the config.

    With `token=None` the token is the one that the sidecar makes up.
    """

    def __init__(self, sources: Sources, token: str | None = TOKEN, **sections: object) -> None:
        self.sources = sources
        self.sections = sections
        self.token = token

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="isoql-")))
            self.config = write_config(self.folder, self.sources, **self.sections)
            self.process = subprocess.Popen(
                [BINARY, "serve", "-c", self.config, "--listen", "127.0.0.1:0"],
                env=ENVIRONMENT | ({"ISOQL_TOKEN": self.token} if self.token else {}),
                stdout=subprocess.PIPE,
                stderr=stack.enter_context((self.folder / "log").open("w")),
                text=True,
            )
            stack.enter_context(self.process)
            stack.callback(self.process.kill)
            self.url = self._announced("listening on ")
            self.token = self.token or self._announced("token: ")
            headers = {"Authorization": f"Bearer {self.token}"}
            client = httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)
            self.http = stack.enter_context(client)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def post(
        self, route: str, sql: str, accept: str = "application/json", **fields: object
    ) -> httpx.Response:
        body = {"sql": sql} | {name: value for name, value in fields.items() if value is not None}
        response = self.http.post(f"/v1/{route}", json=body, headers={"Accept": accept})
        if response.is_error:
            raise Refused(response)
        return response

    def stream(self, sql: str, accept: str = ARROW, **fields: object) -> Any:
        """A context manager for a query's response, with the body still unread."""
        body = {"sql": sql, **fields}
        return self.http.stream("POST", "/v1/query", json=body, headers={"Accept": accept})

    def catalog(self) -> dict[str, Any]:
        return self.http.get("/v1/catalog").raise_for_status().json()

    def validate(self, sql: str) -> dict[str, Any]:
        return self.post("validate", sql).json()

    def explain(self, sql: str, **fields: Any) -> dict[str, Any]:
        return self.post("explain", sql, **fields).json()

    def query(self, sql: str, **fields: Any) -> dict[str, Any]:
        return self.post("query", sql, **fields).json()

    def rows(self, sql: str, **fields: Any) -> list[list[Any]]:
        return self.query(sql, **fields)["rows"]

    def arrow(self, sql: str, **fields: Any) -> pa.Table:
        return pa.ipc.open_stream(self.post("query", sql, ARROW, **fields).content).read_all()

    def _announced(self, prefix: str) -> str:
        watchdog = threading.Timer(60, self.process.kill)
        watchdog.start()
        line = self.process.stdout.readline() if self.process.stdout else ""
        watchdog.cancel()
        if not line.startswith(prefix):
            raise RuntimeError(f"expected {prefix!r} from the sidecar, not {line!r}\n{self.log()}")
        return line.removeprefix(prefix).strip()
