# Each sort of charm survives a reboot.
version: 1
steps:
  - juju deploy webapp
  - juju deploy keeper
  - juju deploy dashboard -n 2
  - juju deploy gateway
  - settle
  - fault reboot
