"""Stops a test before it sends anything to a simulated address, which on the real network is somebody else's."""

from __future__ import annotations

import os
import re
import socket
from typing import Any

import pytest

from .server import Server

REASON = "talks to the real workload"

_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
_PROXIED = re.compile(rb"(?:CONNECT |[A-Z]+ https?://)([\w.-]+)")
# A child's sockets cannot be watched, so the usual clients are known by name.
_CLIENT = re.compile(r"(?:^|[/\s;|&(])(?:curl|wget|nc|ping|openssl|grpcurl|psql|mysql|mongosh|redis-cli)\s")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+")
_SHELLS = {"sh", "bash", "dash", "timeout", "env", "sudo"}


class Guard:
    def __init__(self, server: Server) -> None:
        self._server = server
        # Why tests were stopped. A test may swallow the skip, so whoever reports it reads this, and empties it.
        self.stops: list[str] = []

    def install(self, patch: pytest.MonkeyPatch) -> None:
        # These look a name up before they raise their audit event.
        for name in ("connect", "connect_ex"):
            patch.setattr(socket.socket, name, self._guarded(getattr(socket.socket, name)))

    def _guarded(self, real: Any) -> Any:
        def connect(connection: socket.socket, address: object) -> Any:
            __tracebackhide__ = True
            self._check_address(address)
            return real(connection, address)

        return connect

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        __tracebackhide__ = True
        if event in _LOOKUPS:
            self._check(args[0])
        elif event in _SENDS:
            self._check_address(args[1])
        elif event == "http.client.send" and isinstance(args[1], bytes):
            target = _PROXIED.match(args[1])
            self._check(target and target[1])
        elif event == "subprocess.Popen":
            self._check_command([os.fsdecode(word) for word in args[1]])
        elif event == "os.system":
            self._check_command(["sh", os.fsdecode(args[0])])

    def _check_command(self, words: list[str]) -> None:
        __tracebackhide__ = True
        line = " ".join(words)
        runs = line if words and os.path.basename(words[0]) in _SHELLS else "".join(words[:1]) + " "
        client = _CLIENT.search(runs)
        # What follows juju or kubectl runs in the simulation.
        if client and not re.search(r"\b(juju|kubectl)\s[^;|&]*$", runs[: client.start() + 1]):
            for host in _HOST.findall(line):
                self._check(host)

    def _check_address(self, address: object) -> None:
        __tracebackhide__ = True
        if isinstance(address, tuple) and address:
            self._check(address[0])

    def _check(self, host: object) -> None:
        __tracebackhide__ = True
        if isinstance(host, bytes):
            host = host.decode(errors="replace")
        if not isinstance(host, str) or host in ("", "localhost", "127.0.0.1", "::1") or self._server.gone:
            return
        owner = self._server.ask("address", host=host.lower().rstrip(".").replace("::ffff:", "")).get("owner")
        if owner:
            self.stops.append(f"{REASON}: {host} is {owner}")
            pytest.skip(self.stops[-1])
