package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestExpectationsCanFail(t *testing.T) {
	for step, message := range map[string]string{
		"expect units webapp 0,1":                              "webapp has 1 units: webapp/0 active",
		"expect status webapp error":                           "it is active",
		"expect status webapp/0 active something":              "it is active",
		"expect status nobody active":                          "there is no nobody",
		"expect service/webapp .spec.type=NodePort":            `it is "ClusterIP"`,
		"expect service/nothing .spec.type=NodePort":           "there is no service/nothing",
		"expect always units webapp 0; juju add-unit webapp":   "webapp has 2 units",
		"juju add-unit webapp; expect refused":                 "juju add-unit webapp was accepted",
		"juju add-unit nobody; expect units webapp 0":          `juju add-unit nobody was refused: application "nobody" not found`,
		"wait gone webapp":                                     "nothing has removed it",
		"fault force-remove pod/nobody; expect units webapp 0": "there is no pod nobody",
	} {
		t.Run(step, func(t *testing.T) {
			inFolder(t, "s.yaml", steps("juju deploy webapp", "settle", step))
			mustContain(t, squall(t, "run", "s.yaml").exits(t, exitViolated).stdout, message)
		})
	}
}

func TestRefusalIsOnlyAWarningWithoutExpectSteps(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp", "juju add-unit nobody"))
	r := squall(t, "run", "s.yaml").exits(t, exitHeld)
	mustContain(t, r.stderr, "warning: s.yaml:5: juju add-unit nobody was refused")
	mustContain(t, r.stdout, "webapp/0*  active    idle")
}

func TestExpectViolation(t *testing.T) {
	redeploy := steps("juju deploy webapp", "settle", "juju remove-application webapp", "wait gone webapp", "juju deploy webapp")
	inFolder(t,
		"hit.yaml", redeploy+"defects: [pvc-lookup-ignores-id]\nexpect-violation: pvc-never-reused\n",
		"missed.yaml", redeploy+"expect-violation: pvc-never-reused\n")
	mustContain(t, squall(t, "run", "hit.yaml").exits(t, exitHeld).stdout, "As expected, pvc-never-reused broke")
	mustContain(t, squall(t, "run", "missed.yaml").exits(t, exitViolated).stdout, "was expected to break, but it held")
	squall(t, "run", "hit.yaml", "--defects", "none").exits(t, exitHeld)
	squall(t, "run", "hit.yaml", "--defects", "pvc-lookup-ignores-id").exits(t, exitViolated)
	if summary := squall(t, "run", ".", "--format", "json").exits(t, exitViolated).summary(t); summary.Runs != 2 || len(summary.Violations) != 1 {
		t.Errorf("the folder gave %d runs and %d violations, want 2 and 1", summary.Runs, len(summary.Violations))
	}
}

func TestSpentBudgetNamesTheActor(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp -n 3"))
	mustContain(t, squall(t, "run", "s.yaml", "--max-events", "120").exits(t, exitViolated).stdout, "the event budget is spent: caas-broker-tracker spent")
}

func TestRunFolderStandsAloneAndHoldsNoSecret(t *testing.T) {
	inFolder(t,
		"in/s.yaml", steps("juju deploy bundle.yaml", "wait 5s", "juju config db root-password=second-hunter2", "fault etcd-timeout"),
		"in/bundle.yaml", "bundle: kubernetes\napplications:\n  db: {charm: ./db, scale: 1, options: {root-password: first-hunter2}}\n  ui: {charm: cs:~someone/ui-3, scale: 1}\nrelations: [[db, ui]]\n",
		"in/db/metadata.yaml", "name: db\nseries: [kubernetes]\n",
		"in/db/config.yaml", "options:\n  root-password: {type: string, default: default-hunter2}\n")
	first := squall(t, "run", "in/s.yaml", "--out", "out", "--format", "json").exits(t, exitHeld)
	if err := os.RemoveAll("in"); err != nil {
		t.Fatal(err)
	}
	again := squall(t, "run", "out/scenario.yaml", "--format", "json").exits(t, exitHeld)
	if first.summary(t).Digest != again.summary(t).Digest || again.stderr != "" {
		t.Errorf("the folder does not replay exactly: %s", again.stderr)
	}
	if err := filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(read(t, path), "hunter2") {
			t.Errorf("%s holds a password", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}

	var cluster corev1.List
	if err := json.Unmarshal([]byte(read(t, "out/cluster.json")), &cluster); err != nil || cluster.Kind != "List" || len(cluster.Items) < 20 {
		t.Errorf("cluster.json is not a List of the objects: %v", err)
	}
	mustContain(t, read(t, "out/status.json"), `"db/`, `"workload-status"`, `"type": "caas"`)
	mustContain(t, read(t, "out/debug.log"), `INFO juju.worker.caasunitprovisioner.runner start "db"`,
		"unit-db-0: 00:00:", `INFO juju.worker.uniter.operation ran "install" hook`)
	for line := range strings.Lines(read(t, "out/trace.jsonl")) {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %s", line)
		}
	}

	edited := strings.Replace(read(t, "out/scenario.yaml"), "wait 5s", "wait 6s", 1)
	if err := os.WriteFile("out/scenario.yaml", []byte(edited), 0o644); err != nil {
		t.Fatal(err)
	}
	mustContain(t, squall(t, "run", "out").exits(t, exitHeld).stderr, "the trace differs")
}

func TestOutReplacesOnlyWhatSquallWrote(t *testing.T) {
	inFolder(t, "a.yaml", steps("juju deploy webapp"), "b.yaml", steps("juju deploy gateway"), "mine/notes.txt", "keep")
	mustContain(t, squall(t, "run", "a.yaml", "--out", "mine").exits(t, exitUsage).stderr, "mine: the folder is not empty and Squall did not write it")

	squall(t, "run", "a.yaml", "--out", "out").exits(t, exitHeld)
	if err := os.WriteFile("out/charms/notes.txt", []byte("keep"), 0o644); err != nil {
		t.Fatal(err)
	}
	squall(t, "run", "b.yaml", "--out", "out").exits(t, exitHeld)
	if _, err := os.Stat("out/charms/webapp"); err == nil || read(t, "out/charms/notes.txt") != "keep" {
		t.Error("want the first run's charm gone, and the user's file kept")
	}
}

func TestALongFailureKeepsItsStoryThoughAPassDropsItsTrace_Long(t *testing.T) {
	var deploys []string
	for i := range 100 {
		deploys = append(deploys, fmt.Sprintf("juju deploy webapp w%d -n 3", i))
	}
	inFolder(t, "s.yaml", steps(append(deploys, "juju deploy gateway", "settle", "fault reboot")...))
	found := squall(t, "run", "s.yaml", "--defects", "service-reset", "--format", "json").exits(t, exitViolated).summary(t).Violations[0]
	if mustContain(t, found.Story, "LoadBalancer"); found.Event <= 10_000 {
		t.Errorf("the run is too short to tell: %d events", found.Event)
	}
}
