# A name is used again after a forced removal.
version: 1
steps:
  - juju deploy keeper db -n 2
  - wait 30s
  - fault etcd-timeout
  - juju remove-application db --force --destroy-storage
  - wait gone db
  - juju deploy webapp db -n 2
  - fault worker-crash
