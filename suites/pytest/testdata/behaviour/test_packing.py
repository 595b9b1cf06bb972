"""They run in the folder of the shop, where shop_ubuntu-22.04-amd64.charm is stale."""

import glob
import os
import pathlib
import subprocess

import jubilant
import pytest

SHOP = pathlib.Path.cwd()
STOCK = SHOP.parent / "stock"


def source(path):
    mark, folder = pathlib.Path(path).read_text().splitlines()
    assert mark == "squall source tree"
    return pathlib.Path(folder)


@pytest.mark.parametrize(
    "search, want",
    [
        (lambda: pathlib.Path().glob("*.charm"), [SHOP]),
        (lambda: pathlib.Path().rglob("*.charm"), [SHOP]),
        (lambda: [f"./{name}" for name in glob.glob("*.charm")], [SHOP]),
        (lambda: [f"./{path}" for path in pathlib.Path("../stock").glob("*.charm")], [STOCK]),
        (lambda: STOCK.glob("stock_*24.04*.charm"), [STOCK]),
        (lambda: glob.iglob(f"{glob.escape(str(SHOP.parent))}/*/*.charm"), [SHOP, STOCK]),
        (lambda: STOCK.glob("other*.charm"), []),
        (lambda: SHOP.parent.glob("*.charm"), []),
        (lambda: [os.environ["CHARM_PATH"]], [SHOP]),
    ],
)
def test_a_search_finds_the_source(search, want):
    assert sorted(map(source, search())) == want


def test_other_searches_are_as_ever():
    assert sorted(path.name for path in SHOP.glob("*.yaml")) == ["charmcraft.yaml", "squall.yaml"]


def test_only_the_name_of_this_charm_stands_for_it():
    with jubilant.temp_model() as juju:
        juju.deploy("../stock/stock_ubuntu@24.04-amd64.charm")
        assert juju.status().apps["stock"].charm_name == "stock"
        with pytest.raises(jubilant.CLIError, match="other_amd64.charm"):
            juju.deploy("../stock/other_amd64.charm")


def test_charmcraft_packs_the_source(monkeypatch):
    monkeypatch.chdir(STOCK)
    done = subprocess.run(["charmcraft", "pack"], check=True, capture_output=True, text=True)
    assert "Packed stock_amd64.charm" in done.stderr
    assert list(pathlib.Path().glob("*.charm")) == [pathlib.Path("stock_amd64.charm")]
    assert source("stock_amd64.charm") == STOCK
