package memory

import (
	"maps"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

const defaultHistoryLimit = 10

var replicaSetRules = typedRules[*appsv1.ReplicaSet]{
	outdates: specChanged,
	defaults: func(set *appsv1.ReplicaSet) {
		orNew(&set.Spec.Replicas, 1)
		defaultPodSpec(&set.Spec.Template.Spec)
	},
	admit: dropGatedOfTemplate[*appsv1.ReplicaSet],
	validate: func(set, old *appsv1.ReplicaSet) field.ErrorList {
		var p problems
		p.counts(set.Spec.Replicas, nil, set.Spec.MinReadySeconds)
		if old == nil {
			p.workload(set.Spec.Selector, nil, &set.Spec.Template, nil)
		} else {
			p.workload(set.Spec.Selector, old.Spec.Selector, &set.Spec.Template, &old.Spec.Template)
		}
		return p.list()
	},
}

var deploymentRules = typedRules[*appsv1.Deployment]{
	// Annotations count because they are copied to ReplicaSets.
	outdates: specOrAnnotationsChanged,
	defaults: func(d *appsv1.Deployment) {
		orNew(&d.Spec.Replicas, 1)
		orNew(&d.Spec.RevisionHistoryLimit, defaultHistoryLimit)
		orNew(&d.Spec.ProgressDeadlineSeconds, 600)
		strategy := &d.Spec.Strategy
		if orDefault(&strategy.Type, appsv1.RollingUpdateDeploymentStrategyType); strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			orNew(&strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			orNew(&strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
			orNew(&strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		}
		defaultPodSpec(&d.Spec.Template.Spec)
	},
	admit: dropGatedOfTemplate[*appsv1.Deployment],
	admitStatus: func(_ *Server, d, old *appsv1.Deployment) field.ErrorList {
		d.Labels = old.Labels
		return nil
	},
	validate: func(d, old *appsv1.Deployment) field.ErrorList {
		var p problems
		p.counts(d.Spec.Replicas, d.Spec.RevisionHistoryLimit, d.Spec.MinReadySeconds)
		if old == nil {
			p.workload(d.Spec.Selector, nil, &d.Spec.Template, nil)
		} else {
			p.workload(d.Spec.Selector, old.Spec.Selector, &d.Spec.Template, &old.Spec.Template)
		}
		if deadline := *d.Spec.ProgressDeadlineSeconds; deadline <= d.Spec.MinReadySeconds {
			p.add(field.Invalid(specPath.Child("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds"))
		}
		strategy, path := d.Spec.Strategy, specPath.Child("strategy")
		oneOf(&p, path.Child("type"), strategy.Type, appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType)
		switch {
		case strategy.Type == appsv1.RollingUpdateDeploymentStrategyType:
			p.pace(path.Child("rollingUpdate"), strategy.RollingUpdate.MaxUnavailable, strategy.RollingUpdate.MaxSurge)
		case strategy.RollingUpdate != nil:
			p.add(field.Forbidden(path.Child("rollingUpdate"), "may not be specified when strategy `type` is 'Recreate'"))
		}
		return p.list()
	},
}

var daemonSetRules = typedRules[*appsv1.DaemonSet]{
	outdates: specChanged,
	defaults: func(set *appsv1.DaemonSet) {
		orNew(&set.Spec.RevisionHistoryLimit, defaultHistoryLimit)
		strategy := &set.Spec.UpdateStrategy
		if orDefault(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType); strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			orNew(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
			orNew(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		}
		if rolling := strategy.RollingUpdate; rolling != nil {
			orNew(&rolling.MaxUnavailable, intstr.FromInt32(0))
			orNew(&rolling.MaxSurge, intstr.FromInt32(0))
		}
		defaultPodSpec(&set.Spec.Template.Spec)
		if !metav1.HasAnnotation(set.ObjectMeta, appsv1.DeprecatedTemplateGeneration) {
			set.Annotations = labels.Merge(set.Annotations, labels.Set{appsv1.DeprecatedTemplateGeneration: "0"})
		}
	},
	admit: countTemplates,
	validate: func(set, old *appsv1.DaemonSet) field.ErrorList {
		var p problems
		p.counts(nil, set.Spec.RevisionHistoryLimit, set.Spec.MinReadySeconds)
		if old == nil {
			p.workload(set.Spec.Selector, nil, &set.Spec.Template, nil)
		} else {
			p.workload(set.Spec.Selector, old.Spec.Selector, &set.Spec.Template, &old.Spec.Template)
		}
		strategy, path := set.Spec.UpdateStrategy, specPath.Child("updateStrategy")
		oneOf(&p, path.Child("type"), strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)
		if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			p.portion(path.Child("rollingUpdate", "maxSurge"), strategy.RollingUpdate.MaxSurge)
			if unavailable, surge := p.pace(path.Child("rollingUpdate"), strategy.RollingUpdate.MaxUnavailable, strategy.RollingUpdate.MaxSurge); unavailable > 0 && surge > 0 {
				p.add(field.Invalid(path.Child("rollingUpdate", "maxSurge"), strategy.RollingUpdate.MaxSurge.String(), "may not be set when maxUnavailable is non-zero"))
			}
		}
		return p.list()
	},
}

// countTemplates keeps the annotation in which a DaemonSet still counts its templates.
func countTemplates(_ *Server, set, old *appsv1.DaemonSet) error {
	dropGatedFields(&set.Spec.Template.Spec)
	count, _ := strconv.Atoi(set.Annotations[appsv1.DeprecatedTemplateGeneration])
	if old != nil {
		if count, _ = strconv.Atoi(old.Annotations[appsv1.DeprecatedTemplateGeneration]); !shared.Equivalent(&set.Spec.Template, &old.Spec.Template) {
			count++
		}
	}
	set.Annotations = maps.Clone(set.Annotations)
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(max(count, 1)))
	return nil
}

// counts checks the numbers that workloads share. A kind that lacks one passes nil.
func (p *problems) counts(replicas, historyLimit *int32, minReadySeconds int32) {
	p.notNegatives(specPath, map[string]*int32{"replicas": replicas, "revisionHistoryLimit": historyLimit, "minReadySeconds": &minReadySeconds})
}

var revisionRules = typedRules[*appsv1.ControllerRevision]{
	validate: func(revision, old *appsv1.ControllerRevision) field.ErrorList {
		var p problems
		if p.add(validation.ValidateNonnegativeField(revision.Revision, field.NewPath("revision"))...); old != nil {
			p.add(validation.ValidateImmutableField(revision.Data, old.Data, field.NewPath("data"))...)
		}
		return p.list()
	},
}

// workload checks a selector and a pod template. The old ones are nil for a new object.
func (p *problems) workload(selector, oldSelector *metav1.LabelSelector, template, oldTemplate *corev1.PodTemplateSpec) {
	if oldSelector != nil && (selector == nil || !kind.Same(selector, oldSelector)) {
		p.add(field.Invalid(specPath.Child("selector"), selector, validation.FieldImmutableErrorMsg))
	} else if oldTemplate != nil && kind.Same(template, oldTemplate) {
		return
	}
	p.selectedTemplate(selector, template)
	p.podSpec(templateSpecPath, &template.Spec)
}

// selectedTemplate checks all of a template but its pod spec.
func (p *problems) selectedTemplate(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	path := templatePath
	p.labelsAndAnnotations(path, &template.ObjectMeta)
	p.podAnnotations(path, template.Annotations, &template.Spec)
	oneOf(p, templateSpecPath.Child("restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	if template.Spec.ActiveDeadlineSeconds != nil {
		p.add(field.Forbidden(path.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds is not supported in a workload's template"))
	}
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		p.add(field.Invalid(specPath.Child("selector"), selector, "empty selector is invalid"))
	}
	p.selects(selector, template)
}

func (p *problems) selects(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	if selector != nil && len(selector.MatchExpressions) == 0 && plainLabels(selector.MatchLabels) &&
		labels.ValidatedSetSelector(selector.MatchLabels).Matches(labels.Set(template.Labels)) {
		return
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	switch {
	case selector == nil:
		p.add(field.Required(specPath.Child("selector"), ""))
	case err != nil:
		p.add(field.Invalid(specPath.Child("selector"), selector, "invalid label selector"))
	case !parsed.Matches(labels.Set(template.Labels)):
		p.add(field.Invalid(specPath.Child("template", "metadata", "labels"), template.Labels, "`selector` does not match template `labels`"))
	}
}

// pace checks the limits of a rolling update, and returns what they come to for a hundred pods.
func (p *problems) pace(path *field.Path, maxUnavailable, maxSurge *intstr.IntOrString) (unavailable, surge int) {
	measure := func(name string, limit *intstr.IntOrString) int {
		n, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, true)
		if err != nil || n < 0 || strings.ContainsAny(limit.StrVal, "+-") {
			p.add(field.Invalid(path.Child(name), limit.String(), "must be a number or a percentage, and not negative"))
			return 1
		}
		return n
	}
	unavailable, surge = measure("maxUnavailable", maxUnavailable), measure("maxSurge", maxSurge)
	if maxUnavailable.Type == intstr.String && unavailable > 100 {
		p.add(field.Invalid(path.Child("maxUnavailable"), maxUnavailable.String(), "must not be greater than 100%"))
	}
	if unavailable+surge == 0 {
		p.add(field.Invalid(path.Child("maxUnavailable"), maxUnavailable.String(), "may not be 0 when `maxSurge` is 0"))
	}
	return unavailable, surge
}
