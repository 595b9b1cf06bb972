# A config that makes the spec invalid shows in status and leaves the workload alone, until it is mended.
version: 1
steps:
  - juju deploy keeper
  - settle
  - juju config keeper client-port=70000
  - settle
  - expect status keeper error port 70000
  - expect statefulset/keeper .metadata.generation=1
  - juju config keeper client-port=2181
  - settle
  - expect status keeper active
  - juju config keeper client-port=many
  - expect refused
  - juju config keeper colour=blue
  - expect refused
