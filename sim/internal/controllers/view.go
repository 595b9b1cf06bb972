package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/scheduling"
	"github.com/squall/squall/sim/kind"
)

// view is the cluster with the indexes that the controllers share.
type view struct {
	*sim.Cache
	// informers is nil in the view that never lags.
	informers                *informers
	byOwner, blockersByOwner *sim.Index
	// byController has an index for each kind that workloads control.
	byController map[*kind.Kind]*sim.Index
	// orphans holds, by namespace, what a workload might adopt.
	orphans     *sim.Index
	podsByClaim *sim.Index
	podsByNode  *sim.Index
	// volumesByClaim holds volumes by the claim that they are reserved for, and free ones under "".
	volumesByClaim *sim.Index
	podsByLabel    *sim.Index
	// servicesByLabel holds each Service under one of the labels that it selects.
	servicesByLabel    *sim.Index
	slicesByService    *sim.Index
	budgetsByNamespace *sim.Index
	// failureStreaks holds, by a Job's UID, the failures of its pods since the last success.
	failureStreaks map[types.UID]failureStreak
	rosters        *rosters
	// layouts holds the slices that each Service should have, by its UID.
	layouts        map[types.UID]*layout
	templateHashes map[types.UID]hashedTemplate
	// skips holds the last of each CronJob, by its UID.
	skips  map[types.UID]*skip
	ledger *scheduling.Ledger
}

func newView(c *sim.Cache) *view {
	v := &view{
		Cache:           c,
		blockersByOwner: c.IndexMetadata(nil, blockedOwners),
		byOwner: c.IndexMetadata(nil, func(o kind.Object) (uids []string) {
			for _, owner := range o.GetOwnerReferences() {
				uids = append(uids, string(owner.UID))
			}
			return uids
		}),
		orphans: c.IndexMetadata(nil, func(o kind.Object) []string {
			if k := kind.Of(o); (k == kind.Pod || k == kind.ReplicaSet || k == kind.ControllerRevision) && metav1.GetControllerOfNoCopy(o) == nil {
				return []string{o.GetNamespace()}
			}
			return nil
		}),
		podsByClaim: c.Index(kind.Pod, func(o kind.Object) []string {
			names := kind.PodClaims(o.(*corev1.Pod))
			for i, name := range names {
				names[i] = qualified(o.GetNamespace(), name)
			}
			return names
		}),
		podsByNode: c.Index(kind.Pod, func(o kind.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} }),
		volumesByClaim: c.Index(kind.Volume, func(o kind.Object) []string {
			if ref := o.(*corev1.PersistentVolume).Spec.ClaimRef; ref != nil {
				return []string{qualified(ref.Namespace, ref.Name)}
			}
			return []string{""}
		}),
		podsByLabel: c.IndexMetadata(kind.Pod, func(o kind.Object) []string {
			return labelTerms(o.GetNamespace(), o.GetLabels())
		}),
		servicesByLabel: c.Index(kind.Service, func(o kind.Object) []string {
			terms := labelTerms(o.GetNamespace(), o.(*corev1.Service).Spec.Selector)
			return terms[:min(1, len(terms))]
		}),
		slicesByService: c.IndexMetadata(kind.EndpointSlice, func(o kind.Object) []string {
			if key, managed := serviceOf(o); managed {
				return []string{qualified(key.Namespace, key.Name)}
			}
			return nil
		}),
		budgetsByNamespace: c.Index(kind.DisruptionBudget, func(o kind.Object) []string { return []string{o.GetNamespace()} }),
		failureStreaks:     map[types.UID]failureStreak{},
		byController:       map[*kind.Kind]*sim.Index{},
		skips:              map[types.UID]*skip{},
		layouts:            map[types.UID]*layout{},
		templateHashes:     map[types.UID]hashedTemplate{},
	}
	for _, k := range []*kind.Kind{kind.Pod, kind.ReplicaSet, kind.ControllerRevision} {
		v.byController[k] = c.IndexMetadata(k, controllerTerms)
	}
	v.rosters = newRosters(v)
	forgetHash := func(uid types.UID) { delete(v.templateHashes, uid) }
	v.onDeletion(forgetHash, kind.StatefulSet, kind.Deployment, kind.DaemonSet)
	v.onDeletion(func(uid types.UID) { delete(v.layouts, uid) }, kind.Service)
	return v
}

func controllerTerms(o kind.Object) []string {
	ref := metav1.GetControllerOfNoCopy(o)
	if ref == nil {
		return nil
	}
	return []string{string(ref.UID)}
}

// onDeletion has forget called for each object of some kinds that goes.
func (v *view) onDeletion(forget func(types.UID), kinds ...*kind.Kind) {
	for _, k := range kinds {
		v.Subscribe(k, func(c sim.Change) {
			if c.New == nil {
				forget(c.Old.GetUID())
			}
		})
	}
}

func qualified(namespace, name string) string { return namespace + "/" + name }

func labelTerms(namespace string, set map[string]string) []string {
	terms := make([]string, 0, len(set))
	for key, value := range set {
		terms = append(terms, namespace+"/"+key+"="+value)
	}
	slices.Sort(terms)
	return terms
}

// podsLabelled returns the pods of a namespace that have all of some labels. It looks only at those with the rarest.
func (v *view) podsLabelled(namespace string, set map[string]string) []*corev1.Pod {
	var candidates []kind.Object
	if len(set) == 0 {
		candidates = v.List(kind.Pod)
	} else {
		rarer := func(a, b string) int { return v.podsByLabel.Count(a) - v.podsByLabel.Count(b) }
		candidates = v.podsByLabel.Get(slices.MinFunc(labelTerms(namespace, set), rarer))
	}
	return slices.DeleteFunc(sim.Only[*corev1.Pod](candidates), func(pod *corev1.Pod) bool { return pod.Namespace != namespace || !hasLabels(pod, set) })
}

func hasLabels(o kind.Object, set map[string]string) bool {
	return labels.ValidatedSetSelector(set).Matches(labels.Set(o.GetLabels()))
}

func (v *view) dependents(o kind.Object) []kind.Object { return v.byOwner.Get(string(o.GetUID())) }

func (v *view) podsUsing(claim kind.Object) []*corev1.Pod {
	return sim.Only[*corev1.Pod](v.podsByClaim.Get(qualified(claim.GetNamespace(), claim.GetName())))
}

// ownerKind returns the kind that a reference names, or nil if it is not served. Another group may use the same name.
func (v *view) ownerKind(ref metav1.OwnerReference) *kind.Kind {
	return v.Kinds().ForGroupKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
}

// ownerOf returns the object that a reference names, or nil if it is gone or was replaced.
func (v *view) ownerOf(o kind.Object, ref metav1.OwnerReference) kind.Object {
	k := v.ownerKind(ref)
	if k == nil {
		return nil
	}
	key := sim.Key{Kind: k, Name: ref.Name}
	if k.Namespaced {
		key.Namespace = o.GetNamespace()
	}
	if owner := v.Get(key); owner != nil && owner.GetUID() == ref.UID {
		return owner
	}
	return nil
}

// watchOwned queues a workload when something that it controls, or might adopt, changes.
func watchOwned(v *view, q *queue, owned *kind.Kind) {
	v.Subscribe(owned, func(c sim.Change) {
		for _, o := range [...]kind.Object{c.Old, c.New} {
			if o == nil {
				continue
			}
			if ref := metav1.GetControllerOfNoCopy(o); ref == nil {
				q.addAll()
			} else if ref.Kind == q.kind.Kind {
				q.add(sim.Key{Kind: q.kind, Namespace: o.GetNamespace(), Name: ref.Name})
			}
		}
	})
}
