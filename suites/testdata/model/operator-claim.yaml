# The provisioner takes the name of the operator's claim before there is a StatefulSet that could mount another's.
version: 1
steps:
  - fault etcd-timeout 2m --on create/statefulsets --outcome lost --percent 100
  - juju deploy keeper
  - wait 1m
  - expect pvc/charm-keeper-operator-0 .status.phase=Bound
  - settle
  - expect pod/keeper-operator-0 .status.phase=Running
