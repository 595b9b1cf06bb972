# A node is lost, and then the model is destroyed.
version: 1
steps:
  - juju deploy webapp -n 3
  - juju deploy dashboard
  - juju integrate webapp dashboard
  - settle
  - fault node-loss
  - wait 1m
  - juju destroy-model --destroy-storage
