package properties_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
)

func replicated(t *testing.T) properties.Subject {
	s := copier(t, nil)
	s.Replicas, s.Quiet = 2, time.Minute
	return s
}

// traceOf collects a script's trace, as "WHO: WHAT".
func traceOf(s *properties.Subject) *[]string {
	var lines []string
	s.Prepare = func(c *properties.Cluster) error {
		c.World().Observe(func(e sim.Event) { lines = append(lines, e.By.Name+": "+e.Fact.String()) })
		return nil
	}
	return &lines
}

func mustHaveInOrder(t *testing.T, lines []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, part) })
		if i < 0 {
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "lease/") })
			t.Fatalf("want %q in:\n%s", part, strings.Join(lines, "\n"))
		}
		lines = lines[i+1:]
	}
}

// leaderOf returns the replica that holds the only Lease, and the other.
func leaderOf(t *testing.T, script *properties.Script) (leader, follower string) {
	t.Helper()
	var leases coordinationv1.LeaseList
	must(t, script.List(t.Context(), &leases))
	leader, _, _ = strings.Cut(*leases.Items[0].Spec.HolderIdentity, "_")
	return leader, map[string]string{"controller-0": "controller-1", "controller-1": "controller-0"}[leader]
}

// electing runs a Setup under an election of client-go's own, in which each replica gives the machine's name.
func electing(setup func(ctrl.Manager) error, lost func(stopWork func())) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		name, _ := os.Hostname()
		work, stop := context.WithCancel(ctx)
		defer stop()
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta: metav1.ObjectMeta{Namespace: "ours", Name: "copier"},
				Client:    kubernetes.NewForConfigOrDie(config).CoordinationV1(), LockConfig: resourcelock.ResourceLockConfig{Identity: name},
			},
			LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) { _ = managing(setup)(work, config) },
				OnStoppedLeading: func() { lost(stop) },
			},
		})
		<-work.Done()
		return nil
	}
}

// managing runs a Setup in a manager that holds no election.
func managing(setup func(ctrl.Manager) error) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		m, err := ctrl.NewManager(config, properties.ManagerOptions(ctx, ctrl.Options{}))
		if err == nil {
			err = setup(m)
		}
		if err != nil {
			return err
		}
		return m.Start(ctx)
	}
}

func TestReplicasPassUnderFaults(t *testing.T) {
	s := replicated(t)
	s.RBAC, s.Runs, s.Quiet = []string{kubebuilderRBAC}, 12, 6*time.Minute
	summary, err := properties.Explore(t, s)
	must(t, err)
	if summary.Faults["pause"] == 0 || summary.Checked["one-leader"].Judged == 0 || len(summary.Warnings) > 0 {
		t.Errorf("faults: %v, checked: %v, warnings: %v", summary.Faults, summary.Checked["one-leader"], summary.Warnings)
	}
}

func TestADeposedLeadersPendingWriteLands(t *testing.T) {
	s := replicated(t)
	trace := traceOf(&s)
	script := start(t, s)
	must(t, script.Wait(5*time.Second))
	leader, follower := leaderOf(t, script)
	must(t, script.Do("fault pause leader 1m --nth 1", "create configmap/a", "wait 5s", "delete configmap/a", "settle"))
	must(t, script.Stop())
	mustHaveInOrder(t, *trace,
		leader+": leads, as "+leader+"_1", leader+" stands still for 1m, just before it sends create secrets/a",
		follower+": leads", leader+": secret/a added", leader+" crashed: leader election lost", leader+" started")
	if name, _ := os.Hostname(); slices.ContainsFunc(*trace, func(line string) bool { return strings.Contains(line, name+"_") }) {
		t.Error("the trace has the machine's name in it")
	}
}

func TestFaultsCanBeAimedAtAReplicaOrAtTheLeader(t *testing.T) {
	s := replicated(t)
	trace := traceOf(&s)
	script := start(t, s)
	must(t, script.Wait(5*time.Second))
	leader, follower := leaderOf(t, script)
	must(t, script.Do("fault reboot controller --process "+follower, "wait 40s"))
	if now, _ := leaderOf(t, script); now != leader {
		t.Errorf("%s has taken over", now)
	}
	must(t, script.Do("fault worker-crash --nth 1 --process leader", "create configmap/a", "settle"))
	must(t, script.Fault("reboot controller --process controller"))
	mustSay(t, script.Fault("pause leader"), "no replica leads")
	mustSay(t, script.Fault("pause controller-2"), `unknown process "controller-2"`)
	mustHaveInOrder(t, *trace, follower+" stopped", leader+" dies after create secrets/a", "controller-0 stopped", "controller-1 stopped")
}

func TestAProgramsOwnElectionEndsItsProcess(t *testing.T) {
	for crash, lost := range map[string]func(stopWork func()){
		"it returned after it had lost its lease": func(stopWork func()) { stopWork() },
		"exit status 1": func(func()) { klog.FlushAndExit(time.Second, 1) },
	} {
		s := replicated(t)
		trace := traceOf(&s)
		s.Setup, s.Start = nil, electing(s.Setup, lost)
		script := start(t, s)
		must(t, script.Do("create configmap/a", "wait 5s", "fault pause", "settle", "fault pause leader", "settle", "set configmap/a 2", "settle"))
		must(t, script.Stop())
		mustHaveInOrder(t, *trace, "stands still", "crashed: "+crash)
	}
}

func TestALeaderThatWorksOnWithoutItsLeaseIsFound(t *testing.T) {
	s := replicated(t)
	s.Setup, s.Start, s.Runs = nil, electing(s.Setup, func(func()) {}), 200
	mustFind(t, s, "one-leader", "after it had lost lease/copier to controller-", "copier_test.go")
}

func TestReplicasWithNoElectionAreSaid(t *testing.T) {
	s := replicated(t)
	s.Setup, s.Start, s.Runs = nil, managing(s.Setup), 2
	summary, err := properties.Explore(t, s)
	must(t, err)
	if !strings.Contains(strings.Join(summary.Warnings, "\n"), "the 2 replicas hold no election") {
		t.Errorf("warnings: %v", summary.Warnings)
	}
}

func TestAnyLiveReplicaServesWebhooks(t *testing.T) {
	s := replicated(t)
	var starts atomic.Int32
	served := map[int32]int{}
	s.Webhooks, s.Setup = []string{secretsWebhook}, func(m ctrl.Manager) error {
		self := starts.Add(1)
		return serveSecretsWebhook(m, func() { served[self]++ })
	}
	script := start(t, s)
	write := func() error {
		return script.Create(t.Context(), &corev1.Secret{ObjectMeta: source("a", "").ObjectMeta}, client.DryRunAll)
	}
	must(t, write())
	must(t, write())
	if len(served) != 2 {
		t.Errorf("served by %v", served)
	}
	must(t, script.Fault("pause controller-0 1m"))
	must(t, write())
	must(t, write())
	must(t, script.Fault("reboot controller --process controller-1"))
	mustSay(t, write(), "connection refused")
}

func TestARealControlPlaneWaitsForTheNextLeader_Long(t *testing.T) {
	useEnvtest(t)
	t.Setenv("SQUALL_BACKEND", "control-plane")
	s := replicated(t)
	s.RealQuiet = 3 * time.Second
	script := start(t, s)
	must(t, script.Do("create configmap/a", "settle", "fault reboot controller --process leader", "set configmap/a 2", "settle"))
	mustSay(t, script.Fault("pause"), "in virtual time")
}
