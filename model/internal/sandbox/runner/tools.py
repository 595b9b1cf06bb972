"""Hook tools, and other commands that the World may answer. Each real tool loads this, so it imports little."""

from __future__ import annotations

import os
import sys

from . import wire, world


def ask(args: list[str], stdin: bytes, is_tool: bool, cwd: str = "") -> tuple[int, bytes, bytes] | None:
    """Returns a command's exit code, output and errors, or None if the World leaves it to the sandbox."""
    if is_tool and args[0] == "juju-log":
        world.tell("log", *args[1:])
        return 0, b"", b""
    named = _named_files(args, cwd) if is_tool else []
    reply = world.call("run", stdin, len(args), *args, *named)
    if reply:
        return int(reply[0]), reply[1], reply[2]
    return unanswered(args) if is_tool else None


def unanswered(args: list[str]) -> tuple[int, bytes, bytes]:
    world.call("unanswered", *args)
    return 0, b"", b""


def reads_stdin(args: list[str]) -> bool:
    return "-" in _file_arguments(args)


def _file_arguments(args: list[str]) -> list[str]:
    names = []
    for before, arg in zip(args, args[1:]):
        key, _, value = arg.partition("=")
        if before == "--file":
            names.append(arg)
        elif key == "--file" or key.endswith("#file"):
            names.append(value)
    return names


def _named_files(args: list[str], cwd: str) -> list[str | bytes]:
    fields: list[str | bytes] = []
    for name in _file_arguments(args):
        try:
            with open(os.path.join(cwd, name), "rb") as file:
                fields += [name, file.read()]
        except OSError:
            continue  # The tool reports a file that it was not given.
    return fields


def main() -> None:
    """Runs as the tool that this process is named after."""
    world.attach(None)
    args = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
    stdin = sys.stdin.buffer.read() if reads_stdin(args) else b""
    code, out, err = ask(args, stdin, is_tool=True) or (0, b"", b"")
    wire.write(1, out)
    wire.write(2, err)
    os._exit(code)
