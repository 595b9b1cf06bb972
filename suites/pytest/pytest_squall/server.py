"""The process of `squall juju --serve`, and the requests to it."""

from __future__ import annotations

import contextlib
import json
import os
import pathlib
import secrets
import socket
import struct
import subprocess
import tempfile
from time import monotonic
from typing import Any

import pytest

_PROTOCOL = 1
_SECONDS_TO_END = 10


class Server:
    def __init__(self, binary: str, flags: list[str], home: pathlib.Path) -> None:
        self.name = f"pytest-{secrets.token_hex(8)}"
        # The virtual seconds that the tests have spent, and the real moment when the server last told them.
        self.clock = 0.0
        self.heard = monotonic()
        self.gone = False
        self._log = tempfile.TemporaryFile(dir=home)
        self._logged = 0
        own = ["--serve", f"--server={self.name}", f"--owner={os.getpid()}", f"--remove={home}"]
        try:
            # In a session of its own it outlives Ctrl-C, to serve the teardown, and a kill of the group, to clean up.
            self._process = subprocess.Popen(
                [binary, "juju", *own, *flags],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise pytest.UsageError(f"cannot run {binary}: {error.strerror}") from None
        assert self._process.stdout
        with self._process.stdout as output:
            greeting = output.readline()
        if greeting.strip() != b"ready":
            said = self.news()
            self.end()
            raise pytest.UsageError(f"{binary} juju --serve did not start:\n{said}")

    def ask(self, kind: str, **fields: object) -> dict[str, Any]:
        """Fail the test if Squall itself fails. A test's `except Exception` does not catch that."""
        __tracebackhide__ = True
        try:
            reply = self._exchange({"protocol": _PROTOCOL, "kind": kind, **fields})
        except (OSError, ValueError) as error:
            self.gone = True
            reply = {"error": f"its server does not answer: {error}\n{self.news()}".strip()}
        self.clock, self.heard = max(self.clock, reply.get("clock", 0)), monotonic()
        if reply.get("error"):
            # It may have found a violation, and then failed to save it.
            parts = [reply.get("violation"), reply.get("note"), f"Squall failed: {reply['error']}"]
            pytest.fail("\n".join(filter(None, parts)), pytrace=False)
        return reply

    def _exchange(self, request: dict[str, object]) -> dict[str, Any]:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(None)  # A test may have set a default, and shrinking takes minutes.
            connection.connect(f"\0squall-juju-{os.getuid()}-{self.name}")
            # An abstract socket has no permissions, so anybody could have the name.
            peer = struct.Struct("iII")
            _, uid, _ = peer.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, peer.size))
            if uid != os.getuid():
                raise PermissionError(f"the socket belongs to the user {uid}")
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as replies:
                line = replies.readline()
        if not line:
            raise ConnectionError("it closed the connection")
        reply: dict[str, Any] = json.loads(line)
        return reply

    def news(self) -> str:
        """Return what the server has written to stderr since the last call."""
        log = self._log.fileno()
        text = os.pread(log, os.fstat(log).st_size - self._logged, self._logged)
        self._logged += len(text)
        return text.decode(errors="replace").strip()

    def end(self) -> None:
        self.gone = True
        self._process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        self._process.kill()
        self._process.wait()
        self._log.close()
