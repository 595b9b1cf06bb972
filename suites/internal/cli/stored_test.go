package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Each folder holds what one version of the formats wrote, less the files that are never read back.
func TestWhatEarlierVersionsStoredStillOpens(t *testing.T) {
	stored, _ := filepath.Glob("testdata/version-*")
	if len(stored) == 0 {
		t.Fatal("no stored results")
	}
	for _, dir := range stored {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			copied := t.TempDir()
			if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
				t.Fatal(err)
			}
			t.Chdir(copied)
			merged := squall(t, "merge", "results", "--out", "merged", "--format", "json").exits(t, exitViolated).summary(t)
			played := squall(t, "run", "merged", "--format", "json").exits(t, exitViolated).summary(t)
			if kept, again := merged.Violations[0], played.Violations[0]; merged.Runs != 4 || kept.Invariant != again.Invariant || !slices.Equal(kept.Steps, again.Steps) {
				t.Errorf("%d runs with %+v, which plays as %+v", merged.Runs, kept, again)
			}
			known := squall(t, "check", "results/"+filepath.Base(merged.Violations[0].Dir)+"/charms/gateway", "--defects", "service-reset", "--commands", "none",
				"--faults", "reboot", "--runs", "4", "--seed", "1", "--known", "results/summary.json", "--format", "json").exits(t, exitHeld).summary(t).Known
			if len(known) != 1 || known[0].Count == 0 {
				t.Errorf("known: %+v", known)
			}
		})
	}
}
