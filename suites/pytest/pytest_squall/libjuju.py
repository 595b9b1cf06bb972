"""Refuses python-libjuju, which speaks a controller's own API and runs no juju command."""

from __future__ import annotations

import sys
from typing import NoReturn

import pytest

LACK = "python-libjuju and pytest-operator's ops_test are not supported: only tests that use jubilant run on Squall"

_WAYS_IN = {"juju.model": "Model", "juju.controller": "Controller", "juju.client.connection": "Connection"}


def refuse(item: pytest.Item, patch: pytest.MonkeyPatch) -> None:
    """Call it before a test's fixtures are set up."""
    if "ops_test" in getattr(item, "fixturenames", ()):
        _fail()
    for module, name in _WAYS_IN.items():
        way = getattr(sys.modules.get(module), name, None)
        if getattr(way, "connect", _fail) is not _fail:
            patch.setattr(way, "connect", _fail)


def _fail(*_: object, **__: object) -> NoReturn:
    pytest.fail(LACK, pytrace=False)
