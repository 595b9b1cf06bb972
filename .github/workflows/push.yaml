name: push

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # The public Juju files are not in the repository, so the tests that read them are skipped.
      CI: "false"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - run: go build ./...
      - run: make lint
      - run: make test
      - run: make exact subjects
      - run: make run
