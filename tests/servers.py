"""Private PostgreSQL and MySQL servers on loopback.

Both have a linguistic collation and a time zone with daylight saving, so that work which is pushed
down without a guard gives other rows.

    with Postgres() as server:
        shop = server.database("shop")
        shop.load("orders", arrow_table, key=["id"], indexes=["customer"])
        sources = {"shop": shop.source()}
"""

import io
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self
from urllib.parse import urlencode

import psycopg
import pyarrow as pa
import pyarrow.csv
import pymysql
import trustme

from paths import CACHE

USER = "tester"
PASSWORD = "pw-7c1e9b40"
TIME_ZONE = "America/New_York"


class Unavailable(Exception):
    """The server's program is not installed."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server(ABC):
    """With `tls`, the server has a certificate for localhost, signed by the authority in `ca`."""

    kind: ClassVar[str]
    program: ClassVar[str]
    admin_database: ClassVar[str]
    kill_signal: ClassVar[signal.Signals]
    types: ClassVar[dict[str, str]]
    # The account to use in place of root.
    account: ClassVar[str | None] = None

    def __init__(self, tls: bool = False) -> None:
        self.tls = tls
        self.port = free_port()
        self.owner = self.account if os.geteuid() == 0 else None
        self.bin = self._find_programs()
        self.folder = Path(tempfile.mkdtemp(prefix=f"isoql-{self.kind}-"))
        self.ca = self.folder / "ca.pem"
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self._write_credentials()
            if self._spawn(self._init_command()).wait():
                raise RuntimeError(self._log())
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        self.process = self._spawn(self._serve_command())
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError, pymysql.OperationalError):
                return self.connect(self.admin_database).close()
            time.sleep(0.1)
        raise RuntimeError(self._log())

    def kill(self) -> None:
        """Ends the server as a crash would. `start` brings it back on the same port."""
        if self.process:
            self.process.send_signal(self.kill_signal)
            self.process.wait()

    def database(self, name: str) -> "Database":
        """Creates an empty database."""
        Database(self, self.admin_database).execute(f"CREATE DATABASE {name}")
        return Database(self, name)

    def column_type(self, arrow: pa.DataType) -> str:
        if pa.types.is_decimal(arrow):
            return f"decimal({arrow.precision},{arrow.scale})"
        return self.types[str(arrow)]

    @abstractmethod
    def connect(self, database: str) -> Any:
        """A DB-API connection that commits each statement."""

    @abstractmethod
    def insert(self, cursor: Any, name: str, table: pa.Table) -> None: ...

    @abstractmethod
    def _init_command(self) -> list[str]: ...

    @abstractmethod
    def _serve_command(self) -> list[str]: ...

    def _find_programs(self) -> Path:
        for found in CACHE / self.kind / "bin" / self.program, shutil.which(self.program):
            # Running it is the test, since the account may be unable to enter the cache.
            with suppress(OSError, subprocess.CalledProcessError):
                if found:
                    subprocess.check_output([found, "--version"], user=self.owner, cwd="/")
                    return Path(found).resolve().parent
        raise Unavailable(f"no {self.program} to run in {CACHE / self.kind / 'bin'} or on PATH")

    def _write_credentials(self) -> None:
        (self.folder / "password").write_text(PASSWORD)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca)
        certificate = authority.issue_cert("localhost")
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        (self.folder / "server.pem").chmod(0o600)
        if self.owner:
            for path in self.folder, *self.folder.iterdir():
                shutil.chown(path, self.owner)

    def _spawn(self, command: list[str]) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, "TZ": TIME_ZONE},
                user=self.owner,
                stdout=log,
                stderr=log,
            )

    def _log(self) -> str:
        return f"{self.program} did not start:\n{(self.folder / 'log').read_text()[-3000:]}"


class Postgres(Server):
    kind = program = admin_database = "postgres"
    account = "nobody"
    # SIGKILL would leave the backends running.
    kill_signal = signal.SIGQUIT
    types: ClassVar = {
        "bool": "boolean",
        "int32": "integer",
        "int64": "bigint",
        "float": "real",
        "double": "double precision",
        "string": "text",
        "date32[day]": "date",
        "timestamp[us]": "timestamp",
        "timestamp[us, tz=UTC]": "timestamptz",
    }

    def connect(self, database: str) -> Any:
        return psycopg.connect(Database(self, database).url(), autocommit=True)

    def insert(self, cursor: Any, name: str, table: pa.Table) -> None:
        with cursor.copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
            for batch in table.to_batches(100_000):
                text = io.BytesIO()
                pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(text.getvalue())
        cursor.execute(f"ANALYZE {name}")

    def _init_command(self) -> list[str]:
        return [
            str(self.bin / "initdb"),
            *["--pgdata=data", "--no-sync", "--encoding=UTF8", "--locale=C"],
            *["--locale-provider=icu", "--icu-locale=en-US"],
            *[f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"],
        ]

    def _serve_command(self) -> list[str]:
        pem = self.folder / "server.pem"
        return [
            *[str(self.bin / "postgres"), "-D", "data", f"--port={self.port}"],
            *["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"],
            f"--timezone={TIME_ZONE}",
            *(["--ssl=on", f"--ssl_cert_file={pem}", f"--ssl_key_file={pem}"] if self.tls else []),
        ]


class MySQL(Server):
    kind = admin_database = "mysql"
    program = "mysqld"
    kill_signal = signal.SIGKILL
    types: ClassVar = {
        "bool": "bit(1)",
        "int32": "int",
        "int64": "bigint",
        "float": "float",
        "double": "double",
        "string": "varchar(255)",
        "date32[day]": "date",
        "timestamp[us]": "datetime(6)",
        "timestamp[us, tz=UTC]": "timestamp(6)",
    }

    def connect(self, database: str) -> Any:
        return pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user=USER,
            password=PASSWORD,
            database=database,
            autocommit=True,
        )

    def insert(self, cursor: Any, name: str, table: pa.Table) -> None:
        cursor.execute("SET time_zone = '+00:00'")
        statement = f"INSERT INTO {name} VALUES ({', '.join(['%s'] * table.num_columns)})"
        for batch in table.to_batches(100_000):
            rows = zip(*(column.to_pylist() for column in batch.columns), strict=True)
            cursor.executemany(statement, list(rows))
        cursor.execute(f"ANALYZE TABLE {name}")

    def _init_command(self) -> list[str]:
        script = self.folder / "init.sql"
        script.write_text(
            f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {USER};\n"
        )
        return [*self._mysqld(), "--initialize", f"--init-file={script}"]

    def _serve_command(self) -> list[str]:
        pem = self.folder / "server.pem"
        return [
            *self._mysqld(),
            *[f"--port={self.port}", "--bind-address=127.0.0.1", "--mysqlx=OFF"],
            f"--socket={self.folder / 'socket'}",
            *([f"--ssl-cert={pem}", f"--ssl-key={pem}"] if self.tls else ["--tls-version="]),
        ]

    def _mysqld(self) -> list[str]:
        return [
            *[str(self.bin / "mysqld"), "--no-defaults", f"--datadir={self.folder / 'data'}"],
            *["--skip-log-bin", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF"],
            *(["--user=root"] if os.geteuid() == 0 else []),
        ]


@dataclass(frozen=True)
class Database:
    server: Server
    name: str

    def url(self, options: dict[str, object] | None = None, host: str = "127.0.0.1") -> str:
        query = f"?{urlencode(options, safe='/')}" if options else ""
        address = f"{host}:{self.server.port}"
        return f"{self.server.kind}://{USER}:{PASSWORD}@{address}/{self.name}{query}"

    def source(self, **settings: object) -> dict[str, object]:
        """This database as a `[sources.NAME]` table of the config."""
        return {"type": self.server.kind, "url": self.url(), **settings}

    def execute(self, *statements: str) -> list[tuple[Any, ...]]:
        """Runs the statements on one connection and gives the rows of the last."""
        with closing(self.server.connect(self.name)) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def load(
        self, name: str, table: pa.Table, key: Sequence[str] = (), indexes: Sequence[str] = ()
    ) -> None:
        """Creates and fills a table, with a primary key and one index per column named."""
        parts = [
            f"{field.name} {self.server.column_type(field.type)}"
            + ("" if field.nullable else " NOT NULL")
            for field in table.schema
        ]
        parts += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
        with closing(self.server.connect(self.name)) as connection, connection.cursor() as cursor:
            cursor.execute(f"CREATE TABLE {name} ({', '.join(parts)})")
            self.server.insert(cursor, name, table)
            for column in indexes:
                cursor.execute(f"CREATE INDEX {name}_{column} ON {name} ({column})")
