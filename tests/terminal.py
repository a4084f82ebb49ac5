"""Runs the binary on a pseudo-terminal, and shows its screen as a person would see it."""

import fcntl
import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import pyte

from paths import BINARY
from sidecar import ENVIRONMENT

UP, TAB, ENTER, CTRL_C, CTRL_D, CTRL_U = "\x1b[A", "\t", "\r", "\x03", "\x04", "\x15"


class Terminal:
    """`streams` go to `subprocess.Popen`, to take stdin or stdout off the terminal."""

    def __init__(
        self, *arguments: object, variables: Mapping[str, str], width: int = 80, **streams: Any
    ) -> None:
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (200, width))
        self.screen = pyte.Screen(width, 200)
        # A line editor asks where the cursor is.
        self.screen.write_process_input = self.type
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        environment = {k: v for k, v in ENVIRONMENT.items() if k not in ("NO_COLOR", "COLUMNS")}
        self.process = subprocess.Popen(
            [BINARY, *map(str, arguments)],
            env=environment | {"TERM": "xterm-256color"} | dict(variables),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0),
            **({"stdin": slave, "stdout": slave, "stderr": slave} | streams),
        )
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    @property
    def text(self) -> str:
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def is_editing(self) -> bool:
        """Whether a line editor has the keyboard."""
        return not termios.tcgetattr(self.master)[3] & termios.ICANON

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def until(self, condition: Any) -> Any:
        deadline = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < deadline, f"the screen stayed at:\n{self.text}"
            self._read(0.05)
        return found

    def expect(self, pattern: str) -> re.Match[str]:
        return self.until(lambda: re.search(pattern, self.text, re.MULTILINE))

    def exit_status(self) -> int:
        self.until(lambda: self.process.poll() is not None)
        while self._read(0):
            pass
        return self.process.returncode

    def _read(self, seconds: float) -> bool:
        with suppress(OSError):
            if select.select([self.master], [], [], seconds)[0]:
                data = os.read(self.master, 1 << 16)
                self.received += data
                self.stream.feed(data)
                return bool(data)
        return False


class Repl(Terminal):
    def prompt(self) -> None:
        """Waits for a prompt with nothing typed after it."""
        self.until(lambda: self.is_editing and re.fullmatch(r"\S*>", self.line.strip()))

    @property
    def line(self) -> str:
        return self.screen.display[self.screen.cursor.y].rstrip()

    def enter(self, line: str = "") -> str:
        """Types the rest of a statement, and gives what is printed before the next prompt."""
        self.type(line)
        self.until(lambda: self.line.endswith(line[-20:]))
        row = self.screen.cursor.y
        self.type(ENTER)
        self.until(lambda: self.screen.cursor.y > row)
        self.prompt()
        return "\n".join(self.screen.display[row + 1 : self.screen.cursor.y])
