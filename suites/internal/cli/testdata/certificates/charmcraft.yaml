name: certificates
type: charm
provides:
  issue: {interface: tls-certificates}
requires:
  request: {interface: tls-certificates, limit: 1}
