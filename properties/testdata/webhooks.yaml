apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: stamp}
webhooks:
  - name: stamp.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: hooks, namespace: system, path: /stamp}
    objectSelector:
      matchLabels: {stamp: "yes"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: hooks, namespace: system, path: /guard}
    rules:
      - {apiGroups: [example.com], apiVersions: [v2], resources: [gauges], operations: [CREATE, UPDATE, DELETE]}
