workload:
  web:
    exec:
      - {command: [shop, --version], stdout: "1.2"}
partners:
  db:
    units: 1
    app-data: {endpoints: "{host}:7000"}
    secrets:
      credentials: {password: example}
