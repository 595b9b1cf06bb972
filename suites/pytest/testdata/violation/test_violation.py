import pathlib
import time

import pytest


@pytest.mark.xfail(reason="a mark must not hide a violation")
def test_deploy(juju):
    juju.deploy(pathlib.Path("stock"), num_units=2)
    time.sleep(60)
