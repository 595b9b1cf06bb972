package properties_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/squall/squall/properties/report"
)

func mustTell(t *testing.T, summary *report.Summary, invariant string, patterns ...string) *report.Finding {
	t.Helper()
	for _, f := range summary.Violations {
		if f.Invariant != invariant {
			continue
		}
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(f.Story) {
				t.Errorf("%s, and what led to it lacks %s:\n%s", f.Message, pattern, f.Story)
			}
		}
		return f
	}
	t.Fatalf("no violation of %s in %+v", invariant, summary.Violations)
	return nil
}

func TestWhatStaysIsTracedToAnOwnerThatWasMadeAgain(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if m.DeletionTimestamp == nil {
			if m.Data["value"] != "again" && controllerutil.AddFinalizer(m, "example.com/keep") {
				return ctrl.Result{}, c.Update(ctx, m)
			}
			return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace}}))
		}
		controllerutil.RemoveFinalizer(m, "example.com/keep")
		if err := c.Update(ctx, m); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, c.Create(ctx, source(m.Name, "again"))
	})
	summary, _ := replay(t, s, "create configmap/a", "settle", "delete configmap/a")
	mustTell(t, summary, "no-leaks", `delete configmap/a(.*\n)+.*controller +configmap/a added again \(causes_test.go:\d+\)`)
}

func TestAFlappingObjectShowsItsDiffLessWhatIsIgnored(t *testing.T) {
	writes := 0
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace}}
		_, err := controllerutil.CreateOrUpdate(ctx, c, account, func() error {
			writes++
			side := map[string]string{"left": "right"}[account.Labels["side"]]
			account.Labels = map[string]string{"side": max(side, "left")}
			account.Annotations = map[string]string{"beat": strconv.Itoa(writes)}
			return ctrl.SetControllerReference(m, account, c.Scheme())
		})
		return ctrl.Result{RequeueAfter: 2 * time.Minute}, err
	})
	s.Ignore = []string{".metadata.annotations.beat"}
	summary, _ := replay(t, s, "create configmap/a")
	f := mustTell(t, summary, "units-converge", `serviceaccount/a modified .*\n.*side: "left" -> "right"`, `side: "right" -> "left"`)
	if strings.Contains(f.Story, "beat") {
		t.Errorf("an ignored field is shown:\n%s", f.Story)
	}
}

func TestAMissingObjectIsToldAsOne(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if c.Get(ctx, client.ObjectKeyFromObject(m), &corev1.Secret{}) != nil {
			account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace}}
			_ = ctrl.SetControllerReference(m, account, c.Scheme())
			_ = c.Create(ctx, account)
		}
		return ctrl.Result{}, nil
	})
	lost := []string{"fault etcd-timeout --on create/serviceaccounts --outcome lost", "create configmap/a"}
	summary, _ := replay(t, s, lost...)
	f := mustTell(t, summary, "same-end-state", `create serviceaccounts/a by controller times out`)
	if f.Message != "serviceaccount/a is missing in the end, but is there with no faults" || len(f.Also) > 0 {
		t.Errorf("it says %q, and %q", f.Message, f.Also)
	}

	// A known list may quote what was said when it was written.
	s.Known = []report.Known{{Invariant: "same-end-state", Message: "serviceaccount/a .apiVersion ends as (none)"}}
	_, err := replay(t, s, lost...)
	must(t, err)
}
