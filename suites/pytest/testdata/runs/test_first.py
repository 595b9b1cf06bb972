import pytest


@pytest.fixture(scope="module")
def steps():
    return []


@pytest.mark.parametrize("step", [0, 1])
def test_step(shared, steps, step):
    assert shared.status().model.name == "shared"
    assert len(steps) == step
    steps.append(step)
