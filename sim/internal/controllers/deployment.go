package controllers

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

var deployments = controller{
	name: "deployment-controller",
	kind: kind.Deployment,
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
}

func syncDeployment(s session, d *appsv1.Deployment) error {
	sets, err := claim[*appsv1.ReplicaSet](s, d, d.Spec.Selector, nil)
	if err != nil {
		return err
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionNumber(a), revisionNumber(b)) })
	r := rollout{session: s, d: d, hash: templateHash(&d.Spec.Template)}
	for _, set := range sets {
		if set.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == r.hash {
			r.latest = set
		} else {
			r.old = append(r.old, set)
		}
	}
	switch {
	case terminating(d):
	case d.Spec.Paused:
		err = r.scaleOnly(sets)
	case d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		err = r.recreate()
	default:
		err = r.roll()
	}
	return errors.Join(err, r.reportStatus(sets))
}

func revisionNumber(set *appsv1.ReplicaSet) int {
	n, _ := strconv.Atoi(set.Annotations[revisionAnnotation])
	return n
}

func (r *rollout) scaleOnly(sets []*appsv1.ReplicaSet) error {
	running := slices.DeleteFunc(slices.Clone(sets), func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas == 0 })
	if len(running) == 0 && len(sets) > 0 {
		running = sets[len(sets)-1:]
	}
	if len(running) != 1 {
		return nil
	}
	return r.scale(running[0], *r.d.Spec.Replicas)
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
	if r.unrecorded() || *r.latest.Spec.Replicas != *r.d.Spec.Replicas {
		return r.scaleLatest(*r.d.Spec.Replicas)
	}
	return r.trimHistory()
}

func (r *rollout) roll() error {
	wanted, pace := *r.d.Spec.Replicas, r.d.Spec.Strategy.RollingUpdate
	surge, unavailable := share(pace.MaxSurge, wanted, true), share(pace.MaxUnavailable, wanted, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	var latest, old, oldAvailable int32
	if r.latest != nil {
		latest = *r.latest.Spec.Replicas
	}
	for _, set := range r.old {
		old += *set.Spec.Replicas
		oldAvailable += available(set)
	}
	if target := min(wanted, max(latest, wanted+surge-old)); r.unrecorded() || target != latest {
		return r.scaleLatest(target)
	}
	if old == 0 {
		return r.trimHistory()
	}

	// Old pods that are not available go first: losing them costs nothing.
	spare := old + available(r.latest) - (wanted - min(unavailable, wanted))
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

func available(set *appsv1.ReplicaSet) int32 {
	return min(set.Status.AvailableReplicas, *set.Spec.Replicas)
}

func (r *rollout) scale(set *appsv1.ReplicaSet, replicas int32) error {
	if *set.Spec.Replicas == replicas {
		return nil
	}
	set = kind.ShallowCopy(set)
	set.Spec.Replicas = &replicas
	return r.update(set)
}

// unrecorded reports whether the Deployment's template is not yet its newest revision.
func (r *rollout) unrecorded() bool {
	return r.latest == nil || (len(r.old) > 0 && revisionNumber(r.latest) <= revisionNumber(r.old[len(r.old)-1]))
}

// scaleLatest also creates the ReplicaSet, or renumbers one that a roll-back has brought back.
func (r *rollout) scaleLatest(replicas int32) error {
	number := 1
	if len(r.old) > 0 {
		number = revisionNumber(r.old[len(r.old)-1]) + 1
	}
	if r.latest != nil {
		set := kind.ShallowCopy(r.latest)
		set.Spec.Replicas = &replicas
		set.Annotations = with(set.Annotations, revisionAnnotation, strconv.Itoa(max(number, revisionNumber(set))))
		return r.update(set)
	}
	template, selector := r.d.Spec.Template.DeepCopy(), r.d.Spec.Selector.DeepCopy()
	template.Labels = with(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey, r.hash)
	selector.MatchLabels = with(selector.MatchLabels, appsv1.DefaultDeploymentUniqueLabelKey, r.hash)
	return r.create(&appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: r.d.Name + "-" + r.hash, Namespace: r.d.Namespace, Labels: template.Labels,
			Annotations: map[string]string{revisionAnnotation: strconv.Itoa(number)}, OwnerReferences: controlledBy(r.d),
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: *template},
	})
}

func (r *rollout) trimHistory() error {
	if r.latest.Status.AvailableReplicas != *r.d.Spec.Replicas {
		return nil
	}
	for _, set := range r.old[:max(0, len(r.old)-int(max(*r.d.Spec.RevisionHistoryLimit, 0)))] {
		if set.Status.Replicas == 0 && set.Status.ObservedGeneration == set.Generation && !terminating(set) {
			if err := r.delete(set); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rollout) reportStatus(sets []*appsv1.ReplicaSet) error {
	status := appsv1.DeploymentStatus{ObservedGeneration: r.d.Generation}
	var asked int32
	for _, set := range sets {
		asked += *set.Spec.Replicas
		status.Replicas += set.Status.Replicas
		status.ReadyReplicas += set.Status.ReadyReplicas
		status.AvailableReplicas += set.Status.AvailableReplicas
	}
	status.UnavailableReplicas = max(0, asked-status.AvailableReplicas)
	if r.latest != nil {
		status.UpdatedReplicas = r.latest.Status.Replicas
	}
	if kind.Same(&status, &r.d.Status) {
		return nil
	}
	d := kind.ShallowCopy(r.d)
	d.Status = status
	return r.updateStatus(d)
}
