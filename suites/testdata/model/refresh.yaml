# A refresh takes other containers, and refuses other stores. A new size is for the units to come.
version: 1
steps:
  - juju deploy sample-sidecar-store-pair-noimage web
  - settle
  - juju attach-resource web image=registry.example/web:2
  - settle
  - expect status web active
  - juju refresh web --path sample-sidecar-store-renamed
  - expect refused
  - juju refresh web --switch sample-sidecar-store-logs
  - expect refused
  - juju refresh web --storage data=tmpfs
  - expect refused
  - juju refresh web --switch sample-sidecar-store-renamed --trust --config greeting=hi --storage data=3G
  - juju add-unit web
  - settle
  - expect pod/web-0 '.spec.containers[*].name=charm server'
  - expect role/web '.rules[*].verbs[*]=*'
  - expect units web 0,1
  - juju deploy sample-v2-files old
  - settle
  - juju refresh old --switch sample-sidecar
  - expect refused
  - juju refresh old --switch sample-v3-daemon
  - expect refused
  - juju refresh old --switch sample-v3-pair
  - settle
  - expect deployment/old '.spec.template.spec.containers[*].name=main helper'
