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
    steps:
      - uses: actions/checkout@v7
        with:
          # make api reads the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v3
      - name: Let Chromium and bubblewrap start their sandboxes
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run .ci/run, without the tests of the public corpus
        run: .ci/run
        env:
          # The public Juju files are not in the repository.
          SQUALL_CORPUS: none
