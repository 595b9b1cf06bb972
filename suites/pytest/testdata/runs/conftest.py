import jubilant
import pytest


@pytest.fixture(scope="session")
def shared():
    """Only a teardown between runs lets this work in each, since a new run has no models."""
    juju = jubilant.Juju()
    juju.add_model("shared")
    return juju
