# An image that cannot be fetched shows in status, and does not block removal.
version: 1
steps:
  - juju deploy sample-sidecar-noimage web
  - wait 1m
  - expect status web error '"image" not found'
  - expect status web/0 error
  - juju remove-application web
  - wait gone web
