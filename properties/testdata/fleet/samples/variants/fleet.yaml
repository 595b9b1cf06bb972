apiVersion: example.com/v1
kind: Fleet
metadata: {name: north}
spec: {colour: red, mode: safe, motto: steady, secretName: login}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: hunter2hunter2}
