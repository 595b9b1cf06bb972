package controllers

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var deployments = controller{
	name: "deployment-controller",
	kind: kind.Deployment,
	lags: true,
	sync: func(s session, o kind.Object) error { return syncDeployment(s, o.(*appsv1.Deployment)) },
	watch: func(v *view, q *queue) {
		watchOwned(v, q, kind.ReplicaSet)
		// A recreation waits for the old pods to be gone, which no ReplicaSet's status shows.
		v.Subscribe(kind.Pod, func(c sim.Change) {
			if ref := metav1.GetControllerOfNoCopy(c.Object()); c.New == nil && ref != nil {
				if set := v.ownerOf(c.Old, *ref); set != nil {
					if ref := metav1.GetControllerOfNoCopy(set); ref != nil && ref.Kind == kind.Deployment.Kind {
						q.add(sim.Key{Kind: kind.Deployment, Namespace: set.GetNamespace(), Name: ref.Name})
					}
				}
			}
		})
	},
}

// rollout is one pass over a Deployment. It makes one move; the move's own event brings the next pass.
type rollout struct {
	session
	d    *appsv1.Deployment
	hash string
	// latest has the Deployment's template, and is nil until it is made. old is oldest first.
	latest *appsv1.ReplicaSet
	old    []*appsv1.ReplicaSet
	// conditions are the Deployment's, with what this pass has to say.
	conditions []appsv1.DeploymentCondition
}

func syncDeployment(s session, d *appsv1.Deployment) error {
	sets, err := claim[*appsv1.ReplicaSet](s, d, d.Spec.Selector, nil)
	if err != nil {
		return err
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionNumber(a), revisionNumber(b)) })
	r := rollout{session: s, d: d, hash: s.templateHash(d), conditions: d.Status.Conditions}
	for _, set := range sets {
		if set.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == r.hash {
			r.latest = set
		} else {
			r.old = append(r.old, set)
		}
	}
	if kind.Terminating(d) {
		return r.report(r.count())
	}
	if r.notePause() {
		return r.report(d.Status)
	}
	if err := r.refreshLatest(); err != nil {
		return err
	}
	if d.Spec.Paused || r.rescaled() {
		return errors.Join(r.scaleOnly(), r.report(r.count()))
	}
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		err = r.recreate()
	} else {
		err = r.roll()
	}
	return errors.Join(err, r.reportRollout())
}

// sets returns every ReplicaSet, with the latest last.
func (r *rollout) sets() []*appsv1.ReplicaSet {
	if r.latest == nil {
		return r.old
	}
	return append(slices.Clip(r.old), r.latest)
}

func (r *rollout) recreate() error {
	for _, set := range r.old {
		if *set.Spec.Replicas > 0 {
			return r.scale(set, 0)
		}
	}
	for _, set := range r.old {
		stillRuns := func(pod *corev1.Pod) bool { return !kind.PodFinished(pod) }
		if set.Status.ObservedGeneration < set.Generation || count(sim.Only[*corev1.Pod](r.dependents(set)), stillRuns) > 0 {
			return nil
		}
	}
	if r.latest == nil || *r.latest.Spec.Replicas != *r.d.Spec.Replicas {
		return r.scaleLatest(*r.d.Spec.Replicas)
	}
	return r.finish()
}

func (r *rollout) roll() error {
	wanted := *r.d.Spec.Replicas
	surge, unavailable := r.pace()
	var latest, old, oldAvailable int32
	if r.latest != nil {
		latest = *r.latest.Spec.Replicas
	}
	for _, set := range r.old {
		old += *set.Spec.Replicas
		oldAvailable += available(set)
	}
	if target := min(wanted, max(latest, wanted+surge-old)); r.latest == nil || target != latest {
		return r.scaleLatest(target)
	}
	if old == 0 {
		return r.finish()
	}

	// Old pods that are not available go first: losing them costs nothing.
	spare := old + available(r.latest) - (wanted - unavailable)
	for _, set := range r.old {
		if drop := min(spare, *set.Spec.Replicas-available(set)); drop > 0 {
			return r.scale(set, *set.Spec.Replicas-drop)
		}
	}
	spare -= old - oldAvailable
	for _, set := range r.old {
		if drop := min(spare, *set.Spec.Replicas); drop > 0 {
			return r.scale(set, *set.Spec.Replicas-drop)
		}
	}
	return nil
}

// pace returns how many pods there may be above the Deployment's replicas, and how many of those may be unavailable.
func (r *rollout) pace() (surge, unavailable int32) {
	wanted, limits := *r.d.Spec.Replicas, r.d.Spec.Strategy.RollingUpdate
	if limits == nil {
		return 0, 0
	}
	surge, unavailable = share(limits.MaxSurge, wanted, true), share(limits.MaxUnavailable, wanted, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, wanted)
}

func available(set *appsv1.ReplicaSet) int32 {
	return min(set.Status.AvailableReplicas, *set.Spec.Replicas)
}

func (r *rollout) scaleLatest(replicas int32) error {
	if r.latest == nil {
		return r.createLatest(replicas)
	}
	return r.scale(r.latest, replicas)
}

func (r *rollout) finish() error {
	if r.latest.Status.AvailableReplicas != *r.d.Spec.Replicas {
		return nil
	}
	return r.trimHistory()
}
