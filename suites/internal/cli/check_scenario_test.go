package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/squall/squall/properties/report"
)

func checked(t *testing.T, code int, args ...string) report.Summary {
	t.Helper()
	args = append([]string{"check", "--jobs", "1", "--format", "json"}, args...)
	return squall(t, args...).exits(t, code).summary(t)
}

func hit(s report.Summary) (names []string) {
	for _, d := range s.Defects {
		if d.Outcome == report.Hit {
			names = append(names, d.Name)
		}
	}
	return names
}

// usersSteps returns a finding's steps less those that the search added.
func usersSteps(f *report.Finding) (own []string) {
	for i, step := range f.Steps {
		if !slices.Contains(f.Added, i) {
			own = append(own, step)
		}
	}
	return own
}

var pastedReports = []struct {
	file, version, defect string
}{
	{"podspec-change.yaml", "2.7", "stateless-pod-report"},
	{"redeploy.yaml", "2.9", "unit-counter-survives"},
	{"service-reboot.yaml", "3.1", "service-reset"},
}

func TestThePastedListsReproduceTheirReports_Long(t *testing.T) {
	for _, c := range pastedReports {
		path := filepath.Join("testdata/pasted", c.file)
		for seed := 1; seed <= 3; seed++ {
			got := hit(checked(t, exitViolated, path, "--juju", c.version, "--seed", strconv.Itoa(seed), "--runs", "30"))
			if !slices.Contains(got, c.defect) {
				t.Errorf("%s, seed %d: hit %v, want %s", c.file, seed, got, c.defect)
			}
		}
		checked(t, exitHeld, path, "--seed", "1", "--runs", "30")
	}
}

func TestAFindingKeepsTheUsersStepsAndReplaysOnItsVersion(t *testing.T) {
	own := []string{"juju trust ghost", "wait 40s", "juju deploy gateway", "fault reboot"}
	inFolder(t, "s.yaml", steps(own...)+"juju: 3.1.5\ndefects: [service-reset]\nnodes: 3\n")
	s := checked(t, exitViolated, "s.yaml", "--runs", "2", "--out", "out")
	f := s.Violations[0]
	if got := usersSteps(f); len(got) != 4 || !slices.Equal(got[:3], own[:3]) || len(f.Added) != 1 || !slices.Equal(f.Refused, []int{0}) {
		t.Errorf("the steps are %q, of which %v are added and %v refused", f.Steps, f.Added, f.Refused)
	}
	if f.Input != "s.yaml" || f.Juju != "3.1.5" || s.Seed != 1 || !slices.Equal(hit(s), []string{"service-reset"}) {
		t.Errorf("the scenario's keys are not honoured: %+v in %+v", f, s)
	}
	mustContain(t, read(t, filepath.Join(f.Dir, "scenario.yaml")), "juju: 3.1.5", "defects: [service-reset]", "nodes: 3")
	if again := squall(t, "run", f.Dir).exits(t, exitViolated); strings.Contains(again.stderr, "differs") {
		t.Errorf("it does not replay exactly: %s", again.stderr)
	}
	alone := squall(t, "check", "s.yaml", "--only-run", strconv.Itoa(f.Run)).exits(t, exitViolated)
	mustContain(t, alone.stdout, "settle  # added\n    fault reboot", "Juju:         3.1.5, from s.yaml")
	checked(t, exitHeld, "s.yaml", "--runs", "2", "--defects", "none")
}

func TestASearchBreaksNoExpectStepByItself(t *testing.T) {
	for name, lines := range map[string][]string{
		"a refusal that needs haste": {
			"juju deploy webapp", "settle", "juju remove-application webapp", "juju deploy webapp", "expect refused",
			"wait gone webapp", "expect units webapp none",
		},
		"a wait for a removal that is refused": {
			"juju deploy webapp", "settle", "expect units webapp 0", "juju destroy-model", "expect refused", "wait gone webapp",
		},
		"a state that passes": {"juju deploy webapp", "juju deploy gateway", "expect status webapp waiting"},
		"a state that lasts":  {"juju deploy webapp", "settle", "expect always status webapp active", "juju deploy gateway"},
		"a step that needs patience": {
			"juju deploy webapp", "juju remove-application webapp", "juju deploy webapp -n 2", "settle", "expect units webapp 0,1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "s.yaml", steps(lines...))
			s := checked(t, exitHeld, "s.yaml", "--runs", "20")
			if s.Checked["expectation"].Judged == 0 || len(s.Faults) == 0 || len(s.Warnings) > 0 {
				t.Errorf("checked %v, with the faults %v and the warnings %q", s.Checked, s.Faults, s.Warnings)
			}
		})
	}
}

func TestAFalseExpectStepIsReportedWithAllOfItsSteps(t *testing.T) {
	own := []string{"juju deploy webapp", "juju scale-application webapp 2", "settle", "expect units webapp 0"}
	inFolder(t, "s.yaml", steps(own...))
	s := checked(t, exitViolated, "s.yaml", "--runs", "3")
	if len(s.Violations) != 1 || !slices.Equal(s.Violations[0].Steps, own) {
		t.Errorf("found %+v", s.Violations)
	}
}

func TestWhatASearchOfStepsNeverReachedIsSaid(t *testing.T) {
	inFolder(t,
		"some.yaml", steps("juju deploy webapp", "juju trust ghost")+"expect-violation: no-churn\n",
		"none.yaml", steps("juju trust ghost"),
		"expects.yaml", steps("juju deploy webapp", "juju trust ghost", "settle", "expect units webapp 0"))
	warnings := strings.Join(checked(t, exitHeld, "some.yaml", "--runs", "3", "--commands", "config").Warnings, "\n")
	mustContain(t, warnings, "some.yaml:5: juju trust ghost was refused in every run", "some.yaml:6: expect-violation has no effect",
		"--commands has no effect on some.yaml")
	mustContain(t, checked(t, exitBroken, "some.yaml", "none.yaml", "--runs", "3").Reason, "nothing of none.yaml was checked")
	mustContain(t, checked(t, exitBroken, "expects.yaml", "--runs", "3").Reason, "expects.yaml:7: expect units webapp 0 was never judged")
}

func TestShardsOfASearchOfStepsAddUpToTheWhole(t *testing.T) {
	inFolder(t,
		"old.yaml", steps("juju deploy gateway", "fault reboot", "juju trust ghost")+"juju: 3.1\n",
		"new.txt", "$ juju deploy gateway\n$ juju status\n$ juju trust gateway\n")
	args := []string{"old.yaml", "new.txt", "--runs", "4", "--faults", "none"}
	whole := checked(t, exitViolated, args...)
	for _, shard := range []string{"0", "1", "2"} {
		squall(t, slices.Concat([]string{"check", "--jobs", "1", "--shard", shard + "/3", "--out", "shards/" + shard}, args)...)
	}
	merged := squall(t, "merge", "shards", "--format", "json").exits(t, exitViolated).summary(t)
	if merged.Digest != whole.Digest || len(merged.Releases) != 2 || !slices.Equal(hit(merged), hit(whole)) {
		t.Errorf("merged: %+v\nwhole: %+v", merged, whole)
	}
	mustContain(t, strings.Join(merged.Warnings, "\n"), "juju trust ghost was refused in every run")
	for _, f := range whole.Violations {
		if f.Input != "old.yaml" {
			t.Errorf("%s got another input's defects: %+v", f.Input, f)
		}
	}
}

func TestASweepOfStepsTriesTheNextCommandAtEachWrite(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp", "juju scale-application webapp 2", "wait 1s", "juju trust webapp"))
	s := checked(t, exitHeld, "s.yaml", "--strategy", "sweep", "--faults", "none")
	if trials := s.Sweep.Runs - s.Sweep.Scenarios; !s.Sweep.Complete || trials == 0 || trials >= s.Sweep.Points {
		t.Errorf("want a trial at the writes of the deployment only: %+v", s.Sweep)
	}
	if s.Commands["juju trust"] != s.Runs || len(s.Commands) != 3 {
		t.Errorf("%d runs gave %v", s.Runs, s.Commands)
	}
	if s = checked(t, exitHeld, "s.yaml", "--strategy", "sweep", "--runs", "6"); s.Faults["worker-crash"] == 0 {
		t.Errorf("the faults were %v", s.Faults)
	}
}

func TestStepsOnPlainManifestsAreExploredWithoutJuju(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	// A workload that waits for the next step's claim has not failed to converge.
	inFolder(t, "m.yaml", cacheManifest, "claim.yaml", claim,
		"s.yaml", steps("kubectl apply -f m.yaml", "kubectl apply -f claim.yaml")+"subject: manifests\njuju: 3.6\n")
	s := checked(t, exitHeld, "s.yaml", "--runs", "10")
	if s.Subject != "manifests" || len(s.Defects) > 0 {
		t.Errorf("%+v", s)
	}
	mustContain(t, strings.Join(s.NotModelled, "\n"), "s.yaml:7: juju has no effect")
}

func TestStepsCanBePipedIn(t *testing.T) {
	command := exec.Command(os.Args[0], "check", "-", "--runs", "2", "--seed", "1")
	command.Env, command.Stdin = append(os.Environ(), asCommand+"=1"), strings.NewReader("$ juju deploy webapp\n")
	output, _ := command.CombinedOutput()
	mustContain(t, string(output), "Applications: webapp", "PASS")
}

func TestATranscriptThatShowsAStatusIsItsSteps(t *testing.T) {
	inFolder(t, "t.txt", "➜  ~ juju deploy webapp\n➜  ~ juju status --format yaml\n"+statusOf("3.1.5"))
	if s := checked(t, exitHeld, "t.txt", "--runs", "1"); !slices.Equal(s.Applications, []string{"webapp"}) {
		t.Errorf("it checked %v", s.Applications)
	}
}
