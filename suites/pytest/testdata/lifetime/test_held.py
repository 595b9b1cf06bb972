"""Deploys the charm $CHARM, says so, and ends as its standard input then tells it."""

import os
import pathlib

import jubilant


def test_held():
    charm = os.environ["CHARM"]
    juju = jubilant.Juju()
    juju.add_model("same-name")  # It is never destroyed.
    juju.deploy(next(pathlib.Path(charm).glob("*.charm")), trust=True)
    juju.wait(jubilant.all_active)
    print("\nholding", os.environ["SQUALL_SERVER"], flush=True)
    assert input() == "pass"
    assert list(juju.status().apps) == [charm]
