package kind_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestEveryKindIsFoundEachWay(t *testing.T) {
	for _, k := range kind.All() {
		simtest.Equal(t, "by object", kind.Of(k.New()), k)
		simtest.Equal(t, "by resource", kind.ForResource(k.GroupVersion().WithResource(k.Resource)), k)
		simtest.Equal(t, "by name", kind.Named(k.String()), k)
	}
	simtest.Equal(t, "an object that is not served", kind.Of(&corev1.Binding{}), nil)
}

func TestNamedReadsKubectlNames(t *testing.T) {
	for name, want := range map[string]*kind.Kind{
		"pvc": kind.Claim, "Pods": kind.Pod, "deployment.apps": kind.Deployment, "roles.rbac.authorization.k8s.io": kind.Role,
		"": nil, "pods.apps": nil, "widget": nil,
	} {
		simtest.Equal(t, name, kind.Named(name), want)
	}
}
