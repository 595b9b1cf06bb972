# A campaign in eight shards. A pod that is killed or evicted is replaced, and goes on from where it was.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: squall-findings
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: squall-nightly
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules:
      # A violation, or bad input: running it again would not help.
      - action: FailIndex
        onExitCodes: {containerName: squall, operator: In, values: [1, 2]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 65532}
      containers:
        - name: squall
          image: squall # Your own build of the Dockerfile beside this file.
          args: [check, --for=8h, --seed=$(SEED), --shard=$(SHARD)/8, --out=/findings/$(SEED)/shard-$(SHARD)]
          env:
            - {name: SEED, value: "1"} # Another each night.
            - name: SHARD
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts: [{name: findings, mountPath: /findings}]
      volumes:
        - name: findings
          persistentVolumeClaim: {claimName: squall-findings}
