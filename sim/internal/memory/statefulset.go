package memory

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

var statefulSetRules = typedRules[*appsv1.StatefulSet]{
	name:     nameIsDNSLabel,
	outdates: specChanged,
	defaults: defaultStatefulSet,
	admit: func(_ *Server, set, _ *appsv1.StatefulSet) error {
		dropGatedFields(&set.Spec.Template.Spec)
		if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
			// Its gate is off too.
			set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: rolling.Partition}
		}
		return nil
	},
	validate: func(set, old *appsv1.StatefulSet) field.ErrorList {
		p := problems(append(validateStatefulSet(set, old), validateStatefulPod(set, old)...))
		for i := 0; i < len(set.Spec.VolumeClaimTemplates) && old == nil; i++ {
			p.claimSpec(specPath.Child("volumeClaimTemplates").Index(i).Child("spec"), &set.Spec.VolumeClaimTemplates[i].Spec)
		}
		return p.list()
	},
}

// statefulSetRulesOf133 store any pod spec and claim template, so that only pods and claims are refused.
// kubernetes/kubernetes#131790 ended that.
func statefulSetRulesOf133() *rules {
	typed := statefulSetRules
	typed.validate = validateStatefulSet
	r := typed.erase()
	r.hasStatus = true
	return r
}

func defaultStatefulSet(set *appsv1.StatefulSet) {
	spec := &set.Spec
	orNew(&spec.Replicas, 1)
	orNew(&spec.RevisionHistoryLimit, defaultHistoryLimit)
	orDefault(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	if spec.UpdateStrategy.Type == "" {
		spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		orNew(&spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil && spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
		orNew(&rolling.Partition, 0)
	}
	orNew(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	orDefault(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	orDefault(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	defaultPodSpec(&spec.Template.Spec)
	for i := range spec.VolumeClaimTemplates {
		defaultClaim(&spec.VolumeClaimTemplates[i])
	}
}

var (
	policyPath       = specPath.Child("podManagementPolicy")
	retentionPath    = specPath.Child("persistentVolumeClaimRetentionPolicy")
	strategyPath     = specPath.Child("updateStrategy")
	strategyTypePath = strategyPath.Child("type")
	partitionPath    = strategyPath.Child("rollingUpdate", "partition")
)

func validateStatefulSet(set, old *appsv1.StatefulSet) field.ErrorList {
	var p problems
	spec := &set.Spec
	p.counts(spec.Replicas, nil, spec.MinReadySeconds)
	oneOf(&p, policyPath, spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)
	p.formatIfSet(specPath, "serviceName", spec.ServiceName, isDNSLabel)
	if spec.Ordinals != nil {
		atLeast(&p, specPath, "ordinals.start", &spec.Ordinals.Start, 0)
	}
	retention := spec.PersistentVolumeClaimRetentionPolicy
	oneOfIfSet(&p, retentionPath, "whenDeleted", &retention.WhenDeleted, "Retain", "Delete")
	oneOfIfSet(&p, retentionPath, "whenScaled", &retention.WhenScaled, "Retain", "Delete")
	strategy := spec.UpdateStrategy
	oneOf(&p, strategyTypePath, strategy.Type, appsv1.RollingUpdateStatefulSetStrategyType, appsv1.OnDeleteStatefulSetStrategyType)
	switch {
	case strategy.RollingUpdate == nil:
	case strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType:
		p.add(field.Invalid(strategyPath.Child("rollingUpdate"), strategy.RollingUpdate, "only allowed for updateStrategy 'RollingUpdate'"))
	default:
		p.notNegative(partitionPath, *strategy.RollingUpdate.Partition)
	}
	if old == nil || !kind.Same(&spec.Template, &old.Spec.Template) {
		p.selectedTemplate(spec.Selector, &spec.Template)
	}
	if old == nil {
		return p.list()
	}
	if !sameImmutablePart(spec, &old.Spec) {
		p.add(field.Forbidden(specPath, "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"))
	}
	return p.list()
}

// validateStatefulPod checks the pod spec as the controller will complete it: each claim template gives a volume,
// in place of any other of its name.
func validateStatefulPod(set, old *appsv1.StatefulSet) field.ErrorList {
	if old != nil && kind.Same(&set.Spec.Template, &old.Spec.Template) {
		return nil
	}
	pod := set.Spec.Template.Spec
	pod.Volumes = nil
	add := func(v corev1.Volume, among []corev1.Volume) {
		if !slices.ContainsFunc(among, func(other corev1.Volume) bool { return other.Name == v.Name }) {
			pod.Volumes = append(pod.Volumes, v)
		}
	}
	for _, claim := range set.Spec.VolumeClaimTemplates {
		v := corev1.Volume{Name: claim.Name}
		v.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
		add(v, pod.Volumes)
	}
	claimed := pod.Volumes
	for _, v := range set.Spec.Template.Spec.Volumes {
		add(v, claimed)
	}
	var p problems
	p.podSpec(templateSpecPath, &pod)
	return p.list()
}

func sameImmutablePart(a, b *appsv1.StatefulSetSpec) bool {
	same := a.ServiceName == b.ServiceName && a.PodManagementPolicy == b.PodManagementPolicy && len(a.VolumeClaimTemplates) == len(b.VolumeClaimTemplates) &&
		a.Selector != nil && kind.Same(a.Selector, b.Selector)
	for i := 0; same && i < len(a.VolumeClaimTemplates); i++ {
		claim, other := &a.VolumeClaimTemplates[i], &b.VolumeClaimTemplates[i]
		same = kind.Same(&claim.ObjectMeta, &other.ObjectMeta) && shared.Equivalent(&claim.Spec, &other.Spec) &&
			shared.Equivalent(&claim.Status, &other.Status)
	}
	return same
}
