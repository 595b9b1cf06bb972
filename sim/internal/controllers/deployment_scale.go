package controllers

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/squall/squall/sim/kind"
)

// A ReplicaSet records what its Deployment's scale was, without and with the surge, when it was last scaled.
const (
	desiredAnnotation = "deployment.kubernetes.io/desired-replicas"
	maxAnnotation     = "deployment.kubernetes.io/max-replicas"
)

func (r *rollout) running() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(slices.Clone(r.sets()), func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas == 0 })
}

// rescaled reports whether the running ReplicaSets have yet to follow a new scale, which comes before a new template.
func (r *rollout) rescaled() bool {
	running, wanted := r.running(), *r.d.Spec.Replicas
	if len(running) == 1 && *running[0].Spec.Replicas == wanted {
		return false
	}
	if len(running) > 1 && r.d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return false
	}
	return slices.ContainsFunc(running, func(set *appsv1.ReplicaSet) bool {
		recorded, err := strconv.Atoi(set.Annotations[desiredAnnotation])
		return err == nil && recorded != int(wanted)
	})
}

// scaleOnly follows the Deployment's scale, and takes its rollout no further.
func (r *rollout) scaleOnly() error {
	var err error
	switch running, all := r.running(), r.sets(); {
	case len(all) == 0:
	case len(running) == 0:
		err = r.scale(all[len(all)-1], *r.d.Spec.Replicas)
	case len(running) == 1:
		err = r.scale(running[0], *r.d.Spec.Replicas)
	case r.saturated():
		err = r.scale(running[0], 0)
	case r.d.Spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType:
		err = r.scaleInProportion(running)
	}
	if err != nil || !r.d.Spec.Paused {
		return err
	}
	return r.trimHistory()
}

// saturated reports whether the latest ReplicaSet needs no help from the old ones.
func (r *rollout) saturated() bool {
	wanted := *r.d.Spec.Replicas
	return r.latest != nil && *r.latest.Spec.Replicas == wanted && r.latest.Status.AvailableReplicas == wanted &&
		r.latest.Annotations[desiredAnnotation] == strconv.Itoa(int(wanted))
}

// scaleInProportion spreads a change of scale over the ReplicaSets of a rollout. The largest gets what rounding leaves.
func (r *rollout) scaleInProportion(running []*appsv1.ReplicaSet) error {
	var allowed int32
	if surge, _ := r.pace(); *r.d.Spec.Replicas > 0 {
		allowed = *r.d.Spec.Replicas + surge
	}
	left := allowed
	for _, set := range running {
		left -= *set.Spec.Replicas
	}
	if left > 0 {
		slices.Reverse(running) // Of two that are as large, the newer grows first and the older shrinks first.
	}
	slices.SortStableFunc(running, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(*b.Spec.Replicas, *a.Spec.Replicas) })
	sizes := make([]int32, len(running))
	for i, set := range running {
		var part int32
		if due := r.proportionalSize(set, allowed) - *set.Spec.Replicas; left > 0 {
			part = min(due, left)
		} else if left < 0 {
			part = max(due, left)
		}
		sizes[i] = *set.Spec.Replicas + part
		left -= part
	}
	sizes[0] = max(0, sizes[0]+left)
	for i, set := range running {
		if err := r.resize(set, sizes[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) proportionalSize(set *appsv1.ReplicaSet, allowed int32) int32 {
	recorded, _ := strconv.Atoi(set.Annotations[maxAnnotation])
	before := cmp.Or(max(recorded, 0), int(r.d.Status.Replicas))
	if before == 0 {
		return min(*set.Spec.Replicas, allowed)
	}
	return int32(math.Round(float64(*set.Spec.Replicas) * float64(allowed) / float64(before)))
}

func (r *rollout) scale(set *appsv1.ReplicaSet, replicas int32) error {
	if *set.Spec.Replicas == replicas {
		return nil
	}
	return r.resize(set, replicas)
}

// resize also brings the record of the Deployment's scale up to date, though the size may stay.
func (r *rollout) resize(old *appsv1.ReplicaSet, replicas int32) error {
	set := kind.ShallowCopy(old)
	set.Spec.Replicas, set.Annotations = &replicas, r.withScale(set.Annotations)
	if *old.Spec.Replicas == replicas && maps.Equal(set.Annotations, old.Annotations) {
		return nil
	}
	return r.update(set)
}

// withScale returns a ReplicaSet's annotations with the Deployment's present scale on record.
func (r *rollout) withScale(annotations map[string]string) map[string]string {
	surge, _ := r.pace()
	annotations = with(annotations, desiredAnnotation, strconv.Itoa(int(*r.d.Spec.Replicas)))
	annotations[maxAnnotation] = strconv.Itoa(int(*r.d.Spec.Replicas + surge))
	return annotations
}
