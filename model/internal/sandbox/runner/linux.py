"""The system calls that the standard library lacks."""

from __future__ import annotations

import _socket
import array
import ctypes
import os

NEW_MOUNTS, NEW_HOSTNAME, NEW_USERS, NEW_PIDS = 0x20000, 0x4000000, 0x10000000, 0x20000000

_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC, _REMOUNT, _BIND, _RECURSIVE = 1, 2, 4, 8, 32, 4096, 16384
_DROP_FROM_BOUNDING_SET = 24
_CAPABILITY_VERSION = 0x20080522
# CHOWN, DAC_OVERRIDE, FOWNER, FSETID and KILL: what makes root the master of its own files and processes.
_KEPT = 0b111011

_libc = ctypes.CDLL(None, use_errno=True)
_unshare, _setns, _mount, _prctl, _capset = _libc.unshare, _libc.setns, _libc.mount, _libc.prctl, _libc.capset
_mount.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_char_p]
_prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
_capability_header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
_capability_sets = (ctypes.c_uint32 * 6)(_KEPT, _KEPT, 0, 0, 0, 0)


def _check(result: int, what: str) -> None:
    if result != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")


def unshare(flags: int) -> None:
    _check(_unshare(flags), "unshare")


def rejoin_pids(namespace: int) -> None:
    _check(_setns(namespace, NEW_PIDS), "setns")


def mount_tmpfs(path: str, options: str) -> None:
    _check(_mount(b"tmpfs", os.fsencode(path), b"tmpfs", _NO_SUID | _NO_DEVICES, options.encode()), "mount " + path)


def bind(source: str, target: str) -> None:
    _check(_mount(os.fsencode(source), os.fsencode(target), None, _BIND | _RECURSIVE, None), "bind " + source)


def make_read_only(path: str) -> None:
    locked = os.statvfs(path).f_flag & (_NO_SUID | _NO_DEVICES | _NO_EXEC)
    _check(_mount(None, os.fsencode(path), None, _REMOUNT | _BIND | _READ_ONLY | locked, None), "remount " + path)


def bound_capabilities() -> None:
    """Keeps any program that is started later from getting back what drop_capabilities drops."""
    for capability in range(64):
        if not _KEPT >> capability & 1 and _prctl(_DROP_FROM_BOUNDING_SET, capability, 0, 0, 0) != 0:
            _check(capability < 32, "prctl")  # Past the last one that the kernel knows, it is no error.
            return


def drop_capabilities() -> None:
    _check(_capset(_capability_header, _capability_sets), "capset")


def send_files(to: int, fds: list[int]) -> None:
    """Sends open files over a socket, and closes them."""
    sock = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, to)
    sock.setblocking(True)
    sock.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, array.array("i", fds))])
    sock.detach()
    for fd in fds:
        os.close(fd)


def receive_files(sock: _socket.socket, count: int) -> list[int]:
    """Returns no files once the other end has closed."""
    _, extra, _, _ = sock.recvmsg(1, _socket.CMSG_SPACE(4 * count), _socket.MSG_CMSG_CLOEXEC)
    return [fd for _, _, data in extra for fd in array.array("i", data)]
