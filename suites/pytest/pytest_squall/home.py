"""The private folder that stands between the tests and a real controller."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
import pathlib
import re
import shutil
import subprocess
import tempfile
from typing import Any

import pytest

_PREFIX = "pytest-squall-"
_SHIMS = ("juju", "kubectl", "charmcraft")


class Home:
    def __init__(self, binary: str) -> None:
        _sweep()
        self.path = pathlib.Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-"))
        self._lock = os.open(self.path, os.O_RDONLY)
        with contextlib.suppress(OSError):  # On a file system with no locks, nobody sweeps either.
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        for folder in ("bin", "juju"):
            (self.path / folder).mkdir()
        for shim in _SHIMS:
            (self.path / "bin" / shim).symlink_to(binary)
        (self.path / "kubeconfig").touch()

    def enter(self, patch: pytest.MonkeyPatch, server: str) -> None:
        patch.setenv("PATH", os.pathsep.join([str(self.path / "bin"), *os.get_exec_path()]))
        patch.setenv("JUJU_DATA", str(self.path / "juju"))
        patch.setenv("KUBECONFIG", str(self.path / "kubeconfig"))
        patch.setenv("SQUALL_SERVER", server)
        # With the last, a client of Kubernetes would take the cluster that the tests run in.
        for name in ("JUJU_MODEL", "JUJU_CONTROLLER", "KUBERNETES_SERVICE_HOST"):
            patch.delenv(name, raising=False)
        self._redirect(patch)

    def _redirect(self, patch: pytest.MonkeyPatch) -> None:
        """Give the shim to a test that goes round PATH, as with /snap/bin/charmcraft."""
        real = subprocess.Popen.__init__

        @functools.wraps(real)
        def start(process: Any, args: Any, *more: Any, **options: Any) -> None:
            __tracebackhide__ = True
            if isinstance(args, (list, tuple)) and args:
                folder, name = os.path.split(os.fsdecode(args[0]))
                if folder and name in _SHIMS:
                    args = [str(self.path / "bin" / name), *args[1:]]
            real(process, args, *more, **options)

        patch.setattr(subprocess.Popen, "__init__", start)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        os.close(self._lock)


def _sweep() -> None:
    """Remove the folders of sessions that were killed together with their servers."""
    for path in pathlib.Path(tempfile.gettempdir()).glob(_PREFIX + "*"):
        owner = re.fullmatch(_PREFIX + r"(\d+)-\w{8}", path.name)
        # The pid covers a folder that is not locked yet, and the lock an owner in another pid namespace.
        if not owner or os.path.exists(f"/proc/{owner[1]}"):
            continue
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(folder).st_uid == os.getuid() and (path / "bin" / "juju").is_symlink():
                shutil.rmtree(path)
