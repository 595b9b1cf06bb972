"""The entry point. Without --squall it only declares the options."""

from __future__ import annotations

import argparse
import sys

import pytest

from . import options

_NAME = "squall-session"


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest may run juju, or take sleep from time, as it is imported.
    _start(early_config, early_config.known_args_namespace)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # A plugin that a conftest names has missed the hook above.
    _start(config, config.option)


def pytest_report_header(config: pytest.Config) -> list[str]:
    idle = [] if config.option.squall else options.given(config.option)
    return [f"squall: ignoring {', '.join(idle)} without --squall"] if idle else []


def _start(config: pytest.Config, given: argparse.Namespace) -> None:
    if not getattr(given, "squall", False) or given.help or given.version or config.pluginmanager.has_plugin(_NAME):
        return
    if not sys.platform.startswith("linux"):
        raise pytest.UsageError("--squall needs Linux, where charms run in a sandbox")
    from . import session  # It imports what only Linux has.

    config.pluginmanager.register(session.start(config, given), _NAME)
