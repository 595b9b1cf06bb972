package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var statefulSets = controller{
	name: "statefulset-controller",
	kind: kind.StatefulSet,
	sync: func(s session, o kind.Object) error { return syncStatefulSet(s, o.(*appsv1.StatefulSet)) },
	watch: func(v *view, q *queue) {
		watchOwned(v, q, kind.Pod)
		v.Subscribe(kind.Claim, func(c sim.Change) {
			for _, pod := range v.podsUsing(c.Object()) {
				if ref := metav1.GetControllerOfNoCopy(pod); c.New == nil && ref != nil && ref.Kind == kind.StatefulSet.Kind {
					q.add(sim.Key{Kind: kind.StatefulSet, Namespace: pod.Namespace, Name: ref.Name})
				}
			}
		})
	},
}

// setSync is one pass over a StatefulSet.
type setSync struct {
	session
	set     *appsv1.StatefulSet
	pods    map[int]*corev1.Pod
	history revisions
	// current is the revision that the set last had in full, and update the one that it asks for.
	current, update string
	first, end      int
}

func syncStatefulSet(s session, set *appsv1.StatefulSet) error {
	hash := templateHash(&set.Spec.Template)
	y := setSync{session: s, set: set, pods: map[int]*corev1.Pod{}, update: set.Name + "-" + hash}
	y.current = cmp.Or(set.Status.CurrentRevision, y.update)
	if set.Spec.Ordinals != nil {
		y.first = int(set.Spec.Ordinals.Start)
	}
	y.end = y.first + int(*set.Spec.Replicas)

	var err error
	if y.history, err = recordRevision(s, set, set.Spec.Selector, "controller.kubernetes.io/hash", hash); err != nil {
		return err
	}
	pods, err := claim(s, set, set.Spec.Selector, func(pod *corev1.Pod) bool {
		stem, _, ok := kind.CutOrdinal(pod.Name)
		return ok && stem == set.Name
	})
	if err != nil {
		return err
	}
	for _, pod := range pods {
		_, ordinal, _ := kind.CutOrdinal(pod.Name)
		y.pods[ordinal] = pod
	}
	if kind.Terminating(set) {
		return y.reportStatus()
	}
	for _, pod := range pods {
		if err := y.applyRetention(pod); err != nil {
			return err
		}
	}
	return errors.Join(y.movePods(), y.reportStatus(), y.history.trim(s, *set.Spec.RevisionHistoryLimit, func(name string) bool {
		return name == y.current || name == y.update || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return revisionOf(pod) == name })
	}))
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

func (y *setSync) movePods() error {
	ordered := y.set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement
	var errs []error
	for ordinal := y.first; ordinal < y.end; ordinal++ {
		err := y.ensurePod(ordinal)
		if pod := y.pods[ordinal]; ordered && (pod == nil || !kind.PodReady(pod)) {
			return err
		}
		errs = append(errs, err)
	}
	for _, ordinal := range slices.Backward(slices.Sorted(maps.Keys(y.pods))) {
		if pod := y.pods[ordinal]; ordinal < y.first || ordinal >= y.end {
			if !kind.Terminating(pod) {
				errs = append(errs, y.delete(pod))
			}
			if ordered {
				return errors.Join(errs...)
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return y.roll()
}

func (y *setSync) ensurePod(ordinal int) error {
	switch pod := y.pods[ordinal]; {
	case pod == nil:
		if err := y.ensureClaims(ordinal); err != nil {
			return err
		}
		return y.create(y.newPod(ordinal))
	case kind.Terminating(pod):
	case kind.PodFinished(pod):
		return y.delete(pod)
	case pod.Status.Phase == corev1.PodPending:
		return y.ensureClaims(ordinal)
	}
	return nil
}

// roll replaces one outdated pod, from the top, once those above it are healthy.
func (y *setSync) roll() error {
	if y.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := y.end - 1; ordinal >= y.partition(); ordinal-- {
		switch pod := y.pods[ordinal]; {
		case pod == nil || kind.Terminating(pod):
			return nil
		case revisionOf(pod) != y.update:
			return y.delete(pod)
		case !kind.PodReady(pod):
			return nil
		}
	}
	return nil
}

func (y *setSync) partition() int {
	if rolling := y.set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return y.first + int(*rolling.Partition)
	}
	return y.first
}

func (y *setSync) podName(ordinal int) string { return y.set.Name + "-" + strconv.Itoa(ordinal) }

func (y *setSync) ensureClaims(ordinal int) error {
	for i := range y.set.Spec.VolumeClaimTemplates {
		template := &y.set.Spec.VolumeClaimTemplates[i]
		name := template.Name + "-" + y.podName(ordinal)
		if existing := sim.Lookup[*corev1.PersistentVolumeClaim](y.Cache, y.set.Namespace, name); existing != nil {
			if kind.Terminating(existing) || y.condemned(existing) {
				return fmt.Errorf("pvc %s is being deleted", name)
			}
			continue
		}
		claim := template.DeepCopy()
		claim.Name, claim.Namespace = name, y.set.Namespace
		for key, value := range y.set.Spec.Selector.MatchLabels {
			metav1.SetMetaDataLabel(&claim.ObjectMeta, key, value)
		}
		if y.set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
			claim.OwnerReferences = controlledBy(y.set)
		}
		if err := y.create(claim); err != nil {
			return err
		}
	}
	return nil
}

func (y *setSync) newPod(ordinal int) *corev1.Pod {
	template, revision := &y.set.Spec.Template, y.update
	if ordinal < y.partition() {
		if earlier := y.history.template(y.current); earlier != nil {
			template, revision = earlier, y.current
		}
	}
	pod := podFrom(template, y.set)
	pod.Name = y.podName(ordinal)
	pod.Labels[appsv1.ControllerRevisionHashLabelKey] = revision
	pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
	pod.Labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, y.set.Spec.ServiceName

	var claimed []corev1.Volume
	for i := range y.set.Spec.VolumeClaimTemplates {
		name := y.set.Spec.VolumeClaimTemplates[i].Name
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
		claimed = append(claimed, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name + "-" + pod.Name},
		}})
	}
	pod.Spec.Volumes = append(claimed, pod.Spec.Volumes...)
	return pod
}

func (y *setSync) reportStatus() error {
	pods := slices.Collect(maps.Values(y.pods))
	at := func(revision string) int32 {
		return count(pods, func(pod *corev1.Pod) bool { return !kind.Terminating(pod) && revisionOf(pod) == revision })
	}
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: y.set.Generation,
		Replicas:           int32(len(pods)),
		ReadyReplicas:      count(pods, kind.PodReady),
		CurrentRevision:    y.current,
		CurrentReplicas:    at(y.current),
		UpdateRevision:     y.update,
		UpdatedReplicas:    at(y.update),
		CollisionCount:     new(int32),
	}
	status.AvailableReplicas = status.ReadyReplicas
	rolling := y.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
	if wanted := *y.set.Spec.Replicas; rolling && status.Replicas == wanted && status.UpdatedReplicas == wanted && status.ReadyReplicas == wanted {
		status.CurrentRevision, status.CurrentReplicas = y.update, wanted
	}
	if kind.Same(&status, &y.set.Status) {
		return nil
	}
	set := kind.ShallowCopy(y.set)
	set.Status = status
	return y.updateStatus(set)
}
