"""Nothing here knows of Squall. On a real Juju, pack both charms first, and give them images."""

from __future__ import annotations

import os
import pathlib
from typing import Iterator

import jubilant
import pytest

CHARMS = pathlib.Path(__file__).parents[2]


@pytest.fixture(scope="module")
def juju() -> Iterator[jubilant.Juju]:
    with jubilant.temp_model() as juju:
        yield juju


def packed(name: str) -> pathlib.Path:
    found = list((CHARMS / name).glob("*.charm"))
    assert len(found) == 1, f"run charmcraft pack in {CHARMS / name}, and keep one .charm there"
    return found[0]


@pytest.fixture(scope="module")
def shop(juju: jubilant.Juju) -> str:
    juju.deploy(packed("shop"), trust=True, resources={"web-image": os.environ.get("SHOP_IMAGE", "shop:1.2")})
    return "shop"


@pytest.fixture(scope="module")
def stock(juju: jubilant.Juju) -> str:
    juju.deploy(packed("stock"), resources={"store-image": os.environ.get("STOCK_IMAGE", "stock:1.0")})
    return "stock"
