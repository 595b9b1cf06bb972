package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/properties/report"
)

// failing is a search that finds something in its first few runs.
func failing(t *testing.T) string {
	t.Helper()
	gateway, err := filepath.Abs("../../../fixtures/charms/gateway")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, "good.yaml", steps("juju deploy webapp"),
		"bad.yaml", steps("juju deploy gateway", "settle", "expect units gateway 7"))
	if err := os.CopyFS("gateway", os.DirFS(gateway)); err != nil {
		t.Fatal(err)
	}
	return "check gateway --seed 1 --runs 4 --defects service-reset --faults reboot --commands none"
}

func TestACampaignsFindingsOutliveOtherCommands(t *testing.T) {
	search := failing(t) + " --out o --format json"
	found := given(t, search).exits(t, exitViolated).summary(t).Violations[0]
	mustLack(t, given(t, search).exits(t, exitViolated).stderr, "earlier commands")
	for _, line := range []string{"run good.yaml --out o", "bugs --out o"} {
		mustContain(t, given(t, line).exits(t, exitUsage).stderr, "it holds a campaign that has findings")
	}
	mustContain(t, given(t, "check --seed 2 --runs 1 --out o").exits(t, exitHeld).stderr, "findings of earlier commands")
	mustContain(t, read(t, "o/index.html"), filepath.Base(found.Dir)+"/report.html")
	given(t, "run good.yaml good.yaml --out o").exits(t, exitHeld)
	summaries, _ := filepath.Glob("o/earlier/summary-1-*.json")
	if len(summaries) != 1 || !strings.Contains(read(t, summaries[0]), found.ID) {
		t.Errorf("the campaign's summary was not kept: %q", summaries)
	}
	mustContain(t, given(t, "run "+found.Dir).exits(t, exitViolated).stdout, found.Message)
}

func TestAScenariosFindingIsMovedAsideForAnother(t *testing.T) {
	failing(t)
	for range 2 {
		mustLack(t, given(t, "run bad.yaml --out o").exits(t, exitViolated).stderr, "earlier")
	}
	mustContain(t, given(t, "run good.yaml --out o").exits(t, exitHeld).stderr, "findings of earlier commands (1)")
	given(t, "run good.yaml --out o").exits(t, exitHeld)
	given(t, "run o").exits(t, exitHeld)
	mustContain(t, given(t, "run o/earlier").exits(t, exitViolated).stdout, "expect units gateway 7")
	if _, err := os.Stat("o/charms/gateway"); err == nil {
		t.Error("the finding's charm was left among the files of the pass")
	}
}

func TestAFolderInUseIsRefused(t *testing.T) {
	failing(t)
	given(t, "check --seed 1 --runs 1 --out shard").exits(t, exitHeld)
	unlock, err := report.LockFolder("o")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"check --seed 1 --runs 1", "run good.yaml", "bugs", "merge shard"} {
		output, _ := asProcess(t, strings.Fields(line+" --out o")...).CombinedOutput()
		mustContain(t, string(output), "o: the folder is in use")
	}
	unlock()
	given(t, "run good.yaml --out o").exits(t, exitHeld)
}

func TestAFreshVolumeWillDo(t *testing.T) {
	inFolder(t, "o/lost+found/keep", "kept")
	given(t, "check --seed 1 --runs 1 --out o").exits(t, exitHeld)
	mustContain(t, read(t, "o/lost+found/keep"), "kept")
}

func TestAFullDiskStillPrintsTheViolation(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("it takes a shell to limit the size of files")
	}
	for _, line := range []string{failing(t), "run bad.yaml", "bugs service-reset --seed 1"} {
		command := asProcess(t, strings.Fields(line+" --out o")...)
		command.Path, command.Args = shell, append([]string{"sh", "-c", `ulimit -f 0; exec "$0" "$@"`}, command.Args...)
		output, _ := command.CombinedOutput()
		result{code: command.ProcessState.ExitCode(), stdout: string(output)}.exits(t, exitBroken)
		mustContain(t, string(output), "VIOLATION of", "file too large", "Replay: squall ")
		mustLack(t, string(output), "Replay: squall run o/")
	}
}

func TestARunFolderCarriesItsBudgetAndItsKubernetes(t *testing.T) {
	const set = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}},
    spec: {containers: [{name: c, image: c, volumeMounts: [{name: v, mountPath: /v}]}]}}}}`
	inFolder(t, "set.yaml", set, "s.yaml", steps("kubectl apply -f set.yaml", "expect refused"),
		"old.yaml", steps("settle")+"kubernetes: 1.2\n")
	spent := given(t, "check --seed 1 --runs 1 --max-events 100 --out spent").exits(t, exitViolated)
	mustLack(t, spent.stdout, "Shrunk from")
	again := given(t, "run spent").exits(t, exitViolated)
	mustContain(t, again.stdout, "of 100 events")
	mustLack(t, again.stderr, "differs")
	given(t, "run spent --max-events 5000000").exits(t, exitHeld)

	given(t, "run s.yaml").exits(t, exitHeld)
	mustContain(t, given(t, "run s.yaml --kubernetes 1.33 --out o").exits(t, exitViolated).stdout, "was accepted")
	mustContain(t, given(t, "run o").exits(t, exitViolated).stdout, "was accepted")
	mustContain(t, given(t, "run old.yaml").exits(t, exitUsage).stderr, "old.yaml:5: the release of Kubernetes must be")
}

func TestAScenarioFromBeforeTheKubernetesKeyMeetsItsExpectation(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp", "settle", "juju remove-application webapp --force --no-wait",
		"wait gone webapp", "juju deploy webapp")+"defects: [orphan-statefulset]\nexpect-violation: units-converge\n")
	given(t, "run s.yaml").exits(t, exitHeld)
}

func TestTheNumberOfNodesIsKeptForReplays(t *testing.T) {
	const set = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: c}]}}}}`
	twoPods := steps("kubectl apply -f set.yaml", "settle", "expect daemonset/d .status.numberReady=2")
	inFolder(t, "set.yaml", set, "s.yaml", twoPods, "three.yaml", twoPods+"nodes: 3\n",
		"none.yaml", twoPods+"nodes: 0\n", "word.yaml", twoPods+"nodes: few\n")
	given(t, "run s.yaml").exits(t, exitHeld)
	mustContain(t, given(t, "run s.yaml --nodes 3").exits(t, exitViolated).stdout, "--nodes 3")
	given(t, "run s.yaml --nodes 3 --out o").exits(t, exitViolated)
	mustLack(t, given(t, "run o").exits(t, exitViolated).stderr, "differs")
	given(t, "run three.yaml").exits(t, exitViolated)
	given(t, "run three.yaml --nodes 2").exits(t, exitHeld)

	mustContain(t, given(t, "run none.yaml").exits(t, exitUsage).stderr, "none.yaml:7: ", "must be from 1 to 200, not 0")
	mustContain(t, given(t, "run word.yaml").exits(t, exitUsage).stderr, "nodes must be a whole number")
	for _, command := range []string{"check --nodes 0", "bugs --nodes -1", "run s.yaml --nodes 201"} {
		mustContain(t, given(t, command).exits(t, exitUsage).stderr, "the number of nodes must be from 1 to 200")
	}
}
