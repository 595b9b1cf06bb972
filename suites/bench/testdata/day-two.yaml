# Commands that overtake each other, and no fault.
version: 1
steps:
  - juju deploy webapp web -n 2
  - juju deploy keeper db -n 3
  - juju integrate web db
  - wait 20s
  - juju config db log-level=debug
  - juju scale-application web 3
  - juju trust web
  - settle
  - juju refresh web
  - juju scale-application db 1
  - wait 5s
  - juju remove-relation web db
