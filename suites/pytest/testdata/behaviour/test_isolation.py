"""They run with a JUJU_DATA, a KUBECONFIG and a JUJU_MODEL of the user's own."""

import json
import os
import pathlib
import subprocess

import jubilant


def test_the_configuration_is_empty():
    assert os.listdir(os.environ["JUJU_DATA"]) == []
    assert pathlib.Path(os.environ["KUBECONFIG"]).read_text() == ""
    assert "JUJU_MODEL" not in os.environ


def test_another_binary_is_never_run(juju):
    assert jubilant.Juju(model=juju.model, cli_binary="/no/such/juju").status().model.name == juju.model


def test_a_shell_reaches_the_same_model(juju):
    output = subprocess.check_output(f"juju status --model {juju.model} --format json", shell=True)
    assert json.loads(output)["model"]["name"] == juju.model


def test_a_program_that_is_named_by_its_path_is_the_shim_too():
    done = subprocess.run(["/nowhere/bin/juju", "offer", "a:b"], capture_output=True, text=True)
    assert "Squall does not model juju offer" in done.stderr


def test_a_model_may_be_kept():
    jubilant.Juju().add_model("kept")
