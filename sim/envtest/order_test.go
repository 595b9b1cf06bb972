package envtest

import (
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// written is the event of the server's nth write. An object's name is also its UID.
func written(n int, what watch.EventType, k *kind.Kind, name string, owners ...metav1.OwnerReference) watch.Event {
	o := k.New()
	o.SetName(name)
	o.SetUID(types.UID(name))
	o.SetResourceVersion(strconv.Itoa(n))
	o.SetOwnerReferences(owners)
	return watch.Event{Type: what, Object: o}
}

func owner(kindName, name string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "apps/v1", Kind: kindName, Name: name, UID: types.UID(name)}
}

// pumped returns the numbers of the writes in the order in which they are taken in.
func pumped(t *testing.T, awaited *kind.Kind, arrivals []watch.Event) (order []int) {
	synctest.Test(t, func(*testing.T) {
		r := &remote{
			hidden: isSystem, objects: sim.NewCache(), versions: map[*kind.Kind]uint64{}, met: map[types.UID]bool{},
			written: awaited, events: make(chan watch.Event, len(arrivals)),
		}
		for _, event := range arrivals {
			r.events <- event
		}
		for r.pump(0, nil, func(c sim.Change) { order = append(order, int(number(c.Object().GetResourceVersion()))) }) {
		}
	})
	return order
}

// interleavings returns each order of arrival that keeps every watch's own.
func interleavings(watches ...[]watch.Event) (all [][]watch.Event) {
	for i, events := range watches {
		if len(events) > 0 {
			rest := slices.Clone(watches)
			rest[i] = events[1:]
			for _, tail := range interleavings(rest...) {
				all = append(all, slices.Concat(events[:1], tail))
			}
		}
	}
	if all == nil {
		return [][]watch.Event{nil}
	}
	return all
}

func TestAnOwnerIsSeenBeforeItsObjectsHoweverTheWatchesRace(t *testing.T) {
	web := owner("Deployment", "web")
	for _, arrivals := range interleavings(
		[]watch.Event{written(1, watch.Added, kind.Deployment, "web")},
		[]watch.Event{
			written(2, watch.Added, kind.ReplicaSet, "old", web), written(5, watch.Deleted, kind.ReplicaSet, "old", web),
			written(6, watch.Added, kind.ReplicaSet, "new", web),
		},
		[]watch.Event{
			written(3, watch.Added, kind.Pod, "a", owner("ReplicaSet", "old")), written(4, watch.Modified, kind.Pod, "a"),
			written(7, watch.Added, kind.Pod, "b", owner("ReplicaSet", "new")),
		},
	) {
		order := pumped(t, nil, arrivals)
		for _, pair := range [][2]int{{1, 2}, {2, 3}, {6, 7}, {2, 5}, {5, 6}, {3, 4}, {4, 7}} {
			if len(order) != len(arrivals) || slices.Index(order, pair[0]) > slices.Index(order, pair[1]) {
				t.Fatalf("the writes were seen as %v; want all seven, with %d before %d", order, pair[0], pair[1])
			}
		}
	}
}

func TestAnObjectWhoseOwnerNeverComesIsStillSeen(t *testing.T) {
	for name, arrivals := range map[string][]watch.Event{
		"an owner that never existed": {
			written(1, watch.Added, kind.Pod, "a", owner("ReplicaSet", "none")), written(2, watch.Modified, kind.Pod, "a"),
		},
		"a kind that is not served": {
			written(1, watch.Added, kind.Pod, "a", owner("Paint", "none")), written(2, watch.Modified, kind.Pod, "a"),
		},
		"kinds that wait for each other": {
			written(2, watch.Added, kind.ReplicaSet, "a", owner("Deployment", "none")),
			written(1, watch.Added, kind.Deployment, "b", owner("ReplicaSet", "neither")),
		},
	} {
		if order := pumped(t, nil, arrivals); !slices.Equal(order, []int{1, 2}) {
			t.Errorf("%s: the writes were seen as %v", name, order)
		}
	}
}

func TestAWriteIsSeenBeforeWhatFollowsFromIt(t *testing.T) {
	for _, arrivals := range interleavings(
		[]watch.Event{written(1, watch.Added, kind.StatefulSet, "db")},
		[]watch.Event{written(2, watch.Added, kind.Claim, "data-db-0")},
		[]watch.Event{written(3, watch.Added, kind.Pod, "db-0", owner("StatefulSet", "db")), written(4, watch.Deleted, kind.Pod, "db-0")},
	) {
		if order := pumped(t, kind.StatefulSet, arrivals); len(order) != len(arrivals) || order[0] != 1 {
			t.Fatalf("the writes were seen as %v; want all four, with 1 first", order)
		}
	}
}
