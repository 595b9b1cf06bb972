package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Plan is the objects that a part should have, in the order in which they are written.
// Workloads have no replica count in it: [Session.Scale] sets that.
type Plan []kind.Object

// Inputs is what any workload's plan depends on, and can change.
type Inputs struct {
	revision            int
	version             string
	memoryMiB, milliCPU int64
	arch                string
}

// Inputs returns the present ones.
func (m Maker) Inputs() Inputs {
	c := m.App.Constraints
	return Inputs{m.App.Revision, m.st.Versions.Model, c.MemoryMiB, c.MilliCPU, c.Arch}
}

// Replicas returns the count that a workload should have, given the one that it has. That comes from the
// object to be written, since the cache may not have seen the last write.
type Replicas func(current int) int

// NewPlan stamps each object with a fingerprint of its content, and takes ownership of them.
func NewPlan(objects ...kind.Object) Plan {
	for _, o := range objects {
		stamp := fmt.Sprintf("%08x", kind.Hash(o.(kind.Message)))
		annotations := maps.Clone(o.GetAnnotations())
		annotations[stampAnnotation] = stamp
		o.SetAnnotations(annotations)
	}
	return objects
}

func stampOf(o kind.Object) string { return o.GetAnnotations()[stampAnnotation] }

// appliedKey names one version of one object in the application's record of what it has sent.
func appliedKey(o kind.Object) string { return sim.KeyOf(o).String() + "@" + stampOf(o) }

// Ensure makes the cluster hold the plan, and deletes what the plan no longer has. A workload that
// it creates gets the number of replicas that is wanted at that moment.
//
// An object with the right stamp is left alone, so a restart writes nothing, and what someone else
// changed stays. A late write of an earlier plan brings its old stamp along, and is repaired.
func (s *Session) Ensure(plan Plan, replicas Replicas) error {
	if s.ensuredAt == s.inventory.version && slices.Equal(plan, s.ensured) {
		return nil
	}
	held := true
	for _, want := range plan {
		cached := s.Cache.Get(sim.KeyOf(want))
		if cached != nil && s.upToDate(cached, want) {
			// The inventory does not follow an object that someone has given another name.
			held = held && ApplicationName(cached) == s.App.Name
			continue
		}
		held = false
		if err := s.ensure(want, replicas); err != nil {
			return err
		}
	}
	unwanted := s.inventory.sorted(func(o kind.Object) bool {
		return !plan.has(o) && removable(o) && kind.Of(o) != kind.Claim
	})
	if len(unwanted) > 0 && slices.ContainsFunc(plan, s.rollsOut) {
		return nil
	}
	for _, o := range unwanted {
		if err := s.Delete(s.Actor, o); err != nil {
			return err
		}
	}
	if held && len(unwanted) == 0 {
		s.ensured, s.ensuredAt = plan, s.inventory.version
	}
	return nil
}

// rollsOut reports whether a StatefulSet may still start pods of an earlier plan. Those need that plan's objects: one
// that cannot start holds up an ordered rollout for ever.
func (s *Session) rollsOut(want kind.Object) bool {
	if kind.Of(want) != kind.StatefulSet {
		return false
	}
	set, ok := s.Cached(kind.StatefulSet, want.GetName()).(*appsv1.StatefulSet)
	return !ok || !s.upToDate(set, want) || set.Status.ObservedGeneration != set.Generation ||
		set.Status.CurrentRevision != set.Status.UpdateRevision
}

func (plan Plan) has(o kind.Object) bool {
	name := o.GetName()
	return slices.ContainsFunc(plan, func(want kind.Object) bool {
		return want.GetName() == name && kind.Of(want) == kind.Of(o)
	})
}

func (s *Session) upToDate(o, want kind.Object) bool {
	return s.owns(o) && o.GetDeletionTimestamp() == nil && stampOf(o) == stampOf(want)
}

func (s *Session) ensure(want kind.Object, replicas Replicas) error {
	if err := s.awaitKind(kind.Of(want)); err != nil {
		return err
	}
	live, err := s.Read(kind.Of(want), want.GetName())
	switch {
	case err != nil:
		return err
	case !s.App.Alive():
		return ErrPending
	case live != nil && s.upToDate(live, want):
		return nil
	case live != nil && s.inheritable(live):
		return s.inherit(live, want)
	case live != nil && (live.GetDeletionTimestamp() != nil || s.Leftover(live)):
		return ErrPending // The sweeper deletes leftovers.
	case live != nil && !s.owns(live):
		return Lastingf("%s exists already, and is not this application's", sim.KeyOf(live))
	}
	if s.App.Applied[appliedKey(want)] == nil {
		s.Commit(func() {
			if s.App.Applied != nil {
				s.App.Applied[appliedKey(want)] = want
			}
		})
	}
	if live != nil {
		return s.update(live, want)
	}
	if kind.Replicas(want) != nil {
		want = kind.ShallowCopy(want)
		*kind.Replicas(want) = new(int32(replicas(0)))
	}
	return s.Create(want)
}

// Create makes an object, unless the application has been removed.
func (s *Session) Create(o kind.Object) error {
	s.inventory.unseen[sim.KeyOf(o)] = true
	return s.write("creating", sim.Write(sim.VerbCreate, o.DeepCopyObject().(kind.Object)))
}

// inheritable reports whether a StatefulSet that a forced removal left will do for the application that
// has its name now. It never will, because its claim templates cannot change.
func (b *Broker) inheritable(o kind.Object) bool {
	successor := b.State.Applications[ApplicationName(o)]
	return kind.Of(o) == kind.StatefulSet && o.GetDeletionTimestamp() == nil && b.Leftover(o) && b.OwnerOf(o).Charm.Sidecar &&
		successor != nil && successor.Charm.Sidecar && successor.Alive() && b.State.Defects.On(defects.OrphanStatefulSet)
}

// inherit updates as much of a StatefulSet as can be updated.
func (s *Session) inherit(live, want kind.Object) error {
	annotations, annotationsErr := json.Marshal(want.GetAnnotations())
	template, templateErr := json.Marshal(kind.Template(want))
	if err := errors.Join(annotationsErr, templateErr); err != nil {
		return err
	}
	return s.Patch(live, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":%s},"spec":{"template":%s}}`, annotations, template))
}

func withPreconditions(patch []byte, o kind.Object) ([]byte, error) {
	// Combining keeps the patch's nulls, which applying one to the other would drop.
	return jsonpatch.MergeMergePatches(patch, fmt.Appendf(nil, `{"metadata":{%s}}`, preconditions(o)))
}

// preconditions returns the members of a patch's metadata that hold it to this state of an object.
func preconditions(o kind.Object) string {
	return `"uid":"` + string(o.GetUID()) + `","resourceVersion":"` + o.GetResourceVersion() + `"`
}

// Scale sets the replica count of the part's workload, if it has one yet.
func (s *Session) Scale(k *kind.Kind, name string, replicas Replicas) error {
	current := func(o kind.Object) int { return int(**kind.Replicas(o)) }
	differs := func(o kind.Object) bool {
		return o != nil && s.owns(o) && o.GetDeletionTimestamp() == nil && current(o) != replicas(current(o))
	}
	if !differs(s.Cached(k, name)) {
		return nil
	}
	live, err := s.Read(k, name)
	if err != nil || !differs(live) {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{%s},"spec":{"replicas":%d}}`, preconditions(live), replicas(current(live)))
	return s.sendPatch(live, types.MergePatchType, patch)
}
