package juju

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

type (
	pod     = *corev1.Pod
	claim   = *corev1.PersistentVolumeClaim
	service = *corev1.Service
)

// after returns a history that starts with a healthy deployment.
func after(features string, scale int, write func(h *history)) func(h *history) {
	return func(h *history) {
		h.deploy(features, scale)
		write(h)
	}
}

func TestNoChurn(t *testing.T) {
	recreate := func(h *history) {
		remove[service](h, provisioner, "web")
		add(h, provisioner, &corev1.Service{ObjectMeta: named("web")})
	}
	histories{
		"a roll for no cause":          {"template", after("sidecar", 1, func(h *history) { h.roll(provisioner) })},
		"a roll for a refresh":         {"", after("sidecar", 1, func(h *history) { h.juju("refresh web"); h.roll(provisioner); remove[pod](h, kube, "web-0") })},
		"two rolls for one refresh":    {"template", after("sidecar", 1, func(h *history) { h.juju("refresh web"); h.roll(provisioner); h.roll(provisioner) })},
		"a roll for an old refresh":    {"template", after("sidecar", 1, func(h *history) { h.juju("refresh web"); h.settle(); h.step(); h.roll(provisioner) })},
		"a roll for a new podspec":     {"", after("v2-store", 1, func(h *history) { h.setPodspec(); h.roll(provisioner) })},
		"a roll for config alone":      {"template", after("sidecar", 1, func(h *history) { h.juju("config web port=1"); h.roll(provisioner) })},
		"a roll for a reboot":          {"template", after("sidecar", 1, func(h *history) { h.publish(fault, sim.Strike{}); h.roll(provisioner) })},
		"a late write and its repair":  {"", after("sidecar", 1, func(h *history) { h.late = true; h.roll(provisioner); h.roll(provisioner) })},
		"a pod deleted by the subject": {"deleted", after("sidecar", 1, func(h *history) { remove[pod](h, provisioner, "web-0") })},
		"a pod deleted for no cause":   {"deleted", after("sidecar", 1, func(h *history) { remove[pod](h, kube, "web-0") })},
		"a pod deleted by a fault":     {"", after("sidecar", 1, func(h *history) { remove[pod](h, fault, "web-0") })},
		"a workload deleted":           {"deleted", after("sidecar", 1, func(h *history) { remove[*appsv1.StatefulSet](h, provisioner, "web") })},
		"an object recreated":          {"recreated", after("v2-store", 1, func(h *history) { h.setPodspec(); recreate(h) })},
		"dropped and asked for again":  {"", after("v2-store", 1, func(h *history) { h.setPodspec(); h.setPodspec(); recreate(h) })},
		"a scale-down that is asked": {"", after("sidecar", 3, func(h *history) {
			h.juju("scale-application web 2")
			h.unit(2, status.Dying, "web-2", active)
			h.scaleSet(provisioner, 2)
		})},
		"a scale-down that goes on":  {"scaled-down", after("sidecar", 3, func(h *history) { h.juju("scale-application web 2"); h.scaleSet(provisioner, 1) })},
		"the wrong unit scaled away": {"unit-replaced", after("sidecar", 3, func(h *history) { h.juju("scale-application web 2"); h.unit(1, status.Dying, "web-1", active) })},
		"a stateful unit lost":       {"unit-replaced", after("v2-store", 1, func(h *history) { remove[pod](h, fault, "web-0"); h.unit(0, status.Dying, "web-0", active) })},
		"a unit given another pod":   {"unit-moved", after("v2-store", 2, func(h *history) { h.unit(0, status.Alive, "web-1", active) })},
		"a stateless unit and its pod": {"", after("v2", 1, func(h *history) {
			h.unit(5, status.Alive, "uid-gone", active)
			h.unit(5, status.Dying, "uid-gone", active)
		})},
		"a stateless unit alone": {"unit-replaced", after("v2", 1, func(h *history) {
			uid := string(get[pod](h, "web-0").UID)
			h.unit(5, status.Alive, uid, active)
			h.unit(5, status.Dying, uid, active)
		})},
		"a removal":             {"", after("sidecar", 1, func(h *history) { h.undeploy("") })},
		"a change once settled": {"restless", after("sidecar", 1, func(h *history) { h.settle(); h.publish(user, judge.Step{Passive: true}); h.app(status.Alive, active) })},
	}.test(t, "no-churn")
}

func TestPVCNeverReused(t *testing.T) {
	redeploy := func(template string) func(h *history) {
		return after("sidecar-store", 1, func(h *history) {
			h.undeploy("")
			h.juju("deploy sample-sidecar-store web")
			h.addSet(1, template)
			h.addPod("web-0", template+"-web-0")
		})
	}
	histories{
		"a redeploy with the old claim": {"later-application", redeploy("data-a")},
		"a redeploy with a new claim":   {"", redeploy("data-b")},
		"a pod back on its own claim":   {"", after("sidecar-store", 1, func(h *history) { remove[pod](h, fault, "web-0"); h.addPod("web-0", "data-a-web-0") })},
		"a pod on another's claim":      {"other-ordinal", after("sidecar-store", 1, func(h *history) { h.addPod("web-1", "data-a-web-0") })},
		"a new claim of the old name": {"", after("sidecar-store", 1, func(h *history) {
			h.undeploy("--destroy-storage")
			remove[claim](h, provisioner, "data-a-web-0")
			h.juju("deploy sample-sidecar-store web")
			h.addSet(1, "data-a")
			h.addPod("web-0", "data-a-web-0")
		})},
	}.test(t, "pvc-never-reused")
}

func TestUnitsConverge(t *testing.T) {
	settling := func(features string, write func(h *history)) func(h *history) {
		return after(features, 1, func(h *history) { write(h); h.settle() })
	}
	failing := status.Info{Current: status.Error, Message: "some excuse"}
	histories{
		"a healthy deployment":   {"", settling("sidecar", func(*history) {})},
		"too few units":          {"unit-count", settling("sidecar", func(h *history) { h.juju("add-unit web") })},
		"an error is no excuse":  {"unit-count", settling("sidecar", func(h *history) { h.juju("add-unit web"); h.app(status.Alive, failing) })},
		"a missing image is one": {"", settling("sidecar-noimage", func(h *history) { h.juju("add-unit web") })},
		"an invalid spec is one": {"", settling("v2", func(h *history) { h.juju("config web port=70000"); h.juju("add-unit web") })},
		"until it is mended": {"unit-count", settling("v2", func(h *history) {
			h.juju("config web port=70000")
			h.juju("add-unit web")
			h.juju("config web --reset port")
		})},
		"a unit with no pod":        {"no-pod", settling("sidecar", func(h *history) { remove[pod](h, fault, "web-0") })},
		"two units with one pod":    {"no-pod", settling("sidecar", func(h *history) { h.juju("add-unit web"); h.unit(1, status.Alive, "web-0", active) })},
		"a pod that is not ready":   {"not-ready", settling("sidecar", func(h *history) { edit(h, kube, "web-0", func(p pod) { p.Status.Conditions = nil }) })},
		"a Service that misses it":  {"misrouted", settling("sidecar", func(h *history) { edit(h, provisioner, "web", func(s service) { s.Spec.Selector["a"] = "b" }) })},
		"a pod with no unit":        {"extra-pod", settling("sidecar", func(h *history) { h.addPod("web-1", "data-a-web-1") })},
		"a unit that stays dying":   {"agent", settling("sidecar", func(h *history) { h.unit(0, status.Dying, "web-0", active) })},
		"a removal that ends":       {"", settling("sidecar", func(h *history) { h.undeploy("") })},
		"a removal that does not":   {"not-gone", settling("sidecar", func(h *history) { h.juju("remove-application web") })},
		"a model that stays":        {"not-gone", settling("sidecar", func(h *history) { h.undeploy(""); h.juju("destroy-model") })},
		"an application that goes":  {"vanished", settling("sidecar", func(h *history) { h.app(status.Removed, active) })},
		"a world that never rests":  {"unsettled", after("sidecar", 1, func(h *history) { h.publish(user, judge.Settled{Restless: "something"}) })},
		"work that is still to end": {"", after("sidecar", 1, func(h *history) { h.juju("add-unit web") })},
	}.test(t, "units-converge")
}

func TestStorageKept(t *testing.T) {
	stored := func(write func(h *history)) func(h *history) { return after("sidecar-store", 1, write) }
	drop := func(h *history) { remove[claim](h, provisioner, "data-a-web-0") }
	histories{
		"deleted on a scale-down": {"deleted", stored(func(h *history) { h.juju("scale-application web 0"); drop(h) })},
		"deleted on a removal":    {"deleted", stored(func(h *history) { h.undeploy("--force"); drop(h) })},
		"deleted as asked":        {"", stored(func(h *history) { h.undeploy("--destroy-storage"); drop(h) })},
		"deleted with the model":  {"", stored(func(h *history) { h.juju("destroy-model"); drop(h) })},
		"deleted by the user": {"", stored(func(h *history) {
			remove[claim](h, user, "data-a-web-0")
			remove[pod](h, user, "web-0")
			h.addPod("web-0", "data-a-web-0")
		})},
		"a pod on its own claim":   {"", stored(func(h *history) { remove[pod](h, fault, "web-0"); h.addPod("web-0", "data-a-web-0") })},
		"a pod on an empty claim":  {"swapped", stored(func(h *history) { remove[pod](h, fault, "web-0"); h.addPod("web-0", "data-b-web-0") })},
		"a new ordinal, a new one": {"", stored(func(h *history) { h.addPod("web-1", "data-a-web-1") })},
		"deleted by remove-storage": {"", stored(func(h *history) {
			h.publish(provisioner, status.Storage{ID: "data/0", Life: status.Alive, ProviderID: string(get[claim](h, "data-a-web-0").UID)})
			h.juju("remove-storage data/0")
			drop(h)
		})},
	}.test(t, "storage-kept")
}

func TestForeignFieldsKept(t *testing.T) {
	setType := func(h *history, by sim.Identity, to corev1.ServiceType) {
		edit(h, by, "web", func(s service) { s.Spec.Type = to })
	}
	setPort := func(h *history, by sim.Identity, to int32) {
		edit(h, by, "web", func(s service) { s.Spec.Ports[0].Port = to })
	}
	annotate := func(h *history, by sim.Identity, to map[string]string) {
		edit(h, by, "web", func(s service) { s.Annotations = to })
	}
	histories{
		"a charm's type reverted": {"reverted", after("sidecar", 1, func(h *history) { setType(h, charmCode, "LoadBalancer"); setType(h, provisioner, "ClusterIP") })},
		"even for a refresh": {"reverted", after("sidecar", 1, func(h *history) {
			setType(h, user, "NodePort")
			h.juju("refresh web")
			setType(h, provisioner, "ClusterIP")
		})},
		"a removed port brought back":  {"reverted", after("sidecar", 1, func(h *history) { setPort(h, charmCode, 80); setPort(h, provisioner, 8080) })},
		"a port that the spec changes": {"", after("v2", 1, func(h *history) { setPort(h, charmCode, 80); h.setPodspec(); setPort(h, provisioner, 8081) })},
		"an annotation dropped": {"reverted", after("v2", 1, func(h *history) {
			annotate(h, user, map[string]string{"a": "b"})
			h.setPodspec()
			annotate(h, provisioner, nil)
		})},
		"Kubernetes' own counter": {"", after("v2", 1, func(h *history) {
			annotate(h, user, map[string]string{appsv1.DeprecatedTemplateGeneration: "2"})
			annotate(h, provisioner, map[string]string{appsv1.DeprecatedTemplateGeneration: "3"})
		})},
		"another field changed":      {"", after("sidecar", 1, func(h *history) { setType(h, charmCode, "LoadBalancer"); setPort(h, provisioner, 1) })},
		"its own field changed":      {"", after("sidecar", 1, func(h *history) { setType(h, provisioner, "NodePort"); setType(h, provisioner, "ClusterIP") })},
		"replicas put back to scale": {"", after("sidecar", 1, func(h *history) { h.scaleSet(user, 5); h.scaleSet(provisioner, 1) })},
	}.test(t, "foreign-fields-kept")
}

func TestHonestStatus(t *testing.T) {
	installing := status.Info{Current: status.Waiting, Message: status.InstallingAgent}
	// stuck shows a status at some moment after a deployment that can never work.
	stuck := func(sample string, faults, at time.Duration, shown status.Info) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-" + sample + "-noimage web")
			h.app(status.Alive, installing)
			h.faultsEnd, h.now = faults, at
			h.app(status.Alive, shown)
			h.now += time.Hour
			h.step()
		}
	}
	withCause, vague := status.Info{Current: status.Error, Message: `resource "image" not found`}, status.Info{Current: status.Error, Message: "oops"}
	atRest := func(write func(h *history)) func(h *history) {
		return after("sidecar", 1, func(h *history) { write(h); h.settle() })
	}
	histories{
		"a failure shown in time":      {"", stuck("sidecar", 0, 59*time.Second, withCause)},
		"a failure shown too late":     {"hidden-failure", stuck("sidecar", 0, 61*time.Second, withCause)},
		"late, but for a fault":        {"", stuck("sidecar", time.Minute, 119*time.Second, withCause)},
		"a failure without its cause":  {"hidden-failure", stuck("sidecar", 0, time.Second, vague)},
		"a charm that has not yet run": {"", stuck("v2", 0, time.Hour, installing)},
		"a healthy application":        {"", atRest(func(*history) {})},
		"a unit's stale progress":      {"stale-progress", atRest(func(h *history) { h.unit(0, status.Alive, "web-0", installing) })},
		"an application's":             {"stale-progress", atRest(func(h *history) { h.app(status.Alive, installing) })},
		"a charm's own waiting message": {"", atRest(func(h *history) {
			h.unit(0, status.Alive, "web-0", status.Info{Current: status.Waiting, Message: "standing by"})
		})},
		"an error that is over": {"stale-failure", atRest(func(h *history) { h.app(status.Alive, vague) })},
		"active with no pod":    {"false-health", atRest(func(h *history) { remove[pod](h, fault, "web-0") })},
	}.test(t, "honest-status")
}

func TestNoLeaks(t *testing.T) {
	removed := func(flags string, before, afterwards func(h *history)) func(h *history) {
		return after("sidecar-store", 1, func(h *history) { before(h); h.undeploy(flags); afterwards(h); h.settle() })
	}
	nothing := func(*history) {}
	worker := func(running bool) func(h *history) {
		return func(h *history) {
			h.publish(provisioner, sim.Worker{Name: "storage/web", Owner: "web", Running: running})
		}
	}
	job := func(queued bool) func(h *history) {
		return func(h *history) { h.publish(provisioner, sim.Job{Name: "clean-up", Owner: "web", Queued: queued}) }
	}
	secret := func(h *history) { add(h, provisioner, &corev1.Secret{ObjectMeta: named("web")}) }
	redeploy := func(h *history) { h.juju("deploy sample-sidecar web") }
	histories{
		"kept storage":                {"", removed("", nothing, nothing)},
		"storage that was to go":      {"object", removed("--destroy-storage", nothing, nothing)},
		"an object left":              {"object", removed("", secret, nothing)},
		"one left under a successor":  {"object", removed("", secret, redeploy)},
		"the successor's own":         {"", removed("", nothing, func(h *history) { redeploy(h); secret(h) })},
		"a worker left":               {"worker", removed("", worker(true), nothing)},
		"a worker stopped":            {"", removed("", worker(true), worker(false))},
		"a worker beside a successor": {"worker", removed("", worker(true), func(h *history) { redeploy(h); worker(true)(h) })},
		"a job left":                  {"job", removed("", job(true), nothing)},
		"a job run":                   {"", removed("", job(true), job(false))},
	}.test(t, "no-leaks")
}

func TestQuietWorkers(t *testing.T) {
	crash, complaint := sim.Worker{Name: "w", Owner: "web", Crash: "boom"}, sim.Log{Level: sim.Error, Owner: "web", Message: "boom"}
	happens := func(features string, facts ...sim.Fact) func(h *history) {
		return after(features, 1, func(h *history) {
			for _, fact := range facts {
				h.publish(provisioner, fact)
			}
		})
	}
	histories{
		"a crash":                     {"crash", happens("sidecar", crash)},
		"an error":                    {"error", happens("sidecar", complaint)},
		"a warning and a clean stop":  {"", happens("sidecar", sim.Log{Level: sim.Warning}, sim.Worker{Name: "w"})},
		"after a fault":               {"", happens("sidecar", sim.Strike{}, crash, complaint)},
		"for a missing image":         {"", happens("sidecar-noimage", crash, complaint)},
		"for another's missing image": {"crash", happens("sidecar-noimage", sim.Worker{Name: "w", Owner: "db", Crash: "boom"})},
	}.test(t, "quiet-workers")
}

func TestMountsBounded(t *testing.T) {
	then := func(second sim.Mounts) func(h *history) {
		return func(h *history) {
			h.publish(kube, sim.Mounts{Node: "a", Entries: 44})
			h.publish(kube, second)
		}
	}
	histories{
		"growth with a restart":     {"grew", then(sim.Mounts{Node: "a", Entries: 48, Restart: true})},
		"growth with a first start": {"", then(sim.Mounts{Node: "a", Entries: 48})},
		"a restart that adds none":  {"", then(sim.Mounts{Node: "a", Entries: 44, Restart: true})},
		"another node's table":      {"", then(sim.Mounts{Node: "b", Entries: 48, Restart: true})},
	}.test(t, "mounts-bounded")
}

func TestSameEndState(t *testing.T) {
	own := judge.End{Accepted: []string{"deploy"}, Fields: map[string]string{"scale": "1"}}
	against := func(twin judge.End) func(h *history) {
		return func(h *history) {
			h.publish(user, judge.Ends{Own: map[string]judge.End{"web": own}, Twin: map[string]judge.End{"web": twin}})
		}
	}
	other := map[string]string{"scale": "2"}
	histories{
		"the same end":            {"", against(own)},
		"another value":           {"differs", against(judge.End{Accepted: own.Accepted, Fields: other})},
		"a field that is missing": {"differs", against(judge.End{Accepted: own.Accepted, Fields: map[string]string{}})},
		"after other steps":       {"", against(judge.End{Accepted: []string{"deploy", "scale"}, Fields: other})},
		"what timing can change":  {"", against(judge.End{Accepted: own.Accepted, Fields: other, Timed: []string{"scale"}})},
	}.test(t, "same-end-state")
}
