package cli

import (
	"bufio"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/squall/squall/properties/report"
)

var (
	campaign  = strings.Fields("check --seed 1 --runs 120 --defects unit-counter-survives,service-reset --format json")
	anyFolder = cmpopts.IgnoreFields(report.Finding{}, "Dir", "Replay")
)

func asProcess(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

func TestACampaignIsTheSameHoweverItIsSplit_Long(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	whole := squall(t, campaign...).exits(t, exitViolated).summary(t)
	if len(whole.Violations) < 2 || !slices.ContainsFunc(whole.Violations, func(f *report.Finding) bool { return f.Count > 3 }) || whole.States.Distinct < 100 || whole.Commands["juju deploy"] < 120 {
		t.Fatalf("too little was found to compare: %+v", whole)
	}

	t.Run("into shards", func(t *testing.T) {
		for shard := range 4 {
			squall(t, append(campaign, "--shard", fmt.Sprint(shard, "/4"), "--out", in(fmt.Sprint("shards/", shard)))...)
		}
		merged := squall(t, "merge", in("shards"), "--out", in("all"), "--format", "json").exits(t, exitViolated).summary(t)
		if diff := cmp.Diff(whole, merged, asPrinted, anyFolder); diff != "" {
			t.Error(diff)
		}
		mustContain(t, squall(t, "merge", in("shards/0"), in("shards/2")).exits(t, exitViolated).stderr, "missing shards: 1, 3")
		mustContain(t, squall(t, "merge", in("shards/0"), in("shards/0")).exits(t, exitUsage).stderr, "shard 0 is in")
		mustContain(t, squall(t, "merge", in("shards"), "--out", in("shards/1")).exits(t, exitUsage).stderr, "must not be the folder of a shard")
		if err := os.RemoveAll(in("shards")); err != nil {
			t.Fatal(err)
		}
		mustContain(t, squall(t, "run", merged.Violations[0].Dir).exits(t, exitViolated).stdout, merged.Violations[0].Message)
		mustContain(t, read(t, in("all/index.html")), filepath.Base(merged.Violations[0].Dir)+"/report.html")
	})

	t.Run("by SIGKILL", func(t *testing.T) {
		// It has no end, so it is certain to be killed in the middle.
		endless := asProcess(t, append(campaign, "--runs", "1000000", "--jobs", "1", "--out", in("killed"))...)
		stderr, _ := endless.StderrPipe()
		if err := endless.Start(); err != nil {
			t.Fatal(err)
		}
		first, _ := bufio.NewReader(stderr).ReadString('\n')
		_, _ = endless.Process.Kill(), endless.Wait()
		mustContain(t, first, whole.Violations[0].Invariant)

		kept := result{stdout: read(t, in("killed/summary.json"))}.summary(t)
		if !kept.Interrupted || kept.Runs >= whole.Runs {
			t.Fatalf("%d runs", kept.Runs)
		}
		squall(t, "run", kept.Violations[0].Dir).exits(t, exitViolated)
		mustContain(t, squall(t, append(campaign, "--seed", "2", "--out", in("killed"))...).exits(t, exitUsage).stderr, "findings of an unfinished campaign")
		resumed := squall(t, append(campaign, "--out", in("killed"))...).exits(t, exitViolated)
		mustContain(t, resumed.stderr, "going on with the campaign")
		if diff := cmp.Diff(whole, resumed.summary(t), asPrinted, anyFolder); diff != "" {
			t.Error(diff)
		}
		for _, f := range resumed.summary(t).Violations {
			squall(t, "run", f.Dir).exits(t, exitViolated)
		}
	})

	t.Run("and what it found can be accepted", func(t *testing.T) {
		again := squall(t, append(campaign, "--known", in("all/summary.json"))...).exits(t, exitHeld).summary(t)
		failing := 0
		for _, f := range whole.Violations {
			failing += f.Count
		}
		for _, k := range again.Known {
			failing -= k.Count
		}
		if failing != 0 || again.Digest != whole.Digest {
			t.Errorf("known: %+v", again.Known)
		}
	})
}

func TestShardsThatDoNotBelongTogetherAreRefused(t *testing.T) {
	inFolder(t, "mine/notes.txt", "")
	shard := func(out, more string) {
		squall(t, strings.Fields("check --runs 4 --seed 1 --out "+out+" "+more)...).exits(t, exitHeld)
	}
	shard("a", "--shard 0/2")
	mustContain(t, squall(t, "merge", "a").exits(t, exitUsage).stderr, "missing shards: 1")
	for flags, says := range map[string]string{"1/2 --seed 2": "its seed is 2", "1/3": "one of 3 shards", "1/2 --faults reboot": "flags"} {
		shard("b", "--shard "+flags)
		mustContain(t, squall(t, "merge", "a", "b").exits(t, exitUsage).stderr, says)
	}
	shard("b", "--shard 1/2")
	mustContain(t, squall(t, "merge", "a", "b").exits(t, exitHeld).stdout, "PASS: 4 runs")
	mustContain(t, squall(t, "merge", "mine").exits(t, exitUsage).stderr, "it has no campaign.json")
	mustContain(t, squall(t, "check", "--shard", "2/2").exits(t, exitUsage).stderr, "--shard takes I/N")
}

func TestKnownViolationsAreListedAndJUnitHoldsText(t *testing.T) {
	const name = "a<b>&]]>\x01.yaml"
	inFolder(t, name, steps("juju deploy gateway", "settle", "fault reboot")+"defects: [service-reset]\n",
		"known.yaml", "version: 1\nknown:\n- {invariant: foreign-fields-kept, application: gateway, reason: LP 2011814}\n- {invariant: same-end-state}\n",
		"other.yaml", "version: 1\nknown: [{invariant: foreign-fields-kept, application: web}]", "bad.yaml", "version: 1\nknown:\n- {invariant: no-chrun, mesage: x}")
	mustContain(t, squall(t, "run", name, "--known", "known.yaml").exits(t, exitHeld).stdout, "Known:        foreign-fields-kept, gateway (LP 2011814): hit in 1 run")
	mustContain(t, squall(t, "run", name, "--known", "bad.yaml").exits(t, exitUsage).stderr, `bad.yaml:3: unknown key "mesage"`, `did you mean "no-churn"?`)
	var parsed struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Skipped  int `xml:"skipped,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(squall(t, "run", name, "--known", "other.yaml", "--format", "junit").exits(t, exitViolated).stdout), &parsed); err != nil {
		t.Fatal(err)
	}
	if s := parsed.Suite; s.Tests != 2 || s.Failures != 1 || s.Skipped != 1 || !strings.HasPrefix(s.Cases[0].Name, "a<b>&]]>") || !strings.Contains(s.Cases[0].Failure, "fault reboot") {
		t.Errorf("%+v", s)
	}
	mustContain(t, squall(t, "check", "--runs", "1", "--seed", "1", "--format", "junit").exits(t, exitHeld).stdout,
		`<testcase name="units-converge" classname="squall"></testcase>`)
}

func TestATerminatedSearchIsNoPass(t *testing.T) {
	ctx, terminate := context.WithCancelCause(t.Context())
	terminate(ErrTerminated)
	if code := Main(ctx, []string{"check"}, io.Discard, io.Discard); code != exitBroken {
		t.Errorf("exit code %d", code)
	}
}

func TestTheCanaryFailsOnlyIfNothingIsFound(t *testing.T) {
	for defect, lives := range map[string]bool{"pvc-lookup-ignores-id": false, "none": true} {
		canary := exec.Command("../../../.ci/nightly/canary", os.Args[0], "1", t.TempDir())
		canary.Env = append(os.Environ(), asCommand+"=1", "DEFECT="+defect, "RUNS=100")
		if output, err := canary.CombinedOutput(); (err != nil) != lives {
			t.Errorf("with %s: %v\n%s", defect, err, output)
		}
	}
}
