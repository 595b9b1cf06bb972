"""What Go says about the sandbox and about each hook."""

from __future__ import annotations

from typing import TypedDict


class Sandbox(TypedDict):
    entry: str
    # The host's files and folders that show read-only, and its links, such as /bin.
    shared: list[str]
    links: dict[str, str]
    # The environment that is the same in every hook.
    env: dict[str, str]
    memory: int
    disk: int
    inodes: int
    processes: int
    # True if this interpreter is only to find out what can be imported ahead.
    probe: bool


class Hook(TypedDict):
    dispatch: str
    shell: str
    env: dict[str, str]
    charm_dir: str
    hostname: str
    fqdn: str
    address: str
    sockets: list[str]
    tools: list[str]
    salt: int
    seed: int
