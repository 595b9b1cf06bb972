package broker

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Report tells state what the cache shows of the application, and of the units that are pending. units is called to
// try the report and again to make it: it changes state only inside apply, so that a report with no news costs no
// transaction.
func Report[K cmp.Ordered](s *Session, pending func() []K, units func(keys []K, apply func(change func()))) {
	report := func(keys []K, apply func(func())) {
		address, id := "", ""
		if service, ok := s.Cached(kind.Service, s.App.Name).(*corev1.Service); ok {
			address, id = service.Spec.ClusterIP, string(service.UID)
		}
		if s.App.Address != address || s.App.ProviderID != id {
			apply(func() { s.State.SetAddress(s.App, address, id) })
		}
		units(keys, apply)
	}
	keys, news := pending(), false
	report(keys, func(func()) { news = true })
	if !news {
		return
	}
	s.Commit(func() {
		if !s.App.Finished() {
			all := Pending[K]{append(keys, pending()...)}
			report(all.Take(), func(change func()) { change() })
		}
	})
}

// ReportPod records a unit's address, container status and storage. pod is nil if the unit has none now.
func (s *Session) ReportPod(u *state.Unit, pod *corev1.Pod, apply func(change func())) {
	address, container := "", u.Container
	if pod != nil {
		address, container = pod.Status.PodIP, containerStatus(pod)
	} else if container.Current != "" {
		container = stopped
	}
	if u.Address != address || u.Container != container {
		apply(func() {
			u.Address, u.Container = address, container
			u.Touch()
		})
	}
	if pod == nil || pod.Spec.NodeName == "" || !u.Alive() {
		return
	}
	for _, name := range kind.PodClaims(pod) {
		claim := sim.Lookup[*corev1.PersistentVolumeClaim](s.Cache, Namespace, name)
		if claim != nil && !u.Uses(claim.UID) && s.OwnerOf(claim) != nil && !s.State.IsMoved(claim.UID) {
			apply(func() { s.State.Attach(u, s.OwnerOf(claim), DescribeClaim(claim)) })
		}
	}
}

var stopped = status.Info{Current: status.Terminated, Message: status.StoppedByCloud}

func containerStatus(pod *corev1.Pod) status.Info {
	if pod.DeletionTimestamp != nil {
		return stopped
	}
	if scheduled := kind.PodCondition(pod, corev1.PodScheduled); scheduled != nil && scheduled.Reason == corev1.PodReasonUnschedulable {
		return status.Info{Current: status.Blocked, Message: scheduled.Message}
	}
	if kind.PodReady(pod) {
		return status.Info{Current: state.Running}
	}
	for _, statuses := range [...][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			switch waiting := statuses[i].State.Waiting; {
			case waiting == nil:
			case waiting.Reason == "CrashLoopBackOff":
				return status.Info{Current: status.Error, Message: "crash loop backoff: container " + statuses[i].Name + " keeps failing"}
			case strings.HasSuffix(waiting.Reason, "Error"):
				return status.Info{Current: status.Error, Message: "container error: " + waiting.Message}
			}
		}
	}
	return status.Info{Current: status.Waiting}
}

const failedCreate = "FailedCreate"

// RefusedPod returns a [Lasting] failure while a StatefulSet lacks a pod that the server has called invalid. Other
// failures to create one pass by themselves, and their Event outlasts them.
func (s *Session) RefusedPod(name string) error {
	set, ok := s.Cached(kind.StatefulSet, name).(*appsv1.StatefulSet)
	if !ok || len(s.inventory.pods) >= int(*set.Spec.Replicas) {
		return nil
	}
	for _, event := range sim.Only[*corev1.Event](s.eventsByObject.Get(string(set.UID))) {
		if strings.Contains(event.Message, " is invalid: ") {
			return Lastingf("%s", event.Message)
		}
	}
	return nil
}

// DescribeClaim returns what Juju records of a store's claim.
func DescribeClaim(claim *corev1.PersistentVolumeClaim) state.Claim {
	described := state.Claim{
		UID: claim.UID, Name: claim.Name, Store: claim.Labels[StorageLabel], Ordinal: state.SharedClaim,
		Volume: claim.Spec.VolumeName, Bound: claim.Status.Phase == corev1.ClaimBound,
		SizeMiB: claim.Spec.Resources.Requests.Storage().Value() >> 20,
	}
	// A StatefulSet's claims end in the pod's name. A shared one ends in the storage id, which may be all digits.
	if stem, ordinal, ok := kind.CutOrdinal(claim.Name); ok && stampOf(claim) == "" && strings.HasSuffix(stem, "-"+ApplicationName(claim)) {
		described.Ordinal = ordinal
	}
	return described
}
