model:
  name: shop
  type: caas
  controller: micro
  cloud: microk8s
  version: 3.6.14
  model-status:
    current: available
machines: {}
applications:
  db:
    charm: ch:amd64/jammy/postgresql-k8s-1495
    base:
      name: ubuntu
      channel: "22.04"
    charm-rev: 1495
    charm-channel: 14/stable
    scale: 3
    exposed: false
    application-status:
      current: waiting
      message: installing agent
    relations:
      database:
      - related-application: front
        interface: pgsql
        scope: global
      peers:
      - related-application: db
        interface: pg_peers
        scope: global
    units:
      db/0:
        workload-status:
          current: active
          message: Primary
        juju-status:
          current: idle
          version: 3.6.14
        leader: true
        provider-id: db-0
      db/1:
        workload-status:
          current: waiting
          message: installing agent
        juju-status:
          current: allocating
  front:
    charm: local:storefront-0
    charm-name: storefront
    scale: 1
    exposed: true
    application-status:
      current: active
      message: no  backend
    relations:
      db:
      - db
      logging:
      - loki
    units:
      front/0:
        workload-status:
          current: active
        juju-status:
          current: idle
        leader: true
application-endpoints:
  loki:
    url: admin/cos.loki
    relations:
      logging:
      - front
offers:
  pg:
    application: db
storage:
  storage:
    pgdata/2:
      status:
        current: detached
    pgdata/0:
      status:
        current: attached
      attachments:
        units:
          db/0:
            life: alive
    pgdata/1:
      status:
        current: pending
      attachments:
        units:
          db/1:
            life: alive
  filesystems:
    "0":
      storage: pgdata/0
      pool: kubernetes
      size: 2048
    "2":
      storage: pgdata/2
      pool: kubernetes
      size: 1024
controller:
  timestamp: 10:00:00+01:00
