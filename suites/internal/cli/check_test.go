package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/report"
)

// asPrinted compares summaries that were read from JSON.
var asPrinted = cmpopts.IgnoreUnexported(report.Summary{}, report.Finding{})

func TestDigestDependsOnlyOnTheSeed_Long(t *testing.T) {
	inProcess := func(seed, jobs string) report.Summary {
		command := exec.CommandContext(t.Context(), os.Args[0],
			"check", "--runs", "60", "--defects", "unit-counter-survives", "--format", "json", "--seed", seed, "--jobs", jobs)
		command.Env = append(os.Environ(), asCommand+"=1")
		out, err := command.Output()
		if command.ProcessState.ExitCode() != exitViolated {
			t.Fatalf("%v\n%s", err, out)
		}
		return result{stdout: string(out)}.summary(t)
	}
	one := inProcess("7", "1")
	if diff := cmp.Diff(one, inProcess("7", "2"), asPrinted); diff != "" {
		t.Errorf("one job and two differ:\n%s", diff)
	}
	if inProcess("8", "2").Digest == one.Digest {
		t.Error("another seed gave the same digest")
	}
}

func TestFindingIsShrunkSavedAndReplayed_Long(t *testing.T) {
	for defect, invariant := range map[string]string{
		"unsorted-files": "no-churn", "pvc-lookup-ignores-id": "pvc-never-reused", "unit-counter-survives": "units-converge",
	} {
		t.Run(defect, func(t *testing.T) {
			out := t.TempDir()
			found := squall(t, "check", "--runs", "200", "--seed", "1", "--defects", defect, "--out", out, "--format", "json").exits(t, exitViolated)
			summary := found.summary(t)
			first := summary.Violations[0]
			if first.Invariant != invariant || len(first.Steps) > 8 || summary.Defects[0].Outcome != report.Hit {
				t.Errorf("want %s in at most 8 steps, and the defect hit:\n%s", invariant, found.stdout)
			}
			if saved := read(t, filepath.Join(out, "summary.json")); saved != found.stdout {
				t.Errorf("summary.json is not what was printed:\n%s", saved)
			}

			// The folder must be enough wherever it lies.
			moved := filepath.Join(t.TempDir(), "elsewhere")
			if err := os.Rename(first.Dir, moved); err != nil {
				t.Fatal(err)
			}
			replay := squall(t, "run", filepath.Join(moved, "scenario.yaml"), "--format", "json").exits(t, exitViolated)
			if again := replay.summary(t).Violations[0]; again.Invariant != invariant || again.Message != first.Message || replay.stderr != "" {
				t.Errorf("the replay says %q, not %q; warnings: %s", again.Message, first.Message, replay.stderr)
			}
			squall(t, "run", moved, "--defects", "none").exits(t, exitHeld)
		})
	}
}

func TestPrintedReplayCommandShowsTheSameFinding(t *testing.T) {
	text := squall(t, "check", "--runs", "60", "--seed", "3", "--defects", "pvc-lookup-ignores-id", "--faults", "reboot",
		"--commands", "deploy,remove-application").exits(t, exitViolated).stdout
	mustContain(t, text, "VIOLATION of pvc-never-reused by ", "Shrunk from run", "What led to it:", `.spec.nodeName: (none) -> "node-`)
	command := regexp.MustCompile(`Replay: squall (.*)`).FindStringSubmatch(text)[1]
	broken := regexp.MustCompile(`Broken: .*`).FindString(text)
	mustContain(t, squall(t, strings.Fields(command)...).exits(t, exitViolated).stdout, broken, "in 1 run,")
}

func TestAPassDoesNotFlatter(t *testing.T) {
	summary := squall(t, "check", "../../../fixtures/charms/dashboard", "--runs", "5", "--seed", "1", "--faults", "none", "--commands", "none",
		"--defects", "unsorted-files,unit-counter-survives", "--format", "json").exits(t, exitHeld).summary(t)
	got := map[string]report.Outcome{}
	for _, d := range summary.Defects {
		got[d.Name] = d.Outcome
	}
	if diff := cmp.Diff(map[string]report.Outcome{"unsorted-files": report.Held, "unit-counter-survives": report.NotExercised}, got); diff != "" || len(summary.Faults) > 0 {
		t.Errorf("faults %v; defects:\n%s", summary.Faults, diff)
	}
	mustContain(t, squall(t, "check", "--runs", "1", "--seed", "1").exits(t, exitHeld).stdout, "reference model, not a Juju release")
}

func TestInterruptedSearchStillReports(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var stdout, stderr strings.Builder
	code := Main(ctx, []string{"check", "--runs", "1000000", "--format", "json"}, &stdout, &stderr)
	if summary := (result{code, stdout.String(), stderr.String()}).exits(t, exitBroken).summary(t); !summary.Interrupted || summary.Runs != 0 {
		t.Errorf("want no runs, and the interrupt marked:\n%s", stdout.String())
	}
}

func TestRealBundleHoldsUnderFaults_Long(t *testing.T) {
	dir := corpus(t)
	summary := squall(t, "check", filepath.Join(dir, "bundles/kubeflow-2020-seed.yaml"), "--charms", filepath.Join(dir, "charms"),
		"--runs", "400", "--seed", "1", "--format", "json").exits(t, exitHeld).summary(t)
	// Only a hosted controller can be paused.
	if len(summary.Applications) != 30 || len(summary.Faults) != len(faults.All())-1 {
		t.Errorf("%d applications, want 30; faults that struck: %v", len(summary.Applications), summary.Faults)
	}
}
