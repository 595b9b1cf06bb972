package envtest

import (
	"cmp"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// watchLost says that the watch of a kind has ended for good. When the server starts a kind's cache anew, it refuses
// a watch from before that as too old. It does so late for a custom kind, and again when its definition changes.
const watchLost watch.EventType = "LOST"

// followAgain lists a kind anew, as an informer would.
func (r *remote) followAgain(k *kind.Kind, seen func(sim.Change)) {
	f, isFollowed := r.custom[k]
	if !k.IsCustom() {
		f.ctx = r.ctx
	} else if !isFollowed {
		return
	}
	// If its definition has gone, the event of that is on its way.
	if err := r.follow(f.ctx, k, seen); err != nil && !apierrors.IsNotFound(err) {
		r.err = cmp.Or(r.err, fmt.Errorf("watching %s again: %w", k.Resource, err))
	}
}

// takeList brings the objects of a kind up to a list of them.
func (r *remote) takeList(k *kind.Kind, items []kind.Object, seen func(sim.Change)) {
	listed := map[sim.Key]kind.Object{}
	for _, o := range items {
		listed[sim.KeyOf(o)] = o
	}
	for _, known := range r.objects.List(k) {
		if o := listed[sim.KeyOf(known)]; o == nil || o.GetUID() != known.GetUID() {
			r.take(watch.Deleted, known, seen)
		}
	}
	for _, o := range items {
		if known := r.objects.Get(sim.KeyOf(o)); known == nil || known.GetResourceVersion() != o.GetResourceVersion() {
			r.take(watch.Added, o, seen)
		}
	}
}
