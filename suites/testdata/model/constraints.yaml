# Constraints reach the workload's containers, and the cluster has room for whatever is asked.
version: 1
steps:
  - juju deploy webapp -n 3 --constraints "mem=200G cpu-power=300 arch=arm64"
  - juju deploy dashboard --constraints mem=1G
  - settle
  - expect pod/webapp-2 '.spec.containers[1].resources.limits={"cpu":"300m","memory":"200Gi"}'
  - expect pod/webapp-2 .spec.nodeName=assumed-arm64
  - expect deployment/dashboard '.spec.template.spec.containers[0].resources.limits.memory=1Gi'
  - juju set-constraints webapp mem=
  - settle
  - expect pod/webapp-2 '.spec.containers[1].resources.limits='
