package properties_test

import (
	"context"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/host"
)

func withoutFaults(s properties.Subject) properties.Subject {
	for _, f := range faults.All() {
		s.Disable = append(s.Disable, f.Name)
	}
	return s
}

func TestWorkersFindWhatOneProcessDoes(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if m.Data["value"] == "bad" {
			panic("boom")
		}
		pod := &corev1.Pod{ObjectMeta: source("p", "").ObjectMeta, Spec: corev1.PodSpec{
			ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}},
			Containers:       []corev1.Container{{Name: "c", Image: "c"}},
		}}
		return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, pod))
	})
	ignored := []cmp.Option{
		cmpopts.IgnoreUnexported(report.Summary{}, report.Finding{}), cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(report.Summary{}, "Test", "Earlier"),
		cmpopts.IgnoreFields(report.Finding{}, "Recording", "Dir", "Replay"),
	}
	if !host.Seeded() {
		s = withoutFaults(s)
		ignored = append(ignored, cmpopts.IgnoreFields(report.Summary{}, "Digest", "States", "Checked", "SimulatedSeconds"),
			cmpopts.IgnoreFields(report.Finding{}, "Event", "Story", "Log", "Inexact"))
	}
	alone, _ := properties.Explore(t, s)
	// A worker comes to its own call only if the one before it returns what it did here.
	if alone == nil || len(alone.Violations) != 1 || len(alone.NotModelled) != 1 {
		t.Fatalf("found %+v", alone)
	}
	t.Setenv("SQUALL_JOBS", "2")
	s.Out = t.TempDir()
	shared, err := properties.Explore(t, s)
	mustSay(t, err, "What led to it", "workers_test.go")
	if diff := cmp.Diff(alone, shared, ignored...); diff != "" {
		t.Fatal(diff)
	}
	mustHold(t, filepath.Join(shared.Violations[0].Dir, "trace.jsonl"), "boom")
}

func TestACrashEndsOnlyItsWorker(t *testing.T) {
	t.Setenv("SQUALL_JOBS", "2")
	t.Setenv("SQUALL_KEEP_GOING", "1")
	s := withoutFaults(copier(t, whenBad(func(context.Context, client.Client) { go func() { panic("boom") }() })))
	s.Runs = 6
	summary, err := properties.Explore(t, s)
	mustSay(t, err, "VIOLATION of no-panic", "the process crashed: panic: boom", "Shrunk from run")
	found := summary.Violations[0]
	if !slices.Equal(found.Steps, []string{"create configmap/a", "set configmap/a bad"}) || summary.Runs != s.Runs {
		t.Errorf("%d runs, and the steps %q", summary.Runs, found.Steps)
	}
	if !strings.Contains(found.Stack, "workers_test.go") || strings.Contains(found.Stack, "0x") {
		t.Errorf("the stack is\n%s", found.Stack)
	}
}

// atStart is a subject whose first run already fails, and which has few steps to shrink.
func atStart(t *testing.T, do func()) properties.Subject {
	t.Setenv("SQUALL_JOBS", "1")
	s := withoutFaults(copier(t, nil))
	s.Strategy, s.Steps, s.Setup = "sweep", nil, func(ctrl.Manager) error {
		do()
		return nil
	}
	return s
}

func TestAControllerThatExitsIsFoundWithItsLastWords(t *testing.T) {
	s := atStart(t, func() { log.Fatal("no licence; password=hunter2hunter2") })
	found := mustFind(t, s, "no-panic", "the process ended itself, with exit status 1", "no licence")
	if len(found.Steps) > 0 || strings.Contains(found.Log, "hunter2") {
		t.Errorf("the steps are %q, and the log is %q", found.Steps, found.Log)
	}
}

func TestARunThatStallsIsShrunkByWorkers_Long(t *testing.T) {
	outside := make(chan bool)
	s := atStart(t, func() { <-outside })
	s.Stall = time.Second
	if found := mustFind(t, s, "no-deadlock", "made outside the simulation", "workers_test.go"); len(found.Steps) > 0 {
		t.Errorf("the steps are %q", found.Steps)
	}
}

func TestWhatGoesWrongInAWorkersTestIsNoFindingAndNoPass(t *testing.T) {
	t.Run("it fails", func(t *testing.T) {
		summary, err := properties.Explore(t, atStart(t, func() { t.Error("an assertion") }))
		mustSay(t, err, "the test failed in a worker process", "an assertion")
		if summary != nil {
			t.Error(summary.Headline())
		}
	})
	t.Run("it has another subject", func(t *testing.T) {
		s := atStart(t, func() {})
		s.Ignore = []string{"." + t.TempDir()}
		_, err := properties.Explore(t, s)
		mustSay(t, err, "must come to the same call with the same Subject")
	})
}
