"""The command line: what the plugin reads, and what it hands to the server."""

from __future__ import annotations

import argparse
import os
import shutil

import pytest

# Each is the flag of the same name of `squall juju`.
_REPEATED = {
    "charms": ("DIR", "a folder of charms, for those that a test deploys by name; may be repeated"),
    "assume": ("NAME", "deploy a stand-in for this charm of the store; may be repeated"),
}
_SINGLE = {
    "hints": ("FILE", "what the charms' workloads answer, as in squall.yaml, by the charm's name"),
    "venv": ("DIR", "a Python environment for the charms, in place of the ones that Squall builds"),
    "known": ("FILE", "known violations, which fail no test"),
    "juju": ("VERSION", "the version of Juju to simulate"),
    "faults": ("LIST", "the faults of the repeated runs (default: all)"),
    "fail-on": ("CAUSE", "with 'charm', a violation that Juju causes fails no test"),
    "out": ("DIR", "where failures are saved"),
}


def declare(parser: pytest.Parser) -> None:
    add = parser.getgroup("squall", "jubilant tests on a simulated Juju").addoption
    add("--squall", action="store_true", help="run the tests on Squall, in virtual time, and not on a real Juju")
    add("--squall-runs", type=number, metavar="N", help="after the plain run, repeat each module N times with faults")
    add("--squall-only-run", type=number, metavar="N", help="make only this run; 0 is the plain one")
    add("--squall-seed", type=number, metavar="N", help="the seed (default: a random one, or with --lf the last)")
    for name, (value, text) in _REPEATED.items():
        add(f"--squall-{name}", action="append", metavar=value, help=text)
    for name, (value, text) in _SINGLE.items():
        add(f"--squall-{name}", metavar=value, help=text)
    add("--squall-binary", metavar="FILE", help="the squall command (default: $SQUALL, or else the one on PATH)")


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**64):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2^64-1")
    return int(text)


def given(values: argparse.Namespace) -> list[str]:
    """Return the names of the --squall-* options that have a value."""
    names = [name for name, value in vars(values).items() if name.startswith("squall_") and value is not None]
    return ["--" + name.replace("_", "-") for name in names]


def server_flags(values: argparse.Namespace) -> list[str]:
    flags = [f"--{name}={value}" for name in _REPEATED for value in getattr(values, f"squall_{name}") or ()]
    for name in _SINGLE:
        value = getattr(values, "squall_" + name.replace("-", "_"))
        if value is not None:
            flags.append(f"--{name}={value}")
    return flags


def binary(values: argparse.Namespace) -> str:
    for origin, name in (("--squall-binary", values.squall_binary), ("$SQUALL", os.environ.get("SQUALL"))):
        if name:
            return _program(name, f"{origin} names {name!r}, which is not a program that can be run")
    return _program("squall", "--squall needs the squall command: put it on PATH, or set $SQUALL or --squall-binary")


def _program(name: str, complaint: str) -> str:
    found = shutil.which(name)
    if not found:
        raise pytest.UsageError(complaint)
    return os.path.abspath(found)
