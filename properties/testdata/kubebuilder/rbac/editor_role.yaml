apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: configmap-editor-role}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: ["*"]}
