package properties_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

func TestAPassSaysWhatTheClusterIgnoredOfTheControllersWrites(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace},
			Spec: corev1.PodSpec{
				ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}},
				Containers:       []corev1.Container{{Name: "c", Image: "c"}},
			},
		}))
	})
	summary, err := replay(t, s, "create configmap/a")
	must(t, err)
	want := []string{"Pod written by controller: imagePullSecrets is not modelled: no registry asks for a password"}
	if !slices.Equal(summary.NotModelled, want) || !slices.Contains(summary.Warnings, want[0]) {
		t.Errorf("not modelled: %q; warnings: %q", summary.NotModelled, summary.Warnings)
	}
}

func TestAControllersScenarioSaysWhatItIgnores(t *testing.T) {
	file := filepath.Join(t.TempDir(), "m.yaml")
	must(t, os.WriteFile(file, []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}
---
{apiVersion: example.com/v1, kind: Unknown, metadata: {name: u}}`), 0o600))
	summary, err := replay(t, copier(t, nil), "create configmap/a", "kubectl apply --wait -f "+file)
	must(t, err)
	for _, want := range []string{"m.yaml:3: ", "kubectl --wait is not modelled"} {
		if !strings.Contains(strings.Join(summary.NotModelled, "\n"), want) {
			t.Errorf("want %q in %q", want, summary.NotModelled)
		}
	}
}

func TestAnObjectThatIsNeverCreatedLeavesTheVerdictOpen(t *testing.T) {
	s := copier(t, nil)
	s.Runs, s.Objects = 10, []client.Object{source("good", ""), source("Bad", "")}
	summary, err := properties.Explore(t, s)
	mustSay(t, err, "configmap/Bad of the Subject's Objects was never created")
	if summary == nil || summary.Verdict != report.Inconclusive {
		t.Errorf("the summary is %+v", summary)
	}
}
