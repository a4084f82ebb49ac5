"""Private MongoDB and Neo4j servers on loopback, with passwords and New York's time zone.

with MongoDB() as server:
    shop = server.database("shop")
    shop.load("orders", arrow_table, key=["id"], indexes=["customer"])
    sources = shop.sources()
"""

import shutil
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlencode

import neo4j
import pyarrow as pa
import pyarrow.compute as pc
import pymongo
from bson import Decimal128, Int64, json_util
from cryptography.hazmat.primitives import serialization
from neo4j.exceptions import DriverError, Neo4jError
from pymongo.errors import PyMongoError

from paths import CACHE
from servers import PASSWORD, USER, Server, Unavailable
from values import arrow_type_name

DECIMAL128_DIGITS = 34


class DocumentServer(Server):
    """With `tls`, the server takes TLS and plain connections on its one port."""

    kill_signal = signal.SIGKILL
    has_user = False

    def start(self) -> None:
        self.process = self._spawn(self._serve_command())
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(PyMongoError, DriverError, Neo4jError):
                if not self.has_user:
                    self._create_user()
                    self.has_user = True
                return self._ping()
            time.sleep(0.2)
        raise RuntimeError(self._log())

    def address(self, options: Mapping[str, object] | None, host: str, path: str) -> str:
        query = f"?{urlencode(options, safe='/')}" if options else ""
        return f"{USER}:{PASSWORD}@{host}:{self.port}{path}{query}"

    def _create_user(self) -> None:
        raise NotImplementedError

    def _ping(self) -> None:
        raise NotImplementedError

    def _init_command(self) -> list[str]:
        return ["mkdir", "data"]


class MongoDB(DocumentServer):
    kind = "mongodb"
    program = "mongod"
    cache_gigabytes: ClassVar = 0.25

    def __exit__(self, *_: object) -> None:
        self.client.close()
        super().__exit__()

    @cached_property
    def client(self) -> pymongo.MongoClient[Any]:
        url = f"mongodb://{self.address(None, '127.0.0.1', '')}"
        return pymongo.MongoClient(url, serverSelectionTimeoutMS=5000, tz_aware=True)

    def connect(self, database: str) -> Any:
        return self.client[database]

    def database(self, name: str) -> Any:
        return Collections(self, name)

    def insert(self, cursor: Any, name: str, table: pa.Table) -> None:
        """Every other row leaves its NULLs out: a missing field is the other way to be NULL."""
        for batch in table.to_batches(20_000):
            rows = zip(*map(as_bson, batch.columns), strict=True)
            cursor[name].insert_many(
                {
                    k: v
                    for k, v in zip(table.column_names, row, strict=True)
                    if at % 2 == 0 or v is not None
                }
                for at, row in enumerate(rows)
            )

    def _create_user(self) -> None:
        with pymongo.MongoClient("127.0.0.1", self.port, serverSelectionTimeoutMS=1000) as first:
            first.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])

    def _ping(self) -> None:
        self.client.admin.command("ping")

    def _serve_command(self) -> list[str]:
        tls = [
            *["--tlsMode=allowTLS", "--tlsCertificateKeyFile=server.pem", "--tlsCAFile=ca.pem"],
            "--tlsAllowConnectionsWithoutCertificates",
        ]
        return [
            *[str(self.bin / "mongod"), "--dbpath=data", "--auth", "--nounixsocket"],
            *["--bind_ip=127.0.0.1", f"--port={self.port}"],
            f"--wiredTigerCacheSizeGB={self.cache_gigabytes}",
            "--setParameter=diagnosticDataCollectionEnabled=false",
            *(tls if self.tls else []),
        ]


def needs_text(column: Any) -> bool:
    """Whether BSON's own type for the column would lose digits of its values."""
    if pa.types.is_timestamp(column.type):
        return bool(pc.max(pc.call_function("microsecond", [column])).as_py())
    return pa.types.is_decimal(column.type) and column.type.precision > DECIMAL128_DIGITS


def as_text(column: Any) -> list[Any]:
    def write(value: Any) -> str:
        return value.isoformat() if hasattr(value, "isoformat") else f"{value:f}"

    return [value if value is None else write(value) for value in column.to_pylist()]


def as_bson(column: Any) -> list[Any]:
    if needs_text(column):
        return as_text(column)
    if pa.types.is_date(column.type):
        return column.cast(pa.timestamp("ms")).to_pylist()
    if pa.types.is_decimal(column.type) or column.type == pa.int64():
        wrap = Int64 if column.type == pa.int64() else Decimal128
        return [value if value is None else wrap(value) for value in column.to_pylist()]
    return column.to_pylist()


def declared_types(table: pa.Table, inferred: Sequence[str]) -> dict[str, str]:
    names = {column.name: arrow_type_name(column.type) for column in table.schema}
    return {column: name for column, name in names.items() if name not in inferred}


@dataclass(frozen=True)
class Collections:
    """A MongoDB database. `db` is the driver's handle on it."""

    server: MongoDB
    name: str
    declared: dict[str, str] = field(default_factory=dict)

    @property
    def db(self) -> Any:
        return self.server.connect(self.name)

    def url(self, options: Mapping[str, object] | None = None, host: str = "127.0.0.1") -> str:
        options = {"authSource": "admin", **(options or {})}
        return f"mongodb://{self.server.address(options, host, f'/{self.name}')}"

    def source(self, **settings: object) -> dict[str, object]:
        return {"type": "mongodb", "url": self.url(), **settings}

    def sources(self, **settings: object) -> dict[str, dict[str, object]]:
        """What gives the loaded tables their names and types."""
        return {"mongodb": self.source(columns=self.declared, **settings)}

    def execute(self, *commands: str) -> None:
        """Runs commands that are written in Extended JSON."""
        for command in commands:
            self.db.command(json_util.loads(command))

    def load(
        self, name: str, table: pa.Table, key: Sequence[str] = (), indexes: Sequence[str] = ()
    ) -> None:
        self.server.insert(self.db, name, table)
        models = [pymongo.IndexModel(list(key), unique=True)] if key else []
        if models := models + [pymongo.IndexModel(column) for column in indexes]:
            self.db[name].create_indexes(models)
        declared = declared_types(table, ["boolean", "int64", "float64", "text"])
        self.declared.update({f"{name}.{column}": type_ for column, type_ in declared.items()})


class Neo4j(DocumentServer):
    """It is slow to start, so one server does for every test, and always offers TLS."""

    kind = "neo4j"
    program = "java"
    # These suit a short run: the server starts sooner and leaves a core free.
    java_options: ClassVar = [
        "-Xmx768m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Xverify:none",
    ]
    page_cache: ClassVar = "128m"

    def __exit__(self, *_: object) -> None:
        self.driver.close()
        super().__exit__()

    @cached_property
    def driver(self) -> neo4j.Driver:
        return self._driver(USER, PASSWORD)

    def connect(self, database: str) -> Any:
        return self.driver.session(database=database)

    def database(self, name: str) -> Any:
        return Graph(self, name)

    def insert(self, cursor: Any, name: str, table: pa.Table) -> None:
        """Neo4j has no decimals, so they are stored as text."""
        for batch in table.to_batches(10_000):
            columns = [
                as_text(column) if pa.types.is_decimal(column.type) else column.to_pylist()
                for column in batch.columns
            ]
            rows = [
                dict(zip(table.column_names, row, strict=True))
                for row in zip(*columns, strict=True)
            ]
            cursor.run(f"UNWIND $rows AS row CREATE (n:{name}) SET n = row", rows=rows).consume()

    def _driver(self, user: str, password: str) -> neo4j.Driver:
        return neo4j.GraphDatabase.driver(
            f"bolt://127.0.0.1:{self.port}",
            auth=(user, password),
            telemetry_disabled=True,
            notifications_min_severity="OFF",
            liveness_check_timeout=1,
        )

    def _create_user(self) -> None:
        with self._driver("neo4j", "neo4j") as first, first.session(database="system") as session:
            session.run(
                "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new", new=PASSWORD
            ).consume()
        with self._driver("neo4j", PASSWORD) as first, first.session(database="system") as session:
            create = "CREATE USER $name SET PASSWORD $new CHANGE NOT REQUIRED"
            session.run(create, name=USER, new=PASSWORD).consume()

    def _ping(self) -> None:
        Graph(self, "").run("RETURN 1")

    def _find_programs(self) -> Path:
        java = shutil.which("java")
        if not java or not (CACHE / "neo4j/lib").is_dir():
            raise Unavailable(f"no java on PATH, or no Neo4j in {CACHE / 'neo4j/lib'}")
        return Path(java).parent

    def _serve_command(self) -> list[str]:
        settings = {
            "server.bolt.listen_address": f"127.0.0.1:{self.port}",
            "server.bolt.advertised_address": f"localhost:{self.port}",
            "server.bolt.tls_level": "OPTIONAL",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": self.page_cache,
            "db.temporal.timezone": "America/New_York",
            "db.tx_log.preallocate": "false",
            "dbms.usage_report.enabled": "false",
            "dbms.security.auth_enabled": "true",
            "dbms.security.auth_max_failed_attempts": "0",
            "dbms.ssl.policy.bolt.enabled": "true",
            "dbms.ssl.policy.bolt.base_directory": self.folder,
            "dbms.ssl.policy.bolt.private_key": "server.key",
            "dbms.ssl.policy.bolt.public_certificate": "server.crt",
        }
        (self.folder / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        return [
            *[str(self.bin / "java"), *self.java_options, "-cp", str(CACHE / "neo4j/lib/*")],
            *[f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "sun.nio.ch")],
            *["org.neo4j.server.CommunityEntryPoint", "--console-mode"],
            *[f"--home-dir={self.folder}", f"--config-dir={self.folder}"],
        ]

    def _write_credentials(self) -> None:
        """Neo4j wants the certificate and the key apart, and the key in PKCS #8."""
        super()._write_credentials()
        both = (self.folder / "server.pem").read_bytes()
        (self.folder / "server.crt").write_bytes(both[both.index(b"-----BEGIN CERTIFICATE") :])
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        key = serialization.load_pem_private_key(both, None)
        (self.folder / "server.key").write_bytes(
            key.private_bytes(*form, serialization.NoEncryption())
        )


@dataclass(frozen=True)
class Graph:
    """The Community edition has one database, so a graph is the labels that start with its name."""

    server: Neo4j
    name: str
    tables: dict[str, dict[str, object]] = field(default_factory=dict)

    def url(
        self,
        options: Mapping[str, object] | None = None,
        host: str = "127.0.0.1",
        scheme: str = "bolt",
    ) -> str:
        return f"{scheme}://{self.server.address(options, host, '')}"

    def source(self, **settings: object) -> dict[str, object]:
        return {"type": "neo4j", "url": self.url(), **settings}

    def sources(self, **settings: object) -> dict[str, dict[str, object]]:
        """What gives the loaded tables their names and types."""
        return {name: source | settings for name, source in self.tables.items()}

    def label(self, name: str) -> str:
        return f"{self.name}_{name}"

    def run(self, statement: str, **parameters: Any) -> list[list[Any]]:
        with self.server.connect("neo4j") as session:
            return session.run(statement, parameters).values()

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.run(statement)

    def load(
        self, name: str, table: pa.Table, key: Sequence[str] = (), indexes: Sequence[str] = ()
    ) -> None:
        label = self.label(name)
        with self.server.connect("neo4j") as session:
            self.server.insert(session, label, table)
            with session.begin_transaction() as transaction:
                for column in *key, *indexes:
                    transaction.run(f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON n.{column}")
        self.run("CALL db.awaitIndexes()")
        inferred = ["boolean", "int64", "float64", "text", "date", "timestamp", "timestamptz"]
        self.tables[name] = self.source(table=label, columns=declared_types(table, inferred))
