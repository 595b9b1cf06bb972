"""Tells Go of an uncaught exception."""

from __future__ import annotations

import errno
import os
import traceback
from typing import Iterator

from . import paths, world

_HIDDEN = (paths.RUNNER, "<frozen importlib")


def report(error: BaseException) -> None:
    """Also takes the runner's frames out of the exception, so that the charm's own excepthook does not show them."""
    limit = refused = ""
    for cause in _chain(error):
        _hide_frames(cause)
        if isinstance(cause, MemoryError):
            limit = "memory"
        elif isinstance(cause, OSError):
            if cause.errno in (errno.ENOSPC, errno.EFBIG):
                limit = "disk"
            elif cause.errno == errno.EROFS and isinstance(cause.filename, (str, bytes, os.PathLike)):
                refused = os.path.realpath(os.fsdecode(cause.filename2 or cause.filename))
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    world.tell("failed", text, limit, refused)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _hide_frames(error: BaseException) -> None:
    kept = []
    link = error.__traceback__
    while link is not None:
        if not link.tb_frame.f_code.co_filename.startswith(_HIDDEN):
            kept.append(link)
        link = link.tb_next
    for earlier in reversed(kept):
        earlier.tb_next, link = link, earlier
    error.__traceback__ = link
