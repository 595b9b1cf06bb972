apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.example.com}
spec:
  group: example.com
  names: {kind: Fleet, plural: fleets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, minimum: 1, maximum: 1000000, default: 2}
                colour: {type: string, enum: [red, green, blue]}
                mode: {type: string, enum: [fast, safe]}
                verbose: {type: boolean}
                paused: {type: boolean}
                motto: {type: string}
                secretName: {type: string}
                shape: {type: string, enum: [round, square]}
              x-kubernetes-validations:
                - rule: "!has(self.shape)"
                  message: no shape is on offer yet
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: voyages.example.com}
spec:
  group: example.com
  names: {kind: Voyage, plural: voyages}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                fleetName: {type: string}
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                fleet: {type: string}
