package envtest

import (
	"reflect"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/ownership"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/kind"
)

// translation maps what the server makes up to values of the world's own, and back.
type translation struct {
	world *sim.World
	// alone says that nobody else writes. Only then can UIDs be the world's: a real controller follows references by them.
	alone bool
	// redirects is nil on a server that is the user's own.
	redirects *redirects
	// timers and schedules are nil unless the real controllers run.
	timers    *timers
	schedules *schedules

	ownUIDs, realUIDs         map[types.UID]types.UID
	ownVersions, realVersions map[string]string
}

func newTranslation() translation {
	return translation{
		ownUIDs: map[types.UID]types.UID{}, realUIDs: map[types.UID]types.UID{}, ownVersions: map[string]string{}, realVersions: map[string]string{},
	}
}

// pair records which real resource version one of the mirror's stands for.
func (t *translation) pair(own, version string) {
	t.ownVersions[version], t.realVersions[own] = own, version
}

func orItself[T comparable](table map[T]T, key T) T {
	if value, known := table[key]; known {
		return value
	}
	return key
}

// inward returns an object in the world's terms. before is the mirror's last state of it, if it has one.
// Only an object that is being stored is given a UID.
func (t *translation) inward(sent, before kind.Object, stored bool) kind.Object {
	o := kind.ShallowCopy(t.redirects.inward(sent))
	kind.Untype(o)
	t.timers.hide(o)
	t.schedules.restore(o, before)
	var shown ownership.Entries
	if before != nil {
		shown = before.GetManagedFields()
	}
	if ownership.Show(o, o.GetManagedFields()); kind.Of(o) == nil {
		o.SetManagedFields(nil)
	} else if entries := o.GetManagedFields(); entries != nil {
		o.SetManagedFields(ownership.Restamp(entries, shown, t.world.Time()))
	}
	o.SetResourceVersion(orItself(t.ownVersions, o.GetResourceVersion()))
	if uid := o.GetUID(); t.alone && stored && t.ownUIDs[uid] == "" {
		t.ownUIDs[uid] = store.NewUID(t.world, o)
		t.realUIDs[t.ownUIDs[uid]] = uid
	}
	o.SetUID(orItself(t.ownUIDs, o.GetUID()))

	now := t.world.Time()
	if o.SetCreationTimestamp(metav1.NewTime(now)); before != nil {
		o.SetCreationTimestamp(before.GetCreationTimestamp())
	}
	if o.GetDeletionTimestamp() != nil {
		if before != nil && before.GetDeletionTimestamp() != nil {
			now = before.GetDeletionTimestamp().Add(-grace(before))
		}
		o.SetDeletionTimestamp(new(metav1.NewTime(now.Add(grace(o)))))
	}
	return o
}

func grace(o kind.Object) time.Duration {
	if seconds := o.GetDeletionGracePeriodSeconds(); seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return 0
}

// precondition finds the UID and the resource version in a merge patch, or in a test of a JSON patch.
var precondition = regexp.MustCompile(`((?:"uid"|"resourceVersion"|"/metadata/(?:uid|resourceVersion)"\s*,\s*"value")\s*:\s*")([^"]*)`)

// replaced returns an object with stand-ins for what the server must not act on: addresses, schedules and dates.
func (t *translation) replaced(o kind.Object, manager string) kind.Object {
	return t.timers.postdate(t.schedules.outward(t.redirects.outward(o, manager)))
}

// outward returns a request in the server's terms. actual is the named object as the server has it, if it does.
func (t *translation) outward(r sim.Request, actual kind.Object) sim.Request {
	if r.Object != nil {
		r.Object = kind.ShallowCopy(t.replaced(r.Object, r.Manager))
		r.Object.SetUID(orItself(t.realUIDs, r.Object.GetUID()))
		r.Object.SetResourceVersion(orItself(t.realVersions, r.Object.GetResourceVersion()))
		if actual != nil && kind.Terminating(actual) && kind.Terminating(r.Object) {
			r.Object.SetDeletionTimestamp(actual.GetDeletionTimestamp())
		}
		// Managed fields that are only being sent back would give the server the world's times.
		if seen := t.world.Objects().Get(r.Key()); seen != nil && reflect.DeepEqual(seen.GetManagedFields(), r.Object.GetManagedFields()) {
			r.Object.SetManagedFields(nil)
		}
	}
	if wanted := r.Delete.Preconditions; wanted != nil {
		r.Delete.Preconditions = wanted.DeepCopy()
		if wanted.UID != nil {
			*r.Delete.Preconditions.UID = orItself(t.realUIDs, *wanted.UID)
		}
		if wanted.ResourceVersion != nil {
			*r.Delete.Preconditions.ResourceVersion = orItself(t.realVersions, *wanted.ResourceVersion)
		}
	}
	r.Patch = precondition.ReplaceAllFunc(r.Patch, func(found []byte) []byte {
		parts := precondition.FindStringSubmatch(string(found))
		// Any other UID, such as an owner's, is stored as the world has it.
		if actual != nil && t.realUIDs[types.UID(parts[2])] == actual.GetUID() {
			return []byte(parts[1] + string(actual.GetUID()))
		}
		return []byte(parts[1] + orItself(t.realVersions, parts[2]))
	})
	return r
}
