#!/usr/bin/env python3
"""A replicated store, whose leader speaks for it to its clients."""

from __future__ import annotations

import secrets

import ops

LABEL = "credentials"
LAYER: ops.pebble.LayerDict = {
    "services": {"stock": {"override": "replace", "command": "stock --data /var/lib/stock", "startup": "enabled"}},
}


class Stock(ops.CharmBase):
    def __init__(self, framework: ops.Framework) -> None:
        super().__init__(framework)
        self.store = self.unit.get_container("store")
        for event in (
            self.on.leader_elected,
            self.on.update_status,
            self.on["replicas"].relation_joined,
            self.on["replicas"].relation_departed,
            self.on["db"].relation_created,
        ):
            framework.observe(event, self.publish)
        framework.observe(self.on["store"].pebble_ready, self.serve)
        framework.observe(self.on["rotate-password"].action, self.rotate)
        framework.observe(self.on.secret_remove, self.prune)
        framework.observe(self.on.collect_unit_status, self.report)

    def serve(self, _: ops.PebbleReadyEvent) -> None:
        self.store.add_layer("stock", LAYER, combine=True)
        self.store.replan()

    def publish(self, _: ops.EventBase) -> None:
        if not self.unit.is_leader():
            return
        secret = self.credentials()
        for db in self.model.relations["db"]:
            secret.grant(db)
            db.data[self.app]["credentials"] = secret.get_info().id
            db.data[self.app]["endpoints"] = ",".join(sorted(self.endpoints()))

    def endpoints(self) -> set[str]:
        replicas = self.model.get_relation("replicas")
        units = {self.unit, *(replicas.units if replicas else ())}
        return {f"{unit.name.replace('/', '-')}.{self.app.name}-endpoints:7000" for unit in units}

    def credentials(self) -> ops.Secret:
        try:
            return self.model.get_secret(label=LABEL)
        except ops.SecretNotFoundError:
            return self.app.add_secret({"password": secrets.token_hex(16)}, label=LABEL)

    def rotate(self, event: ops.ActionEvent) -> None:
        if self.unit.is_leader():
            self.credentials().set_content({"password": secrets.token_hex(16)})
        else:
            event.fail("run this on the leader")

    def prune(self, event: ops.SecretRemoveEvent) -> None:
        if self.unit.is_leader():
            event.remove_revision()

    def report(self, event: ops.CollectStatusEvent) -> None:
        if self.store.can_connect() and any(service.is_running() for service in self.store.get_services().values()):
            event.add_status(ops.ActiveStatus())
        else:
            event.add_status(ops.WaitingStatus("waiting for the workload"))


if __name__ == "__main__":
    ops.main(Stock)
