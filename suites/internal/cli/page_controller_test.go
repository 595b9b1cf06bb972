package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
)

// podKeeper gives each of two ConfigMaps a pod, and panics at a bad one.
func podKeeper(t *testing.T) properties.Subject {
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name, Namespace: "default"} }
	return properties.Subject{
		Setup: func(m ctrl.Manager) error {
			keep := func(ctx context.Context, r reconcile.Request) (ctrl.Result, error) {
				owner := &corev1.ConfigMap{}
				if err := m.GetClient().Get(ctx, r.NamespacedName, owner); err != nil || r.Name == "kube-root-ca.crt" {
					return ctrl.Result{}, client.IgnoreNotFound(err)
				}
				if owner.Data["value"] == "bad" {
					panic("boom")
				}
				ctrl.LoggerFrom(ctx).Info("keeping a pod")
				pod := &corev1.Pod{ObjectMeta: meta(r.Name + "-pod"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "c"}}}}
				if err := ctrl.SetControllerReference(owner, pod, m.GetScheme()); err != nil {
					return ctrl.Result{}, err
				}
				return ctrl.Result{}, client.IgnoreAlreadyExists(m.GetClient().Create(ctx, pod))
			}
			return ctrl.NewControllerManagedBy(m).For(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).Complete(reconcile.Func(keep))
		},
		Objects: []client.Object{&corev1.ConfigMap{ObjectMeta: meta("north")}, &corev1.ConfigMap{ObjectMeta: meta("south")}},
		Steps: []properties.Step{
			properties.Change("set", func(m *corev1.ConfigMap, value string) { m.Data = map[string]string{"value": value} }, "bad"),
		},
		Runs: 10, Out: t.TempDir(),
	}
}

func TestAWorkersPageGivesTheTestThatReplaysIt(t *testing.T) {
	t.Setenv("SQUALL_JOBS", "2")
	s := podKeeper(t)
	for _, f := range faults.All() {
		s.Disable = append(s.Disable, f.Name)
	}
	summary, err := properties.Explore(t, s)
	if summary == nil || len(summary.Violations) == 0 || len(summary.Violations[0].Recording.Events) > 0 {
		t.Fatalf("no worker found anything: %v", err)
	}
	f, merged := summary.Violations[0], filepath.Join(t.TempDir(), "all")
	squall(t, "merge", s.Out, "--out", merged).exits(t, exitViolated)
	want := strings.Replace(f.Replay, s.Out, merged, 1)
	mustContain(t, want, "SQUALL_REPLAY="+merged, " test -C ", t.Name())

	b := openBrowser(t)
	b.open(filepath.Join(merged, filepath.Base(f.Dir), "report.html"))
	mustContain(t, b.text("#detail"), "panic: boom")
	mustLack(t, b.text("body"), "squall serve", "could not be recorded")
	onRun, lines := b.copied(".replay"), b.copied(".steps")
	b.follow("#campaign a")
	if onIndex := b.copied(".replay"); onRun != want || onIndex != want || lines != strings.Join(f.Steps, "\n") {
		t.Errorf("copied %q, %q and %q, want %q", onRun, onIndex, lines, want)
	}
}

func TestAControllersScenarioWarnsOfAnIdleFaultAndNarrowsToAnObject(t *testing.T) {
	scenario := filepath.Join(t.TempDir(), "s.yaml")
	text := steps("create configmap/north", "create configmap/south", "settle", "create configmap/south", "fault slow-stop 10s")
	if err := os.WriteFile(scenario, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SQUALL_REPLAY", scenario)
	s := podKeeper(t)
	summary, err := properties.Explore(t, s)
	if err != nil {
		t.Fatal(err)
	}
	mustContain(t, strings.Join(summary.Warnings, "\n"), "s.yaml:8: fault slow-stop 10s struck nothing")

	b := openBrowser(t)
	b.open(filepath.Join(s.Out, "report.html"))
	mustContain(t, b.text(".steps"), "create configmap/south # refused", "fault slow-stop 10s # struck nothing")
	b.choose("owner", "configmap/north")
	b.do(chromedp.Reload(), ready)
	events := b.events()
	mustContain(t, events, "create configmap/north", "pod/north-pod added", "pod/north-pod create: 200", "keeping a pod")
	mustLack(t, events+b.all("#names div")+b.all(".steps li"), "south")
}

func TestAScriptsPageGivesItsOwnTest(t *testing.T) {
	out := t.TempDir()
	t.Setenv("SQUALL_OUT", out)
	s := podKeeper(t)
	s.Out = ""
	script, err := properties.Start(t, s)
	if err == nil {
		err = script.Do("create configmap/north", "settle", "fault slow-stop 10s")
	}
	if err == nil {
		err = script.Stop()
	}
	if err != nil {
		t.Fatal(err)
	}
	b := openBrowser(t)
	b.open(filepath.Join(out, t.Name()+"-script", "report.html"))
	mustContain(t, b.copied(".replay"), "SQUALL_SEED=1 ", " test -C ", t.Name())
	mustContain(t, b.text("#idle"), "fault slow-stop 10s")
	mustLack(t, b.text("body"), "squall run", "squall serve")
}
