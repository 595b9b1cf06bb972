#!/usr/bin/env python3
"""A web shop. Every hook works out all that should be, and mends what is not so."""

from __future__ import annotations

import socket

import lightkube
import ops
from lightkube.models.core_v1 import ServicePort, ServiceSpec
from lightkube.models.meta_v1 import ObjectMeta
from lightkube.resources.core_v1 import Service

CONFIG = "/etc/shop/shop.conf"
LAYER: ops.pebble.LayerDict = {
    "services": {"shop": {"override": "replace", "command": f"shop --config {CONFIG}", "startup": "enabled"}},
}


class Shop(ops.CharmBase):
    def __init__(self, framework: ops.Framework) -> None:
        super().__init__(framework)
        self.web = self.unit.get_container("web")
        for event in (
            self.on.config_changed,
            self.on.leader_elected,
            self.on.secret_changed,
            self.on.update_status,
            self.on["web"].pebble_ready,
            self.on["cluster"].relation_changed,
            self.on["cluster"].relation_departed,
            self.on["db"].relation_changed,
            self.on["db"].relation_broken,
        ):
            framework.observe(event, self.configure)
        for event in (self.on.leader_elected, self.on.update_status):
            framework.observe(event, self.expose)
        framework.observe(self.on["cluster"].relation_created, self.introduce)
        framework.observe(self.on.remove, self.withdraw)
        framework.observe(self.on.collect_unit_status, self.report)

    def introduce(self, event: ops.RelationCreatedEvent) -> None:
        event.relation.data[self.unit]["host"] = socket.getfqdn()

    def configure(self, _: ops.EventBase) -> None:
        if not self.web.can_connect():
            return
        config = self.render()
        changed = not self.web.exists(CONFIG) or self.web.pull(CONFIG).read() != config
        if changed:
            self.web.push(CONFIG, config, make_dirs=True)
        self.web.add_layer("shop", LAYER, combine=True)
        if changed or not self.web.get_service("shop").is_running():
            self.web.restart("shop")
            self.unit.set_workload_version(self.web.exec(["shop", "--version"]).wait_output()[0].strip())

    def render(self) -> str:
        lines = [f"greeting = {self.config['greeting']}"]
        cluster = self.model.get_relation("cluster")
        if cluster:
            hosts = {cluster.data[unit].get("host") for unit in cluster.units} | {socket.getfqdn()}
            lines += [f"member = {host}" for host in sorted(filter(None, hosts))]
        return "\n".join(lines + self.stock()) + "\n"

    def stock(self) -> list[str]:
        db = self.model.get_relation("db")
        if not db or not db.active or "credentials" not in db.data[db.app]:
            return []
        try:
            secret = self.model.get_secret(id=db.data[db.app]["credentials"]).get_content(refresh=True)
        except ops.ModelError:  # The stock is on its way out, and relation-broken will follow.
            return []
        return [f"stock = {db.data[db.app]['endpoints']}", f"password = {secret['password']}"]

    def expose(self, _: ops.EventBase) -> None:
        if self.unit.is_leader():
            spec = ServiceSpec(
                type="LoadBalancer", selector={"app.kubernetes.io/name": self.app.name}, ports=[ServicePort(port=80)]
            )
            service = Service(metadata=ObjectMeta(name=f"{self.app.name}-lb"), spec=spec)
            lightkube.Client().apply(service, field_manager=self.app.name, force=True)

    def withdraw(self, _: ops.RemoveEvent) -> None:
        if self.app.planned_units() > 0:
            return
        try:
            lightkube.Client().delete(Service, f"{self.app.name}-lb")
        except lightkube.ApiError as error:
            if error.status.code != 404:  # Another unit may have been first.
                raise

    def report(self, event: ops.CollectStatusEvent) -> None:
        if self.web.can_connect() and any(service.is_running() for service in self.web.get_services().values()):
            event.add_status(ops.ActiveStatus())
        else:
            event.add_status(ops.WaitingStatus("waiting for the workload"))


if __name__ == "__main__":
    ops.main(Shop)
