"""Virtual time. Waits for real threads and processes keep the real clock: their modules are imported before it goes."""

from __future__ import annotations

import ctypes
import datetime
import gc
import importlib
import os
import selectors
import subprocess
import sys
import threading
import time
import types
from typing import Callable

from . import modules, world

_real_sleep, _gmtime, _localtime, _strftime = time.sleep, time.gmtime, time.localtime, time.strftime
_ctime, _asctime = time.ctime, time.asctime
_wait = threading.Event.wait

# Each read adds a little, so that a loop that watches the clock ends; after many reads, each adds more.
_TICK, _LONG_TICK, _MANY_READS = 5_000, 1_000_000, 50_000


class _Drift(threading.local):
    """How far a thread is ahead of the World. Threads run at no fixed point, so none may move another's clock."""

    reads = 0
    nanoseconds = 0


_drift = _Drift()


def install() -> None:
    importlib.import_module("queue")
    modules.replace(subprocess, time=types.SimpleNamespace(**vars(time)))
    for name in ("time", "monotonic", "perf_counter"):
        modules.replace_builtins(time, **{name: _seconds, name + "_ns": lambda: read()})
    modules.replace_builtins(
        time,
        sleep=_sleep,
        clock_gettime=lambda _: _seconds(),
        clock_gettime_ns=lambda _: read(),
        gmtime=lambda at=None: _gmtime(_seconds() if at is None else at),
        localtime=lambda at=None: _localtime(_seconds() if at is None else at),
        ctime=lambda at=None: _ctime(_seconds() if at is None else at),
        asctime=lambda at=None: _asctime(at or _localtime(_seconds())),
        strftime=lambda layout, at=None: _strftime(layout, at or _localtime(_seconds())),
    )
    _set_class_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(_seconds(), tz))
    _set_class_method(
        datetime.datetime,
        "utcnow",
        lambda cls: cls.fromtimestamp(_seconds(), datetime.timezone.utc).replace(tzinfo=None),
    )
    _set_class_method(datetime.date, "today", lambda cls: cls.fromtimestamp(_seconds()))
    modules.replace(threading.Event, wait=_wait_for_event)
    for selector in (selectors.SelectSelector, selectors.PollSelector, selectors.DefaultSelector):
        modules.replace(selector, select=_with_virtual_timeout(selector.select))


def read() -> int:
    """Returns the time in nanoseconds."""
    if world.in_hook:
        _drift.reads += 1
        _drift.nanoseconds += _TICK if _drift.reads < _MANY_READS else _LONG_TICK
    return world.now + _drift.nanoseconds


def _seconds() -> float:
    return read() / 1e9


def _sleep(seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    if seconds == 0 or threading.current_thread().daemon:
        _real_sleep(seconds)
    _pass(seconds)


def _pass(seconds: float) -> None:
    nanoseconds = min(round(seconds * 1e9), 2**62)
    # A background thread that sleeps in a loop would race through the World's time.
    if threading.current_thread().daemon:
        _drift.nanoseconds += nanoseconds
    elif nanoseconds:
        world.call("sleep", nanoseconds)


def _alone() -> bool:
    """Reports whether no other thread can end a wait. OpenTelemetry's have nothing to do."""
    threads = [thread for thread in threading.enumerate() if not thread.name.startswith("Otel")]
    return threads == [threading.current_thread()]


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _wait_for_event(event: threading.Event, timeout: float | None = None) -> bool:
    # OpenTelemetry's threads end only its own waits, such as that for a flush.
    flushing = sys._getframe(1).f_globals.get("__name__", "").startswith("opentelemetry")
    if timeout is None or timeout <= 0 or event.is_set() or flushing or not _alone():
        return _wait(event, timeout)
    _pass(timeout)
    return event.is_set()


def _with_virtual_timeout(select: Callable[..., object]) -> Callable[..., object]:
    """asyncio and others wait in a selector until the virtual clock has reached a deadline."""

    def wait(selector: object, timeout: float | None = None) -> object:
        if timeout is None or timeout <= 0:
            return select(selector, timeout)
        ready = select(selector, 0 if _alone() and not _has_children() else timeout)
        if not ready:
            _pass(timeout)
        return ready

    return wait


def _set_class_method(cls: type, name: str, function: Callable[..., object]) -> None:
    """Changes a built-in type itself. A subclass would fail checks of type, as in YAML and pydantic."""
    gc.get_referents(cls.__dict__)[0][name] = classmethod(function)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))
