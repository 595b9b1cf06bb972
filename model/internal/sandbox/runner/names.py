"""Host names. The unit's own come from its hosts file, as in a pod, and the World answers for the rest."""

from __future__ import annotations

import _socket
import socket
from typing import Any

from . import modules, world
from .settings import Hook

address = "127.0.0.1"

_getaddrinfo = socket.getaddrinfo
_hosts: dict[str, tuple[str, list[str]]] = {}
# The name by which each address was last looked up.
_asked: dict[str, str] = {}


def install() -> None:
    modules.replace(socket, getaddrinfo=_address_info)
    modules.replace_builtins(
        socket,
        gethostbyname=resolve,
        gethostbyname_ex=lambda name: (name, [], [resolve(name)]),
        gethostbyaddr=_reverse,
    )


def start(hook: Hook) -> None:
    global address
    _hosts["127.0.0.1"] = ("localhost", [])
    if hook["address"]:
        address = hook["address"]
        _hosts[address] = (hook["fqdn"] or hook["hostname"], [hook["hostname"]])


def name_of(host: str) -> str:
    """Returns the name that a client meant by the host that it connects to."""
    if _is_address(host):
        return _asked.get(host, host)
    resolve(host)
    return host


def resolve(name: str) -> str:
    found = _look_up(name or "0.0.0.0")
    _asked[found] = name
    return found


def _look_up(name: str) -> str:
    if _is_address(name):
        return name
    for known, (canonical, aliases) in _hosts.items():
        if name == canonical or name in aliases:
            return known
    reply = world.call("resolve", name)
    if not reply:
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return reply[0].decode()


def _is_address(host: str) -> bool:
    try:
        _socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)
    except OSError:
        return False
    return True


def _address_info(
    host: str | bytes | None, port: str | int | None, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
) -> list[Any]:
    name = host.decode() if isinstance(host, bytes) else host
    # As bytes, an address skips the IDNA codec. The sandbox has no /etc/services.
    found = resolve(name).encode() if name else None
    port = {"http": 80, "https": 443}.get(str(port), port)
    infos = _getaddrinfo(found, port, family, type, proto, flags & socket.AI_PASSIVE | socket.AI_NUMERICHOST)
    if found and flags & socket.AI_CANONNAME:
        canonical = _hosts.get(found.decode(), (name,))[0]
        return [(*infos[0][:3], canonical, infos[0][4]), *infos[1:]]
    return infos


def _reverse(host: str) -> tuple[str, list[str], list[str]]:
    found = _look_up(host)
    if found in _hosts:
        return _hosts[found][0], list(_hosts[found][1]), [found]
    reply = world.call("reverse", found)
    if not reply:
        raise socket.herror(1, "Unknown host")
    return reply[0].decode(), [], [found]
