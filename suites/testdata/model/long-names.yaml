# A name that is too long for Kubernetes shows in status, and the application can be removed.
version: 1
steps:
  - juju deploy sample-sidecar a-name-of-fifty-three-characters-and-no-fewer-than-so
  - juju deploy sample-sidecar a-name-of-fifty-two-characters-and-no-more-than-that
  - juju deploy sample-v3 a-podspec-name-of-forty-four-characters-long
  - settle
  - expect status a-name-of-fifty-three-characters-and-no-fewer-than-so error 'no more than 63 characters'
  - expect status a-name-of-fifty-two-characters-and-no-more-than-that active
  - expect status a-podspec-name-of-forty-four-characters-long error 'no more than 63 characters'
  - juju destroy-model
