package memory

import (
	"fmt"
	"maps"
	"math"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

// The labels that a Job's pods had before they got a prefix, and still have too.
const (
	legacyJobNameLabel = "job-name"
	legacyJobUIDLabel  = "controller-uid"
)

var jobRules = typedRules[*batchv1.Job]{
	outdates: specChanged,
	defaults: defaultJob,
	admit:    admitJob,
	validate: func(job, old *batchv1.Job) field.ErrorList {
		var p problems
		p.jobSpec(specPath, &job.Spec)
		p.selects(job.Spec.Selector, &job.Spec.Template)
		if last := ptr.Deref(job.Spec.Completions, 0) - 1; isIndexed(&job.Spec) && last >= 0 && old == nil {
			// The last pod's host name is the longest.
			p.format(metadataPath.Child("name"), fmt.Sprint(job.Name, "-", last), isDNSLabel)
		}
		if !*job.Spec.ManualSelector {
			p.generatedSelector(job, old)
		}
		if old != nil {
			p.jobUpdate(&job.Spec, old)
		}
		return p.list()
	},
	admitStatus: func(_ *Server, job, _ *batchv1.Job) field.ErrorList {
		inheritLabels(job)
		var p problems
		s := &job.Status
		p.notNegatives(statusPath, map[string]*int32{"active": &s.Active, "succeeded": &s.Succeeded, "failed": &s.Failed, "ready": s.Ready, "terminating": s.Terminating})
		return p.list()
	},
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		orNew(&spec.Completions, 1)
	}
	if spec.BackoffLimitPerIndex != nil {
		orNew(&spec.BackoffLimit, math.MaxInt32)
	}
	if spec.PodFailurePolicy != nil {
		orNew(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	orNew(&spec.Parallelism, 1)
	orNew(&spec.BackoffLimit, 6)
	orNew(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	orNew(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	orNew(&spec.Suspend, false)
	orNew(&spec.ManualSelector, false)
	if len(job.Labels) == 0 && len(spec.Template.Labels) > 0 {
		job.Labels = spec.Template.Labels // They count as the client's own.
	}
	defaultJobParts(spec)
}

// defaultJobParts fills in what a CronJob's template gets too.
func defaultJobParts(spec *batchv1.JobSpec) {
	defaultPodSpec(&spec.Template.Spec)
	if spec.PodFailurePolicy == nil {
		return
	}
	for _, rule := range spec.PodFailurePolicy.Rules {
		for i := range rule.OnPodConditions {
			orDefault(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
}

func admitJob(_ *Server, job, old *batchv1.Job) error {
	dropGatedFields(&job.Spec.Template.Spec)
	if spec := &job.Spec; old == nil && !*spec.ManualSelector {
		if shared.Map(job.Labels, spec.Template.Labels) {
			job.Labels = nil // It inherits the generated ones too.
		}
		uid := string(job.UID)
		spec.Template.Labels = labels.Merge(generatedLabels(job.Name, uid), spec.Template.Labels)
		var selector metav1.LabelSelector
		if spec.Selector != nil {
			selector = *spec.Selector
		}
		selector.MatchLabels = labels.Merge(labels.Set{batchv1.ControllerUidLabel: uid}, selector.MatchLabels)
		spec.Selector = &selector
		// Only here is the UID known, so only here can a label that names another one be told.
		if given := spec.Template.Labels[batchv1.ControllerUidLabel]; given != uid {
			path := specPath.Child("template", "metadata", "labels").Key(batchv1.ControllerUidLabel)
			return invalid(kind.Job, job.Name, field.ErrorList{field.Invalid(path, given, fmt.Sprintf("must be '%s'", uid))})
		}
	}
	inheritLabels(job)
	return nil
}

// inheritLabels gives a Job with no labels those of its pods, the generated ones included.
func inheritLabels(job *batchv1.Job) {
	if len(job.Labels) == 0 {
		job.Labels = maps.Clone(job.Spec.Template.Labels)
	}
}

func generatedLabels(name, uid string) labels.Set {
	return labels.Set{batchv1.JobNameLabel: name, legacyJobNameLabel: name, batchv1.ControllerUidLabel: uid, legacyJobUIDLabel: uid}
}

func (p *problems) generatedSelector(job, old *batchv1.Job) {
	given, uid := job.Spec.Template.Labels, job.Spec.Template.Labels[batchv1.ControllerUidLabel]
	if old != nil {
		uid = string(old.UID)
	}
	wanted := generatedLabels(job.Name, uid)
	for key, value := range wanted {
		if given[key] != value {
			p.add(field.Invalid(specPath.Child("template", "metadata", "labels").Key(key), given[key], fmt.Sprintf("must be '%s'", value)))
		}
	}
	if selector, err := metav1.LabelSelectorAsSelector(job.Spec.Selector); err == nil && !selector.Matches(wanted) {
		p.add(field.Invalid(specPath.Child("selector"), job.Spec.Selector, "`selector` not auto-generated"))
	}
}

func (p *problems) jobUpdate(spec *batchv1.JobSpec, old *batchv1.Job) {
	before, template := &old.Spec, old.Spec.Template
	// Until a suspended Job first starts, a queue may still decide where its pods go.
	if *before.Suspend && old.Status.StartTime == nil {
		to, from := &template.Spec, &spec.Template.Spec
		to.NodeSelector, to.Tolerations, to.SchedulingGates = from.NodeSelector, from.Tolerations, from.SchedulingGates
		if onlyNodeAffinityDiffers(from.Affinity, to.Affinity) {
			to.Affinity = from.Affinity
		}
		template.Labels, template.Annotations = spec.Template.Labels, spec.Template.Annotations
	}
	elastic := *spec.CompletionMode == batchv1.IndexedCompletion && equality.Semantic.DeepEqual(spec.Completions, spec.Parallelism)
	for name, same := range map[string]bool{
		"template":             shared.Equivalent(&spec.Template, &template),
		"selector":             spec.Selector != nil && kind.Same(spec.Selector, before.Selector),
		"completions":          elastic || equality.Semantic.DeepEqual(spec.Completions, before.Completions),
		"completionMode":       *spec.CompletionMode == *before.CompletionMode,
		"backoffLimitPerIndex": equality.Semantic.DeepEqual(spec.BackoffLimitPerIndex, before.BackoffLimitPerIndex),
		"managedBy":            equality.Semantic.DeepEqual(spec.ManagedBy, before.ManagedBy),
		"podFailurePolicy":     equality.Semantic.DeepEqual(spec.PodFailurePolicy, before.PodFailurePolicy),
		"successPolicy":        equality.Semantic.DeepEqual(spec.SuccessPolicy, before.SuccessPolicy),
	} {
		if !same {
			p.add(field.Invalid(specPath.Child(name), field.OmitValueType{}, apivalidation.FieldImmutableErrorMsg))
		}
	}
}
