namespace: copier-system
namePrefix: copier-
resources: [../rbac]
