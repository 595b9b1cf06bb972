replicaCount: 3
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: north}
---
apiVersion: example.com/v2
kind: Voyage
metadata: {name: later}
---
apiVersion: example.com/v1
kind: Voyage
metadata: {name: empty}
spec:
  # TODO(user): Add fields here
---
apiVersion: example.com/v1
kind: Fleet
metadata: {name: south}
