# A sidecar application gets Juju's objects, and trust changes its rights without touching its pods.
version: 1
steps:
  - juju deploy webapp -n 2 --storage data=2G
  - expect units webapp 0,1
  - expect status webapp/0 waiting installing agent
  - settle
  - expect status webapp active
  - expect statefulset/webapp .spec.podManagementPolicy=Parallel
  - expect statefulset/webapp '.spec.volumeClaimTemplates[0].spec.resources.requests.storage=2Gi'
  - expect pod/webapp-1 '.spec.initContainers[*].name=charm-init'
  - expect pod/webapp-1 '.spec.containers[*].name=charm server'
  - expect service/webapp '.spec.ports[*].port=65535'
  - expect service/webapp-endpoints .spec.clusterIP=None
  - expect secret/webapp-application-config .type=Opaque
  - expect clusterrole/squall-webapp '.rules[0].resources[0]=namespaces'
  - expect always statefulset/webapp .metadata.generation=1
  - juju trust webapp --scope=cluster && juju config webapp greeting=hi
  - settle
  - expect clusterrole/squall-webapp '.rules[0].resources[0]=*'
  - juju trust webapp --remove
  - settle
  - expect role/webapp '.rules[0].resources[*]=pods services'
