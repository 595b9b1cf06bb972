name: stock
type: charm
summary: A replicated store
description: An example for Squall. Its leader tells each client where its units are, and grants it a password.

base: ubuntu@24.04
platforms:
  amd64:
parts:
  charm:
    plugin: python
    source: .
    python-requirements: [requirements.txt]

containers:
  store:
    resource: store-image
    mounts:
      - storage: data
        location: /var/lib/stock
resources:
  store-image:
    type: oci-image
storage:
  data:
    type: filesystem

peers:
  replicas:
    interface: stock_replicas
provides:
  db:
    interface: stock

actions:
  rotate-password:
    description: Give the clients a new password.
