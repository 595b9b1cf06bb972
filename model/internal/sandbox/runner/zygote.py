"""The warm interpreter, which forks for each hook."""

from __future__ import annotations

import _socket
import gc
import os
import select
import signal
import sys
import traceback

from . import fresh, hook, linux, modules, paths, probe, shims, stage, warm, wire
from .container import Container
from .settings import Sandbox

_CONTROL = 3


def main(sandbox: Sandbox) -> None:
    # A hook's other processes cannot write bytecode, so the runner's was written by the imports above.
    sys.dont_write_bytecode = True
    os.umask(0o022)
    stage.furnish()
    linux.send_files(_CONTROL, [os.open(paths.CHARM, os.O_RDONLY)])
    (plan,) = wire.receive(_CONTROL)  # By now Go has written the source.
    pids = stage.seal(sandbox)
    wire.send(_CONTROL, "sealed")

    gc.disable()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ.clear()
    os.environ.update(sandbox["env"])
    os.chdir(paths.CHARM)
    shims.install(answer_tools=True)
    modules.act_as_dispatch(sandbox["entry"])
    fresh.add_packages()
    if sandbox["probe"]:
        linux.drop_capabilities()
        wire.send(_CONTROL, probe.plan(sandbox))
        os._exit(0)
    warm.load(plan)
    del plan
    container = Container(sandbox)
    sys.stdout.flush()
    sys.stderr.flush()
    gc.collect()
    gc.freeze()
    wire.send(_CONTROL, "ready")
    channel = _serve(pids)
    try:
        hook.run(sandbox, container, channel)
    finally:
        traceback.print_exc()
        os._exit(1)


def _serve(pids: int) -> int:
    """Returns only in a hook's first process, with its connection to Go.

    Go sends two sockets for each hook. The second stays here: Go closes it to end the hook, or reads its exit code.
    """
    control = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, _CONTROL)
    control.setblocking(True)
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    usual = signal.signal(signal.SIGCHLD, lambda *_: None)
    poll = select.poll()
    poll.register(control, select.POLLIN)
    poll.register(woken, select.POLLIN)
    running: dict[int, int] = {}
    while True:
        # One event at a time, since handling it may close a file and give its number to another.
        fd = poll.poll()[0][0]
        if fd == woken:
            os.read(woken, 4096)
            _reap(running, poll)
        elif fd != _CONTROL:
            pid = next(pid for pid, life in running.items() if life == fd)
            os.kill(pid, signal.SIGKILL)
            poll.unregister(running.pop(pid))
            os.close(fd)
        else:
            received = linux.receive_files(control, 2)
            if not received:
                os._exit(0)  # The kernel ends every process in this PID namespace.
            channel, life = received
            linux.unshare(linux.NEW_PIDS)
            pid = os.fork()
            if pid == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, usual)
                for fd in (control.detach(), pids, woken, wake, life, *running.values()):
                    os.close(fd)
                return channel
            linux.rejoin_pids(pids)
            os.close(channel)
            running[pid] = life
            poll.register(life, select.POLLIN)


def _reap(running: dict[int, int], poll: select.poll) -> None:
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
        if pid == 0:
            return
        life = running.pop(pid, None)
        if life is None:
            continue
        try:
            wire.send(life, 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
        except ConnectionError:
            pass  # The hook told Go itself.
        poll.unregister(life)
        os.close(life)
