"""This process's connection to the World in Go."""

from __future__ import annotations

import _socket
import _thread
import errno
import os

from . import paths, wire

# The World's time at its last reply, in nanoseconds. Modules that are imported before any hook see this first value.
now = 1_700_000_000 * 10**9
# True in a hook's first process and in those that it starts.
in_hook = False

_fd: int | None = None
_first = False
_lock = _thread.RLock()


def attach(fd: int | None) -> None:
    """Enters a hook. Only its first process is given a connection; the others make their own."""
    global _fd, _first, _lock, in_hook
    _fd, _first, _lock, in_hook = fd, fd is not None, _thread.RLock(), True


def is_first() -> bool:
    return _first


def call(*fields: bytes | str | int) -> list[bytes]:
    global now
    with _lock:
        fd = _connection()
        try:
            wire.send(fd, *fields)
            reply = wire.receive(fd)
        except (EOFError, ConnectionError):
            os._exit(1)  # The hook is over, and no more of the charm may run.
        now = int(reply[0])
    return reply[1:]


def tell(*fields: bytes | str | int) -> None:
    """Sends a message that has no answer. Other processes wait all the same, or their messages could change places."""
    if not _first:
        call(*fields)
        return
    with _lock:
        try:
            wire.send(_connection(), *fields)
        except ConnectionError:
            os._exit(1)


def _connection() -> int:
    global _fd
    if not in_hook:
        raise OSError(errno.ENETUNREACH, "no hook is running")
    if _fd is None:
        sock = _socket.socket(_socket.AF_UNIX)
        sock.setblocking(True)
        sock.connect(paths.CALLS)
        _fd = sock.detach()
    return _fd
