"""One hook, in its first process, from the fork to the exit."""

from __future__ import annotations

import atexit
import gc
import io
import json
import os
import signal
import subprocess
import sys
import threading
import types
from contextlib import suppress
from typing import NoReturn

from . import failure, linux, modules, paths, shims, wire, world
from .container import Container
from .settings import Hook, Sandbox

_FILE_TYPES = frozenset((io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom))


def run(sandbox: Sandbox, container: Container, channel: int) -> NoReturn:
    hook: Hook = json.loads(wire.receive(channel)[0])
    linux.send_files(channel, container.enter(hook))
    world.attach(channel)
    os.environ.update(hook["env"])
    shims.start(hook, process=0)
    world.now = int(wire.receive(channel)[0])  # By now Go has written the unit's files.

    # The collector starts from nothing, so that it runs at the same points whatever the zygote did before.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    if hook["shell"]:
        code = _spawn(["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", hook["shell"]])
    elif sandbox["entry"]:
        code = _run_entry(sandbox["entry"], hook["charm_dir"])
        _finalise()
    else:
        scripts = [name for name in ("dispatch", hook["dispatch"]) if os.path.isfile(name)]
        code = _spawn([f"{hook['charm_dir']}/{scripts[0]}"]) if scripts else 0

    if world.is_first():
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)  # Only this PID namespace is in reach.
        os.closerange(1, 3)
        world.tell("exit", code)
    os._exit(code)


def _spawn(args: list[str]) -> int:
    try:
        code = subprocess.Popen(args).wait()
    except OSError as error:
        wire.write(2, f"cannot run {os.path.relpath(args[0])}: {error.strerror}\n".encode())
        return 126
    return code if code >= 0 else 128 - code


def _run_entry(entry: str, charm_dir: str) -> int:
    main = types.ModuleType("__main__")
    main.__file__ = f"{charm_dir}/{entry}"
    sys.modules["__main__"] = main
    sys.argv = [main.__file__]
    try:
        exec(modules.code_of(f"{paths.CHARM}/{entry}"), main.__dict__)
    except SystemExit as stop:
        return _code_of(stop)
    except BaseException as error:
        return _uncaught(error)
    return 0


def _code_of(stop: SystemExit) -> int:
    if stop.code is None or isinstance(stop.code, int):
        return (stop.code or 0) & 0xFF
    print(stop.code, file=sys.stderr)
    return 1


def _uncaught(error: BaseException) -> int:
    failure.report(error)
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as stop:
        return _code_of(stop)
    except BaseException as second:
        sys.__excepthook__(type(second), second, second.__traceback__)
    return 1


def _finalise() -> None:
    """Does what shows of a real interpreter's exit, without the cost of taking its modules apart."""
    for step in (getattr(threading, "_shutdown"), atexit._run_exitfuncs):
        with suppress(BaseException):
            step()
    unclosed = [found for found in gc.get_objects() if type(found) in _FILE_TYPES]
    for file in filter(None, (*unclosed, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)):
        with suppress(Exception):
            file.flush()
