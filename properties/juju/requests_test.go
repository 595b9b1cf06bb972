package juju

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

// These hold the shared invariants to what Juju's commands ask for.

func TestPVCNeverReused(t *testing.T) {
	redeploy := func(template string) func(h *history) {
		return after("sidecar-store", 1, func(h *history) {
			h.undeploy("")
			h.juju("deploy sample-sidecar-store web")
			h.AddSet(1, template)
			h.AddPod("web-0", template+"-web-0")
		})
	}
	histories{
		"a redeploy with the old claim": {"later-application", redeploy("data-a")},
		"a redeploy with a new claim":   {"", redeploy("data-b")},
		"a pod back on its own claim":   {"", after("sidecar-store", 1, func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0"); h.AddPod("web-0", "data-a-web-0") })},
		"a pod on another's claim":      {"other-ordinal", after("sidecar-store", 1, func(h *history) { h.AddPod("web-1", "data-a-web-0") })},
		"a new claim of the old name": {"", after("sidecar-store", 1, func(h *history) {
			h.undeploy("--destroy-storage")
			tracetest.Remove[claim](h.Trace, provisioner, "data-a-web-0")
			h.juju("deploy sample-sidecar-store web")
			h.AddSet(1, "data-a")
			h.AddPod("web-0", "data-a-web-0")
		})},
	}.test(t, "pvc-never-reused")
}

func TestStorageKept(t *testing.T) {
	stored := func(write func(h *history)) func(h *history) { return after("sidecar-store", 1, write) }
	drop := func(h *history) { tracetest.Remove[claim](h.Trace, provisioner, "data-a-web-0") }
	histories{
		"deleted on a scale-down": {"deleted", stored(func(h *history) { h.juju("scale-application web 0"); drop(h) })},
		"deleted on a removal":    {"deleted", stored(func(h *history) { h.undeploy("--force"); drop(h) })},
		"deleted as asked":        {"", stored(func(h *history) { h.undeploy("--destroy-storage"); drop(h) })},
		"deleted with the model":  {"", stored(func(h *history) { h.juju("destroy-model"); drop(h) })},
		"deleted by the user": {"", stored(func(h *history) {
			tracetest.Remove[claim](h.Trace, user, "data-a-web-0")
			tracetest.Remove[pod](h.Trace, user, "web-0")
			h.AddPod("web-0", "data-a-web-0")
		})},
		"a pod on its own claim":   {"", stored(func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0"); h.AddPod("web-0", "data-a-web-0") })},
		"a pod on an empty claim":  {"swapped", stored(func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0"); h.AddPod("web-0", "data-b-web-0") })},
		"a new ordinal, a new one": {"", stored(func(h *history) { h.AddPod("web-1", "data-a-web-1") })},
		"deleted by remove-storage": {"", stored(func(h *history) {
			h.Publish(provisioner, status.Storage{ID: "data/0", Life: status.Alive, Claim: "data-a-web-0", ProviderID: string(tracetest.Get[claim](h.Trace, "data-a-web-0").UID)})
			h.juju("remove-storage data/0")
			drop(h)
		})},
	}.test(t, "storage-kept")
}

func TestForeignFieldsKept(t *testing.T) {
	setType := func(h *history, by sim.Identity, to corev1.ServiceType) {
		tracetest.Edit(h.Trace, by, "web", func(s service) { s.Spec.Type = to })
	}
	setPort := func(h *history, by sim.Identity, to int32) {
		tracetest.Edit(h.Trace, by, "web", func(s service) { s.Spec.Ports[0].Port = to })
	}
	annotate := func(h *history, by sim.Identity, to map[string]string) {
		tracetest.Edit(h.Trace, by, "web", func(s service) { s.Annotations = to })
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
		"replicas put back to scale": {"", after("sidecar", 1, func(h *history) { h.ScaleSet(user, 5); h.ScaleSet(provisioner, 1) })},
	}.test(t, "foreign-fields-kept")
}

func TestNoLeaks(t *testing.T) {
	removed := func(flags string, before, afterwards func(h *history)) func(h *history) {
		return after("sidecar-store", 1, func(h *history) { before(h); h.undeploy(flags); afterwards(h); h.Settle() })
	}
	nothing := func(*history) {}
	worker := func(running bool) func(h *history) {
		return func(h *history) {
			h.Publish(provisioner, sim.Worker{Name: "storage/web", Owner: "web", Running: running})
		}
	}
	job := func(queued bool) func(h *history) {
		return func(h *history) { h.Publish(provisioner, sim.Job{Name: "clean-up", Owner: "web", Queued: queued}) }
	}
	secret := func(h *history) {
		tracetest.Add(h.Trace, provisioner, &corev1.Secret{ObjectMeta: tracetest.Named("web")})
	}
	redeploy := func(h *history) { h.juju("deploy sample-sidecar web") }
	// The write of the claim outlasts the StatefulSet of a first web, and lands when a second has been deployed.
	lateClaim := func(firstFlags, next string) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-sidecar-store web")
			h.AddSet(1, "data-a")
			h.juju("remove-application web " + firstFlags)
			tracetest.Remove[*appsv1.StatefulSet](h.Trace, provisioner, "web")
			redeploy(h)
			h.juju(next)
			tracetest.Add(h.Trace, kube, &corev1.PersistentVolumeClaim{ObjectMeta: tracetest.Named("data-a-web-0")})
			h.Settle()
		}
	}
	histories{
		"a late claim that was kept":  {"", lateClaim("", "remove-application web --destroy-storage")},
		"a late claim that was to go": {"object", lateClaim("--destroy-storage", "trust web")},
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
				h.Publish(provisioner, fact)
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

func TestAnotherNamespaceIsNotTheModels(t *testing.T) {
	histories{"a claim with the label of a removed application": {"", after("sidecar-store", 1, func(h *history) {
		foreign := tracetest.Named("data")
		foreign.Namespace = "other"
		tracetest.Add(h.Trace, user, &corev1.PersistentVolumeClaim{ObjectMeta: foreign})
		h.undeploy("--destroy-storage")
		tracetest.Remove[claim](h.Trace, provisioner, "data-a-web-0")
		h.Settle()
	})}}.test(t, "no-leaks")
}
