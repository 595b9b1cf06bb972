"""Writes the command that repeats one run."""

from __future__ import annotations

import os
import pathlib
import shlex

import pytest

_DROPPED_WITH_VALUE = {"--squall-seed", "--squall-runs", "--squall-only-run", "-n", "--numprocesses"}
_DROPPED = {"--lf", "--last-failed", "--ff", "--failed-first", "--sw", "--stepwise"}


def command(config: pytest.Config, seed: int, run: int, module: pathlib.Path | None) -> str:
    """Keep the user's options, which may choose the tests or feed their fixtures. With a module, run only that."""
    words = _without_choice_of_runs([str(word) for word in config.invocation_params.args])
    if module:
        words = _narrowed(words, config, module)
    return shlex.join(["pytest", f"--squall-seed={seed}", f"--squall-only-run={run}", *words])


def _without_choice_of_runs(given: list[str]) -> list[str]:
    kept, words = [], iter(given)
    for word in words:
        if word in _DROPPED_WITH_VALUE:
            next(words, None)
        elif word.partition("=")[0] not in _DROPPED | _DROPPED_WITH_VALUE and not word.startswith("-n"):
            kept.append(word)
    return kept


def _narrowed(words: list[str], config: pytest.Config, module: pathlib.Path) -> list[str]:
    here = config.invocation_params.dir
    targets = [target for target in config.getoption("file_or_dir") or () if target in words]
    for target in targets:
        # The same word may also be an option's value, and then it follows the option.
        places = [i for i, word in enumerate(words) if word == target]
        del words[min(reversed(places), key=lambda i: i > 0 and words[i - 1].startswith("--squall-"))]
    inside = [t for t in targets if "::" in t and os.path.abspath(here / t.partition("::")[0]) == str(module)]
    path = os.path.relpath(module, here)
    return words + (inside or [os.path.join(os.curdir, path) if path.startswith(("-", "@")) else path])
