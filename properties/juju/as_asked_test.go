package juju

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func TestStatusMustShowTheWishes(t *testing.T) {
	shows := func(command string, shown status.Application) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-sidecar-noimage web")
			h.juju("deploy sample-sidecar-noimage db")
			h.juju(command)
			shown.Name, shown.Life, shown.Scale, shown.Revision = "web", status.Alive, 1, 1+shown.Revision
			h.Publish(provisioner, shown)
			h.Settle()
		}
	}
	histories{
		"a config":           {"", shows("config web verbose=1", status.Application{Config: `verbose="true"`})},
		"an ignored config":  {"ignored", shows("config web verbose=1", status.Application{})},
		"a refresh":          {"", shows("refresh web --channel edge", status.Application{Revision: 1, Channel: "edge"})},
		"an ignored refresh": {"ignored", shows("refresh web", status.Application{})},
		"trust that stays":   {"ignored", shows("trust web --remove", status.Application{Trust: true})},
		"an ignored expose":  {"ignored", shows("expose web", status.Application{})},
		"lost constraints":   {"ignored", shows("set-constraints web mem=1G", status.Application{})},
		"an ignored scale":   {"ignored", shows("add-unit web", status.Application{})},
		"a missing relation": {"relation", shows("integrate web:in db", status.Application{})},
	}.test(t, "as-asked")
}

func loadSteps(t *testing.T, steps []string) *campaign.Scenario {
	t.Helper()
	l, err := newLoader(Inputs{})
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := campaign.Load("test.yaml", []byte("version: 1\nsteps:\n  - "+strings.Join(steps, "\n  - ")), nil, jujuSubject{loader: l})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// playAgainst plays steps with a server that passes each of Juju's writes through spoil, which may drop it.
func playAgainst(t *testing.T, spoil func(r *sim.Request) (keep bool), steps ...string) *play.Result {
	t.Helper()
	loaded := loadSteps(t, steps)
	spoiled := func(o sim.Options) (*sim.World, error) {
		w := sim.New(o)
		w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			if call.By.Role == sim.Subject && call.Verb.Writes() && !spoil(&call.Request) {
				return sim.Response{Object: w.Objects().Get(call.Key())}, nil
			}
			return next(call)
		})
		return w, nil
	}
	result, err := play.Play(t.Context(), play.Case{Subject: loaded.Subject, Seed: 1, Steps: loaded.Steps}, play.Options{Backend: play.Backend{NewWorld: spoiled}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTheClusterMustHaveTheWishes(t *testing.T) {
	drops := func(verb sim.Verb, k *kind.Kind) func(*sim.Request) bool {
		return func(r *sim.Request) bool { return r.Verb != verb || r.Kind != k }
	}
	edits := func(edit func(*appsv1.StatefulSet)) func(*sim.Request) bool {
		return func(r *sim.Request) bool {
			if set, ok := r.Object.(*appsv1.StatefulSet); ok && set.Name == "web" {
				set = set.DeepCopy()
				edit(set)
				r.Object = set
			}
			return true
		}
	}
	for name, c := range map[string]struct {
		spoil         func(*sim.Request) bool
		deploy, later string
		says          string
	}{
		"trust that stays":             {drops(sim.VerbPatch, kind.ClusterRole), "sidecar web --trust", "trust web --remove", "may do anything in the cluster"},
		"trust never given":            {drops(sim.VerbPatch, kind.Role), "sidecar web", "trust web", "may not [*] [*] in the model"},
		"an ignored refresh":           {drops(sim.VerbPatch, kind.StatefulSet), "sidecar web", "refresh web", `are of revision "0", not 1`},
		"an ignored config":            {drops(sim.VerbPatch, kind.Deployment), "v2 web", "config web greeting=bye", "env[GREETING].value of its pods is hello, not bye"},
		"an outdated file":             {drops(sim.VerbPatch, kind.ConfigMap), "v3-files web", "config web greeting=bye", "at /etc/sample"},
		"constraints that are dropped": {drops(sim.VerbPatch, kind.StatefulSet), "sidecar web", "set-constraints web mem=2G", "limits.memory"},
		"agents that are not upgraded": {
			drops(sim.VerbPatch, kind.StatefulSet), "sidecar web", "upgrade-controller && juju upgrade-model", "of version 3.6.0, not 3.6.1",
		},
		"a port that does not reach the Service": {
			drops(sim.VerbPatch, kind.Service), "sidecar web", "exec -u web/0 open-port 80", "has the ports 65535/tcp, not 80/tcp",
		},
		"a new size that is ignored": {func(r *sim.Request) bool {
			if claim, ok := r.Object.(*corev1.PersistentVolumeClaim); ok {
				claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
			}
			return true
		}, "sidecar-store web", "refresh web --storage data=3G && juju add-unit web", "3072Mi was asked for"},
		"a dropped object that stays": {
			drops(sim.VerbDelete, kind.ConfigMap), "v3-extras web", "config web greeting=bye", "configmap/web-hello is there in the end, but is missing after a fresh start",
		},
		"a claim of another size": {edits(func(s *appsv1.StatefulSet) {
			s.Spec.VolumeClaimTemplates[0].Spec.Resources = s.Spec.VolumeClaimTemplates[1].Spec.Resources
		}), "sidecar-store-logs web", "add-unit web", "at /data"},
		"a probe of another container": {edits(func(s *appsv1.StatefulSet) {
			s.Spec.Template.Spec.Containers[1].ReadinessProbe = s.Spec.Template.Spec.Containers[0].ReadinessProbe
		}), "sidecar web", "add-unit web", "not that of its own Pebble"},
		"no login": {edits(func(s *appsv1.StatefulSet) {
			s.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{}
		}), "v2-store-login web", "add-unit web", "no credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			steps := []string{"juju deploy sample-" + c.deploy, "settle", "juju " + c.later}
			sound := playAgainst(t, func(*sim.Request) bool { return true }, steps...)
			if len(sound.Violations) > 0 || sound.Checked["as-asked"].Judged == 0 {
				t.Errorf("unspoiled: %+v, %+v", sound.Violations, sound.Checked["as-asked"])
			}
			got := playAgainst(t, c.spoil, steps...).Violations
			if len(got) == 0 || got[0].Invariant != "as-asked" || !strings.Contains(got[0].Message, c.says) {
				t.Errorf("want as-asked to say %q, and got %+v", c.says, got)
			}
		})
	}
}

func TestWhatTheUserPutsInTheWayIsExcusedOnlyWhileItLasts(t *testing.T) {
	for name, c := range map[string]struct {
		steps  []string
		remedy string
		why    string
	}{
		"a name that is taken": {
			[]string{"juju deploy sample-v2 web", "settle", "juju deploy sample-sidecar web-operator"}, "juju remove-application web", nameTaken,
		},
		"a shared claim that is deleted": {
			[]string{"juju deploy sample-v2 web", "settle", "kubectl delete pvc charm-web-operator-0"}, "kubectl delete pod web-operator-0", storageTaken,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := playAgainst(t, func(*sim.Request) bool { return true }, append(c.steps, "settle", c.remedy)...)
			if excused := result.Checked["units-converge"]; len(result.Violations) > 0 || excused.Excused != 1 || excused.Reasons[c.why] != 1 {
				t.Errorf("want one excuse, and got %+v, %+v", excused, result.Violations)
			}
		})
	}
}

func TestAnAgentThatDiesInAHookRunsItAgain(t *testing.T) {
	for _, mode := range []string{"sidecar", "v3"} {
		result := playAgainst(t, func(*sim.Request) bool { return true }, "fault hook-kill web/1", "juju deploy sample-"+mode+" web -n 2")
		if len(result.Violations) > 0 || result.Struck["hook-kill"] != 1 {
			t.Errorf("%s: struck %v, with %+v", mode, result.Struck, result.Violations)
		}
	}
}

func TestAnOrderedRolloutKeepsWhatItsOldPodsNeed(t *testing.T) {
	// The first pod cannot start before its spec is out of date.
	result := playAgainst(t, func(*sim.Request) bool { return true },
		"juju deploy sample-v3-store-serial-shifting web -n 0", "settle",
		"fault etcd-timeout 30s --on create/persistentvolumes --outcome lost", "juju add-unit web", "wait 5s", "juju config web part=beta")
	if len(result.Violations) > 0 || result.Checked["as-asked"].Excused > 0 {
		t.Errorf("%+v, and as-asked counted %+v", result.Violations, result.Checked["as-asked"])
	}
}

func TestAPredecessorsClaimGoesThoughTheOperatorsNameIsTaken(t *testing.T) {
	result := playAgainst(t, func(*sim.Request) bool { return true },
		// The operator's claim is made, and the other application wins the race for the StatefulSet's name.
		"juju deploy sample-v3 web", "juju deploy sample-sidecar web-operator", "settle",
		"juju remove-application web --force --no-wait", "wait gone web", "juju deploy sample-v3 web")
	if len(result.Violations) > 0 || result.Checked["no-leaks"].Judged == 0 {
		t.Errorf("%+v, and no-leaks counted %+v", result.Violations, result.Checked["no-leaks"])
	}
}
