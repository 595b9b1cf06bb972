package controllers

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	revisionAnnotation  = "deployment.kubernetes.io/revision"
	revisionsAnnotation = "deployment.kubernetes.io/revision-history"
	desiredAnnotation   = "deployment.kubernetes.io/desired-replicas"
)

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
	r := rollout{session: s, d: d, hash: s.templateHash(d)}
	for _, set := range sets {
		if set.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == r.hash {
			r.latest = set
		} else {
			r.old = append(r.old, set)
		}
	}
	switch {
	case kind.Terminating(d):
	case d.Spec.Paused || r.rescaled(sets):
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

func withReplicas(sets []*appsv1.ReplicaSet) []*appsv1.ReplicaSet {
	return slices.DeleteFunc(slices.Clone(sets), func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas == 0 })
}

// rescaled reports whether the one running ReplicaSet has yet to follow a new scale, which comes before a new template.
func (r *rollout) rescaled(sets []*appsv1.ReplicaSet) bool {
	running, wanted := withReplicas(sets), *r.d.Spec.Replicas
	if len(running) != 1 || *running[0].Spec.Replicas == wanted {
		return false
	}
	recorded, err := strconv.Atoi(running[0].Annotations[desiredAnnotation])
	return err == nil && recorded != int(wanted)
}

func (r *rollout) scaleOnly(sets []*appsv1.ReplicaSet) error {
	running := withReplicas(sets)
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
	if target := min(wanted, max(latest, wanted+surge-old)); r.unrecorded() || target != latest {
		return r.scaleLatest(target)
	}
	if old == 0 {
		return r.trimHistory()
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

// withScale returns a ReplicaSet's annotations with the Deployment's present scale on record.
func (r *rollout) withScale(annotations map[string]string) map[string]string {
	surge, _ := r.pace()
	annotations = with(annotations, desiredAnnotation, strconv.Itoa(int(*r.d.Spec.Replicas)))
	annotations["deployment.kubernetes.io/max-replicas"] = strconv.Itoa(int(*r.d.Spec.Replicas + surge))
	return annotations
}

func available(set *appsv1.ReplicaSet) int32 {
	return min(set.Status.AvailableReplicas, *set.Spec.Replicas)
}

func (r *rollout) scale(set *appsv1.ReplicaSet, replicas int32) error {
	if *set.Spec.Replicas == replicas {
		return nil
	}
	set = kind.ShallowCopy(set)
	set.Spec.Replicas, set.Annotations = &replicas, r.withScale(set.Annotations)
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
		if set.Annotations = with(set.Annotations, revisionAnnotation, strconv.Itoa(revisionNumber(set))); replicas > 0 || *set.Spec.Replicas > 0 {
			set.Spec.Replicas, set.Annotations = &replicas, r.withScale(set.Annotations)
		}
		if earlier := set.Annotations[revisionAnnotation]; number > revisionNumber(set) {
			set.Annotations[revisionAnnotation] = strconv.Itoa(number)
			set.Annotations[revisionsAnnotation] = strings.Trim(set.Annotations[revisionsAnnotation]+","+earlier, ",")
		}
		return r.update(set)
	}
	template, selector := r.d.Spec.Template.DeepCopy(), r.d.Spec.Selector.DeepCopy()
	template.Labels = with(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey, r.hash)
	selector.MatchLabels = with(selector.MatchLabels, appsv1.DefaultDeploymentUniqueLabelKey, r.hash)
	return r.create(&appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: r.d.Name + "-" + r.hash, Namespace: r.d.Namespace, Labels: template.Labels,
			Annotations: r.withScale(map[string]string{revisionAnnotation: strconv.Itoa(number)}), OwnerReferences: controlledBy(r.d),
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: *template},
	})
}

func (r *rollout) trimHistory() error {
	if r.latest.Status.AvailableReplicas != *r.d.Spec.Replicas {
		return nil
	}
	for _, set := range r.old[:max(0, len(r.old)-int(max(*r.d.Spec.RevisionHistoryLimit, 0)))] {
		if set.Status.Replicas == 0 && set.Status.ObservedGeneration == set.Generation && !kind.Terminating(set) {
			if err := r.delete(set); err != nil {
				return err
			}
		}
	}
	return nil
}
