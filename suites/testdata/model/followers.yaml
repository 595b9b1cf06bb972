# Units other than the leader show the charm's own waiting message.
version: 1
steps:
  - juju deploy sample-sidecar-standby web -n 2
  - settle
  - expect status web/0 active
  - expect status web/1 waiting standing by
