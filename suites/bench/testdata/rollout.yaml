# Rollouts while the API server misbehaves.
version: 1
steps:
  - juju deploy dashboard -n 3
  - juju deploy gateway
  - settle
  - fault throttle 10s
  - juju config dashboard title=Other
  - fault watch-drop
  - juju refresh gateway
  - wait 10s
  - fault stale-read
  - juju add-unit dashboard
