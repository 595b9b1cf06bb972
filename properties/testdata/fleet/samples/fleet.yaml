apiVersion: example.com/v1
kind: Fleet
metadata: {name: north}
spec: {motto: onward, secretName: another, color: blue}
