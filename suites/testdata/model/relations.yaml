# Relations follow the charms' endpoints.
version: 1
steps:
  - juju deploy webapp; juju deploy gateway; juju deploy probe
  - juju integrate gateway probe
  - expect refused
  - juju relate gateway webapp
  - juju integrate webapp:website gateway:backend
  - expect refused
  - settle
  - juju remove-relation webapp gateway
  - settle
  - juju remove-relation webapp gateway
  - expect refused
  - juju add-relation gateway webapp
  - juju remove-application webapp
  - wait gone webapp
  - settle
  - expect status gateway active
