"""Finishes what bubblewrap began, before any of the charm's code runs. Afterwards nothing here can be written."""

from __future__ import annotations

import os
import resource
import sys

from . import linux, paths
from .settings import Sandbox

# The exit code that tells Go that the kernel refused a namespace.
_UNAVAILABLE = 77
_DEVICES = ("null", "zero", "full", "random", "urandom")


def furnish() -> None:
    """Writes what a hook's other processes need: the hook tool, and a python3 that has the packages and the shims."""
    site = f"{paths.VENV}/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    for folder in (site, os.path.dirname(paths.PYTHON), paths.CHARM, paths.NEW_ROOT, paths.PACKAGES):
        os.makedirs(folder, exist_ok=True)
    for link in (paths.PYTHON, paths.VENV + "/bin/python", paths.LIB + "/python"):
        os.symlink(sys.executable, link)
    load = f"import sys; sys.path.append({paths.LIB!r}); from _squall import %s as m; sys.path.pop(); m.main()\n"
    _write(
        paths.VENV + "/pyvenv.cfg", f"home = {os.path.dirname(sys.executable)}\ninclude-system-site-packages = false\n"
    )
    _write(site + "/squall.pth", load % "fresh")
    _write(paths.LIB + "/tool", f"#!{paths.LIB}/python -IS\n" + load % "tools")
    os.chmod(paths.LIB + "/tool", 0o755)
    for name, target in (("stdin", "null"), ("stdout", paths.STDOUT), ("stderr", paths.STDERR)):
        os.symlink(target, "/dev/" + name)
    os.symlink(paths.SHARED_MEMORY, "/dev/shm")


def seal(sandbox: Sandbox) -> int:
    """Returns a handle on a new PID namespace, in a child process that is the first in it."""
    proc = os.open("/proc", os.O_PATH)
    try:
        _become_root(proc)
        # If Squall runs as root, the charm is the owner of the host's devices and of the settings under /proc.
        linux.mount_tmpfs("/proc", "size=4k")
        for path in ("/proc", "/", *("/dev/" + name for name in _DEVICES)):
            linux.make_read_only(path)
        # Mounts that come from an outer user namespace cannot be undone.
        _become_root(proc)
        linux.unshare(linux.NEW_PIDS)
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(_UNAVAILABLE)
    if os.fork():
        os._exit(1 if os.wait()[1] else 0)
    pids = os.open("self/ns/pid", os.O_RDONLY, dir_fd=proc)
    os.close(proc)
    linux.bound_capabilities()
    _cap(resource.RLIMIT_DATA, sandbox["memory"])
    _cap(resource.RLIMIT_FSIZE, sandbox["disk"])
    _cap(resource.RLIMIT_NPROC, sandbox["processes"])
    _cap(resource.RLIMIT_CORE, 0)
    return pids


def _become_root(proc: int) -> None:
    uid, gid = os.getuid(), os.getgid()
    linux.unshare(linux.NEW_USERS | linux.NEW_MOUNTS)
    for name, text in (("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1")):
        fd = os.open("self/" + name, os.O_WRONLY, dir_fd=proc)
        os.write(fd, text.encode())
        os.close(fd)


def _cap(kind: int, most: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        most = min(most, hard)
    resource.setrlimit(kind, (most, most))


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)
