"""Tells whose code has called a patched function, since most of a process must not notice the patch."""

from __future__ import annotations

import functools
import os
from types import FrameType

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_RUNNER = {"_pytest", "pluggy", "xdist", "execnet", "pytest_timeout", "pytest_squall", "coverage", "filelock"}


def is_jubilant(frame: FrameType) -> bool:
    return _package(frame) in ("jubilant", "jubilant_backports")


def is_machinery(frame: FrameType) -> bool:
    """Report whether the code is Python's own or the test runner's."""
    return _package(frame) in _RUNNER or _is_standard(frame.f_code.co_filename)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


@functools.lru_cache(maxsize=None)
def _is_standard(file: str) -> bool:
    inside = file.startswith(_STANDARD_LIBRARY) and "-packages" + os.sep not in file
    return inside or file.startswith("<frozen ")
