"""Takes jubilant's commands straight to the server, whatever its cli_binary. A process for each poll is too slow."""

from __future__ import annotations

import base64
import functools
import os
import subprocess
import sys
from typing import Any

import pytest

from . import callers
from .clock import Clock
from .packing import Packer
from .server import Server


class Direct:
    def __init__(self, server: Server, clock: Clock, packer: Packer) -> None:
        self._server, self._clock, self._packer = server, clock, packer
        # What the commands have needed that Squall does not model. Whoever reports it empties the list.
        self.lacks: list[str] = []
        self.models_added = 0

    def install(self, patch: pytest.MonkeyPatch) -> None:
        real = subprocess.run

        @functools.wraps(real)
        def run(*args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            return (self._run if callers.is_jubilant(sys._getframe(1)) else real)(*args, **options)

        patch.setattr(subprocess, "run", run)

    def _run(
        self, args: list[str], *, input: str | None = None, timeout: float | None = None, check: bool = False, **_: Any
    ) -> subprocess.CompletedProcess[str]:
        """Do as subprocess.run does for jubilant, which always captures the output as UTF-8."""
        __tracebackhide__ = True
        self._clock.join()
        words = self._packer.in_command([os.fsdecode(word) for word in args[1:]])
        stdin = base64.b64encode((input or "").encode()).decode()
        start = self._server.clock
        reply = self._server.ask("juju", args=words, dir=os.getcwd(), stdin=stdin)
        stdout, stderr = (base64.b64decode(reply.get(name) or "").decode() for name in ("stdout", "stderr"))
        if reply.get("lack"):
            self.lacks.append(reply["lack"])
        if words[:1] == ["add-model"]:
            self.models_added += 1
        if timeout is not None and self._server.clock - start > timeout:
            raise subprocess.TimeoutExpired(args, timeout, stdout, stderr)
        done = subprocess.CompletedProcess(args, reply.get("code", 0), stdout, stderr)
        if check:
            done.check_returncode()
        return done
