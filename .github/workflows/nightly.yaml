name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SEED: ${{ github.run_id }}
  SHARDS: 4

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: make build
      - run: bin/squall check --for 5h --seed "$SEED" --shard "$SHARD/$SHARDS" --out out
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: out

  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: make build
      - run: bin/squall merge shards --out findings --format junit >junit.xml
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: findings
          path: |
            findings
            junit.xml

  # A night that reports nothing means little, unless a night with a bug would have reported it.
  canary:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: make build
      - run: .ci/nightly/canary bin/squall "$SEED" canary
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: canary
          path: canary

  # The sample stays the same, because its harmless survivors have to be listed. The search's seed is the night's.
  mutants:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: make mutants SEED="$SEED" JSON=mutants.json
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: mutants
          path: mutants.json

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - uses: actions/cache/restore@v6
        with:
          path: .fuzz/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: make fuzz FUZZTIME=4h
      - run: |
          for reader in Document Steps Podspec Charm Packed Bundle Manifest Results; do
            make fuzz FUZZ="Fuzz$reader" FUZZTIME=5m
          done
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: .fuzz/corpus
          key: corpus-${{ github.run_id }}
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: fuzz-findings
          include-hidden-files: true
          path: |
            .fuzz/findings
            .fuzz/testdata
