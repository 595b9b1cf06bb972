# A daemon has a unit on each node, whatever scale was asked for.
version: 1
steps:
  - juju deploy probe
  - settle
  - expect units probe 0,1
  - expect daemonset/probe .status.numberReady=2
  - juju scale-application probe 3
  - expect refused
