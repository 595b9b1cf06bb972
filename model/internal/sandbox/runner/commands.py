"""Offers what subprocess.run and its like would start to the World, which costs far less than a process."""

from __future__ import annotations

import os
import shutil
import subprocess
from typing import Any

from . import modules, paths, tools, wire, world

tool_names: frozenset[str] = frozenset()

_answer_tools = True
_run, _call, _system = subprocess.run, subprocess.call, os.system
_execute_child = getattr(subprocess.Popen, "_execute_child")


def install(answer_tools: bool) -> None:
    global _answer_tools
    _answer_tools = answer_tools
    # check_output, check_call and getoutput go through these two.
    modules.replace(subprocess, run=_offer_run, call=_offer_call)
    modules.replace(subprocess.Popen, _execute_child=_really_execute)
    modules.replace_builtins(os, system=_really_run_shell)


def before_real_process() -> None:
    """Waits until Go has read this process's log lines, which the new one could overtake."""
    if world.in_hook:
        world.call("now")


def _really_execute(*args: object) -> None:
    before_real_process()
    _execute_child(*args)


def _really_run_shell(command: str) -> int:
    before_real_process()
    return _system(command)


def _offer_run(args: Any, *more: Any, **options: Any) -> subprocess.CompletedProcess[Any]:
    result = _offer(args, options)
    if result is None:
        return _run(args, *more, **options)
    if options.get("check"):
        result.check_returncode()
    return result


def _offer_call(args: Any, *more: Any, **options: Any) -> int:
    result = _offer(args, options)
    return _call(args, *more, **options) if result is None else result.returncode


def _offer(command: Any, options: dict[str, Any]) -> subprocess.CompletedProcess[Any] | None:
    """Returns None for a command that has to be started."""
    args = [os.fsdecode(arg) for arg in ([command] if isinstance(command, (str, bytes, os.PathLike)) else command)]
    if options.get("shell"):
        args = ["/bin/sh", "-c", *args]
    if not args or any("\0" in arg for arg in args):
        return None  # subprocess raises the usual error.
    if args[0].startswith(paths.TOOLS + "/"):
        args[0] = os.path.basename(args[0])
    is_tool = args[0] in tool_names
    if is_tool and (not _answer_tools or (options.get("stdin") is not None and tools.reads_stdin(args))):
        return None

    is_text = any(options.get(name) for name in ("text", "universal_newlines", "encoding", "errors"))
    codec = (options.get("encoding") or "utf-8", options.get("errors") or "strict")
    given: Any = options.get("input") or b""
    stdin = given.encode(*codec) if is_text and given else bytes(memoryview(given))
    cwd = os.fsdecode(options.get("cwd") or "")
    answer = tools.ask(args, stdin, is_tool, cwd)
    if answer is None:
        program = os.fsdecode(options.get("executable") or args[0])
        if _exists(program, cwd, options.get("env")):
            return None
        answer = tools.unanswered(args)

    code, out, err = answer
    to_out, to_err = options.get("stdout"), options.get("stderr")
    if options.get("capture_output"):
        to_out = to_err = subprocess.PIPE
    if to_err == subprocess.STDOUT:
        out, to_err = out + err, subprocess.DEVNULL
    captured = (_deliver(out, to_out, 1), _deliver(err, to_err, 2))
    if is_text:
        texts = (None if data is None else data.decode(*codec).replace("\r\n", "\n") for data in captured)
        return subprocess.CompletedProcess(command, code, *texts)
    return subprocess.CompletedProcess(command, code, *captured)


def _exists(program: str, cwd: str, env: dict[str, str] | None) -> bool:
    if "/" in program:
        return os.path.exists(os.path.join(cwd, program))
    return shutil.which(program, path=os.pathsep.join(os.get_exec_path(env))) is not None


def _deliver(data: bytes, to: Any, inherited: int) -> bytes | None:
    if to == subprocess.PIPE:
        return data
    if to != subprocess.DEVNULL:
        wire.write(inherited if to is None else to if isinstance(to, int) else to.fileno(), data)
    return None
