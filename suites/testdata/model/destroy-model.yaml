# Juju must be told what is to become of storage. Nothing is accepted once the model is being destroyed.
version: 1
steps:
  - juju add-model demo && juju deploy keeper -n 2 && juju deploy webapp && juju status
  - wait 10s
  - juju destroy-model demo
  - expect refused
  - juju destroy-model demo --destroy-storage --release-storage
  - expect refused
  - juju destroy-model demo --destroy-storage
  - juju deploy gateway
  - expect refused
  - settle
  - juju destroy-model demo
  - expect refused
