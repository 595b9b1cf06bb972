"""The shop by itself."""

from __future__ import annotations

import jubilant


def settled(status: jubilant.Status) -> bool:
    return jubilant.all_active(status) and jubilant.all_agents_idle(status)


def test_deploy(juju: jubilant.Juju, shop: str) -> None:
    status = juju.wait(settled, error=jubilant.any_error)
    assert status.apps[shop].version == "1.2"


def test_greeting(juju: jubilant.Juju, shop: str) -> None:
    juju.config(shop, {"greeting": "Hello"})
    juju.wait(settled, error=jubilant.any_error)
    assert "greeting = Hello\n" in juju.ssh(f"{shop}/0", "cat /etc/shop/shop.conf", container="web")
