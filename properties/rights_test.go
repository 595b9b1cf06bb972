package properties_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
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
	mustFind(t, s, "rights-suffice", "may not create events.events.k8s.io", "from its event recorder", "groups=events.k8s.io,resources=events,verbs=create;patch")
}

func TestCallsOfAPodNeedRightsButItsStandInDoesNot(t *testing.T) {
	mayExec := variantOf(t, loneRole, "[secrets], verbs: [create, get, list, update, watch]", "[pods/exec], verbs: [create]")
	readLog := logs("web-0", corev1.PodLogOptions{})
	for want, c := range map[string]struct {
		role string
		call call
	}{
		`may not create pods/exec web-0 in the namespace "default" (from stand_in_test.go:`: {loneRole, execute("spdy", "web-0", "", "true")},
		`may not get pods/log web-0 in the namespace "default" (from stand_in_test.go:`:     {mayExec, readLog},
		"": {mayExec, execute("fallback", "web-0", "", "true")},
	} {
		var ownLog string
		var callErr error
		script := start(t, properties.Subject{
			RBAC: []string{c.role}, Existing: properties.Files("testdata/web.yaml"),
			StandIns: []properties.StandIn{{
				Image: "nginx",
				Logs:  func(*properties.Container, *corev1.PodLogOptions) string { return "hello" },
				Exec: func(ctx context.Context, container *properties.Container, _ properties.Command) (err error) {
					ownLog, err = readLog(ctx, container.Config())
					return err
				},
			}},
			Start: func(ctx context.Context, config *rest.Config) error {
				time.Sleep(time.Minute)
				_, callErr = c.call(ctx, config)
				return nil
			},
		})
		err := script.Wait(2 * time.Minute)
		if want != "" {
			mustSay(t, err, want)
		} else if err != nil || callErr != nil || ownLog != "hello" {
			t.Errorf("the stand-in read %q, the exec ended with %v, and the script with %v", ownLog, callErr, err)
		}
	}
}
