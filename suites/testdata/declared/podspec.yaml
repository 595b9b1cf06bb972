version: 3
containers:
  - name: web
    image: example/web
    ports: [{containerPort: 80}]
kubernetesResources:
  customResourceDefinitions:
    - name: paints.example.com
      spec:
        group: example.com
        version: v1
        scope: Namespaced
        names: {kind: Paint, plural: paints}
        validation:
          openAPIV3Schema:
            properties:
              spec: {type: object, properties: {colour: {type: string}}}
    - name: brushes.example.com
      spec:
        group: example.com
        scope: Cluster
        names: {kind: Brush, plural: brushes}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  customResources:
    paints.example.com:
      - {apiVersion: example.com/v1, kind: Paint, metadata: {name: wall}, spec: {colour: "%(colour)s"}}
    brushes.example.com:
      - {apiVersion: example.com/v1, kind: Brush, metadata: {name: wide}}
  mutatingWebhookConfigurations:
    - name: tint
      webhooks:
        - name: tint.example.com
          failurePolicy: Fail
          clientConfig: {service: {name: declared, namespace: squall, path: /tint}}
          rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  ingressResources:
    - name: front
      spec:
        rules:
          - host: "paint.example.com"
            http: {paths: [{path: /, backend: {serviceName: declared, servicePort: 80}}]}
