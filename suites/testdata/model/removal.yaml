# A name is taken until its application is gone, and kept storage can be removed afterwards.
version: 1
steps:
  - juju deploy webapp
  - settle
  - juju remove-storage data/0
  - expect refused
  - juju remove-application webapp --no-wait
  - expect refused
  - juju remove-application webapp --no-prompt
  - juju deploy webapp
  - expect refused
  - juju scale-application webapp 2
  - expect refused
  - wait gone webapp
  - settle
  - juju remove-storage data/0
  - settle
  - juju remove-storage data/0
  - expect refused
  - juju deploy webapp && settle
  - juju remove-application webapp --destroy-storage --force --no-wait && settle
  - juju remove-storage data/1
  - expect refused
