# Sidecar units are numbered by ordinal, also when a scale-up overtakes a scale-down.
version: 1
steps:
  - juju deploy webapp
  - juju add-unit webapp -n 2
  - settle
  - expect units webapp 0,1,2
  - juju remove-unit webapp --num-units 2
  - wait 500ms
  - juju scale-application webapp 4
  - settle
  - expect units webapp 0,1,2,3
  - juju scale-application webapp 0
  - settle
  - expect units webapp none
  - expect statefulset/webapp .spec.replicas=0
  - juju remove-unit webapp --num-units 1
  - expect refused
