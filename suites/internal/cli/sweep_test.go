package cli

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/squall/squall/properties/report"
)

const tinyCharm = "name: tiny\ncontainers: {main: {resource: image}}\nresources: {image: {type: oci-image}}\n"

func sweepTiny(t *testing.T, more ...string) result {
	t.Helper()
	return squall(t, slices.Concat([]string{"check", "tiny", "--strategy", "sweep", "--seed", "1", "--commands", "refresh"}, more)...)
}

func TestASweepTriesEveryPointAndSaysSo(t *testing.T) {
	inFolder(t, "tiny/metadata.yaml", tinyCharm)
	whole := sweepTiny(t, "--format", "json", "--jobs", "2").exits(t, 0).summary(t)
	// The deployment makes ten objects, and the refresh changes one. A refresh can land at each of the ten.
	want := report.Sweep{Scenarios: 1, Points: 11, Runs: 1 + 11*4 + 10, Complete: true}
	if *whole.Sweep != want || whole.Runs != want.Runs || whole.Faults["worker-crash"] != 11 || whole.Faults["etcd-timeout"] != 33 {
		t.Errorf("%d runs, with %v and %+v", whole.Runs, whole.Faults, *whole.Sweep)
	}

	for shard := range 2 {
		part := sweepTiny(t, "--jobs", "1", "--shard", strconv.Itoa(shard)+"/2", "--out", "out/"+strconv.Itoa(shard))
		mustContain(t, part.exits(t, 0).stdout, "11 points in 1 scenario, NOT all tried: it takes 55 runs")
	}
	mustContain(t, squall(t, "merge", "out").exits(t, 0).stdout, "11 points in 1 scenario, and all were tried", whole.Digest.String())
	mustContain(t, sweepTiny(t, "--runs", "3").exits(t, 0).stdout, "NOT all tried", "PASS: 3 runs")
}

func TestASweepWithNothingToTryIsNoPass(t *testing.T) {
	inFolder(t, "tiny/metadata.yaml", tinyCharm)
	mustContain(t, sweepTiny(t, "--faults", "none", "--only-run", "99").exits(t, exitBroken).stdout, "no run ended")
	idle := squall(t, "check", "tiny", "--strategy", "sweep", "--commands", "none", "--faults", "throttle")
	mustContain(t, idle.exits(t, exitBroken).stdout, "the sweep had nothing to try")
	mustContain(t, idle.stderr, "a sweep does not inject throttle")
	mustContain(t, squall(t, "check", "--strategy", "swept").exits(t, exitUsage).stderr, `did you mean "sweep"?`)
}

func TestASweepsFindingReplays(t *testing.T) {
	inFolder(t, "tiny/metadata.yaml", tinyCharm)
	found := squall(t, "check", "tiny", "--strategy", "sweep", "--seed", "1", "--commands", "remove-application", "--faults", "none",
		"--defects", "early-removal-hangs", "--format", "json").exits(t, exitViolated).summary(t).Violations[0]
	again := squall(t, strings.Fields(found.Replay)[1:]...).exits(t, exitViolated)
	mustContain(t, again.stdout, found.Message)
}

const accountManifest = `apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers: [{name: web, image: web}]
`

func TestASweepOfAManifestGoesThroughTheClustersWrites(t *testing.T) {
	inFolder(t, "web.yaml", accountManifest)
	s := squall(t, "check", "web.yaml", "--strategy", "sweep", "--seed", "1", "--commands", "none", "--format", "json").exits(t, 0).summary(t)
	if !s.Sweep.Complete || s.Sweep.Points < 5 || s.Faults["reboot"] != s.Sweep.Points || s.Faults["etcd-timeout"] != 3*s.Sweep.Points {
		t.Errorf("%v and %+v", s.Faults, *s.Sweep)
	}
}

// The server fills in serviceAccountName from the older field, which kubectl does not know that it has set.
func TestAFieldThatApplyDoesNotRemoveBreaksAsAsked(t *testing.T) {
	scenario := func(second string) string {
		return "subject: manifests\n" + steps("kubectl apply -f web.yaml", "settle", "kubectl apply -f "+second)
	}
	inFolder(t, "web.yaml", accountManifest,
		"bare.yaml", strings.Replace(accountManifest, "      serviceAccountName: web\n", "", 1), "drops.yaml", scenario("bare.yaml"),
		"newer.yaml", strings.Replace(accountManifest, "image: web", "image: web2", 1), "rolls.yaml", scenario("newer.yaml"))
	mustContain(t, squall(t, "run", "drops.yaml").exits(t, exitViolated).stdout, "as-asked", "serviceAccount ends as web, but as (none)")
	if s := squall(t, "run", "rolls.yaml", "--format", "json").exits(t, 0).summary(t); s.Checked["as-asked"].Judged != 1 {
		t.Errorf("counted %+v", s.Checked["as-asked"])
	}
}

func TestWaitWritesAndNth(t *testing.T) {
	inFolder(t,
		"lands.yaml", steps("juju deploy webapp", "wait writes 3", "kubectl delete secret webapp-application-config",
			"kubectl delete serviceaccount webapp", "expect refused"),
		"never.yaml", steps("juju deploy webapp", "wait writes 300"),
		"bad.yaml", steps("wait writes 0", "fault etcd-timeout 5s --nth 2", "fault hook-kill web"))
	squall(t, "run", "lands.yaml").exits(t, 0)
	mustContain(t, squall(t, "run", "never.yaml").stderr, "wait writes 300 was refused: only 10 came")
	mustContain(t, squall(t, "run", "bad.yaml").exits(t, exitUsage).stderr,
		"bad.yaml:4: expected wait writes N", "bad.yaml:5: fault etcd-timeout: --nth", `bad.yaml:6: fault hook-kill: "web" is not a unit`)
}
