package properties_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

// labeller is written with client-go alone. It applies a label to every Secret.
func labeller(ctx context.Context, config *rest.Config) error {
	clientset := kubernetes.NewForConfigOrDie(config)
	factory, queue := informers.NewSharedInformerFactory(clientset, 0), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	secrets := factory.Core().V1().Secrets()
	add := func(o any) { queue.Add(o.(*corev1.Secret).Name) }
	if _, err := secrets.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, o any) { add(o) }}); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	context.AfterFunc(ctx, queue.ShutDown)
	for name, stopped := queue.Get(); !stopped; name, stopped = queue.Get() {
		if secret, err := secrets.Lister().Secrets("default").Get(name); err == nil && secret.Labels["seen"] == "" {
			wanted := applycorev1.Secret(name, "default").WithUID(secret.UID).WithLabels(map[string]string{"seen": "yes"})
			if _, err := clientset.CoreV1().Secrets("default").Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: "labeller"}); err != nil {
				queue.AddRateLimited(name)
			}
		}
		queue.Done(name)
	}
	return nil
}

func allLabelled(c *properties.Cluster) error {
	var secrets corev1.SecretList
	err := c.List(context.Background(), &secrets)
	if slices.ContainsFunc(secrets.Items, func(s corev1.Secret) bool { return s.Labels["seen"] == "" }) {
		return errors.New("a Secret has no label")
	}
	return err
}

func TestAManagerAndPlainInformersRunSideBySide_Long(t *testing.T) {
	s := copier(t, nil)
	s.Promises = []properties.Promise{properties.WhenSettled("labelled", "Every Secret is labelled", allLabelled)}
	mustFind(t, s, "labelled", "Every Secret is labelled", "a Secret has no label")

	s.Runs, s.Quiet, s.Others = 300, 0, map[string]func(context.Context, *rest.Config) error{"labeller": labeller}
	summary, err := properties.Explore(t, s)
	must(t, err)
	for _, fault := range []string{"reboot", "etcd-timeout", "worker-crash", "stale-read", "rewind", "watch-drop", "throttle", "slow-delete", "node-loss"} {
		if summary.Faults[fault] == 0 {
			t.Errorf("%s never struck: %v", fault, summary.Faults)
		}
	}
}

func TestAPromiseOfOnesOwnCanBeExcusedOrSwitchedOff(t *testing.T) {
	s := copier(t, nil)
	s.Promises = []properties.Promise{properties.Always("never-bad", "No copy is bad", func(_ *properties.Cluster, _, after *corev1.Secret) error {
		if after != nil && string(after.Data["value"]) == "bad" {
			return errors.New("it is bad")
		}
		return nil
	})}
	mustFind(t, s, "never-bad", "it is bad", "set configmap/a bad")

	s.Excuse = func(_ string, o client.Object) bool { return o.GetName() == "other" }
	mustFind(t, s, "never-bad")
	s.Excuse = func(invariant string, o client.Object) bool { return invariant == "never-bad" && o.GetName() == "a" }
	properties.Check(t, s)
	s.Excuse, s.Disable = nil, []string{"never-bad"}
	properties.Check(t, s)
}

func TestAFaultOfOnesOwnStrikesAndIsLeftOutOfTheTwin(t *testing.T) {
	s := copier(t, nil)
	s.Steps = []properties.Step{properties.Fault("deface", func(c *properties.Cluster, label string) error {
		return c.Patch(context.Background(), &corev1.Secret{ObjectMeta: source("a", "").ObjectMeta}, client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"labels":{"`+label+`":"x"}}}`)))
	}, "first", "second")}
	s.Runs = 200
	found := mustFind(t, s, "same-end-state", "secret/a .metadata.labels.first ends as x")
	if found.Steps[len(found.Steps)-1] != "fault deface first" {
		t.Errorf("the steps are %q", found.Steps)
	}
}

func TestAFailureReplaysFromItsFolderAndFromTestdata(t *testing.T) {
	failing := copier(t, func(_ context.Context, _ client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if m.Data["value"] == "bad" {
			return ctrl.Result{}, errors.New("cannot copy that")
		}
		return ctrl.Result{}, nil
	})
	// During a fault the error is excused, and another invariant breaks first.
	for _, f := range faults.All() {
		failing.Disable = append(failing.Disable, f.Name)
	}
	found := mustFind(t, failing, "quiet-workers", "cannot copy that", "The controller's log:")
	expecting := failing
	expecting.ExpectedErrors, expecting.Out = []string{"cannot copy"}, t.TempDir()
	mustFind(t, expecting, "units-converge", "configmap/a is not ready")
	kept := t.TempDir()
	must(t, os.CopyFS(filepath.Join(kept, "testdata", "squall", t.Name(), "bad-value"), os.DirFS(found.Dir)))
	t.Chdir(kept)
	failing.Runs, failing.Objects[0].(*corev1.ConfigMap).Data["value"] = 1, "1"
	mustFind(t, failing, "quiet-workers", filepath.Join("bad-value", "scenario.yaml"))

	// An error in a later scenario does not hide the violation.
	must(t, os.WriteFile(filepath.Join("testdata", "squall", t.Name(), "later.yaml"), []byte("steps: ["), 0o600))
	mustFind(t, failing, "quiet-workers", filepath.Join("bad-value", "scenario.yaml"), "later.yaml:1")

	t.Setenv("SQUALL_REPLAY", filepath.Join("testdata", "squall", t.Name(), "bad-value"))
	if again := mustFind(t, failing, "quiet-workers"); !slices.Equal(again.Steps, found.Steps) {
		t.Errorf("replayed %q, saved %q", again.Steps, found.Steps)
	}
	summary, err := properties.Explore(t, copier(t, nil))
	must(t, err)
	if summary.Runs != 1 {
		t.Errorf("a replay made %d runs", summary.Runs)
	}
}

func TestAFindingThatDoesNotReplayExactlyIsMarked(t *testing.T) {
	// A counter that outlives a run is beyond any seed.
	counter := 0
	s := copier(t, whenBad(func(ctx context.Context, c client.Client) {
		counter++
		_ = c.Delete(ctx, source("none-"+strconv.Itoa(counter), ""))
		panic("boom")
	}))
	mustFind(t, s, "no-panic", "This does not replay exactly", "configmap/none-", "delete: 404 Not Found")
	if found := mustFind(t, copier(t, whenBad(func(context.Context, client.Client) { panic("boom") })), "no-panic"); host.Seeded() && found.Inexact != "" {
		t.Errorf("marked under squall test: %s", found.Inexact)
	}
}

func TestIgnoredFieldsLetTheWorldSettle(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, "beat", fmt.Sprint(time.Now().Unix()/60))
		return ctrl.Result{RequeueAfter: time.Minute}, client.IgnoreNotFound(c.Update(ctx, m))
	})
	s.Runs = 6
	mustFind(t, s, "units-converge", "still changing after 30m0s")
	s.Ignore = []string{".metadata.annotations.beat"}
	properties.Check(t, s)
}

func TestALeaderIsElectedAgainAfterACrash(t *testing.T) {
	s := copier(t, nil)
	setup := s.Setup
	s.Setup, s.Runs, s.Start = nil, 6, func(ctx context.Context, config *rest.Config) error {
		m, err := ctrl.NewManager(config, properties.ManagerOptions(ctx, ctrl.Options{LeaderElection: true, LeaderElectionID: "copier", LeaderElectionNamespace: "default"}))
		if err != nil {
			return err
		}
		return errors.Join(setup(m), m.Start(ctx))
	}
	script := start(t, s)
	must(t, script.Do("settle", "fault worker-crash", "create configmap/a", "settle", "set configmap/a 2", "settle"))
	properties.Check(t, s)
}

func TestAScriptCanInterceptRequestsItself(t *testing.T) {
	s := copier(t, nil)
	s.Steps = []properties.Step{properties.Fault("forbid", func(c *properties.Cluster, length time.Duration) error {
		w := c.World()
		w.ExtendFaults(length)
		w.After(length, w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			if call.Verb.Writes() {
				return sim.Response{}, apierrors.NewForbidden(call.Kind.GroupResource(), call.Name, errors.New("no"))
			}
			return next(call)
		}))
		return nil
	}, time.Minute)}
	script := start(t, s)
	must(t, script.Do(fmt.Sprint("fault forbid ", int64(time.Minute)), "create configmap/a", "wait 50s"))
	if err := isCopied(script.Cluster, source("a", "1")); !apierrors.IsNotFound(err) {
		t.Errorf("during the fault: %v", err)
	}
	must(t, script.Settle())
	must(t, isCopied(script.Cluster, source("a", "1")))
}

func TestAMistakeInTheSubjectIsRefusedWithItsCause(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "crd.yaml")
	must(t, os.WriteFile(broken, []byte("# A comment.\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: wrong}\n"), 0o644))
	gauge := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Gauge", "metadata": map[string]any{"name": "a"}}}
	for says, change := range map[string]func(*properties.Subject){
		"needs Setup or Start":                        func(s *properties.Subject) { s.Setup = nil },
		"Setup or Start, not both":                    func(s *properties.Subject) { s.Start = labeller },
		"needs Objects or Steps":                      func(s *properties.Subject) { s.Objects, s.Steps = nil, nil },
		`did you mean "no-churn"`:                     func(s *properties.Subject) { s.Disable = []string{"no-chrun"} },
		"opt-in invariant":                            func(s *properties.Subject) { s.Enable = []string{"no-churn"} },
		"begins with a dot":                           func(s *properties.Subject) { s.Ignore = []string{"status"} },
		"nowhere":                                     func(s *properties.Subject) { s.CRDs = []string{"nowhere"} },
		"holds no CustomResourceDefinition":           func(s *properties.Subject) { s.CRDs = []string{t.TempDir()} },
		"crd.yaml:2: CustomResourceDefinition":        func(s *properties.Subject) { s.CRDs = []string{broken} },
		"nothing in the Subject's CRDs defines Gauge": func(s *properties.Subject) { s.Objects = append(s.Objects, gauge) },
		"needs a name of its own":                     func(s *properties.Subject) { s.Steps = append(s.Steps, s.Steps[0]) },
		"none of the Subject's Objects": func(s *properties.Subject) {
			s.Objects = []client.Object{&corev1.Pod{ObjectMeta: source("a", "").ObjectMeta}}
		},
		"controller did not start: no good": func(s *properties.Subject) {
			s.Setup = func(ctrl.Manager) error { return errors.New("no good") }
		},
	} {
		s := copier(t, nil)
		change(&s)
		summary, err := properties.Explore(t, s)
		mustSay(t, err, says)
		if summary != nil {
			t.Errorf("%s: there is a summary", says)
		}
	}
}

func TestWhatASuccessorAdoptsIsNoLeak(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		orphan := &corev1.Secret{}
		if c.Get(ctx, client.ObjectKeyFromObject(m), orphan) != nil || len(orphan.OwnerReferences) > 0 || m.DeletionTimestamp != nil {
			return ctrl.Result{}, nil
		}
		return ctrl.Result{}, errors.Join(ctrl.SetControllerReference(m, orphan, c.Scheme()), c.Update(ctx, orphan))
	})
	script := start(t, s)
	must(t, script.Do("create configmap/a", "settle", "kubectl delete configmap/a --cascade orphan", "wait 5s", "create configmap/a", "settle"))
	// While it is down, its stale cache cannot make it take the orphan back.
	mustSay(t, script.Do("fault reboot controller", "kubectl delete configmap/a --cascade orphan", "settle"), "no-leaks", "secret/a is still there")
}

func TestAControllerMayBeStoppedWhileItStarts(t *testing.T) {
	s := copier(t, nil)
	setup := s.Setup
	// With an index, the manager waits for its cache before it starts anything else.
	s.Setup = func(m ctrl.Manager) error {
		return errors.Join(setup(m), m.GetFieldIndexer().IndexField(context.Background(), &corev1.Secret{}, "none", func(client.Object) []string { return nil }))
	}
	script := start(t, s)
	for _, moment := range []string{"1ms", "10ms", "30ms", "60ms", "100ms", "300ms", "600ms"} {
		must(t, script.Do("fault throttle 10s", "fault rewind 5s", "wait "+moment, "fault rewind 5s", "wait 2s"))
	}
	must(t, script.Do("create configmap/a", "settle"))
}

func TestASubjectSetsUpItsNamespaceItsJobsAndItsPatience(t *testing.T) {
	s := copier(t, nil)
	s.Objects[0].SetNamespace("")
	s.Namespace, s.Patience = "team", 2*time.Hour
	s.Jobs = func(*corev1.Pod) (time.Duration, bool) { return 4 * time.Minute, false }
	s.Prepare = func(c *properties.Cluster) error {
		_, err := kubernetes.NewForConfigOrDie(c.Config()).BatchV1().Jobs("team").Create(context.Background(), &batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Name: "doomed"},
			Spec: batchv1.JobSpec{BackoffLimit: new(int32(7)), Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
				RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: "c"}},
			}}},
		}, metav1.CreateOptions{})
		return err
	}
	s.Quiet = 15 * time.Minute
	script := start(t, s)
	must(t, script.Do("create configmap/a", "settle"))
	must(t, script.Get(t.Context(), client.ObjectKey{Namespace: "team", Name: "a"}, &corev1.Secret{}))
	job := &batchv1.Job{}
	must(t, script.Get(t.Context(), client.ObjectKey{Namespace: "team", Name: "doomed"}, job))
	if job.Status.Failed != 8 {
		t.Errorf("%d pods failed, not 8", job.Status.Failed)
	}
	must(t, script.Stop())

	// The back-off between two tries takes longer than this.
	s.Patience = time.Minute
	mustSay(t, start(t, s).Settle(), "units-converge")
}
