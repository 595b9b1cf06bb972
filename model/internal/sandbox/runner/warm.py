"""Does once, in the zygote, the work that would be the same in every hook."""

from __future__ import annotations

import importlib
import marshal
import sys
from contextlib import suppress

from . import modules

# What a module that is loaded imports only when it is first used.
_LAZY = {
    "sys": ("encodings.idna", "encodings.ascii", "encodings.latin_1", "encodings.utf_8_sig", "linecache"),
    "ops": ("_strptime", "ops.main", "ops._main", "ops_tracing", "email.parser", "uuid"),
    "opentelemetry.sdk": ("concurrent.futures.thread",),
    "httpx": ("httpcore", "h11", "h2.connection", "certifi", "netrc"),
    "httpx2": ("httpcore2", "h11", "h2.connection", "truststore", "netrc"),
    "requests": ("netrc", "idna"),
    "pydantic": ("pydantic.fields", "pydantic.main", "pydantic.type_adapter"),
}


def import_lazy_modules() -> None:
    for user, names in _LAZY.items():
        if user in sys.modules:
            _import(names)


def load(plan: bytes) -> None:
    """Follows a plan that probe.plan made. With an empty one, each hook imports everything."""
    if not plan:
        return
    names, code = marshal.loads(plan)
    modules.compiled.update({path: marshal.loads(data) for path, (_, data) in code.items()})
    _import(names)
    for path, (is_warm, _) in code.items():
        if is_warm:
            del modules.compiled[path]
    if "ssl" in sys.modules:
        sys.modules["ssl"].create_default_context()  # OpenSSL sets itself up on first use.


def _import(names: tuple[str, ...]) -> None:
    for name in names:
        with suppress(BaseException):  # A hook that needs it will fail in the same way, and say so.
            importlib.import_module(name)
