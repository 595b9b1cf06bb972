"""Messages to and from Go. A message is a list of fields, and both it and each field come after their length."""

from __future__ import annotations

import os


def send(fd: int, *fields: bytes | str | int) -> None:
    parts = []
    for field in fields:
        data = field if isinstance(field, bytes) else _encode(str(field))
        parts += [len(data).to_bytes(4, "big"), data]
    body = b"".join(parts)
    write(fd, len(body).to_bytes(4, "big") + body)


def receive(fd: int) -> list[bytes]:
    body = _read(fd, int.from_bytes(_read(fd, 4), "big"))
    fields, at = [], 0
    while at < len(body):
        end = at + 4 + int.from_bytes(body[at : at + 4], "big")
        fields.append(body[at + 4 : end])
        at = end
    return fields


def write(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]


def _encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace")


def _read(fd: int, size: int) -> bytes:
    parts = []
    while size:
        part = os.read(fd, size)
        if not part:
            raise EOFError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)
