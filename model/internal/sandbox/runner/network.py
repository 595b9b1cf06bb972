"""Connections that lead to the World: sends are kept, and the first read exchanges them for the whole response."""

from __future__ import annotations

import _socket
import errno
import io
import os
import socket
import threading
import weakref
from typing import Any, Callable

from . import modules, names, world

# The Unix sockets that the World listens on.
served: frozenset[str] = frozenset()


class Connection:
    """Has the methods of a socket that differ for a virtual one. Each takes the socket first."""

    def __init__(self, path: str, host: str, port: int, peer: object) -> None:
        self._target = (path, host, port)
        self._peer = peer
        self._request: list[bytes] = []
        self._response: io.BytesIO | None = None
        self._lock = threading.Lock()

    def ask(self, sock: socket.socket, verb: str, *more: bytes) -> list[bytes]:
        code, *rest = world.call(verb, *self._target, int(hasattr(sock, "getpeercert")), *more)
        if int(code) == errno.ETIMEDOUT and sock.gettimeout():
            raise socket.timeout("timed out")
        if int(code):
            raise OSError(int(code), os.strerror(int(code)))
        return rest

    def send(self, sock: socket.socket, data: bytes, flags: int = 0) -> int:
        sent = bytes(memoryview(data))
        if self._response is None:
            self._request.append(sent)
            # From now on select and poll find it readable.
            _socket.socket.shutdown(sock, socket.SHUT_RD)
        return len(sent)

    def sendall(self, sock: socket.socket, data: bytes, flags: int = 0) -> None:
        self.send(sock, data)

    def sendmsg(self, sock: socket.socket, buffers: list[bytes], *_: object) -> int:
        return self.send(sock, b"".join(buffers))

    def sendfile(self, sock: socket.socket, file: io.BufferedReader, offset: int = 0, count: int | None = None) -> int:
        file.seek(offset)
        return self.send(sock, file.read(count))

    def recv(self, sock: socket.socket, size: int, flags: int = 0) -> bytes:
        with self._lock:
            if self._response is None:
                self.send(sock, b"")
                self._response = io.BytesIO()  # This stays if the connection breaks.
                self._response = io.BytesIO(self.ask(sock, "exchange", b"".join(self._request))[0])
            data = self._response.read(size)
            if flags & socket.MSG_PEEK:
                self._response.seek(-len(data), io.SEEK_CUR)
            return data

    def recv_into(self, sock: socket.socket, buffer: bytearray, nbytes: int = 0, flags: int = 0) -> int:
        view = memoryview(buffer).cast("B")
        data = self.recv(sock, nbytes or len(view), flags)
        view[: len(data)] = data
        return len(data)

    def getpeername(self, sock: socket.socket) -> object:
        return self._peer

    def getsockname(self, sock: socket.socket) -> object:
        return "" if self._target[0] else (names.address, 32768)

    def setsockopt(self, sock: socket.socket, *_: object) -> None:
        """TCP's options mean nothing here."""


connections: weakref.WeakKeyDictionary[socket.socket, Connection] = weakref.WeakKeyDictionary()


def install() -> None:
    for name in "send sendall sendmsg sendfile recv recv_into getpeername getsockname setsockopt".split():
        setattr(socket.socket, name, _either(getattr(Connection, name), getattr(socket.socket, name)))
    modules.replace(socket.socket, connect=_connect, connect_ex=_connect_ex)


def _either(virtual: Callable[..., object], real: Callable[..., object]) -> Callable[..., object]:
    def method(sock: socket.socket, *args: object, **options: object) -> object:
        connection = connections.get(sock)
        if connection is None or sock.fileno() < 0:
            return real(sock, *args, **options)
        return virtual(connection, sock, *args, **options)

    return method


def _connect(sock: socket.socket, address: Any) -> None:
    if sock.family == socket.AF_UNIX:
        path = os.fsdecode(address)
        if path not in served and (path.startswith("\0") or os.path.exists(path)):
            _socket.socket.connect(sock, address)  # The hook made this one itself.
            return
        connection = Connection(path, "", 0, path)
    else:
        connection = Connection("", names.name_of(address[0]), address[1], address)
    # A datagram socket connects to anything, and charms use one to learn their own address.
    if sock.type == socket.SOCK_STREAM:
        connection.ask(sock, "connect")
    # The file behind the socket becomes one that is always writable, and is readable once it is shut down.
    idle = _socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    os.dup2(idle.fileno(), sock.fileno(), inheritable=False)
    idle.close()
    connections[sock] = connection


def _connect_ex(sock: socket.socket, address: Any) -> int:
    try:
        _connect(sock, address)
    except socket.gaierror:
        raise
    except OSError as error:
        return error.errno or errno.EAGAIN
    return 0
