"""Virtual time for the tests and their libraries. Python's own modules, pytest and idle threads keep the real one."""

from __future__ import annotations

import math
import sys
import threading
import time
from time import monotonic, sleep
from types import FrameType
from typing import Callable

import pytest

from . import callers
from .server import Server

# A test that goes this long without a word to Squall is waiting for something real. Its deadline must still come.
_SILENT_SECONDS = 2.0


class _Thread(threading.local):
    uses_juju = False
    slept = 0.0


class Clock:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._thread = _Thread()
        self._silence = 0.0
        self._behind = False

    def install(self, patch: pytest.MonkeyPatch) -> None:
        for name in ("time", "monotonic", "perf_counter"):
            patch.setattr(time, name, _Builtin(self._reader(getattr(time, name), float)))
            patch.setattr(time, name + "_ns", _Builtin(self._reader(getattr(time, name + "_ns"), _nanoseconds)))
        patch.setattr(time, "sleep", self._sleep)

    def join(self) -> None:
        """Make this thread's sleeps virtual. Those of a thread that only ticks would run the models on without end."""
        self._thread.uses_juju = True

    def audit(self, event: str, _: tuple[object, ...]) -> None:
        # A child may be one of the shims, whose calls take virtual time.
        if event in ("subprocess.Popen", "os.system", "os.posix_spawn"):
            self._behind = True

    def _is_virtual(self, caller: FrameType) -> bool:
        if self._server.gone or callers.is_machinery(caller):
            return False
        return threading.get_ident() == threading.main_thread().ident or callers.is_jubilant(caller)

    def _reader(self, real: Callable[[], float], unit: Callable[[float], float]) -> Callable[[FrameType], float]:
        start = real()

        def read(caller: FrameType) -> float:
            if self._is_virtual(caller):
                return start + unit(self._elapsed())
            return real() if callers.is_machinery(caller) else real() + unit(self._thread.slept)

        return read

    def _elapsed(self) -> float:
        server = self._server
        silence, before = monotonic() - server.heard, server.clock
        if self._behind or silence > _SILENT_SECONDS:
            self._behind = False
            server.ask("sleep", seconds=0)
            if server.clock == before:
                self._silence += silence
        return server.clock + self._silence

    def _sleep(self, seconds: float, /) -> None:
        __tracebackhide__ = True
        caller = sys._getframe(1)
        joined = self._thread.uses_juju and not self._server.gone and not callers.is_machinery(caller)
        # The real one refuses what is no length of time, and at 0 lets other threads run.
        if not (joined or self._is_virtual(caller)) or not 0 < seconds < math.inf:
            return sleep(seconds)
        self._server.ask("sleep", seconds=float(seconds))
        self._thread.slept += seconds


class _Builtin:
    """Like the function that it replaces, it does not become a method when a class keeps it."""

    def __init__(self, read: Callable[[FrameType], float]) -> None:
        self._read = read

    def __call__(self) -> float:
        return self._read(sys._getframe(0).f_back or sys._getframe(0))


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)
