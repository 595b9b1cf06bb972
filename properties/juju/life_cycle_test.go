package juju

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

// hooks has web/0, the leader, run some hooks. "-" stands for idle, and "?" for an agent that is lost. A hook that
// ends in "!" does not succeed.
func (h *history) hooks(life status.Life, names string) {
	for name := range strings.FieldsSeq(names) {
		name, fails := strings.CutSuffix(name, "!")
		agent := status.Info{Current: status.Executing, Message: "running " + name + " hook"}
		if other := map[string]status.Value{"-": status.Idle, "?": status.Lost}[name]; other != "" {
			agent = status.Info{Current: other}
		}
		h.Publish(provisioner, status.Unit{Application: "web", Life: life, Leader: life == status.Alive, Agent: agent, ProviderID: "web-0"})
		if agent.Current == status.Executing {
			h.Publish(charmCode, status.Hook{Application: "web", Name: name, Stage: status.Begun})
			h.Publish(charmCode, status.Hook{Application: "web", Name: name, Stage: map[bool]status.Stage{false: status.Succeeded, true: status.Failed}[fails]})
		}
		h.Now += time.Second
	}
}

const setUp = "install leader-elected config-changed start main-pebble-ready -"

func TestHooksAndLeaders(t *testing.T) {
	addPod := func(h *history) {
		started := corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "charm"}}}
		tracetest.Add(h.Trace, kube, &corev1.Pod{ObjectMeta: tracetest.Named("web-0"), Status: started})
	}
	deployed := func(write func(h *history)) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-sidecar web")
			h.AddSet(1, "data")
			addPod(h)
			write(h)
			h.Settle()
		}
	}
	running := func(write func(h *history)) func(h *history) {
		return deployed(func(h *history) { h.hooks(status.Alive, setUp); write(h) })
	}
	alive := func(names string) func(h *history) {
		return deployed(func(h *history) { h.hooks(status.Alive, names) })
	}
	removed := func(flags, names string) func(h *history) {
		return running(func(h *history) {
			h.juju("remove-application web " + flags)
			h.hooks(status.Dying, names)
			h.hooks(status.Removed, names[len(names)-1:])
		})
	}
	then := func(command, names string) func(h *history) {
		return running(func(h *history) { h.juju(command); h.hooks(status.Alive, names) })
	}
	replaced := func(names string) func(h *history) {
		return running(func(h *history) {
			tracetest.Edit(h.Trace, user, "web-0", func(p pod) { p.DeletionTimestamp = &metav1.Time{} })
			h.hooks(status.Alive, "stop ?")
			tracetest.Remove[pod](h.Trace, kube, "web-0")
			addPod(h)
			h.hooks(status.Alive, names)
		})
	}
	refreshed := func(names string) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-v2 web")
			h.hooks(status.Alive, "install leader-elected config-changed start -")
			h.juju("refresh web")
			h.hooks(status.Alive, names)
			h.Settle()
		}
	}
	readdressed := func(names string) func(h *history) {
		return running(func(h *history) {
			h.Publish(provisioner, status.Application{Name: "web", Life: status.Alive, Scale: 1, Address: "10.152.0.9"})
			h.hooks(status.Alive, names)
		})
	}
	second := func(leader bool) func(h *history) {
		return running(func(h *history) {
			h.Publish(provisioner, status.Unit{Application: "web", Number: 1, Life: status.Alive, Leader: leader})
		})
	}
	related := func(life status.Life, names string) func(h *history) {
		return func(h *history) {
			h.Publish(provisioner, status.Relation{Ends: [2]status.End{{Application: "db", Endpoint: "out"}, {Application: "web", Endpoint: "in"}}, Life: life})
			h.hooks(status.Alive, names)
		}
	}
	histories{
		"the usual order":                    {"", alive(setUp)},
		"a hook again after a crash":         {"", alive("install! ? " + setUp)},
		"install twice":                      {"hook-order", alive(setUp + " install -")},
		"start before install":               {"hook-order", alive("start " + setUp)},
		"start before the config":            {"hook-order", alive("install start config-changed -")},
		"stop while alive":                   {"hook-order", alive(setUp + " stop")},
		"no start":                           {"hook-missed", alive("install leader-elected config-changed main-pebble-ready -")},
		"no pebble-ready on return":          {"hook-missed", alive(setUp + " ? start -")},
		"no start on return":                 {"hook-missed", alive(setUp + " ? main-pebble-ready -")},
		"a return":                           {"", alive(setUp + " ? start main-pebble-ready -")},
		"start for no reason":                {"hook-order", alive(setUp + " start -")},
		"a hook past a failed one":           {"hook-order", alive(setUp + " config-changed! update-status -")},
		"a hook past a failed one of Pebble": {"", alive(setUp + " main-pebble-custom-notice! update-status -")},
		"update-status before start":         {"hook-order", alive("install config-changed update-status -")},
		"a change in no relation":            {"hook-order", alive(setUp + " in-relation-changed -")},
		"a new pod":                          {"", replaced("upgrade-charm config-changed start main-pebble-ready -")},
		"a new pod with no upgrade":          {"hook-order", replaced("config-changed start main-pebble-ready -")},
		"a hook of a pod that was force-removed": {"", running(func(h *history) {
			h.Publish(fault, sim.Strike{Fault: "force-remove"})
			tracetest.Remove[pod](h.Trace, fault, "web-0")
			h.hooks(status.Alive, "update-status")
			tracetest.Add(h.Trace, kube, &corev1.Pod{ObjectMeta: tracetest.Named("web-0")})
			h.hooks(status.Alive, "update-status")
			tracetest.Edit(h.Trace, kube, "web-0", func(p pod) { p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "charm"}} })
			h.hooks(status.Alive, "upgrade-charm config-changed start main-pebble-ready -")
		})},
		"a config that is seen":   {"", then("config web port=1", "config-changed -")},
		"a config that is not":    {"hook-missed", then("config web port=1", "-")},
		"a trust that is not":     {"hook-missed", then("trust web", "-")},
		"a refresh that is seen":  {"", refreshed("upgrade-charm config-changed -")},
		"a refresh that is not":   {"hook-missed", refreshed("config-changed -")},
		"an address that is seen": {"", readdressed("config-changed -")},
		"an address that is not":  {"hook-missed", readdressed("-")},
		"a leader that is deposed": {"deposed", running(func(h *history) {
			h.Publish(provisioner, status.Unit{Application: "web", Life: status.Alive, Agent: status.Info{Current: status.Idle}, ProviderID: "web-0"})
			h.hooks(status.Alive, "-")
		})},
		"a relation not joined": {"hook-missed", running(related(status.Alive, "-"))},
		"a relation joined and left": {"", running(func(h *history) {
			related(status.Alive, "in-relation-created -")(h)
			related(status.Removed, "in-relation-broken -")(h)
		})},
		"a relation not left": {"hook-missed", running(func(h *history) {
			related(status.Alive, "in-relation-created -")(h)
			related(status.Removed, "-")(h)
		})},
		"a teardown":               {"", removed("", "stop remove -")},
		"remove before stop":       {"hook-order", removed("", "remove -")},
		"no teardown":              {"no-teardown", removed("", "-")},
		"none, by force":           {"", removed("--force --no-wait", "-")},
		"force that does not wait": {"no-teardown", removed("--force", "-")},
		"gone before its objects": {"gone-early", running(func(h *history) {
			h.juju("remove-application web")
			h.Now += time.Minute
			h.app(status.Removed, active)
		})},
		"force that comes late": {"force-late", running(func(h *history) {
			h.juju("remove-application web --force")
			h.Now += 3 * time.Minute
			h.app(status.Removed, active)
		})},
		"none, with no agent":  {"", removed("", "?")},
		"a unit that revives":  {"revived", running(func(h *history) { h.hooks(status.Dying, "-"); h.hooks(status.Alive, "-") })},
		"a pod taken too soon": {"no-teardown", running(func(h *history) { h.hooks(status.Dying, "stop"); h.ScaleSet(provisioner, 0) })},
		"a pod taken in time":  {"", running(func(h *history) { h.hooks(status.Dying, "stop remove -"); h.ScaleSet(provisioner, 0) })},
		"a follower":           {"", second(false)},
		"two leaders":          {"leaders", second(true)},
		"no leader": {"leaders", running(func(h *history) {
			h.Publish(fault, sim.Strike{Fault: "leader-change"})
			h.unit(0, status.Alive, "", active)
		})},
	}.test(t, "life-cycle")
}

func TestStorageRecords(t *testing.T) {
	recorded := func(as status.Value, write func(h *history)) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-sidecar-store web")
			h.AddSet(1, "data")
			h.AddPod("web-0", "data-web-0")
			h.Publish(provisioner, status.Unit{Application: "web", Life: status.Alive, Leader: true, ProviderID: "web-0"})
			tracetest.Edit(h.Trace, kube, "data-web-0", func(c claim) { c.Status.Phase = corev1.ClaimBound })
			if uid := tracetest.Get[claim](h.Trace, "data-web-0").UID; as != "" {
				h.Publish(provisioner, status.Storage{ID: "data/0", Life: status.Alive, Status: as, Claim: "data-web-0", ProviderID: string(uid)})
			}
			write(h)
			h.Settle()
		}
	}
	nothing := func(*history) {}
	noPod := func(h *history) { tracetest.Remove[pod](h.Trace, kube, "web-0") }
	histories{
		"attached and mounted":   {"", recorded(status.Attached, nothing)},
		"detached and free":      {"", recorded(status.Detached, noPod)},
		"a claim with no record": {"storage", recorded("", nothing)},
		"a record with no claim": {"storage", recorded(status.Detached, func(h *history) { tracetest.Remove[claim](h.Trace, user, "data-web-0") })},
		"detached, but mounted":  {"storage", recorded(status.Detached, nothing)},
		"attached, but free":     {"storage", recorded(status.Attached, noPod)},
		"pending, but bound":     {"storage", recorded(status.Pending, nothing)},
	}.test(t, "life-cycle")
}
