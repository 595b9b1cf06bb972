# The JobSet module's own sample has an empty spec.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train}
spec:
  failurePolicy: {maxRestarts: 2}
  successPolicy: {operator: All, targetReplicatedJobs: [driver]}
  replicatedJobs:
    - name: driver
      template:
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers: [{name: driver, image: "trainer:1"}]
    - name: workers
      replicas: 2
      template:
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers: [{name: worker, image: "trainer:1"}]
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: report}
spec:
  replicatedJobs:
    - name: load
      template:
        spec:
          template:
            spec:
              containers: [{name: load, image: "loader:1"}]
    - name: render
      dependsOn: [{name: load, status: Complete}]
      template:
        spec:
          template:
            spec:
              containers: [{name: render, image: "renderer:1"}]
