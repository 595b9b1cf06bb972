stuck_model
squall run fixtures/regressions/unit-counter-survives.yaml --out "$TMPDIR/run"
cp "$(find "$TMPDIR/run" -name cluster.json)" cluster.yaml
