package properties_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

const choirDefinition = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
"metadata": {"name": "choirs.example.com"},
"spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Choir", "plural": "choirs"}, "versions": [{
  "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
  "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func choir() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Choir", "metadata": map[string]any{"name": "a"},
	}}
}

// conductor polls each choir, and writes the status that it is given for the minute.
func conductor(t *testing.T, status func(choir *unstructured.Unstructured, minute int) map[string]any) properties.Subject {
	definition := filepath.Join(t.TempDir(), "crd.yaml")
	must(t, os.WriteFile(definition, []byte(choirDefinition), 0o600))
	return properties.Subject{
		CRDs: []string{definition}, Objects: []client.Object{choir()}, Runs: 6, Out: t.TempDir(), Quiet: 6 * time.Minute,
		Setup: func(m ctrl.Manager) error {
			return ctrl.NewControllerManagedBy(m).For(choir()).WithEventFilter(predicate.GenerationChangedPredicate{}).Complete(
				reconcile.Func(func(ctx context.Context, r ctrl.Request) (ctrl.Result, error) {
					o := choir()
					if err := m.GetClient().Get(ctx, r.NamespacedName, o); err != nil {
						return ctrl.Result{}, client.IgnoreNotFound(err)
					}
					o.Object["status"] = status(o, time.Now().Minute())
					return ctrl.Result{RequeueAfter: time.Minute}, m.GetClient().Status().Update(ctx, o)
				}))
		},
	}
}

func keepClient(s *properties.Subject, c *client.Client) {
	setup := s.Setup
	s.Setup = func(m ctrl.Manager) error {
		*c = m.GetClient()
		return setup(m)
	}
}

func inTurn(minute int, items ...any) []any {
	if minute%2 == 1 {
		slices.Reverse(items)
	}
	return items
}

func TestAStatusThatSaysNothingNewIsOneFinding(t *testing.T) {
	for want, status := range map[string]func(int) any{
		"the order of .status.value.": func(minute int) any { return inTurn(minute, "alto", "bass") },
		"the order of .status.value.voices.": func(minute int) any {
			return map[string]any{"voices": inTurn(minute, map[string]any{"name": "alto"}, map[string]any{"name": "bass"})}
		},
		"the time of .status.value.": func(int) any { return time.Now().UTC().Format(time.RFC3339) },
	} {
		t.Run(want, func(t *testing.T) {
			s := conductor(t, func(_ *unstructured.Unstructured, minute int) map[string]any {
				return map[string]any{"value": status(minute)}
			})
			summary, err := properties.Explore(t, s)
			mustSay(t, err, "VIOLATION of steady-status", want)
			if len(summary.Violations) != 1 || summary.Runs != s.Runs || summary.Checked["same-end-state"].Judged == 0 {
				t.Errorf("the search did not go on to check the rest: %v", err)
			}
			s.Ignore, s.Runs = []string{".status.value"}, 1
			properties.Check(t, s)
		})
	}
}

func TestAStatusWithNewValuesDoesNotSettle(t *testing.T) {
	s := conductor(t, func(_ *unstructured.Unstructured, minute int) map[string]any {
		return map[string]any{"voices": inTurn(minute, "alto", int64(minute))}
	})
	_, err := replay(t, s, "create choir/a")
	mustSay(t, err, "VIOLATION of units-converge")
}

func TestAFlappingStatusHidesNothing(t *testing.T) {
	s := conductor(t, func(o *unstructured.Unstructured, minute int) map[string]any {
		if o.GetGeneration() > 1 {
			panic("out of tune")
		}
		return map[string]any{"voices": inTurn(minute, "alto", "bass")}
	})
	s.Steps = []properties.Step{properties.Change("tune", func(o *unstructured.Unstructured, key string) { o.Object["spec"] = key }, "C")}
	s.Known = []report.Known{{Invariant: "steady-status"}}
	_, err := replay(t, s, "create choir/a", "settle", "tune choir/a C")
	mustSay(t, err, "VIOLATION of no-panic")
	s.Known, s.Runs = nil, 20
	_, err = properties.Explore(t, s)
	mustSay(t, err, "VIOLATION of no-panic")
}

func TestANoteOfAResourceVersionIsNeitherAChangeNorADifference(t *testing.T) {
	var c client.Client
	s := conductor(t, func(o *unstructured.Unstructured, minute int) map[string]any {
		note := source("a-note", "")
		_, _ = controllerutil.CreateOrUpdate(context.Background(), c, note, func() error {
			note.Labels = map[string]string{"seen": o.GetResourceVersion()}
			return nil
		})
		return map[string]any{"voices": inTurn(minute, "alto", "bass")}
	})
	keepClient(&s, &c)
	summary, err := replay(t, s, "create choir/a", "wait 1m", "fault reboot node", "wait 3m", "fault reboot controller")
	mustSay(t, err, "VIOLATION of steady-status")
	if len(summary.Violations) != 1 || summary.Checked["same-end-state"].Excused == 0 {
		t.Error(err)
	}
}

func TestATimeThatIsWrittenAgainOnlyDuringAFaultIsNoFlap(t *testing.T) {
	s := conductor(t, func(_ *unstructured.Unstructured, minute int) map[string]any {
		return map[string]any{"lastTransitionTime": time.Date(2000, 1, 1, 0, min(minute, 5), 0, 0, time.UTC).Format(time.RFC3339)}
	})
	script := start(t, s)
	must(t, script.Do("create choir/a", "wait 1s", "fault stale-read 6m", "settle"))
	must(t, script.Stop())
	_, err := replay(t, s, "create choir/a", "settle")
	mustSay(t, err, "VIOLATION of steady-status")
}
