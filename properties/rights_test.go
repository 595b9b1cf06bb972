package properties_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
)

const (
	kubebuilderRBAC = "testdata/kubebuilder/rbac"
	loneRole        = kubebuilderRBAC + "/role.yaml"
)

// variantOf writes a copy of a file with replacements.
func variantOf(t *testing.T, path string, oldAndNew ...string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	path = filepath.Join(t.TempDir(), filepath.Base(path))
	must(t, os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(string(data))), 0o600))
	return path
}

func TestAControllerPassesWithTheRolesThatItNeeds(t *testing.T) {
	for name, path := range map[string]string{
		"kubebuilder's folder": kubebuilderRBAC,
		"a lone ClusterRole":   loneRole,
		"a lone Role":          variantOf(t, loneRole, "ClusterRole", "Role"),
	} {
		t.Run(name, func(t *testing.T) {
			s := copier(t, nil)
			s.RBAC, s.Runs = []string{path}, 3
			summary, err := properties.Explore(t, s)
			must(t, err)
			if summary.Checked["rights-suffice"].Judged == 0 {
				t.Error("no request was judged")
			}
		})
	}
}

func TestAMissingRightIsReportedWithWhatToAdd(t *testing.T) {
	for name, c := range map[string]struct {
		path string
		do   func(context.Context, client.Client)
		want []string
	}{
		"a write that only unbound roles, and the election's, allow": {
			kubebuilderRBAC,
			func(ctx context.Context, c client.Client) { _ = c.Delete(ctx, source("other", "")) },
			[]string{
				`controller may not delete configmaps other in the namespace "default" (from rights_test.go:`,
				`Add {apiGroups: [""], resources: [configmaps], verbs: [delete]} to the ClusterRole at ` + loneRole + ":1",
				`// +kubebuilder:rbac:groups="",resources=configmaps,verbs=delete`,
			},
		},
		"a read through the cache": {
			loneRole,
			func(ctx context.Context, c client.Client) { _ = c.List(ctx, &corev1.ServiceList{}) },
			[]string{"may not watch services at the cluster scope (from the informer that a cached read at rights_test.go:", "verbs=list;watch"},
		},
		"a watch": {
			variantOf(t, loneRole, "update, watch", "update"), func(context.Context, client.Client) {},
			[]string{"may not watch secrets at the cluster scope (from the informer of a controller's For, Owns or Watches)", "verbs=watch"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := copier(t, whenBad(c.do))
			s.RBAC = []string{c.path}
			mustFind(t, s, "rights-suffice", c.want...)
		})
	}
}

func TestEventsNeedRights(t *testing.T) {
	s := copier(t, nil)
	setup := s.Setup
	s.RBAC, s.Setup = []string{kubebuilderRBAC}, func(m ctrl.Manager) error {
		m.GetEventRecorder("copier").Eventf(source("a", ""), nil, corev1.EventTypeNormal, "Started", "Start", "hello")
		return setup(m)
	}
	mustFind(t, s, "rights-suffice", "may not create events.events.k8s.io", "from its event recorder", "groups=events.k8s.io,resources=events")
}
