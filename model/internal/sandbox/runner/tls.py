"""TLS on a virtual connection encrypts nothing and trusts the peer. The World only learns that it was asked for."""

from __future__ import annotations

import os
import socket
from types import ModuleType
from typing import Any

from . import modules, network

# A larger file of certificates is a public bundle, which takes longer to parse than a whole hook takes to run.
_BUNDLE_SIZE = 100_000


class SecureSocket(socket.socket):
    """Has what HTTP clients ask of ssl.SSLSocket."""

    server_hostname = ""

    def getpeercert(self, binary_form: bool = False) -> object:
        if binary_form:
            return b""
        host = self.server_hostname or self.getpeername()[0]
        kind = "IP Address" if ":" in host or host.replace(".", "").isdigit() else "DNS"
        return {"subject": ((("commonName", host),),), "subjectAltName": ((kind, host),)}

    def do_handshake(self, block: bool = False) -> None:
        """The handshake is not modelled."""

    def selected_alpn_protocol(self) -> None:
        """No protocol is agreed on, so clients speak HTTP/1.1."""

    def version(self) -> str:
        return "TLSv1.3"

    def cipher(self) -> tuple[str, str, int]:
        return "TLS_AES_256_GCM_SHA384", self.version(), 256

    def pending(self) -> int:
        return 0

    def unwrap(self) -> socket.socket:
        return self

    def read(self, size: int = 1024) -> bytes:
        return self.recv(size)

    def write(self, data: bytes) -> int:
        return self.send(data)


def install(ssl: ModuleType) -> None:
    wrap, load = ssl.SSLContext.wrap_socket, ssl.SSLContext.load_verify_locations

    def wrap_socket(context: object, sock: socket.socket, server_side: bool = False, *args: Any, **options: Any) -> Any:
        if server_side:
            return wrap(context, sock, server_side, *args, **options)
        timeout, connection = sock.gettimeout(), network.connections.pop(sock, None)
        secure = SecureSocket(sock.family, sock.type, sock.proto, sock.detach())
        secure.settimeout(timeout)
        secure.server_hostname = options.get("server_hostname") or ""
        if connection is not None:
            network.connections[secure] = connection
        return secure

    def load_verify_locations(
        context: object, cafile: str | None = None, capath: str | None = None, cadata: str | bytes | None = None
    ) -> None:
        if capath or cadata or not cafile or not _is_bundle(cafile):
            load(context, cafile, capath, cadata)

    modules.replace(
        ssl.SSLContext,
        wrap_socket=wrap_socket,
        load_verify_locations=load_verify_locations,
        set_default_verify_paths=lambda _: None,
    )


def _is_bundle(path: str) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) < _BUNDLE_SIZE:
        return False
    with open(path, "rb") as file:
        return b"-----BEGIN CERTIFICATE-----" in file.read(8192)
