package judge

import (
	"cmp"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// History works out whom each object was made for. It follows owner references where there are some. For
// any other object of the subject's, NameOf gives a name, and the time at which the request was sent decides
// which life of that name it is. So a subject that confuses an owner with its predecessor cannot hide that.
type History struct {
	// Objects is the cluster as of the present event.
	Objects *sim.Cache
	// NameOf returns the owner that one of the subject's objects is labelled or named for, or the zero ID.
	NameOf func(kind.Object) ID
	Asked  Requests
	// FaultsEnd returns when the last fault ran out, or will.
	FaultsEnd func() time.Duration

	byName map[ID][]*Owner
	// live loses its removed owners when the world settles, and ended says that it has lost one.
	live   []*Owner
	ended  bool
	owners map[types.UID]*Owner
	// claimants holds every StatefulSet that there has been, oldest first, by the stem of its claims' names.
	claimants map[sim.Key][]claimant
	// madeFor holds, for each claim of a StatefulSet, that set's owner.
	madeFor map[types.UID]*Owner
}

// Requests says what the user has asked for, where only the subject's own commands can tell.
type Requests interface {
	// ToDelete reports whether the user has asked for a claim to go, and Released whether it may.
	ToDelete(owner *Owner, claim *corev1.PersistentVolumeClaim) bool
	Released(owner *Owner, claim *corev1.PersistentVolumeClaim) bool
	// ToSet reports whether the user has asked for a field, named as by fieldpath.Flatten, to change.
	ToSet(owner *Owner, o kind.Object, path string) bool
}

type nothingAsked struct{}

func (nothingAsked) ToDelete(*Owner, *corev1.PersistentVolumeClaim) bool { return false }
func (nothingAsked) Released(*Owner, *corev1.PersistentVolumeClaim) bool { return false }
func (nothingAsked) ToSet(*Owner, kind.Object, string) bool              { return false }

type claimant struct {
	uid   types.UID
	since int
	gone  bool
}

// NewHistory returns the history of a run that has not begun.
func NewHistory(objects *sim.Cache) *History {
	return &History{
		Objects: objects, NameOf: func(kind.Object) ID { return ID{} }, Asked: nothingAsked{},
		FaultsEnd: func() time.Duration { return 0 },
		byName:    map[ID][]*Owner{}, owners: map[types.UID]*Owner{}, claimants: map[sim.Key][]claimant{},
		madeFor: map[types.UID]*Owner{},
	}
}

// Begin records a new owner, at the event with this Seq.
func (h *History) Begin(id ID, seq, scale int) *Owner {
	o := &Owner{ID: id, Since: seq, Scale: scale, Floor: scale, Ceiling: scale, rolls: map[string]int{}}
	h.byName[id], h.live = append(h.byName[id], o), append(h.live, o)
	return o
}

// OwnerNames returns the name of every owner that there has been.
func (h *History) OwnerNames() []string {
	var names []string
	for id := range h.byName {
		names = append(names, id.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// AnyRemoved reports whether the removal of some owner has been asked for.
func (h *History) AnyRemoved() bool {
	return h.ended || slices.ContainsFunc(h.live, func(o *Owner) bool { return o.Removed })
}

// Latest returns the last life of an owner, or nil.
func (h *History) Latest(id ID) *Owner { return h.asOf(id, math.MaxInt) }

// InDyingNamespace reports whether an object's namespace is being deleted, which takes all that is in it.
func (h *History) InDyingNamespace(o kind.Object) bool {
	namespace := h.Objects.Get(sim.Key{Kind: kind.Namespace, Name: o.GetNamespace()})
	return namespace != nil && namespace.GetDeletionTimestamp() != nil
}

// OwnerOf returns whom an object was made for, or nil.
func (h *History) OwnerOf(o kind.Object) *Owner { return h.owners[o.GetUID()] }

// MadeFor returns whom a claim was meant for, even if it has no owner because no pod has mounted it.
func (h *History) MadeFor(claim *corev1.PersistentVolumeClaim) *Owner {
	return cmp.Or(h.madeFor[claim.UID], h.Latest(h.NameOf(claim)))
}

// Assign says whom an object was made for.
func (h *History) Assign(o kind.Object, owner *Owner) { h.owners[o.GetUID()] = owner }

// before runs ahead of the invariants.
func (h *History) before(e sim.Event) {
	c, ok := e.Fact.(sim.Change)
	if !ok {
		return
	}
	o := c.Object()
	switch {
	case c.Op == sim.Added:
		h.owners[o.GetUID()] = h.attribute(c, e.By)
	case e.By.Role == sim.Subject && TemplateChanged(c):
		// Whoever writes the template is the one whose pods the workload runs from then on.
		h.owners[o.GetUID()] = h.asOf(h.NameOf(o), c.SentAfter)
	}
	if set, ok := o.(*appsv1.StatefulSet); ok && c.Op != sim.Modified {
		for i := range set.Spec.VolumeClaimTemplates {
			stem := sim.Key{Kind: kind.Claim, Namespace: set.Namespace, Name: set.Spec.VolumeClaimTemplates[i].Name + "-" + set.Name}
			if sets := h.claimants[stem]; c.Op == sim.Added {
				h.claimants[stem] = append(sets, claimant{uid: set.UID, since: e.Seq})
			} else if len(sets) > 0 {
				sets[len(sets)-1].gone = true
			}
		}
	}
	if pod, ok := c.New.(*corev1.Pod); ok {
		for _, claim := range h.ClaimsInUse(pod) {
			if h.owners[claim.UID] == nil {
				h.owners[claim.UID] = h.OwnerOf(pod)
			}
		}
	}
}

func (h *History) attribute(c sim.Change, by sim.Identity) *Owner {
	if parent := metav1.GetControllerOfNoCopy(c.New); parent != nil {
		return h.owners[parent.UID]
	}
	for _, parent := range c.New.GetOwnerReferences() {
		if owner := h.owners[parent.UID]; owner != nil {
			return owner
		}
	}
	if by.Role == sim.Subject {
		return h.asOf(h.NameOf(c.New), c.SentAfter)
	}
	switch o := c.New.(type) {
	case *corev1.PersistentVolume:
		if o.Spec.ClaimRef != nil {
			return h.owners[o.Spec.ClaimRef.UID]
		}
	case *corev1.PersistentVolumeClaim:
		if set, ok := h.claimantOf(o, c.SentAfter); ok {
			h.madeFor[o.UID] = h.owners[set.uid]
			// A claim whose write outlasted its StatefulSet is empty, and belongs to whoever mounts it first.
			if !set.gone {
				return h.owners[set.uid]
			}
		}
	}
	return nil
}

// claimantOf returns the last StatefulSet, up to the event with this Seq, whose template gives a claim's name.
func (h *History) claimantOf(claim *corev1.PersistentVolumeClaim, seq int) (claimant, bool) {
	stem, _, _ := kind.CutOrdinal(claim.Name)
	for _, set := range slices.Backward(h.claimants[sim.Key{Kind: kind.Claim, Namespace: claim.Namespace, Name: stem}]) {
		if set.since <= seq {
			return set, true
		}
	}
	return claimant{}, false
}

// asOf returns the owner that had a name at the event with this Seq.
func (h *History) asOf(id ID, seq int) *Owner {
	for _, o := range slices.Backward(h.byName[id]) {
		if o.Since <= seq {
			return o
		}
	}
	return nil
}

// after runs behind the invariants.
func (h *History) after(e sim.Event) {
	if settled, ok := e.Fact.(Settled); ok && settled.Restless == "" {
		h.ended = h.AnyRemoved()
		h.live = slices.DeleteFunc(h.live, func(o *Owner) bool { return o.Removed })
		for _, o := range h.live {
			o.settle()
		}
	}
}

// ClaimsInUse returns the claims that a pod mounts. It mounts none until it is on a node.
func (h *History) ClaimsInUse(pod *corev1.Pod) []*corev1.PersistentVolumeClaim {
	if pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil {
		return nil
	}
	var claims []*corev1.PersistentVolumeClaim
	for _, name := range kind.PodClaims(pod) {
		if claim := sim.Lookup[*corev1.PersistentVolumeClaim](h.Objects, pod.Namespace, name); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

// TemplateChanged reports whether a change gave a workload another pod template.
func TemplateChanged(c sim.Change) bool {
	return c.Op == sim.Modified && kind.Template(c.New) != nil && c.Old.GetGeneration() != c.New.GetGeneration() &&
		!kind.Same(kind.Template(c.Old), kind.Template(c.New))
}

// Names returns the names by which a [Breach] involves these objects.
func Names(objects ...kind.Object) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = sim.KeyOf(o).String()
	}
	return names
}
