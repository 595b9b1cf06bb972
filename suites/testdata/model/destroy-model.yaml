# Nothing is accepted once the model is being destroyed.
version: 1
steps:
  - juju add-model demo && juju deploy keeper -n 2 && juju deploy webapp && juju status
  - wait 10s
  - juju destroy-model demo
  - juju deploy gateway
  - expect refused
  - settle
  - juju destroy-model demo
  - expect refused
