"""Seeds what would differ from run to run: random numbers, and the order of sets of ops objects."""

from __future__ import annotations

import os
import random
import sys
import threading
from types import ModuleType
from typing import Callable

from . import modules

# The functions of random that share one hidden generator.
FUNCTIONS = [
    name for name in random.__all__ if isinstance(getattr(getattr(random, name), "__self__", 0), random.Random)
]

_seed = random.Random.seed
# Each thread draws from a stream of its own, since threads run in no fixed order.
_streams = threading.local()
_process_seed = _child_seed = ""
_salt = 0


def install() -> None:
    modules.replace_builtins(os, urandom=lambda size: draw(size), getrandom=lambda size, flags=0: draw(size))
    modules.replace(random.Random, seed=_seed_from_stream)
    modules.replace(random, _urandom=os.urandom, seed=getattr(random, "_inst").seed)
    random.seed()
    modules.after_import("uuid", _patch_uuid)
    modules.after_import("ops.model", _patch_ops)


def start(seed: str, salt: int) -> None:
    global _process_seed, _salt, _streams
    _process_seed, _salt, _streams = seed, salt, threading.local()
    random.seed()
    forget()


def forget() -> None:
    """Drops what the standard library remembers of chance and of the machine."""
    for module, name in (("tempfile", "_name_sequence"), ("platform", "_uname_cache")):
        if module in sys.modules:
            setattr(sys.modules[module], name, None)


def before_fork() -> None:
    global _child_seed
    _child_seed = draw(16).hex()


def after_fork() -> None:
    start(_child_seed, _salt)


def draw(size: int) -> bytes:
    if size < 0:
        raise ValueError("negative argument not allowed")
    if not hasattr(_streams, "own"):
        name = f"{_process_seed}/{threading.current_thread().name}"
        _streams.own = random.Random(int.from_bytes(name.encode(), "big"))
    stream: random.Random = _streams.own
    return stream.getrandbits(8 * size).to_bytes(size, "little") if size else b""


def _seed_from_stream(generator: random.Random, a: int | str | bytes | None = None, version: int = 2) -> None:
    _seed(generator, int.from_bytes(draw(16), "big") if a is None else a, version)


def _patch_uuid(uuid: ModuleType) -> None:
    """Keeps uuid1 from asking the system for the time and for a hardware address."""
    modules.replace(uuid, _generate_time_safe=None, _has_uuid_generate_time_safe=False, _node=0x02_00_00_00_00_01)


def _patch_ops(model: ModuleType) -> None:
    for name, key in (("Unit", "name"), ("Application", "name"), ("Relation", "id")):
        cls = getattr(model, name, None)
        if cls is not None and cls.__hash__ is object.__hash__:
            cls.__hash__ = _hash_by(key)


def _hash_by(key: str) -> Callable[[object], int]:
    return lambda entity: hash(f"{_salt}/{getattr(entity, key, '')}")
