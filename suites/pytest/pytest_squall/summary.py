"""The lines at the start and at the end of pytest's output, and the server's last verdict."""

from __future__ import annotations

from typing import Any

import pytest

from . import workload
from .server import Server

_LAST_WORDS = (("note", ""), ("doubt", "Inconclusive: "), ("violation", ""))


class Summary:
    def __init__(self, server: Server, header: list[str]) -> None:
        self._server, self._header = server, header
        # The tests, without their runs, by what stopped them and by what they lacked.
        self._stopped: dict[str, str] = {}
        self._lacks: dict[str, dict[str, bool]] = {}
        self._has_tested = False
        self._notes: list[str] = []
        self._repeats: list[str] = []
        self._endings: list[dict[str, Any]] = []

    def pytest_report_header(self) -> list[str]:
        return [f"squall: {line}" for line in self._header]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        facts = getattr(report, "squall", None)
        if not facts:
            return
        self._has_tested = True
        for stop in facts["stops"]:
            self._stopped.setdefault(facts["test"], stop[len(workload.REASON) :])
        for lack in facts["lacks"]:
            tests = self._lacks.setdefault(lack, {})
            tests[facts["test"]] = tests.get(facts["test"], False) or report.failed
        self._notes += facts["notes"]
        self._repeats += filter(None, [facts["repeat"]])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._endings += getattr(node, "workeroutput", {}).pop("squall", [])

    # After pytest's own, which tears down the fixtures that an interrupt has left.
    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A server that has seen no test, as that of xdist's controller, has nothing to say.
        if self._has_tested and not self._server.gone and not session.config.pluginmanager.has_plugin("dsession"):
            self._endings.append(self._stop())
        getattr(session.config, "workeroutput", {})["squall"] = self._endings
        if session.exitstatus == pytest.ExitCode.OK and any(ending.get("violation") for ending in self._endings):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _stop(self) -> dict[str, Any]:
        try:
            return self._server.ask("stop")
        except pytest.fail.Exception as error:
            return {"violation": str(error)}
        finally:
            self._server.gone = True

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        terminalreporter.write_sep("=", "squall")
        write(self._header[0])
        if self._stopped:
            write(f"Skipped, since each {workload.REASON}:", yellow=True)
        for test, where in self._stopped.items():
            write(f"  {test}{where}")
        for lack, tests in self._lacks.items():
            write(f"Not modelled: {lack}", yellow=True)
            for test, failed in tests.items():
                write(f"  {test}" if failed else f"  {test}, which did not fail of it, and may prove less than it says")
        for note in dict.fromkeys(self._notes):
            write(f"Warning: {note}", yellow=True)
        for key, label in _LAST_WORDS:
            for text in dict.fromkeys(filter(None, (ending.get(key) for ending in self._endings))):
                write(label + text.rstrip(), yellow=key == "doubt", red=key == "violation")
        if self._repeats:
            write("To repeat a run that failed:")
        for command in dict.fromkeys(self._repeats):
            write(f"  {command}")
