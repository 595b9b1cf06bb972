package hosted

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim/kind"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func secretIn(namespace string, labels map[string]string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "web-token", Namespace: namespace, Labels: labels}}
}

func TestOwnershipKeepsToNamespaces(t *testing.T) {
	// leaves deletes the owner in red, after the controller has made an object.
	leaves := func(o kind.Object, others ...string) func(w written) {
		return func(w written) {
			red := w.create("red")
			for _, namespace := range others {
				w.create(namespace)
			}
			tracetest.Add(w.Trace, controller, o)
			w.Delete(user, red)
			w.Settle()
		}
	}
	role := func(name string) kind.Object { return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	cases{
		"its own namespace":             {"object", leaves(secretIn("red", nil))},
		"the same, beside a namesake":   {"object", leaves(secretIn("red", nil), "blue")},
		"the namesake's object":         {tracetest.Held, leaves(secretIn("blue", nil), "blue")},
		"a like name elsewhere":         {tracetest.Held, leaves(secretIn("blue", nil))},
		"an object that names both":     {"object", leaves(secretIn("blue", map[string]string{"for": "red"}))},
		"one that is labelled for it":   {"object", leaves(secretIn("blue", map[string]string{"for": "web"}))},
		"one that could be either's":    {tracetest.Held, leaves(role("web-reader"), "blue")},
		"a cluster's object":            {"object", leaves(role("web-reader"))},
		"one that names its namespace":  {"object", leaves(role("web-red"), "blue")},
		"one that names the namesake's": {tracetest.Held, leaves(role("web-blue"), "blue")},
	}.test(t, "no-leaks")
}

func TestNamesakesHaveTheirOwnEndsStatusAndExcuses(t *testing.T) {
	w := newTrace(t)
	w.instance.subject.Excuse = func(_ string, o client.Object) bool { return o.GetNamespace() == "blue" }
	w.Judge.Excuses = w.instance.excuses
	red, blue := w.create("red"), w.create("blue")
	for _, namespace := range []string{"red", "blue"} {
		tracetest.Add(w.Trace, controller, secretIn(namespace, nil))
	}
	for name, end := range w.instance.End() {
		if count := end.Fields["the number of secret/web-token"]; count != "1" {
			t.Errorf("%s ends with %q Secrets", name, count)
		}
	}
	if _, status := w.instance.Status(); strings.Count(string(status), "configmap/web") != 2 {
		t.Errorf("the status is %s", status)
	}
	w.Delete(user, blue)
	w.Settle()
	w.Want("no-leaks", tracetest.Excused)
	w.Delete(user, red)
	w.Settle()
	w.Want("no-leaks", "object")
}
