"""Each ends as the first word of its name says. An audit event stands for a connection, so nothing is sent."""

import contextlib
import pathlib
import socket
import sys
import types

import jubilant
import pytest


@pytest.fixture(scope="module")
def app(juju):
    juju.deploy(pathlib.Path("stock"))
    return juju.wait(jubilant.all_active).apps["stock"]


@pytest.fixture
def pod(app):
    return app.units["stock/0"].address


def test_skipped_at_a_pod(pod):
    sys.audit("socket.connect", None, (pod, 7000))


def test_skipped_at_a_service(app):
    sys.audit("socket.getaddrinfo", app.address, 7000, 0, 0, 0)


def test_skipped_at_a_name(juju, app):
    sys.audit("socket.getaddrinfo", f"stock-0.stock-endpoints.{juju.model}.svc.cluster.local", 7000, 0, 0, 0)


def test_skipped_through_a_proxy(pod):
    sys.audit("http.client.send", None, f"GET http://{pod}:7000/ HTTP/1.1\r\n".encode())


def test_skipped_in_a_child(pod):
    sys.audit("subprocess.Popen", "/bin/sh", ["/bin/sh", "-c", f"curl -s http://{pod}:7000"], None, None)


def test_skipped_though_it_catches_everything(pod):
    with contextlib.suppress(BaseException):
        sys.audit("socket.connect", None, (pod, 7000))


def test_passed_at_other_addresses(pod):
    sys.audit("socket.connect", None, ("192.0.2.1", 80))
    sys.audit("subprocess.Popen", "/bin/sh", ["/bin/sh", "-c", f"juju ssh stock/0 curl {pod}"], None, None)
    sys.audit("subprocess.Popen", "juju", ["juju", "ssh", "stock/0", "true; sudo k8s status"], None, None)
    with socket.create_server(("127.0.0.1", 0)) as own, socket.create_connection(own.getsockname()) as client:
        assert client.getpeername() == own.getsockname()


@pytest.mark.parametrize("script", ["microk8s.kubectl get pods", "cd x && sudo -E k8s status", "sudo juju status"])
def test_failed_at_a_real_cluster(script):
    sys.audit("os.system", script.encode())


def test_failed_for_a_lack(juju):
    juju.deploy("postgresql-k8s")


def test_passed_though_it_met_a_lack(juju):
    with pytest.raises(jubilant.CLIError):
        juju.deploy("postgresql-k8s")


def test_error_with_ops_test(ops_test):
    raise AssertionError("it ran")


class Model:
    def connect(self):
        raise AssertionError("it connected")


sys.modules["juju.model"] = types.SimpleNamespace(Model=Model)


def test_failed_with_libjuju():
    Model().connect()
