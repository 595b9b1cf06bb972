package hosted

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// members follows what pods have that their spec does not show: whose data is on their claims, and which
// configuration they started with.
type members struct {
	*judge.History
	// departed holds the claims of pods that were scaled away, and inherited those that a later pod has mounted.
	departed, inherited map[types.UID]bool
	// started holds, for each running pod, the ConfigMaps and Secrets as they were at its last start.
	started map[sim.Key]map[sim.Key]kind.Object
	// edited holds those that have changed under a running pod since the world last settled. restarts says of each
	// that ever has whether its pods were always restarted.
	edited, restarts map[sim.Key]bool
}

func newMembers(h *judge.History) *members {
	return &members{
		History: h, departed: map[types.UID]bool{}, inherited: map[types.UID]bool{},
		started: map[sim.Key]map[sim.Key]kind.Object{}, edited: map[sim.Key]bool{}, restarts: map[sim.Key]bool{},
	}
}

func (m *members) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Settled:
		for config := range m.edited {
			// Pods that were only stopped, as by a scale to zero, were not restarted for it.
			if !m.isInUse(config) {
				continue
			}
			always, known := m.restarts[config]
			m.restarts[config] = (always || !known) && !m.isOutdated(config, nil)
		}
		clear(m.edited)
	case sim.Change:
		key := sim.KeyOf(fact.Object())
		if fact.Kind == kind.Pod {
			m.podChanged(key, fact)
		} else if (fact.Kind == kind.ConfigMap || fact.Kind == kind.Secret) && m.isOutdated(key, nil) {
			m.edited[key] = true
		}
	}
}

func (m *members) podChanged(key sim.Key, c sim.Change) {
	before, _ := c.Old.(*corev1.Pod)
	pod, _ := c.New.(*corev1.Pod)
	if c.BeginsDeletion() && m.isScaledAway(before) {
		for _, claim := range m.ClaimsInUse(before) {
			m.departed[claim.UID] = true
		}
	}
	if pod == nil || kind.Terminating(pod) || kind.PodFinished(pod) {
		delete(m.started, key)
		return
	}
	for _, claim := range m.ClaimsInUse(pod) {
		m.inherited[claim.UID] = m.departed[claim.UID]
	}
	if starts(pod) > starts(before) {
		m.started[key] = map[sim.Key]kind.Object{}
		for _, config := range configOf(pod) {
			m.started[key][config] = m.Objects.Get(config)
		}
	}
}

func (m *members) isScaledAway(pod *corev1.Pod) bool {
	ordinal, stateful := kind.PodOrdinal(pod)
	if !stateful {
		return false
	}
	set := sim.Lookup[*appsv1.StatefulSet](m.Objects, pod.Namespace, metav1.GetControllerOfNoCopy(pod).Name)
	if set != nil && set.Spec.Ordinals != nil {
		ordinal -= int(set.Spec.Ordinals.Start)
	}
	return set != nil && ordinal >= int(*set.Spec.Replicas)
}

// starts counts how often a pod's containers have started.
func starts(pod *corev1.Pod) (n int32) {
	if pod == nil {
		return 0
	}
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		n += status.RestartCount
		if status.State.Waiting == nil || status.LastTerminationState.Terminated != nil {
			n++
		}
	}
	return n
}

func configOf(pod *corev1.Pod) (keys []sim.Key) {
	references := kind.VolumeReferences(&pod.Spec)
	for i := range pod.Spec.Containers {
		references = append(references, kind.EnvReferences(&pod.Spec.Containers[i])...)
	}
	for _, r := range references {
		if r.Kind != kind.Claim {
			keys = append(keys, sim.Key{Kind: r.Kind, Namespace: pod.Namespace, Name: r.Name})
		}
	}
	return keys
}

// isOutdated reports whether a pod runs with other data than a ConfigMap or a Secret has now. It looks at the pods
// of one owner, or with nil at all.
func (m *members) isOutdated(config sim.Key, owner *judge.Owner) bool {
	now := m.Objects.Get(config)
	for pod, configs := range m.started {
		then := configs[config]
		if then != nil && now != nil && (owner == nil || m.OwnerOf(m.Objects.Get(pod)) == owner) && !sameData(then, now) {
			return true
		}
	}
	return false
}

func (m *members) isInUse(config sim.Key) bool {
	for _, configs := range m.started {
		if configs[config] != nil {
			return true
		}
	}
	return false
}

// usedBy returns the ConfigMaps and Secrets that an owner's running pods started with.
func (m *members) usedBy(owner *judge.Owner) map[sim.Key]kind.Object {
	used := map[sim.Key]kind.Object{}
	for pod, configs := range m.started {
		if m.OwnerOf(m.Objects.Get(pod)) == owner {
			maps.Copy(used, configs)
		}
	}
	return used
}

func sameData(a, b kind.Object) bool {
	sameBytes := func(x, y []byte) bool { return string(x) == string(y) }
	if a, ok := a.(*corev1.Secret); ok {
		return maps.EqualFunc(a.Data, b.(*corev1.Secret).Data, sameBytes)
	}
	x, y := a.(*corev1.ConfigMap), b.(*corev1.ConfigMap)
	return maps.Equal(x.Data, y.Data) && maps.EqualFunc(x.BinaryData, y.BinaryData, sameBytes)
}
