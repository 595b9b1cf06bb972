# One application, and no fault.
version: 1
steps:
  - juju deploy webapp
  - settle
