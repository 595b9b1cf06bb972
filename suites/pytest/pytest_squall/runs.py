"""Repeats the tests, once for each run. All of one run comes before any of the next."""

from __future__ import annotations

import argparse
import re
from typing import Any

import pytest

_FIXTURE = "_squall_run"
_ID = re.compile(r"[\[-](plain|run\d+)\]$")


class Runs:
    def __init__(self, given: argparse.Namespace) -> None:
        only: int | None = given.squall_only_run
        self.numbers = range((given.squall_runs or 0) + 1) if only is None else range(only, only + 1)
        self._repeats = self.numbers != range(1)
        self._unrepeated = 0

    def of(self, item: pytest.Item) -> int:
        return int(_parameters(item).get(_FIXTURE, self.numbers[0]))

    def describe(self) -> str:
        if len(self.numbers) > 1:
            return f"the plain run and {len(self.numbers) - 1} with faults"
        return f"only run {self.numbers[0]}, with faults" if self._repeats else "no faults"

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if self._repeats:
            metafunc.parametrize(_FIXTURE, self.numbers, indirect=True, ids=lambda n: f"run{n}" if n else "plain")

    def pytest_configure(self, config: pytest.Config) -> None:
        if self._repeats:
            config.pluginmanager.register(_Fixture(), "squall-run-fixture")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Any:
        yield
        items.sort(key=self.of)  # It is stable, so each run has the order that the other plugins chose.
        self._unrepeated = sum(_FIXTURE not in _parameters(item) for item in items)

    def pytest_report_collectionfinish(self) -> list[str]:
        if len(self.numbers) > 1 and self._unrepeated:
            return [f"squall: {self._unrepeated} tests take no parameters, as unittest's, and are not repeated"]
        return []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        # A new run has no models, so no fixture of any scope may keep one. pytest has no public call for this.
        if nextitem and self.of(nextitem) != self.of(item):
            item.session._setupstate.teardown_exact(None)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: object) -> object:
        """Keep each run of a module on one worker, since its tests share a model."""
        if config.getoption("dist") not in ("load", "loadscope", "loadfile"):
            return None
        from xdist.scheduler import LoadFileScheduling

        class ByRun(LoadFileScheduling):  # type: ignore[misc]
            def _split_scope(self, nodeid: object) -> str:
                return " ".join([str(nodeid).partition("::")[0], *_ID.findall(str(nodeid))])

        return ByRun(config, log)


def without_run(nodeid: str) -> str:
    return _ID.sub(lambda found: "" if found[0].startswith("[") else "]", nodeid)


class _Fixture:
    @pytest.fixture(autouse=True, name=_FIXTURE)
    def run(self) -> None:
        """Carries the number of the run, as its parameter."""


def _parameters(item: pytest.Item) -> dict[str, Any]:
    return dict(getattr(getattr(item, "callspec", None), "params", {}))
