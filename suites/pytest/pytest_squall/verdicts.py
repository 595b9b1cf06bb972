"""Asks the server for its verdict after each phase of a test, and writes it into pytest's report."""

from __future__ import annotations

import os
from typing import Any

import pytest

from . import cluster, libjuju, repeat, workload
from .direct import Direct
from .packing import Packer
from .runs import Runs, without_run
from .server import Server


class Verdicts:
    def __init__(
        self,
        server: Server,
        seed: int,
        runs: Runs,
        direct: Direct,
        guard: workload.Guard,
        packer: Packer,
        patch: pytest.MonkeyPatch,
    ) -> None:
        self._server, self._seed, self._runs = server, seed, runs
        self._direct, self._guard, self._packer, self._patch = direct, guard, packer, patch
        self._module = ("", -1)
        self._models_before = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        # Seeds derive from it. A node id would not do, since it starts at a rootdir that moves with the arguments.
        module, run = os.path.relpath(item.path, item.config.invocation_params.dir), self._runs.of(item)
        if self._module != (module, run):
            self._module, self._models_before = (module, run), self._direct.models_added
        self._server.ask("begin", module=module, test=item.nodeid.partition("::")[2], run=run)
        libjuju.refuse(item, self._patch)

    # It comes last of all, so that no xfail mark hides a violation.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report: pytest.TestReport = (yield).get_result()
        own = str(call.excinfo.value) if call.excinfo else ""
        stops = _drain(self._guard.stops) or ([own] if own.startswith(workload.REASON) else [])
        if stops and not report.skipped and call.when != "teardown":
            _set(report, "skipped", (str(item.path), (item.location[1] or 0) + 1, f"Skipped: {stops[0]}"))
        failure = (call.excinfo.exconly() if call.excinfo else report.longreprtext) if report.failed else ""
        violation, note = self._verdict(item, failure, compare=call.when == "call")
        if violation and not report.failed:
            _set(report, "failed", _failure(item, violation))
        elif violation:
            _append(report, violation)
        refused = own in (libjuju.LACK, cluster.LACK)
        lacks = _drain(self._direct.lacks) + ([own] if refused else [])
        again = self._repeat(item) if report.failed and not refused else ""
        if report.failed:
            _append(report, "\n".join(filter(None, [note, again and f"Repeat: {again}"])))
        said = "\n".join(filter(None, [self._server.news(), "" if report.failed else note]))
        if said:
            report.sections.append((f"Captured squall {call.when}", said))
        # On the report, it also reaches the summary from a worker of xdist.
        notes = _drain(self._packer.notes)
        facts = {"test": without_run(item.nodeid), "stops": stops, "lacks": lacks, "notes": notes, "repeat": again}
        setattr(report, "squall", facts)

    def _verdict(self, item: pytest.Item, failure: str, compare: bool) -> tuple[str, str]:
        reply: dict[str, Any] = {}
        try:
            if not self._server.gone:
                reply = self._server.ask("verdict", failure=failure, compare=compare)
        except pytest.fail.Exception as error:
            reply = {"violation": str(error)}
        if self._server.gone:
            item.session.shouldfail = "Squall's server has ended"
        return reply.get("violation", "").rstrip(), reply.get("note", "").rstrip()

    def _repeat(self, item: pytest.Item) -> str:
        # A module that adds no model may use one that an earlier module has filled.
        stands_alone = self._direct.models_added > self._models_before or not self._direct.models_added
        return repeat.command(item.config, self._seed, self._runs.of(item), item.path if stands_alone else None)


def _drain(texts: list[str]) -> list[str]:
    drained = list(dict.fromkeys(texts))
    texts.clear()
    return drained


def _set(report: pytest.TestReport, outcome: Any, why: Any) -> None:
    report.outcome, report.longrepr = outcome, why
    vars(report).pop("wasxfail", None)


def _failure(item: pytest.Item, text: str) -> object:
    """Return the text as pytest holds a failure, whose first line it shows in its short summary."""
    raised = pytest.CallInfo.from_call(lambda: pytest.fail(text, pytrace=False), "call").excinfo
    assert raised
    return item.repr_failure(raised)


def _append(report: pytest.TestReport, text: str) -> None:
    """Add to the failure itself. Unlike a section of the report, that reaches junit XML and --show-capture=no."""
    if not text:
        return
    add = getattr(report.longrepr, "addsection", None)
    if add:
        add("squall", text)
    else:
        report.longrepr = f"{report.longreprtext}\n\n{text}"
