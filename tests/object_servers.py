"""Private MinIO, Azurite, OpenSSH and web servers on loopback, and the local disk beside them.

with MinIO() as server:
    place = Place(server, "trial")
    place.put("pets.csv", text)
    sources = {"pets": place.source("pets.csv")}
"""

import base64
import io
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self
from urllib.parse import quote

import httpx
import minio
from azure.storage.blob import BlobServiceClient

from http_servers import FileServer
from paths import CACHE
from servers import PASSWORD, USER, Unavailable, free_port

BUCKET = "lake"
AZURE_KEY = base64.b64encode(f"{PASSWORD}-of-the-account".encode()).decode()


class Storage(ExitStack, ABC):
    port = 0

    def __enter__(self) -> Self:
        try:
            self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="isoql-")))
            self.files = self.folder / "files"
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def settings(self, key: str, port: int) -> dict[str, Any]:
        """The keys of a file source that reads `key`, from this server or a proxy at `port`."""

    def put(self, key: str, data: bytes) -> None:
        """Replaces the file in one step, as an object store does."""
        (self.files / key).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "draft").write_bytes(data)
        (self.folder / "draft").replace(self.files / key)

    def delete(self, key: str) -> None:
        (self.files / key).unlink()


class Disk(Storage):
    def start(self) -> None:
        self.files.mkdir()

    def settings(self, key: str, port: int) -> dict[str, Any]:
        return {"path": str(self.files / key)}


class Web(Storage):
    def start(self) -> None:
        self.port = self.enter_context(FileServer(self.files)).port

    def settings(self, key: str, port: int) -> dict[str, Any]:
        return {"path": f"http://127.0.0.1:{port}/{quote(key)}"}


class Daemon(Storage):
    package: ClassVar[str]
    program: ClassVar[str]

    def find_program(self) -> Path:
        folders = f"{CACHE / self.package / 'bin'}{os.pathsep}{os.environ['PATH']}"
        if found := shutil.which(self.program, path=folders):
            return Path(found)
        raise Unavailable(f"no {self.program} in {CACHE / self.package / 'bin'} or on PATH")

    def spawn(self, *command: object, user: str | None = None, **variables: str) -> None:
        """Starts the server, and waits until it listens."""
        log = self.folder / "log"
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **variables},
            user=user,
            stdout=self.enter_context(log.open("ab")),
            stderr=subprocess.STDOUT,
        )
        self.enter_context(process)
        self.callback(process.kill)
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        raise RuntimeError(f"{self.program} did not start:\n{log.read_text()[-3000:]}")


class MinIO(Daemon):
    package = program = "minio"

    def start(self) -> None:
        self.port = free_port()
        address = f"127.0.0.1:{self.port}"
        self.spawn(
            *[self.find_program(), "server", "--quiet", "--address", address, self.files],
            MINIO_ROOT_USER=USER,
            MINIO_ROOT_PASSWORD=PASSWORD,
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
        )
        # It listens before it is ready, and then asks clients to come back in a minute.
        health, deadline = f"http://{address}/minio/health/cluster", time.monotonic() + 120
        while httpx.get(health, timeout=60, trust_env=False).is_error:
            if time.monotonic() > deadline:
                raise RuntimeError("minio did not become ready")
            time.sleep(0.1)
        self.client = minio.Minio(
            address, access_key=USER, secret_key=PASSWORD, secure=False, region="us-east-1"
        )
        self.client.make_bucket(BUCKET)

    def settings(self, key: str, port: int) -> dict[str, Any]:
        keys = {"access_key_id": USER, "secret_access_key": PASSWORD}
        s3 = {"endpoint": f"http://127.0.0.1:{port}", "region": "us-east-1", **keys}
        return {"path": f"s3://{BUCKET}/{key}", "s3": s3}

    def put(self, key: str, data: bytes) -> None:
        self.client.put_object(BUCKET, key, io.BytesIO(data), len(data), part_size=1 << 30)

    def delete(self, key: str) -> None:
        self.client.remove_object(BUCKET, key)


class Azurite(Daemon):
    package = "azurite"
    program = "azurite-blob"

    def start(self) -> None:
        self.port = free_port()
        self.spawn(
            *[self.find_program(), "--blobHost", "127.0.0.1", "--blobPort", self.port, "--silent"],
            *["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"],
            AZURITE_ACCOUNTS=f"{USER}:{AZURE_KEY}",
        )
        self.endpoint = f"http://127.0.0.1:{self.port}/{USER}"
        self.connection_string = (
            f"DefaultEndpointsProtocol=http;AccountName={USER};AccountKey={AZURE_KEY};"
            f"BlobEndpoint={self.endpoint};"
        )
        self.client = BlobServiceClient.from_connection_string(self.connection_string)
        self.container = self.enter_context(self.client).create_container(BUCKET)

    def settings(self, key: str, port: int) -> dict[str, Any]:
        azure = {"account": USER, "key": AZURE_KEY, "endpoint": f"http://127.0.0.1:{port}/{USER}"}
        return {"path": f"az://{BUCKET}/{key}", "azure": azure}

    def put(self, key: str, data: bytes) -> None:
        self.container.upload_blob(key, data, overwrite=True)

    def delete(self, key: str) -> None:
        self.container.delete_blob(key)


class OpenSSH(Daemon):
    """Accepts the keys `ed25519`, `rsa` and `locked`, whose passphrase is PASSWORD."""

    package = "openssh"
    program = "sshd"

    def start(self) -> None:
        self.port = free_port()
        self.bin = self.find_program().parent
        # As root it would need an account and a folder of its own on the machine.
        # The usual choice, `nobody`, cannot log in where systemd runs.
        owner = "daemon" if os.geteuid() == 0 else None
        self.user = owner or pwd.getpwuid(os.geteuid()).pw_name
        self.host_key = self.make_key("host")
        accepted = [
            self.make_key("ed25519"),
            self.make_key("rsa", "-t", "rsa", "-b", "2048"),
            self.make_key("locked", "-a", "1", "-N", PASSWORD),
        ]
        (self.folder / "authorized_keys").write_text("\n".join(accepted) + "\n")
        program, options = self._reachable_program() if owner else (self.bin / "sshd", {})
        options |= {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.folder / "host",
            "AuthorizedKeysFile": self.folder / "authorized_keys",
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "Subsystem": "sftp internal-sftp",
        }
        # The tests of refused logins would otherwise get loopback shut out.
        if b"PerSourcePenalties" in program.read_bytes():
            options["PerSourcePenalties"] = "no"
        config = self.folder / "config"
        config.write_text("".join(f"{key} {value}\n" for key, value in options.items()))
        if owner:
            for path in self.folder, self.folder / "host":
                shutil.chown(path, owner)
        self.spawn(program, "-D", "-e", "-f", config, user=owner)

    def make_key(self, name: str, *options: str) -> str:
        """Writes a private key under that name, and gives the public one."""
        self.keygen("-t", "ed25519", "-N", "", "-C", "", *options, "-f", self.folder / name)
        return (self.folder / f"{name}.pub").read_text().strip()

    def keygen(self, *arguments: object) -> None:
        program = shutil.which("ssh-keygen", path=self.bin) or "ssh-keygen"
        subprocess.run([program, "-q", *map(str, arguments)], check=True, capture_output=True)

    def settings(self, key: str, port: int) -> dict[str, Any]:
        return {
            "path": f"sftp://{self.user}@127.0.0.1:{port}{self.files / key}",
            "sftp": {"key_file": str(self.folder / "ed25519"), "host_key": self.host_key},
        }

    def _reachable_program(self) -> tuple[Path, dict[str, object]]:
        """Another account cannot enter root's cache, so it runs a copy."""
        if not self.bin.is_relative_to(CACHE):
            return self.bin / "sshd", {}
        for part in "bin", "lib", "libexec":
            shutil.copytree(self.bin.parent / part, self.folder / part, symlinks=True)
        helpers = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}
        paths = {key: self.folder / "libexec" / name for key, name in helpers.items()}
        return self.folder / "bin/sshd", {key: path for key, path in paths.items() if path.exists()}


STORAGES = {"local": Disk, "s3": MinIO, "azure": Azurite, "sftp": OpenSSH, "http": Web}


@dataclass(frozen=True)
class Place:
    """A folder of one test's own, on any storage."""

    server: Storage
    prefix: str
    proxy_port: int | None = None

    def put(self, name: str, data: bytes | str) -> None:
        self.server.put(f"{self.prefix}/{name}", data.encode() if isinstance(data, str) else data)

    def delete(self, name: str) -> None:
        self.server.delete(f"{self.prefix}/{name}")

    def upload(self, folder: Path, name: str = "") -> None:
        """Copies a folder, to its own name unless another is given."""
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{name or folder.name}/{path.relative_to(folder)}", path.read_bytes())

    def through(self, port: int) -> "Place":
        return replace(self, proxy_port=port)

    def source(self, name: str, **settings: object) -> dict[str, Any]:
        """A file, folder or glob here, as a `[sources.NAME]` table of the config."""
        reach = self.server.settings(f"{self.prefix}/{name}", self.proxy_port or self.server.port)
        return {"type": "file", **reach, **settings}
