# A volume that is being released is no longer the model's to destroy.
version: 1
steps:
  - kubectl apply -f files/retained.yaml
  - juju import-filesystem kubernetes archive data
  - settle
  - juju remove-storage data/0 --no-destroy
  - juju destroy-model --destroy-storage
  - settle
  - expect pv/archive '.status.phase=Available'
