package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var statefulSets = controller{
	name: "statefulset-controller",
	kind: kind.StatefulSet,
	lags: true,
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
	set *appsv1.StatefulSet
	// pods are as they were when the pass began, by ordinal, and so is census.
	pods    []*member
	census  census
	history revisions
	// current is the revision that the set last had in full, and update the one that it asks for.
	current, update string
	first, end      int
	// now is when the pass began, and unproven counts the pods that were ready but not yet available.
	now      time.Time
	unproven int32
	warned   bool
}

func syncStatefulSet(s session, set *appsv1.StatefulSet) error {
	hash := s.templateHash(set)
	y := setSync{session: s, set: set, update: set.Name + "-" + hash}
	y.current = cmp.Or(set.Status.CurrentRevision, y.update)
	if set.Spec.Ordinals != nil {
		y.first = int(set.Spec.Ordinals.Start)
	}
	y.end = y.first + int(*set.Spec.Replicas)

	var err error
	if y.history, err = recordRevision(s, set, set.Spec.Selector, "controller.kubernetes.io/hash", hash); err != nil {
		return err
	}
	pods := s.rosters.of(set, byOrdinal)
	err = pods.claim(s, set, set.Spec.Selector, func(pod *corev1.Pod) bool {
		stem, _, ok := kind.CutOrdinal(pod.Name)
		return ok && stem == set.Name
	})
	if err != nil {
		return err
	}
	y.look(pods)
	if kind.Terminating(set) {
		return y.reportStatus()
	}
	if err := y.applyRetention(); err != nil {
		return err
	}
	return errors.Join(y.movePods(), y.reportStatus(), y.history.trim(s, *set.Spec.RevisionHistoryLimit, func(name string) bool {
		return name == y.current || name == y.update ||
			y.census.count(func(pod podState) bool { return pod.revision == name }) > 0
	}))
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

func (y *setSync) look(r *roster) {
	if r.generation != y.set.Generation {
		r.generation = y.set.Generation
		for _, m := range r.members {
			m.hasClaims, m.retained = false, false
		}
	}
	r.snapshot = append(r.snapshot[:0], r.members...)
	y.pods, y.census = r.snapshot, slices.Clone(r.census)
	y.now, y.unproven = y.World().Time(), y.countUnproven(y.set, y.set.Spec.MinReadySeconds, y.pods)
}

func (y *setSync) available(m *member) bool {
	return m != nil && m.ready && (y.unproven == 0 || !availableAt(m.pod, y.set.Spec.MinReadySeconds).After(y.now))
}

// from returns the position of the first pod that has an ordinal, or a higher one.
func (y *setSync) from(ordinal int) int {
	i, _ := slices.BinarySearchFunc(y.pods, ordinal, func(m *member, n int) int { return cmp.Compare(m.ordinal, n) })
	return i
}

// pod returns the pod that has an ordinal, or nil.
func (y *setSync) pod(ordinal int) *member {
	i := ordinal - y.first // It is there, unless some before it are missing.
	if i >= len(y.pods) || y.pods[i].ordinal != ordinal {
		i = y.from(ordinal)
	}
	if i == len(y.pods) || y.pods[i].ordinal != ordinal {
		return nil
	}
	return y.pods[i]
}

func (y *setSync) movePods() error {
	ordered := y.set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement
	var errs []error
	for ordinal := y.first; ordered && ordinal < y.end; ordinal++ {
		m := y.pod(ordinal)
		err := y.ensurePod(ordinal, m)
		if !y.available(m) {
			return err
		}
		if err != nil {
			errs = append(errs, err)
		}
	}
	for first, size := y.first, 1; !ordered && first < y.end; first, size = first+size, 2*size {
		errs = y.ensureBatch(first, min(first+size, y.end), errs)
	}
	for _, condemned := range [][]*member{y.pods[y.from(y.end):], y.pods[:y.from(y.first)]} {
		for _, m := range slices.Backward(condemned) {
			if !m.terminating && (!ordered || y.mayGoInOrder(m)) {
				errs = append(errs, y.delete(m.pod))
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

// ensureBatch is for a parallel set. The real controller makes the pods of a batch at once, so they come in any order.
func (y *setSync) ensureBatch(first, end int, errs []error) []error {
	var missing []int
	for ordinal := first; ordinal < end; ordinal++ {
		if m := y.pod(ordinal); m == nil {
			missing = append(missing, ordinal)
		} else if err := y.ensurePod(ordinal, m); err != nil {
			errs = append(errs, err)
		}
	}
	for left := len(missing); left > 0; left-- {
		next := 0
		if left > 1 {
			next = y.World().Rand("batch/" + y.set.Name).IntN(left)
		}
		if err := y.addPod(missing[next]); err != nil {
			errs = append(errs, err)
		}
		missing[next] = missing[left-1]
	}
	return errs
}

// mayGoInOrder holds back a surplus pod that is unavailable while an earlier one is too.
func (y *setSync) mayGoInOrder(m *member) bool {
	unavailable := func(other *member) bool { return !y.available(other) }
	return y.available(m) || !slices.ContainsFunc(y.pods[:y.from(m.ordinal)], unavailable)
}

func (y *setSync) ensurePod(ordinal int, m *member) error {
	switch {
	case m == nil:
		return y.addPod(ordinal)
	case m.terminating:
	case m.finished:
		return y.delete(m.pod)
	case m.pending && !m.hasClaims:
		err := y.seeTo(m, &m.hasClaims, func() error { return y.ensureClaims(ordinal) })
		if refused, ok := errors.AsType[claimError](err); ok {
			y.warnOfFailure(fmt.Sprintf("Claim %s for Pod %s", refused.name, m.pod.Name), refused.error)
		}
		return err
	}
	return nil
}

func (y *setSync) addPod(ordinal int) error {
	err := y.ensureClaims(ordinal)
	if err == nil {
		err = y.create(y.newPod(ordinal))
	}
	if err != nil && !apierrors.IsAlreadyExists(err) && !errors.Is(err, errStaleClaim) {
		y.warnOfFailure("Pod "+y.podName(ordinal), err)
	}
	return err
}

// warnOfFailure tells of a pass's first failure only: the pods of a parallel set would take turns in the Event.
func (y *setSync) warnOfFailure(what string, err error) {
	if !y.warned && !namespaceIsGoing(err) {
		y.warned = true
		y.warn(y.set, failedCreate, fmt.Sprintf("create %s in StatefulSet %s failed error: %s", what, y.set.Name, err))
	}
}

var errStaleClaim = errors.New("is to be deleted with an earlier pod")

// claimError is the server's refusal of a claim.
type claimError struct {
	name string
	error
}

func (e claimError) Error() string {
	return fmt.Sprintf("failed to create PVC %s: %s", e.name, e.error)
}

func (e claimError) Unwrap() error { return e.error }

// seeTo does some work on a pod's claims, and sets done unless it is to be done again.
func (y *setSync) seeTo(m *member, done *bool, work func() error) error {
	// A claim's change clears the flag, even while the work goes on, but only that of a pod that mounts it.
	mounted := kind.PodClaims(m.pod)
	*done = m.roster != nil
	for i := range y.set.Spec.VolumeClaimTemplates {
		*done = *done && slices.Contains(mounted, y.set.Spec.VolumeClaimTemplates[i].Name+"-"+m.pod.Name)
	}
	completed := false
	defer func() { *done = *done && completed }() // The controller may be killed meanwhile.
	err := work()
	completed = err == nil
	return err
}

// roll replaces one outdated pod, from the top, once those above it are healthy.
func (y *setSync) roll() error {
	if y.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := y.end - 1; ordinal >= y.partition(); ordinal-- {
		switch m := y.pod(ordinal); {
		case m == nil || m.terminating:
			return nil
		case m.revision != y.update:
			return y.delete(m.pod)
		case !y.available(m):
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
			if y.condemned(existing) {
				return fmt.Errorf("pvc %s %w", name, errStaleClaim)
			}
			if kind.Terminating(existing) {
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
			return claimError{name, err}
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
	at := func(revision string) int32 {
		return y.census.count(func(pod podState) bool { return !pod.terminating && pod.revision == revision })
	}
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: y.set.Generation,
		Replicas:           int32(len(y.pods)),
		ReadyReplicas:      y.census.count(func(pod podState) bool { return pod.serving }),
		CurrentRevision:    y.current,
		CurrentReplicas:    at(y.current),
		UpdateRevision:     y.update,
		UpdatedReplicas:    at(y.update),
		CollisionCount:     new(int32),
	}
	status.AvailableReplicas = status.ReadyReplicas - y.unproven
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
