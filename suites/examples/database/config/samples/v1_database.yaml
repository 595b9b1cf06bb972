apiVersion: example.com/v1
kind: Database
metadata:
  name: db
spec:
  replicas: 2
  version: "1.0"
  storageGiB: 1
  settings:
    LOG_LEVEL: info
