#!/usr/bin/env python3
"""Both ends of an interface library from PyPI, whose keys no seed decides."""

import datetime
import socket

import ops
from charmlibs.interfaces import tls_certificates as tls

YEAR = datetime.timedelta(days=365)


class Certificates(ops.CharmBase):
    def __init__(self, framework: ops.Framework) -> None:
        super().__init__(framework)
        wanted = tls.CertificateRequestAttributes(common_name=self.app.name, sans_dns=[socket.getfqdn()])
        self.client = tls.TLSCertificatesRequiresV4(self, "request", [wanted])
        self.issuer = tls.TLSCertificatesProvidesV4(self, "issue")
        framework.observe(self.on["issue"].relation_changed, self.issue)
        framework.observe(self.on.collect_unit_status, self.report)

    def issue(self, _: ops.EventBase) -> None:
        if not self.unit.is_leader():
            return
        for request in self.issuer.get_outstanding_certificate_requests():
            key, csr = tls.PrivateKey.generate(), request.certificate_signing_request
            ca = tls.Certificate.generate_self_signed_ca(tls.CertificateRequestAttributes(common_name="ca"), key, YEAR)
            signed = tls.Certificate.generate(csr, ca, key, YEAR)
            self.issuer.set_relation_certificate(
                tls.ProviderCertificate(request.relation_id, signed, csr, ca, [signed, ca])
            )

    def report(self, event: ops.CollectStatusEvent) -> None:
        certificates, _ = self.client.get_assigned_certificates()
        event.add_status(ops.ActiveStatus(f"{len(certificates)} certificates"))


if __name__ == "__main__":
    ops.main(Certificates)
