package cluster_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func amounts(name corev1.ResourceName, amount string) corev1.ResourceList {
	return corev1.ResourceList{name: resource.MustParse(amount)}
}

func quotaOf(name corev1.ResourceName, amount string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: simtest.Meta("q"), Spec: corev1.ResourceQuotaSpec{Hard: amounts(name, amount)}}
}

func usedOf(w simtest.World, q *corev1.ResourceQuota, name corev1.ResourceName) string {
	return new(simtest.Current(w, q).Status.Used[name]).String()
}

func TestAQuotaHoldsAWorkloadBackUntilItIsRaised(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		q := settled(w, quotaOf("pods", "2"))
		simtest.Equal(t, "used at first", usedOf(w, q, "pods"), "0")
		deployment := settled(w, simtest.Deployment("web", 3))
		simtest.Equal(t, "ready", deployment.Status.ReadyReplicas, 2)
		change(w, q, func(q *corev1.ResourceQuota) { q.Spec.Hard = amounts("pods", "5") })
		simtest.Equal(t, "used once it is raised", usedOf(w, q, "pods"), "3")
		change(w, deployment, func(d *appsv1.Deployment) { *d.Spec.Replicas = 1 })
		simtest.Equal(t, "used after a scale-down", usedOf(w, q, "pods"), "1")
	})
}

func TestAQuotaWithNoUsageYetRefuses(t *testing.T) {
	w, _ := simtest.WithServer(t, 1)
	q := simtest.With(simtest.Create(w, quotaOf("pods", "2")), func(q *corev1.ResourceQuota) { q.Status.Hard = q.Spec.Hard })
	r := sim.Write(sim.VerbUpdate, q)
	r.Subresource = "status"
	w.Must(r)
	mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, simtest.Pod("a"))), "status unknown for quota: q, resources: pods")
}

func TestAPodStopsCountingLongAfterItsGracePeriod(t *testing.T) {
	w, _ := start(t, 1)
	q := settled(w, quotaOf("pods", "1"))
	pod := simtest.Pod("a")
	pod.Spec.NodeName = "node-1"
	simtest.Create(w, gate("pods", nil))
	mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, pod)), "failed calling webhook")
	simtest.Equal(t, "used after a refusal", usedOf(w, q, "pods"), "0")
	w.Must(sim.Deletion(simtest.Current(w, gate("", nil))))
	pod = settled(w, pod)
	w.Must(sim.Deletion(pod))
	simtest.Create(w, gate("pods/*", nil)) // The kubelet can no longer end it.
	w.RunFor(50 * time.Second)
	simtest.Equal(t, "used within twice the grace period", usedOf(w, q, "pods"), "1")
	w.RunFor(20 * time.Second)
	simtest.Equal(t, "used afterwards", usedOf(w, q, "pods"), "0")
}

func TestALimitRangeLetsAWorkloadMeetAQuota(t *testing.T) {
	w, _ := start(t, 1)
	q := settled(w, quotaOf("limits.cpu", "1"))
	mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, simtest.Pod("a"))), "must specify limits.cpu for: app")
	simtest.Create(w, &corev1.LimitRange{ObjectMeta: simtest.Meta("l"), Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: amounts("cpu", "300m")}},
	}})
	simtest.Equal(t, "ready", settled(w, simtest.Deployment("web", 4)).Status.ReadyReplicas, 3)
	simtest.Equal(t, "used", usedOf(w, q, "limits.cpu"), "900m")
	simtest.Equal(t, "annotation", pods(w)[0].Annotations["kubernetes.io/limit-ranger"],
		"LimitRanger plugin set: cpu request for container app; cpu limit for container app")
	large := simtest.Pod("a")
	large.Spec.Containers[0].Resources.Limits = amounts("cpu", "1")
	mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, large)), "maximum cpu usage per Container is 300m, but limit is 1")
}

func TestANamespaceEnforcesItsPodSecurityLevel(t *testing.T) {
	w, _ := simtest.WithServer(t, 1)
	simtest.Edit(w, simtest.Namespace("default"), func(n *corev1.Namespace) {
		n.Labels["pod-security.kubernetes.io/enforce"] = "baseline"
	})
	simtest.Create(w, simtest.Pod("plain"))
	pod := simtest.Pod("a")
	pod.Spec.HostPID = true
	mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, pod)), `violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`)
}
