package hosted

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/fieldpath"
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
	// edited holds the settings that have changed under a running pod since the world last settled. restarts says of
	// each that ever has whether its pods were always restarted.
	edited, restarts map[setting]bool
}

// setting is one key of a ConfigMap or a Secret. A controller may restart its pods for some and not for others.
type setting struct {
	config sim.Key
	key    string
}

func newMembers(h *judge.History) *members {
	return &members{
		History: h, departed: map[types.UID]bool{}, inherited: map[types.UID]bool{},
		started: map[sim.Key]map[sim.Key]kind.Object{}, edited: map[setting]bool{}, restarts: map[setting]bool{},
	}
}

func (m *members) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Settled:
		for s := range m.edited {
			// Pods that were only stopped, as by a scale to zero, were not restarted for it.
			if !m.isInUse(s.config) {
				continue
			}
			always, known := m.restarts[s]
			m.restarts[s] = (always || !known) && !m.outdated(s.config, nil)[s]
		}
		clear(m.edited)
	case sim.Change:
		key := sim.KeyOf(fact.Object())
		switch fact.Kind {
		case kind.Pod:
			m.podChanged(key, fact)
		case kind.ConfigMap, kind.Secret:
			maps.Copy(m.edited, m.outdated(key, nil))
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

// outdated returns the settings of a ConfigMap or a Secret that a pod runs with other data for. It looks at the pods
// of one owner, or with nil at all.
func (m *members) outdated(config sim.Key, owner *judge.Owner) map[setting]bool {
	current, found := m.Objects.Get(config), map[setting]bool{}
	for pod, configs := range m.started {
		old := configs[config]
		if old == nil || current == nil || old == current || (owner != nil && m.OwnerOf(m.Objects.Get(pod)) != owner) {
			continue
		}
		for _, field := range fieldpath.Differences(dataOf(old), dataOf(current)) {
			found[setting{config, field.Path}] = true
		}
	}
	return found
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

func dataOf(o kind.Object) map[string]string {
	data := map[string]string{}
	var binary map[string][]byte
	switch o := o.(type) {
	case *corev1.Secret:
		binary = o.Data
	case *corev1.ConfigMap:
		maps.Copy(data, o.Data)
		binary = o.BinaryData
	}
	for key, value := range binary {
		data[key] = string(value)
	}
	return data
}
