package envtest

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/kind"
)

// causeWait is how long an event waits for that of its cause. A reference may name an owner that never existed.
const causeWait = 2 * time.Second

// next is receive, with causes before their effects. Each kind has a watch of its own, so a pod's creation can overtake
// its ReplicaSet's, and its deletion the write that asked for it. The events of one kind keep their order.
func (r *remote) next(limit time.Duration, stop <-chan struct{}) (*watch.Event, *webhookCall) {
	if len(r.held) == 0 {
		event, call := r.receive(limit, stop)
		if event == nil || r.soleWriter {
			return event, call
		}
		r.held = append(r.held, *event)
	}
	first, came := 0, false
	if r.written != nil {
		if first, came = r.holdUntil(r.written); !came {
			r.written = nil
		}
	}
	turn := r.turn(first, nil)
	event := r.held[turn]
	r.held = slices.Delete(r.held, turn, turn+1)
	return &event, nil
}

// turn returns the index of the held event that goes first: i, or one that it waits for. The kinds of behind wait for i.
func (r *remote) turn(i int, behind []*kind.Kind) int {
	o, isObject := r.held[i].Object.(kind.Object)
	if !isObject || r.held[i].Type != watch.Added {
		return i
	}
	behind = append(behind, kind.Of(o))
	for _, owner := range o.GetOwnerReferences() {
		k := r.ownerKind(owner)
		if k == nil || r.met[owner.UID] || slices.Contains(behind, k) || r.versions[k] >= number(o.GetResourceVersion()) {
			continue
		}
		if first, came := r.holdUntil(k); came {
			return r.turn(first, behind)
		}
		r.met[owner.UID] = true // Its other objects need not wait as well.
	}
	return i
}

// holdUntil holds the events that come until one is of a kind, and returns the index of that.
func (r *remote) holdUntil(k *kind.Kind) (i int, came bool) {
	for timeout := time.After(causeWait); ; i++ {
		if i == len(r.held) {
			select {
			case event := <-r.events:
				r.held = append(r.held, event)
			case <-timeout:
				return 0, false
			}
		}
		if o, isObject := r.held[i].Object.(kind.Object); isObject && kind.Of(o) == k {
			return i, true
		}
	}
}

// ownerKind returns the kind that a reference names, or nil if it is not served.
func (r *remote) ownerKind(owner metav1.OwnerReference) *kind.Kind {
	return r.objects.Kinds().ForGroupKind(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind())
}
