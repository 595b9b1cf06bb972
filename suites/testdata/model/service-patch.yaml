# A charm's patch of its Service survives a reboot.
version: 1
steps:
  - juju deploy gateway
  - settle
  - expect always service/gateway .spec.type=LoadBalancer
  - expect always service/gateway '.spec.ports[*].port=80 443'
  - fault reboot
  - settle
  - juju trust gateway && juju refresh gateway
