package memory_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func invalidAt(field string) func(error) bool {
	return func(err error) bool { return apierrors.IsInvalid(err) && strings.Contains(err.Error(), field) }
}

func TestInvalidObjectsAreRefused(t *testing.T) {
	for field, o := range map[string]kind.Object{
		"metadata.name":                 simtest.ConfigMap("Not_A_Name"),
		"spec.replicas":                 simtest.Deployment("a", -1),
		"spec.template.metadata.labels": simtest.With(simtest.StatefulSet("a", 1), func(s *appsv1.StatefulSet) { s.Spec.Template.Labels = nil }),
		"spec.selector":                 simtest.With(simtest.DaemonSet("a"), func(s *appsv1.DaemonSet) { s.Spec.Selector = nil }),
		"spec.containers[0].image":      simtest.With(simtest.Pod("a"), func(p *corev1.Pod) { p.Spec.Containers[0].Image = "" }),
		"volumeMounts[0].name": simtest.With(simtest.Pod("a"), func(p *corev1.Pod) {
			p.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "none", MountPath: "/a"}}
		}),
		"spec.ports":       simtest.With(simtest.Service("a", ""), func(s *corev1.Service) { s.Spec.Ports = nil }),
		"spec.accessModes": simtest.With(simtest.Claim("a"), func(c *corev1.PersistentVolumeClaim) { c.Spec.AccessModes = nil }),
		"rules[0].verbs":   &rbacv1.Role{ObjectMeta: simtest.Meta("a"), Rules: []rbacv1.PolicyRule{{}}},
	} {
		simtest.Refused(t, field, start(t).Try(creation(o)), invalidAt(field))
	}
}

func TestImmutableFields(t *testing.T) {
	for _, c := range []struct {
		object       kind.Object
		patch, field string
	}{
		{simtest.StatefulSet("a", 1), `{"spec":{"serviceName":"b"}}`, "spec"},
		{simtest.StatefulSet("a", 1), `{"spec":{"podManagementPolicy":"Parallel"}}`, "spec"},
		{simtest.Deployment("a", 1), `{"spec":{"selector":{"matchLabels":{"app":"b"}},"template":{"metadata":{"labels":{"app":"b"}}}}}`, "spec.selector"},
		{simtest.Pod("a"), `{"spec":{"restartPolicy":"Never"}}`, "spec"},
		{simtest.Claim("a"), `{"spec":{"accessModes":["ReadWriteMany"]}}`, "spec"},
		{simtest.Service("a", ""), `{"spec":{"clusterIP":"None"}}`, "spec.clusterIP"},
		{simtest.StorageClass("a"), `{"provisioner":"other"}`, "provisioner"},
		{&corev1.Secret{ObjectMeta: simtest.Meta("a")}, `{"type":"other"}`, "type"},
		{simtest.With(simtest.ConfigMap("a"), func(m *corev1.ConfigMap) { m.Immutable = new(true) }), `{"data":null}`, "data"},
		{&rbacv1.RoleBinding{ObjectMeta: simtest.Meta("a"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "a"}}, `{"roleRef":{"name":"b"}}`, "roleRef"},
	} {
		w := start(t)
		simtest.Refused(t, c.patch, w.Try(patch(simtest.Create(w, c.object), types.MergePatchType, c.patch)), invalidAt(c.field))
	}
}
