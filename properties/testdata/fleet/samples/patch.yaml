apiVersion: example.com/v1
kind: Fleet
metadata: {name: patch}
