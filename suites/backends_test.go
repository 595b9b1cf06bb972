package suites_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites"
	"github.com/squall/squall/suites/internal/blame"
	"github.com/squall/squall/suites/internal/realtest"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// confirm plays a defect's scenario on a real server: it must break with the defect, and pass without.
func confirm(t *testing.T, d defects.Defect, on envtest.Options) {
	server := realtest.Server(t, on)
	scenario := must[*juju.Scenario](t)(juju.ReadScenario(filepath.Join("../fixtures/regressions", string(d.Name)+".yaml"), juju.Inputs{}, blame.CheckName))
	for _, with := range [][]defects.Defect{{d}, nil} {
		played := must[*report.Played](t)(scenario.Play(t.Context(), juju.Options{Release: blame.Release(with), Seed: 1, Backend: server.NewWorld}, report.New(1)))
		for _, f := range played.Findings {
			t.Errorf("with %v: %s: %s", blame.Names(with), f.Invariant, f.Message)
		}
		scenario.ExpectViolation = ""
	}
}

func TestEachDefectGivesTheSameVerdictOnEnvtest_Long(t *testing.T) {
	for _, d := range defects.All() {
		t.Run(string(d.Name), func(t *testing.T) { confirm(t, d, envtest.Options{}) })
	}
}

func TestEachReportGivesTheSameVerdictOnTheControlPlane_Long(t *testing.T) {
	for _, name := range []defects.Name{defects.RBACRecreate, defects.StatelessPodReport, defects.PVCLookupIgnoresID, defects.ServiceReset, defects.NestedMounts} {
		t.Run(string(name), func(t *testing.T) {
			confirm(t, must[defects.Defect](t)(defects.Find(string(name))), envtest.Options{ControlPlane: true})
		})
	}
}

func TestASearchPassesOnEnvtest_Long(t *testing.T) {
	search := must[*juju.Search](t)(juju.Load(juju.Inputs{}))
	summary := must[*report.Summary](t)(search.Check(t.Context(), juju.Options{Seed: 1, Runs: 8, Backend: realtest.Server(t, envtest.Options{}).NewWorld}))
	for _, f := range summary.Violations {
		t.Errorf("%s: %s\n%s", f.Invariant, f.Message, strings.Join(f.Steps, "\n"))
	}
}

func TestEventsComeInTheSameOrderOnEnvtestEachTime_Long(t *testing.T) {
	s := story("juju deploy keeper -n 2", "juju deploy dashboard", "juju deploy gateway", "wait 6s", "fault etcd-timeout 10s --percent 30",
		"juju refresh dashboard", "settle", "fault reboot", "juju remove-application keeper --destroy-storage", "wait 3s", "juju destroy-model --destroy-storage")
	s.Backend = realtest.Server(t, envtest.Options{}).NewWorld
	order := func() (lines []string) {
		for _, e := range must[*suites.Outcome](t)(s.Play(t.Context())).Events {
			line := e.At.String() + " " + e.By.Name + " " + e.Fact.Type()
			if c, ok := e.Fact.(sim.Change); ok {
				line += " " + c.String() + " " + string(c.Object().GetUID())
			}
			lines = append(lines, line)
		}
		return lines
	}
	first := order()
	if diff := cmp.Diff(first, order()); diff != "" || len(first) < 300 {
		t.Errorf("%d events; the second run differs:\n%s", len(first), diff)
	}
}

// This is how someone with an envtest of their own gets pods, garbage collection and namespace deletion.
func TestControllersRunOnAnyEnvtest_Long(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	server, err := envtest.Start(envtest.Options{})
	realtest.Require(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // Only so that a failure ends.
	stopped := make(chan error)
	go func() { stopped <- envtest.RunControllers(ctx, server.Config()) }()
	defer func() {
		cancel()
		realtest.Require(t, errors.Join(<-stopped, server.Stop()))
		if left := must[[]os.DirEntry](t)(os.ReadDir(temporary)); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}()
	await := func(w watch.Interface, done func(watch.Event) bool) {
		defer w.Stop()
		for event := range w.ResultChan() {
			if done(event) {
				return
			}
		}
		t.Fatal("the watch ended first")
	}

	client, labels := kubernetes.NewForConfigOrDie(server.Config()), map[string]string{"app": "a"}
	must[*corev1.Namespace](t)(client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "mine"}}, metav1.CreateOptions{}))
	must[*appsv1.Deployment](t)(client.AppsV1().Deployments("mine").Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "a"},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(1)), Containers: []corev1.Container{{Name: "a", Image: "a"}}},
		}},
	}, metav1.CreateOptions{}))
	await(must[watch.Interface](t)(client.AppsV1().Deployments("mine").Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})), func(e watch.Event) bool {
		d, ok := e.Object.(*appsv1.Deployment)
		return ok && d.Status.ReadyReplicas == 2
	})
	await(must[watch.Interface](t)(client.CoreV1().ConfigMaps("mine").Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})), func(e watch.Event) bool {
		root, ok := e.Object.(*corev1.ConfigMap)
		return ok && root.Data["ca.crt"] == string(server.Config().CAData)
	})
	// A custom resource, of a kind that is defined only now, takes what it owns with it.
	custom := dynamic.NewForConfigOrDie(server.Config())
	create := func(in dynamic.ResourceInterface, document string) *unstructured.Unstructured {
		o := &unstructured.Unstructured{}
		realtest.Require(t, o.UnmarshalJSON([]byte(document)))
		return must[*unstructured.Unstructured](t)(in.Create(ctx, o, metav1.CreateOptions{}))
	}
	definitions := custom.Resource(kind.Definition.GroupVersion().WithResource(kind.Definition.Resource))
	create(definitions, `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"things.example.com"},"spec":{"group":"example.com",
		"scope":"Namespaced","names":{"kind":"Thing","plural":"things"},"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`)
	await(must[watch.Interface](t)(definitions.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})), func(e watch.Event) bool {
		return strings.Contains(fmt.Sprint(e.Object), "InitialNamesAccepted")
	})
	things := custom.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "things"}).Namespace("mine")
	thing := create(things, `{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"a"}}`)
	owned := must[*corev1.ConfigMap](t)(client.CoreV1().ConfigMaps("mine").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "a", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(thing, thing.GroupVersionKind())},
	}}, metav1.CreateOptions{}))
	realtest.Require(t, things.Delete(ctx, "a", metav1.DeleteOptions{}))
	await(must[watch.Interface](t)(client.CoreV1().ConfigMaps("mine").Watch(ctx, metav1.ListOptions{ResourceVersion: owned.ResourceVersion})),
		func(e watch.Event) bool { return e.Type == watch.Deleted })

	namespaces := must[watch.Interface](t)(client.CoreV1().Namespaces().Watch(ctx, metav1.ListOptions{ResourceVersion: "0"}))
	realtest.Require(t, client.CoreV1().Namespaces().Delete(ctx, "mine", metav1.DeleteOptions{}))
	await(namespaces, func(e watch.Event) bool { return e.Type == watch.Deleted })
	if pods := must[*corev1.PodList](t)(client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})); len(pods.Items) > 0 {
		t.Errorf("%d pods outlived their namespace", len(pods.Items))
	}
}
