"""Virtual time. Waits for real threads and processes keep the real clock: their modules are imported before it goes."""

from __future__ import annotations

import ctypes
import datetime
import gc
import importlib
import selectors
import subprocess
import threading
import time
import types
from typing import Callable

from . import commands, modules, world

_real_sleep, _gmtime, _localtime, _strftime = time.sleep, time.gmtime, time.localtime, time.strftime
_ctime, _asctime = time.ctime, time.asctime
_wait = threading.Event.wait
_select = selectors.DefaultSelector.select

# Each read adds a little, so that a loop that watches the clock ends; after many reads, each adds more.
_TICK, _LONG_TICK, _MANY_READS = 5_000, 1_000_000, 50_000
_reads = 0
_drift = 0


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
    modules.replace(selectors.DefaultSelector, select=_wait_for_files)


def read() -> int:
    """Returns the time in nanoseconds. Only the main thread moves it, since the others run at no fixed point."""
    global _reads, _drift
    if world.in_hook and threading.get_ident() == threading.main_thread().ident:
        _reads += 1
        _drift += _TICK if _reads < _MANY_READS else _LONG_TICK
    return world.now + _drift


def _seconds() -> float:
    return read() / 1e9


def _sleep(seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    # A background thread that sleeps in a loop would race through the World's time.
    if seconds == 0 or threading.current_thread().daemon:
        _real_sleep(seconds)
    else:
        world.call("sleep", min(int(seconds * 1e9), 2**62))


def _alone() -> bool:
    """Reports whether nothing but the World can end a wait. OpenTelemetry's threads have nothing to do."""
    threads = [thread for thread in threading.enumerate() if not thread.name.startswith("Otel")]
    return threads == [threading.current_thread()]


def _wait_for_event(event: threading.Event, timeout: float | None = None) -> bool:
    if timeout is None or timeout <= 0 or event.is_set() or not _alone():
        return _wait(event, timeout)
    _sleep(timeout)
    return event.is_set()


def _wait_for_files(
    selector: selectors.DefaultSelector, timeout: float | None = None
) -> list[tuple[selectors.SelectorKey, int]]:
    """asyncio waits here for its next timer, which is due by the virtual clock."""
    if timeout is None or timeout <= 0 or threading.current_thread().daemon:
        return _select(selector, timeout)
    ready = _select(selector, 0 if _alone() and not commands.started_process else timeout)
    if not ready:
        _sleep(timeout)
    return ready


def _set_class_method(cls: type, name: str, function: Callable[..., object]) -> None:
    """Changes a built-in type itself. A subclass would fail checks of type, as in YAML and pydantic."""
    gc.get_referents(cls.__dict__)[0][name] = classmethod(function)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))
