"""A web server for files, and proxies that count bytes and cause faults. All on loopback."""

import re
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import formatdate
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

import trustme


class Background(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler: type[socketserver.BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


@dataclass
class Exchange:
    """A request, and the answer that is about to be sent."""

    method: str
    target: str
    request_headers: Mapping[str, str]
    status: int
    headers: dict[str, str]
    body: bytes
    # The connection is closed after this much of the body, or with `stall` left silent.
    cut_at: int | None = None
    stall: bool = False

    @property
    def is_download(self) -> bool:
        """Whether it carries an object's bytes, and not a listing or an error."""
        return self.method == "GET" and "?" not in self.target and self.status in (200, 206)

    def refuse(self, status: int) -> None:
        self.status, self.headers, self.body = status, {"content-length": "0"}, b""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        server = self.server
        exchange = Exchange(self.command, self.path, self.headers, *server.answer(self))
        with server.lock:
            server.fault(exchange)
            server.exchanges.append(exchange)
        self.send_response_only(exchange.status)
        for name, value in exchange.headers.items():
            self.send_header(name, value)
        self.end_headers()
        body = memoryview(exchange.body)[: 0 if self.command == "HEAD" else exchange.cut_at]
        for start in range(0, len(body), 1 << 16):
            written = self.wfile.write(body[start : start + (1 << 16)])
            with server.lock:
                server.sent += written
        if exchange.stall:
            server.closing.wait()
        if exchange.cut_at is not None or "content-length" not in exchange.headers:
            self.close_connection = True

    do_HEAD = do_GET


class HttpServer(Background):
    """`fault` may change each answer before it is sent. `sent` counts the bytes of bodies."""

    def __init__(self) -> None:
        super().__init__(Handler)
        self.fault: Callable[[Exchange], object] = lambda _: None
        self.exchanges: list[Exchange] = []
        self.sent = 0
        self.lock = threading.Lock()

    @property
    def downloads(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.is_download]


class FileServer(HttpServer):
    """With an `authority`, it speaks TLS as localhost."""

    def __init__(
        self, folder: Path, authority: trustme.CA | None = None, ranges: bool = True
    ) -> None:
        super().__init__()
        self.folder, self.ranges = folder, ranges
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("localhost").configure_cert(context)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def answer(self, request: Handler) -> tuple[int, dict[str, str], bytes]:
        path = self.folder / unquote(urlsplit(request.path).path).lstrip("/")
        if not path.is_file():
            return 404, {"content-length": "0"}, b""
        body, stat = path.read_bytes(), path.stat()
        status, size, etag = 200, len(body), f'"{stat.st_ino}-{stat.st_mtime_ns}"'
        if request.headers.get("If-Match", etag) != etag:
            return 412, {"content-length": "0"}, b""
        headers = {"etag": etag, "last-modified": formatdate(stat.st_mtime, usegmt=True)}
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("Range", ""))
        if self.ranges:
            headers["accept-ranges"] = "bytes"
        if self.ranges and wanted:
            start = int(wanted[1]) if wanted[1] else max(size - int(wanted[2]), 0)
            end = min(int(wanted[2]) + 1, size) if wanted[1] and wanted[2] else size
            if start >= size:
                return 416, {"content-length": "0", "content-range": f"bytes */{size}"}, b""
            status, body = 206, body[start:end]
            headers["content-range"] = f"bytes {start}-{end - 1}/{size}"
        return status, headers | {"content-length": str(len(body))}, body


class HttpProxy(HttpServer):
    """Passes requests on as they are, so their signatures hold."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self.target = port

    def answer(self, request: Handler) -> tuple[int, dict[str, str], bytes]:
        with closing(HTTPConnection("127.0.0.1", self.target)) as connection:
            connection.request(request.command, request.path, headers=dict(request.headers))
            response = connection.getresponse()
            body = response.read()
        headers = {name.lower(): value for name, value in response.getheaders()}
        headers.pop("transfer-encoding", None)
        headers.pop("connection", None)
        return response.status, {"content-length": str(len(body))} | headers, body


class Relayed(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            for end in upstream, self.request:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.forward, args=[upstream], daemon=True).start()
            carried = 0
            with suppress(OSError):
                while (data := upstream.recv(1 << 14)) and self.server.goes_on(carried):
                    self.request.sendall(data)
                    carried += len(data)
            for end in upstream, self.request:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    def forward(self, upstream: socket.socket) -> None:
        with suppress(OSError):
            while data := self.request.recv(1 << 14):
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_WR)


class TcpProxy(Background):
    """Drops a connection once `goes_on` is false for the bytes that the server has sent on it."""

    def __init__(self, port: int, goes_on: Callable[[int], bool]) -> None:
        super().__init__(Relayed)
        self.target, self.goes_on = port, goes_on
