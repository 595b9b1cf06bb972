"""Prepares an interpreter that a hook has started as python3. Its hook tools stay real processes."""

from __future__ import annotations

import atexit
import json
import os
import site
import sys

from . import failure, paths, shims, world


def add_packages() -> None:
    for name in sorted(os.listdir(paths.PACKAGES), key=int):
        site.addsitedir(f"{paths.PACKAGES}/{name}")


def main() -> None:
    # In a virtual environment, site reads each .pth file twice.
    if world.in_hook:
        return
    world.attach(None)
    shims.install(answer_tools=False)
    hook, process = world.call("hello")
    shims.start(json.loads(hook), int(process))
    atexit.register(_report)
    add_packages()


def _report() -> None:
    error = getattr(sys, "last_value", None)
    if error is not None:
        failure.report(error)
