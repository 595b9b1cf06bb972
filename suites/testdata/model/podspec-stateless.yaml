# Each new pod of a Deployment is a new unit, and podspec unit numbers outlive their application.
version: 1
steps:
  - juju deploy dashboard -n 2
  - settle
  - expect deployment/dashboard '.spec.template.spec.volumes[1].configMap.items[*].key=layout.json server.conf theme.css'
  - expect configmap/dashboard-site-config '.data.server\.conf=listen 8080'
  - expect rolebinding/dashboard .roleRef.name=dashboard
  - juju refresh dashboard
  - settle
  - expect deployment/dashboard '.spec.template.metadata.annotations.charm\.juju\.is/modified-version=2'
  - expect units dashboard 2,3
  - juju remove-application dashboard
  - wait gone dashboard
  - juju deploy dashboard
  - settle
  - expect units dashboard 4
