resources:
- v1_database.yaml
