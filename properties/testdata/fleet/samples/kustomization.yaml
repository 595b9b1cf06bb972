resources:
  - variants/fleet.yaml
patches:
  - path: patch.yaml
