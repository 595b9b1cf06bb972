package controllers

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/kind"
)

// ephemeralVolumes makes a claim for each ephemeral volume. The pod owns it, so the garbage collector deletes it.
var ephemeralVolumes = controller{
	name:     "ephemeral-volume-controller",
	kind:     kind.Pod,
	concerns: needsEphemeralClaims,
	sync:     func(s session, o kind.Object) error { return makeEphemeralClaims(s, o.(*corev1.Pod)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Claim, func(c sim.Change) {
			if c.New != nil {
				return
			}
			for _, pod := range v.podsUsing(c.Old) {
				q.addObject(pod)
			}
		})
	},
}

func needsEphemeralClaims(o kind.Object) bool {
	volumes := o.(*corev1.Pod).Spec.Volumes
	for i := range volumes {
		if volumes[i].Ephemeral != nil {
			return !kind.Terminating(o)
		}
	}
	return false
}

func makeEphemeralClaims(s session, pod *corev1.Pod) error {
	if !needsEphemeralClaims(pod) {
		return nil
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		name := ephemeral.VolumeClaimName(pod, &volume)
		warn := func(err error) {
			event.Warn(s.Actor, pod, "FailedBinding", fmt.Sprintf("ephemeral volume %s: %v", volume.Name, err))
		}
		if claim := sim.Lookup[*corev1.PersistentVolumeClaim](s.Cache, pod.Namespace, name); claim != nil {
			// Only the deletion of another's claim helps, and that is watched.
			if err := ephemeral.VolumeIsForPod(pod, claim); err != nil {
				warn(err)
			}
			continue
		}
		template := volume.Ephemeral.VolumeClaimTemplate.DeepCopy()
		err := s.create(&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: pod.Namespace, Name: name, OwnerReferences: controlledBy(pod),
				Labels: template.Labels, Annotations: template.Annotations,
			},
			Spec: template.Spec,
		})
		if err != nil {
			warn(fmt.Errorf("create PVC %s: %w", name, err))
			return err
		}
	}
	return nil
}
