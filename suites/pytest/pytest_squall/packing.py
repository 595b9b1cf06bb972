"""Gives a test that looks for a packed charm a pointer to the source tree. The pointer lies in the private folder."""

from __future__ import annotations

import fnmatch
import functools
import glob
import hashlib
import os
import pathlib
import re
from typing import Any, Iterable, Iterator

import pytest

_MARK = b"squall source tree\n"
_NAME = re.compile(rb"""^name:\s*["']?([a-z][a-z0-9-]*)""", re.MULTILINE)
_DESCRIPTIONS = ("metadata.yaml", "charmcraft.yaml")
# What charmcraft puts after a charm's name. A pattern may ask for any of these.
_PLATFORMS = [
    f"{base}{architecture}"
    for architecture in ("amd64", "arm64")
    for base in ("", *(f"ubuntu{mark}{year}.04-" for year in (24, 22, 26, 20) for mark in "@-"))
]


class Packer:
    def __init__(self, home: pathlib.Path) -> None:
        self._home = home
        self.header = "a search for *.charm in a charm's folder finds its source tree, and not a file packed earlier"
        # Whoever reports these empties the list.
        self.notes: list[str] = []

    def install(self, patch: pytest.MonkeyPatch) -> None:
        self._set_charm_path(patch)
        real_glob, real_rglob, real_iglob = pathlib.Path.glob, pathlib.Path.rglob, glob.iglob

        def in_path(real: Any) -> Any:
            @functools.wraps(real)
            def search(path: pathlib.Path, pattern: Any, **options: Any) -> Any:
                if not _seeks_charms(pattern):
                    return real(path, pattern, **options)
                found = self._search(pattern, "", lambda p: map(str, real(path, p, **options)))
                return (type(path)(name) for name in found)

            return search

        @functools.wraps(real_iglob)
        def iglob(pathname: Any, **options: Any) -> Any:
            if not _seeks_charms(pathname) or options.get("dir_fd") is not None:
                return real_iglob(pathname, **options)
            root = os.fspath(options.get("root_dir") or "")
            return self._search(pathname, root, lambda p: real_iglob(p, **options))

        patch.setattr(pathlib.Path, "glob", in_path(real_glob))
        patch.setattr(pathlib.Path, "rglob", in_path(real_rglob))
        patch.setattr(glob, "iglob", iglob)  # glob.glob calls it.

    def _set_charm_path(self, patch: pytest.MonkeyPatch) -> None:
        given = os.environ.get("CHARM_PATH") or os.curdir
        folder = given if _name_in(given) else _folder_of_missing(given)
        if folder:
            patch.setenv("CHARM_PATH", self._pointer(folder))
        elif os.path.isfile(given) and not _is_pointer(given):
            self.header += f"; $CHARM_PATH names {given}, which is deployed as it was packed"

    def in_command(self, words: list[str]) -> list[str]:
        """Replace the path of a charm that was never packed. One that is there was asked for by name, and stays."""
        if words[:1] not in (["deploy"], ["refresh"]):
            return words
        return [self._in_word(word) if word.endswith(".charm") and "=" not in word else word for word in words]

    def _in_word(self, path: str) -> str:
        folder = _folder_of_missing(path)
        if folder:
            return self._pointer(folder)
        if os.path.isfile(path) and not _is_pointer(path) and _is_packed_from_its_folder(path):
            self.notes.append(f"{path} was deployed as it was packed. Remove it to test the source tree beside it")
        return path

    def _search(self, pattern: Any, root: str, real: Any) -> Iterator[str]:
        """Return what real finds, with source trees for their packed charms. Relative paths start at root."""
        above, wanted = os.path.split(os.fspath(pattern))
        found = {os.path.join(root, name): name for name in real(pattern)}
        stale = [path for path in found if _is_packed_from_its_folder(path) and not _is_pointer(path)]
        kept = [name for path, name in found.items() if path not in stale]
        self.notes += [f"{os.path.abspath(path)} was passed over for the source tree beside it" for path in stale]
        # Then the test has packed by itself, and looks for what that has made.
        if any(map(_is_pointer, found)):
            return iter(kept)
        described = (name for file in _DESCRIPTIONS for name in real(os.path.join(above, file)))
        files = {}
        for folder in sorted({os.path.dirname(name) for name in described}):
            name = _name_in(os.path.join(root, folder))
            usual = [f"{name}_{platform}.charm" for platform in _PLATFORMS] + [f"{name}.charm"]
            fitting = fnmatch.filter(usual, wanted) if name else []
            if fitting:
                files[folder] = fitting[0]
        chosen = {folder: files[folder] for folder in _outermost(files)}
        for path in stale:
            chosen.setdefault(os.path.dirname(found[path]), os.path.basename(path))
        pointers = []
        for folder, file in chosen.items():
            pointer = self._pointer(os.path.join(root, folder), file)
            # A test may put "./" before what a relative pattern has found.
            pointers.append(pointer if os.path.isabs(folder) else os.path.relpath(pointer, os.path.realpath(root)))
        return iter(pointers + kept)

    def _pointer(self, folder: str, file: str = "") -> str:
        source = os.fsencode(os.path.realpath(folder))
        place = self._home / "packed" / hashlib.sha256(source).hexdigest()[:12]
        place.mkdir(parents=True, exist_ok=True)
        path = place / (file or f"{_name_in(folder)}_{_PLATFORMS[0]}.charm")
        if not path.exists():  # A test may have moved the last one away.
            path.write_bytes(_MARK + source + b"\n")
        return str(path)


def _seeks_charms(pattern: object) -> bool:
    return isinstance(pattern, (str, pathlib.PurePath)) and str(pattern).endswith(".charm")


def _outermost(folders: Iterable[str]) -> list[str]:
    """Leave out the charms inside a charm, such as its tests' own, which nobody would have packed with it."""
    paths = {folder: pathlib.PurePath(folder) for folder in folders}
    return [folder for folder, path in paths.items() if not any(other in path.parents for other in paths.values())]


def _name_in(folder: str) -> str:
    """Return the name of the charm whose source tree this is, or nothing."""
    if not any(os.path.exists(os.path.join(folder, sign)) for sign in ("charmcraft.yaml", "src", "dispatch")):
        return ""
    for file in _DESCRIPTIONS:
        name = _NAME.search(_read(os.path.join(folder, file)))
        if name:
            return name[1].decode()
    return ""


def _is_packed_from_its_folder(path: str) -> bool:
    folder, file = os.path.split(path)
    name = _name_in(folder)
    return bool(name) and file.endswith(".charm") and file.startswith((name + "_", name + "."))


def _folder_of_missing(path: str) -> str:
    if os.path.lexists(path) or not _is_packed_from_its_folder(path):
        return ""
    return os.path.dirname(path) or os.curdir


def _is_pointer(path: str) -> bool:
    return _read(path, len(_MARK)) == _MARK


def _read(path: str, size: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""
