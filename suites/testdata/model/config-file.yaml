# Options come from a file, under the application's name. Those on the command line win.
version: 1
steps:
  - juju deploy sample-v2 dashboard --config files/options.yaml
  - settle
  - expect deployment/dashboard '.spec.template.spec.containers[0].env[0].value=from the file'
  - juju config dashboard greeting=typed --file files/options.yaml
  - settle
  - expect deployment/dashboard '.spec.template.spec.containers[0].env[0].value=typed'
