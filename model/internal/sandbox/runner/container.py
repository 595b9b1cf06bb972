"""Gives a hook a root of its own. Go writes the unit's files into it, and reads them back."""

from __future__ import annotations

import _socket
import os

from . import linux, paths
from .settings import Hook, Sandbox


class Container:
    """Works out once what every hook's root is made of."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._options = f"size={sandbox['disk']},nr_inodes={sandbox['inodes']},mode=755"
        self._links = sandbox["links"]
        self._shared = [(path, os.path.isdir(path)) for path in (*sandbox["shared"], "/dev", paths.LIB)]
        folders = {paths.TOOLS, paths.SHARED_MEMORY}
        for path in (*self._links, *(path for path, _ in self._shared)):
            folders.update(_parents(path))
        self._folders = sorted(folders)
        with os.scandir(paths.CHARM) as found:
            entries = sorted(found, key=lambda entry: entry.name)
        self._source = [(entry.name, entry.is_dir()) for entry in entries if not entry.is_symlink()]
        self._source_links = [(entry.name, os.readlink(entry.path)) for entry in entries if entry.is_symlink()]

    def enter(self, hook: Hook) -> list[int]:
        """Returns what Go serves: the root, the ends of stdout and stderr, and the listening sockets."""
        linux.unshare(linux.NEW_MOUNTS | linux.NEW_HOSTNAME)
        _socket.sethostname(hook["hostname"][:64])
        os.setpgid(0, 0)  # A signal to a process group crosses PID namespaces.
        self._build(hook)
        os.chroot(paths.NEW_ROOT)
        os.chdir(hook["charm_dir"])
        linux.drop_capabilities()
        os.symlink(hook["charm_dir"], paths.CHARM)
        for tool in hook["tools"]:
            os.symlink(paths.LIB + "/tool", f"{paths.TOOLS}/{tool}")
        served = [os.open("/", os.O_RDONLY), _redirect(1, paths.STDOUT), _redirect(2, paths.STDERR)]
        return served + [_listen(path) for path in (paths.CALLS, *hook["sockets"])]

    def _build(self, hook: Hook) -> None:
        root = paths.NEW_ROOT
        linux.mount_tmpfs(root, self._options)
        folders = {hook["charm_dir"]}
        for path in (hook["charm_dir"], *hook["sockets"]):
            folders.update(_parents(path))
        for folder in sorted(folders.union(self._folders)):
            os.mkdir(root + folder)
        for path, target in self._links.items():
            os.symlink(target, root + path)
        for path, is_folder in self._shared:
            _show(path, root + path, is_folder)
        charm_dir = root + hook["charm_dir"]
        for name, is_folder in self._source:
            _show(f"{paths.CHARM}/{name}", f"{charm_dir}/{name}", is_folder)
        for name, target in self._source_links:
            os.symlink(target, f"{charm_dir}/{name}")


def _parents(path: str) -> list[str]:
    return [path[:at] for at in range(1, len(path)) if path[at] == "/"]


def _show(source: str, target: str, is_folder: bool) -> None:
    if is_folder:
        os.mkdir(target)
    else:
        os.mknod(target)
    linux.bind(source, target)


def _redirect(fd: int, path: str) -> int:
    """The pipe has a name so that /dev/stdout and /dev/stderr work without /proc."""
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    writer = os.open(path, os.O_WRONLY)
    os.dup2(writer, fd)
    os.close(writer)
    return reader


def _listen(path: str) -> int:
    sock = _socket.socket(_socket.AF_UNIX)
    sock.bind(path)
    sock.listen()
    return sock.detach()
