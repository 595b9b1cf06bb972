"""How modules are found and loaded: dispatch's search path, a cache of code, and patches that follow an import."""

from __future__ import annotations

import os
import site
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Callable

from . import paths

# Code by file name. The folders are read-only, so Python's own cache cannot be written.
compiled: dict[str, CodeType] = {}

_patches: dict[str, Callable[[ModuleType], None]] = {}
_get_code = SourceFileLoader.get_code
_exec_module = SourceFileLoader.exec_module


def act_as_dispatch(entry: str) -> None:
    """Makes this interpreter, which was started without site, look like one that dispatch has started."""
    own = dict.fromkeys(f"{paths.CHARM}/{name}".rstrip("/") for name in (os.path.dirname(entry), "lib", "src"))
    sys.path[:] = [*own, *(path for path in sys.path if path not in ("", paths.LIB))]
    sys.executable = paths.PYTHON
    site.setquit()
    setattr(SourceFileLoader, "get_code", _cached_code)


def code_of(path: str) -> CodeType:
    if path not in compiled:
        with open(path, "rb") as file:
            compiled[path] = compile(file.read(), path, "exec", dont_inherit=True)
    return compiled[path]


def _cached_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    return compiled.get(loader.path) or _get_code(loader, name)


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    _patches[name] = patch
    setattr(SourceFileLoader, "exec_module", _exec_and_patch)


def _exec_and_patch(loader: SourceFileLoader, module: ModuleType) -> None:
    _exec_module(loader, module)
    if loader.name in _patches:
        _patches[loader.name](module)


class Builtin:
    """Stands in for a built-in function, which unlike a Python one does not become a method when a class holds it."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self.__name__ = self.__qualname__ = function.__name__

    def __call__(self, *args: object, **options: object) -> object:
        return self._function(*args, **options)


def replace_builtins(module: ModuleType, **functions: Callable[..., object]) -> None:
    replace(module, **{name: Builtin(function) for name, function in functions.items()})


def replace(owner: object, **attributes: object) -> None:
    for name, value in attributes.items():
        setattr(owner, name, value)
