"""Finds out which modules can be imported once for all hooks, by importing the charm and watching what each touches.

This interpreter is thrown away. So nothing is left of a module that has to be imported in each hook, not even what it
did to other modules.
"""

from __future__ import annotations

import builtins
import importlib.util
import marshal
import os
import socket
import sys
import threading
import traceback
import types
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from typing import Any, Callable, Iterator, Mapping, Sequence

from . import chance, clock, modules, paths, warm, world
from .settings import Sandbox

_ENTRY = "_squall_entry"
_UNIT_VARIABLES = ("JUJU_", "CHARM_DIR", "KUBERNETES_", "HOSTNAME")
_UNIT_FOLDERS = ("/var/", "/run/", "/charm/", paths.CHARM + "/")
_PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "socket.connect", "sqlite3.connect")


class _Watcher:
    """The charm's own modules may touch nothing that varies. Packages may read the clock, chance and the system."""

    def __init__(self, sandbox: Sandbox) -> None:
        source = [f"{paths.CHARM}/{name}" for name in (*os.listdir(paths.CHARM), "lib", "src")]
        self.constant = tuple(path + "/" for path in (*sandbox["shared"], *sandbox["links"], paths.LIB, *source))
        self.files: dict[str, str] = {}
        self.imports: dict[str, set[str]] = {}
        self.impure: set[str] = set()
        self.failed: set[str] = set()
        self.stack: list[str] = []

    @contextmanager
    def loading(self, name: str, file: str) -> Iterator[None]:
        self.imported(name)
        self.files[name] = file
        self.imports.setdefault(name, set()).add(name.rpartition(".")[0])
        self.stack.append(name)
        chance.forget()
        try:
            yield
        except BaseException:
            self.failed.add(name)
            self.touch(packages_too=False)
            raise
        finally:
            self.stack.pop()

    def imported(self, *names: str) -> None:
        if self.stack:
            self.imports[self.stack[-1]].update(names)

    def touch(self, packages_too: bool) -> None:
        if self.stack and self.files[self.stack[-1]].startswith(
            (paths.CHARM, paths.PACKAGES) if packages_too else paths.CHARM
        ):
            self.impure.add(self.stack[-1])

    def touch_path(self, path: object, writing: bool = False) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        name = os.path.normpath(os.path.join(paths.CHARM, os.fsdecode(path))) + "/"
        if writing:
            self.touch(packages_too=name != os.devnull + "/")
        elif not name.startswith(self.constant) and not (paths.CHARM + "/").startswith(name):
            self.touch(packages_too=name.startswith(_UNIT_FOLDERS))

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            self.touch_path(args[0], writing=bool(args[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event in _PROCESS_EVENTS:
            self.touch(packages_too=True)

    def pure(self) -> list[str]:
        """Returns, in the order of their import, the modules that are pure and import only pure ones."""
        while True:
            more = {name for name, used in self.imports.items() if used & self.impure} - self.impure
            if not more:
                return [name for name in self.files if name not in self.impure | self.failed | {_ENTRY}]
            self.impure |= more


def plan(sandbox: Sandbox) -> bytes:
    """Returns what warm.load takes: the modules to import, and the code of the files that have no bytecode."""
    watcher = _Watcher(sandbox)
    _compile_charm()
    _keep_compiled_code()
    _watch_imports(watcher)
    _watch_touches(watcher)
    entry = types.ModuleType(_ENTRY)
    entry.__file__ = f"{paths.CHARM}/{sandbox['entry']}"
    sys.modules[_ENTRY] = entry
    with suppress(BaseException), watcher.loading(_ENTRY, entry.__file__):
        exec(modules.code_of(entry.__file__), entry.__dict__)
    warm.import_lazy_modules()
    names = watcher.pure()
    warm_files = {watcher.files[name] for name in names} - {entry.__file__}
    code = {path: (path in warm_files, marshal.dumps(code)) for path, code in modules.compiled.items()}
    return marshal.dumps((names, code))


def _compile_charm() -> None:
    for top in ("src", "lib"):
        for folder, _, names in os.walk(f"{paths.CHARM}/{top}"):
            for name in sorted(names):
                if name.endswith(".py"):
                    with suppress(Exception):  # The hook that imports it will say what is wrong.
                        modules.code_of(f"{folder}/{name}")


def _keep_compiled_code() -> None:
    def source_to_code(_loader: object, _data: bytes, path: str, *_args: object, **_options: object) -> types.CodeType:
        return modules.code_of(path)

    modules.replace(SourceFileLoader, source_to_code=source_to_code)


def _watch_imports(watcher: _Watcher) -> None:
    machinery = sys.modules["_frozen_importlib"]
    load, by_name, statement = machinery._load_unlocked, machinery._gcd_import, builtins.__import__

    def watched_load(spec: ModuleSpec) -> object:
        with watcher.loading(spec.name, spec.origin or ""):
            return load(spec)

    def watched_by_name(name: str, package: str | None = None, level: int = 0) -> object:
        watcher.imported(importlib.util.resolve_name("." * level + name, package))
        return by_name(name, package, level)

    def watched_statement(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> object:
        module = statement(name, globals, locals, fromlist, level)
        full = getattr(module, "__name__", name) if level else name
        watcher.imported(full, *(f"{full}.{part}" for part in fromlist or ()))
        return module

    modules.replace(machinery, _load_unlocked=watched_load, _gcd_import=watched_by_name)
    modules.replace(builtins, __import__=watched_statement)


def _watch_touches(watcher: _Watcher) -> None:
    def before(owner: object, names: str, notice: Callable[..., None]) -> None:
        for name in names.split():
            setattr(owner, name, _noticed(getattr(owner, name), notice, is_method=isinstance(owner, type)))

    def variable(_environ: object, key: object, *_: object) -> None:
        if str(key).startswith(_UNIT_VARIABLES):
            watcher.touch(packages_too=True)
        elif not _called_by_package():  # pydantic reads its own settings for each model that the charm defines.
            watcher.touch(packages_too=False)

    def own(*_: object) -> None:
        watcher.touch(packages_too=False)

    def anyone(*_: object) -> None:
        watcher.touch(packages_too=True)

    before(type(os.environ), "__getitem__ __setitem__ __delitem__", variable)
    before(type(os.environ), "__iter__", own)
    before(os, "stat lstat access listdir scandir", lambda path=".", *_: watcher.touch_path(path))
    before(os, "mkdir chmod remove unlink rename symlink chdir", anyone)
    before(os, "getcwd uname", own)
    before(clock, "read", own)
    before(chance, "draw", own)
    before(sys.modules["random"], " ".join(chance.FUNCTIONS), own)
    before(socket, "gethostname getfqdn gethostbyaddr", anyone)
    before(world, "call tell", anyone)
    before(threading.Thread, "start", anyone)
    sys.addaudithook(watcher.audit)


def _called_by_package() -> bool:
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((file for file in files if file.startswith((paths.CHARM, paths.PACKAGES))), "").startswith(
        paths.PACKAGES
    )


def _noticed(function: Callable[..., object], notice: Callable[..., None], is_method: bool) -> object:
    def noticed(*args: object, **options: object) -> object:
        notice(*args)
        return function(*args, **options)

    return noticed if is_method else modules.Builtin(noticed)
