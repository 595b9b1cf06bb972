"""Refuses the commands that would reach this machine's real cluster, since they heed neither PATH nor KUBECONFIG."""

from __future__ import annotations

import os
import re
from typing import Any

import pytest

LACK = "microk8s, k8s, and juju or kubectl under sudo would reach a real cluster, and are not run: use plain kubectl"

_OWN_CLUSTER = ("microk8s", "microk8s.kubectl", "k8s")
_WRAPPERS = r"(?:(?:\S*/)?(?:sudo|env|timeout)\s+(?:(?:-[ug]\s+\S+|-\S+|\w+=\S*|\d\S*)\s+)*)*"
# Only the first word of a command counts. After juju ssh, sudo runs in the simulation.
_COMMAND = re.compile(rf"(?:^|[;|&(`\n])\s*({_WRAPPERS})(?:\S*/)?([\w.]+)(?=\s|$)")


def audit(event: str, args: tuple[Any, ...]) -> None:
    __tracebackhide__ = True
    if event == "os.system":
        _check(os.fsdecode(args[0]))
    elif event == "subprocess.Popen":
        words = [os.fsdecode(word) for word in args[1]]
        is_script = len(words) > 2 and words[0].endswith("sh") and words[1] == "-c"
        _check(words[2] if is_script else " ".join(re.sub(r"[;|&(`\s]", "_", word) for word in words))


def _check(script: str) -> None:
    __tracebackhide__ = True
    for wrappers, program in _COMMAND.findall(script):
        if program in _OWN_CLUSTER or ("sudo" in wrappers and program in ("juju", "kubectl")):
            pytest.fail(LACK, pytrace=False)
