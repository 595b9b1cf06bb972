"""Puts the World in place of the machine: its time, chance, names, network and commands."""

from __future__ import annotations

import errno
import os
import signal

from . import chance, clock, commands, modules, names, network, tls, world
from .settings import Hook

_chmod, _kill = os.chmod, os.kill
_HARMLESS_SIGNALS = (0, signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH)


def install(answer_tools: bool) -> None:
    """Must come before the charm's imports, which keep what they find."""
    clock.install()
    chance.install()
    commands.install(answer_tools)
    names.install()
    network.install()
    modules.after_import("ssl", tls.install)
    # With no spans to keep, ops[tracing] needs neither its thread nor its database. It allows for having neither.
    modules.after_import("ops_tracing", lambda tracing: modules.replace(tracing, _setup=lambda *_: None))
    modules.replace_builtins(os, chown=_chown, lchown=_lchown, fchown=_chown, chmod=_change_mode, kill=_signal)
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)


def start(hook: Hook, process: int) -> None:
    """Process is 0 for a hook's first interpreter, and counts up."""
    chance.start(f"{hook['seed']}/{process}", hook["salt"])
    commands.tool_names = frozenset(hook["tools"])
    names.start(hook)
    network.served = frozenset(hook["sockets"])


def _before_fork() -> None:
    if world.in_hook:
        commands.before_real_process()
        chance.before_fork()


def _after_fork() -> None:
    if world.in_hook:
        world.attach(None)
        chance.after_fork()


def _chown(path: int | str, uid: int, gid: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    """The sandbox has one user, so a file that exists keeps its owner."""
    os.stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)


def _lchown(path: str, uid: int, gid: int) -> None:
    os.lstat(path)


def _change_mode(path: int | str, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    """Charms make the programs that they bundle executable before each use, and here those are read-only."""
    try:
        _chmod(path, mode, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
    except OSError as error:
        if error.errno != errno.EROFS or not os.access(path, os.X_OK, dir_fd=dir_fd):
            raise


def _signal(pid: int, number: int) -> None:
    """The kernel shields the first process of a PID namespace from its own signals, which a real hook is not."""
    if pid == os.getpid() == 1 and number not in _HARMLESS_SIGNALS:
        if number == signal.SIGKILL or signal.getsignal(number) == signal.SIG_DFL:
            os._exit(128 + number)
    _kill(pid, number)
