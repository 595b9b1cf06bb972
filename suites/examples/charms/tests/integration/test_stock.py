"""The shop with its stock, from deployment to removal."""

from __future__ import annotations

import jubilant


def wait_for_units(juju: jubilant.Juju, **units: int) -> jubilant.Status:
    def ready(status: jubilant.Status) -> bool:
        counts = {name: len(app.units) for name, app in status.apps.items()}
        return counts == units and jubilant.all_active(status) and jubilant.all_agents_idle(status)

    return juju.wait(ready, timeout=600)


def stock_units_known_to(juju: jubilant.Juju, unit: str) -> list[str]:
    config = juju.ssh(unit, "cat /etc/shop/shop.conf", container="web")
    settings = dict(line.split(" = ") for line in config.splitlines())
    return [endpoint.partition(".")[0] for endpoint in settings.get("stock", "").split(",") if endpoint]


def test_deploy(juju: jubilant.Juju, shop: str, stock: str) -> None:
    wait_for_units(juju, shop=1, stock=1)
    assert stock_units_known_to(juju, "shop/0") == []


def test_relate(juju: jubilant.Juju, shop: str, stock: str) -> None:
    juju.integrate(shop, stock)
    status = wait_for_units(juju, shop=1, stock=1)
    assert [relation.related_app for relation in status.apps[shop].relations["db"]] == [stock]
    assert stock_units_known_to(juju, "shop/0") == ["stock-0"]


def test_scale_up(juju: jubilant.Juju, shop: str, stock: str) -> None:
    juju.add_unit(shop)
    juju.add_unit(stock)
    wait_for_units(juju, shop=2, stock=2)
    assert sorted(stock_units_known_to(juju, "shop/1")) == ["stock-0", "stock-1"]


def test_scale_down(juju: jubilant.Juju, stock: str) -> None:
    juju.remove_unit(stock, num_units=1)
    wait_for_units(juju, shop=2, stock=1)
    assert stock_units_known_to(juju, "shop/1") == ["stock-0"]


def test_remove(juju: jubilant.Juju, shop: str, stock: str) -> None:
    juju.remove_application(stock, destroy_storage=True)
    wait_for_units(juju, shop=2)
    assert stock_units_known_to(juju, "shop/0") == []
    juju.remove_application(shop)
    juju.wait(lambda status: not status.apps, timeout=600)
