package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestALargeFolderOfRunsCanBePlayedIntoItself(t *testing.T) {
	const count = keptScenarios + 2
	var files []string
	for i := range count {
		files = append(files, fmt.Sprintf("in/%d.yaml", i), steps("expect namespace/default .status.phase=Active"))
	}
	inFolder(t, files...)
	squall(t, "run", "in", "--out", "out").exits(t, exitHeld)
	summary := squall(t, "run", "out", "--out", "out", "--format", "json").exits(t, exitHeld).summary(t)
	if len(summary.Scenarios) != count {
		t.Fatalf("%d scenarios were played, want %d", len(summary.Scenarios), count)
	}
	for _, played := range summary.Scenarios {
		trace, err := os.Stat(filepath.Join(played.Dir, "trace.jsonl"))
		if err != nil || trace.Size() == 0 {
			t.Errorf("%s has no trace: %v", played.Dir, err)
		}
	}
}
