package sim

import (
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/kind"
)

// pastLength is how many changes back the cluster can be seen.
const pastLength = 1024

// undo takes one change back.
type undo struct {
	version  uint64
	key      Key
	previous kind.Object
}

func (w *World) remember(c Change) {
	key := KeyOf(c.Object())
	version, _ := strconv.ParseUint(c.Object().GetResourceVersion(), 10, 64) // Every backend counts in numbers.
	if len(w.past) == 2*pastLength {
		w.past = slices.Delete(w.past, 0, pastLength)
	}
	w.past = append(w.past, undo{version: version, key: key, previous: w.objects.Get(key)})
}

// VersionBefore returns the cluster's resource version of some changes ago, or the oldest that it remembers.
func (w *World) VersionBefore(changes int) uint64 {
	if len(w.past) == 0 {
		return 0
	}
	return w.past[max(0, len(w.past)-1-changes)].version
}

// Replacements returns, for each object that was deleted and has been made again, how many changes ago
// the earlier one went. It leaves out those that have an owner, such as pods.
func (w *World) Replacements() (changesAgo []int) {
	seen := map[types.UID]bool{}
	for i, u := range slices.Backward(w.past) {
		if now := w.objects.Get(u.key); now != nil && u.previous != nil && now.GetUID() != u.previous.GetUID() && !seen[u.previous.GetUID()] {
			if seen[u.previous.GetUID()] = true; len(u.previous.GetOwnerReferences()) == 0 {
				changesAgo = append(changesAgo, len(w.past)-1-i)
			}
		}
	}
	return changesAgo
}

// Remembers reports whether [World.ReadAt] can go back as far as a resource version.
func (w *World) Remembers(version uint64) bool { return version >= w.VersionBefore(len(w.past)) }

// ReadAt answers a get or a list as a server would that has seen nothing after a resource version.
func (w *World) ReadAt(version uint64, r Request) (Response, error) {
	version = max(version, w.VersionBefore(len(w.past)))
	then := NewCache()
	for _, o := range w.objects.List(r.Kind) {
		then.Apply(Change{New: o})
	}
	for _, u := range slices.Backward(w.past) {
		if u.version <= version {
			break
		}
		if later := then.Get(u.key); u.key.Kind == r.Kind && (later != nil || u.previous != nil) {
			then.Apply(Change{Old: later, New: u.previous})
		}
	}
	if r.Verb == VerbList {
		items := slices.DeleteFunc(then.List(r.Kind), func(o kind.Object) bool { return !r.Selects(o) })
		return Response{Items: items, ResourceVersion: strconv.FormatUint(version, 10)}, nil
	}
	if o := then.Get(r.Key()); o != nil {
		return Response{Object: o}, nil
	}
	return Response{}, apierrors.NewNotFound(r.Kind.GroupResource(), r.Name)
}
