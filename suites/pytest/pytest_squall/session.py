"""Puts the parts together, and takes them away again when pytest ends."""

from __future__ import annotations

import argparse
import contextlib
import os
import secrets
import sys
from typing import Any, Callable

import pytest

from . import cluster, options
from .clock import Clock
from .direct import Direct
from .home import Home
from .packing import Packer
from .runs import Runs
from .server import Server
from .summary import Summary
from .verdicts import Verdicts
from .workload import Guard

_SEED_FOR_WORKERS = "SQUALL_PYTEST_SEED"
_LAST_SEED = "squall/seed"


class Session:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        cache = getattr(session.config, "cache", None)
        if cache and session.testsfailed:
            cache.set(_LAST_SEED, self._seed)


def start(config: pytest.Config, given: argparse.Namespace) -> Session:
    binary, seed = options.binary(given), _seed(config, given)
    home = Home(binary)
    config.add_cleanup(home.remove)
    server = Server(binary, [f"--seed={seed}", *options.server_flags(given)], home.path)
    config.add_cleanup(server.end)

    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    home.enter(patch, server.name)
    patch.setenv(_SEED_FOR_WORKERS, str(seed))
    clock, packer, guard = Clock(server), Packer(home.path), Guard(server)
    direct = Direct(server, clock, packer)
    for part in (clock, packer, guard, direct):
        part.install(patch)
    _audit(config, [guard.audit, cluster.audit, clock.audit])

    runs = Runs(given)
    register = config.pluginmanager.register
    register(runs, "squall-runs")
    register(Verdicts(server, seed, runs, direct, guard, packer, patch), "squall-verdicts")
    register(Summary(server, [f"seed {seed}, {runs.describe()}", packer.header]), "squall-summary")
    return Session(seed)


def _seed(config: pytest.Config, given: argparse.Namespace) -> int:
    if given.squall_seed is not None:
        return int(given.squall_seed)
    if "PYTEST_XDIST_WORKER" in os.environ and _SEED_FOR_WORKERS in os.environ:
        return int(os.environ[_SEED_FOR_WORKERS])
    # A failure comes back only under its own seed. config.cache is not there yet, so its file is read.
    if getattr(given, "lf", False) or getattr(given, "failedfirst", False):
        cache = config.rootpath / os.path.expandvars(os.path.expanduser(config.getini("cache_dir")))
        with contextlib.suppress(OSError, ValueError):
            return int((cache / "v" / _LAST_SEED).read_text())
    return secrets.randbelow(10**9)


def _audit(config: pytest.Config, listeners: list[Callable[[str, tuple[Any, ...]], None]]) -> None:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        __tracebackhide__ = True
        # Python raises an event for each open, import and look at a frame, so most must cost little.
        if event.startswith(("socket.", "subprocess.", "os.", "http.")):
            for listener in listeners:
                listener(event, args)

    sys.addaudithook(hook)
    config.add_cleanup(listeners.clear)  # An audit hook cannot be removed.
