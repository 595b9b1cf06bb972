# A podspec change rolls a StatefulSet, and its units keep their numbers.
version: 1
steps:
  - juju deploy keeper -n 2
  - settle
  - juju scale-application keeper 3 # Pods that come at once may get their units in any order.
  - settle
  - expect statefulset/keeper-operator .spec.replicas=1
  - expect pvc/charm-keeper-operator-0 .status.phase=Bound
  - expect pod/keeper-2 '.metadata.annotations.unit\.juju\.is/id=keeper/2'
  - expect pod/keeper-2 '.spec.initContainers[*].name=juju-pod-init'
  - expect always units keeper 0,1,2
  - juju config keeper log-level=debug client-port=2182
  - settle
  - expect pod/keeper-0 '.spec.containers[0].env[?(@.name=="LOG_LEVEL")].value=debug'
  - expect service/keeper '.spec.ports[*].port=2182'
  - juju config keeper --reset log-level
  - settle
  - expect pod/keeper-0 '.spec.containers[0].env[?(@.name=="LOG_LEVEL")].value=info'
