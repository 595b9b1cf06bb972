# A controller's upgrade replaces no pod. A model's replaces each once.
version: 1
steps:
  - juju deploy webapp && juju deploy keeper
  - settle
  - juju upgrade-model --agent-version 3.6.14
  - expect refused
  - juju upgrade-controller --agent-version 3.6.14
  - settle
  - expect statefulset/webapp .metadata.generation=1
  - expect statefulset/keeper-operator .metadata.generation=1
  - juju upgrade-controller --agent-version 3.6.9
  - expect refused
  - juju upgrade-model
  - settle
  - expect statefulset/webapp .metadata.generation=2
  - expect pod/webapp-0 '.spec.initContainers[0].image=registry.example/jujud-operator:3.6.14'
  - expect pod/keeper-operator-0 '.spec.containers[0].image=registry.example/jujud-operator:3.6.14'
  - expect units webapp 0
