package memory

import (
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	// These bound the lists of indexes in a Job's status. The second holds with more completions than the first.
	maxIndexes, maxIndexesOfHugeJob = 100_000, 10_000
	maxPolicyRules, maxExitCodes    = 20, 255
	maxManagerName                  = 63
)

func isIndexed(spec *batchv1.JobSpec) bool {
	return ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
}

// jobSpec checks all but the selector. In a CronJob, the spec lacks most of its defaults.
func (p *problems) jobSpec(path *field.Path, spec *batchv1.JobSpec) {
	p.notNegatives(path, map[string]*int32{
		"parallelism": spec.Parallelism, "completions": spec.Completions, "backoffLimit": spec.BackoffLimit,
		"backoffLimitPerIndex": spec.BackoffLimitPerIndex, "maxFailedIndexes": spec.MaxFailedIndexes,
		"ttlSecondsAfterFinished": spec.TTLSecondsAfterFinished,
	})
	atLeast(p, path, "activeDeadlineSeconds", spec.ActiveDeadlineSeconds, 0)
	oneOfIfSet(p, path, "completionMode", spec.CompletionMode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
	if spec.ManagedBy != nil {
		p.add(formats.IsDomainPrefixedPath(path.Child("managedBy"), *spec.ManagedBy)...)
		if len(*spec.ManagedBy) > maxManagerName {
			p.add(field.TooLong(path.Child("managedBy"), "", maxManagerName))
		}
	}
	p.jobIndexes(path, spec)
	template, restartPath := &spec.Template, path.Child("template", "spec", "restartPolicy")
	p.podTemplate(path.Child("template"), template)
	oneOf(p, restartPath, template.Spec.RestartPolicy, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	if spec.PodFailurePolicy == nil {
		oneOfIfSet(p, path, "podReplacementPolicy", spec.PodReplacementPolicy, batchv1.Failed, batchv1.TerminatingOrFailed)
		return
	}
	oneOfIfSet(p, path, "podReplacementPolicy", spec.PodReplacementPolicy, batchv1.Failed)
	if template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
		p.add(field.Invalid(restartPath, template.Spec.RestartPolicy, `only "Never" is supported when podFailurePolicy is specified`))
	}
	rulesPath := path.Child("podFailurePolicy", "rules")
	p.atMostItems(rulesPath, len(spec.PodFailurePolicy.Rules), maxPolicyRules)
	for i := range spec.PodFailurePolicy.Rules {
		p.failureRule(rulesPath.Index(i), &spec.PodFailurePolicy.Rules[i], spec)
	}
}

func (p *problems) atMostItems(path *field.Path, count, limit int) {
	if count > limit {
		p.add(field.TooMany(path, count, limit))
	}
}

func (p *problems) jobIndexes(path *field.Path, spec *batchv1.JobSpec) {
	if spec.MaxFailedIndexes != nil && spec.BackoffLimitPerIndex == nil {
		p.add(field.Required(path.Child("backoffLimitPerIndex"), "when maxFailedIndexes is specified"))
	}
	if !isIndexed(spec) {
		if spec.BackoffLimitPerIndex != nil {
			p.add(field.Invalid(path.Child("backoffLimitPerIndex"), *spec.BackoffLimitPerIndex, "requires indexed completion mode"))
		}
		if spec.SuccessPolicy != nil {
			p.add(field.Invalid(path.Child("successPolicy"), spec.SuccessPolicy, "requires indexed completion mode"))
		}
		return
	}
	if spec.Completions == nil {
		p.add(field.Required(path.Child("completions"), "when completion mode is Indexed"))
		return
	}
	completions, limit := int(*spec.Completions), maxIndexes
	if completions > maxIndexes && spec.BackoffLimitPerIndex != nil {
		limit = maxIndexesOfHugeJob
		if spec.MaxFailedIndexes == nil {
			p.add(field.Required(path.Child("maxFailedIndexes"), "must be specified when completions is above 100000"))
		}
	}
	inRange(p, path, "parallelism", spec.Parallelism, 0, limit)
	inRange(p, path, "maxFailedIndexes", spec.MaxFailedIndexes, 0, min(limit, completions))
	if spec.SuccessPolicy != nil {
		p.successRules(path.Child("successPolicy", "rules"), spec.SuccessPolicy.Rules, completions)
	}
}

func (p *problems) successRules(path *field.Path, rules []batchv1.SuccessPolicyRule, completions int) {
	if len(rules) == 0 {
		p.add(field.Required(path, "at least one rules must be specified when the successPolicy is specified"))
	}
	p.atMostItems(path, len(rules), maxPolicyRules)
	for i, rule := range rules {
		at, possible := path.Index(i), completions
		if rule.SucceededCount == nil && rule.SucceededIndexes == nil {
			p.add(field.Required(at, "at least one of succeededCount or succeededIndexes must be specified"))
		}
		if rule.SucceededIndexes != nil {
			var valid bool
			possible, valid = countIndexes(*rule.SucceededIndexes, completions)
			if !valid {
				p.add(field.Invalid(at.Child("succeededIndexes"), *rule.SucceededIndexes,
					"must be increasing indexes or intervals below completions, such as 1,3-5"))
			}
		}
		inRange(p, at, "succeededCount", rule.SucceededCount, 0, possible)
	}
}

func countIndexes(text string, completions int) (count int, valid bool) {
	if text == "" {
		return 0, true
	}
	last := -1
	for interval := range strings.SplitSeq(text, ",") {
		first := last + 1
		for i, bound := range strings.Split(interval, "-") {
			n, err := strconv.Atoi(bound)
			if err != nil || n <= last || n >= completions || i > 1 {
				return 0, false
			}
			last = n
			if i == 0 {
				first = n
			}
		}
		count += last - first + 1
	}
	return count, true
}

func (p *problems) failureRule(path *field.Path, rule *batchv1.PodFailurePolicyRule, spec *batchv1.JobSpec) {
	oneOf(p, path.Child("action"), rule.Action, batchv1.PodFailurePolicyActionCount, batchv1.PodFailurePolicyActionFailIndex,
		batchv1.PodFailurePolicyActionFailJob, batchv1.PodFailurePolicyActionIgnore)
	if rule.Action == batchv1.PodFailurePolicyActionFailIndex && spec.BackoffLimitPerIndex == nil {
		p.add(field.Invalid(path.Child("action"), rule.Action, "requires the backoffLimitPerIndex to be set"))
	}
	if (rule.OnExitCodes != nil) == (len(rule.OnPodConditions) > 0) {
		p.add(field.Invalid(path, field.OmitValueType{}, "specifying exactly one of OnExitCodes and OnPodConditions is required"))
	}
	p.atMostItems(path.Child("onPodConditions"), len(rule.OnPodConditions), maxPolicyRules)
	for i, pattern := range rule.OnPodConditions {
		at := path.Child("onPodConditions").Index(i)
		p.format(at.Child("type"), string(pattern.Type), isQualifiedName)
		oneOf(p, at.Child("status"), pattern.Status, corev1.ConditionFalse, corev1.ConditionTrue, corev1.ConditionUnknown)
	}
	if rule.OnExitCodes != nil {
		p.exitCodes(path.Child("onExitCodes"), rule.OnExitCodes, &spec.Template.Spec)
	}
}

func (p *problems) exitCodes(path *field.Path, on *batchv1.PodFailurePolicyOnExitCodesRequirement, pod *corev1.PodSpec) {
	oneOf(p, path.Child("operator"), on.Operator, batchv1.PodFailurePolicyOnExitCodesOpIn, batchv1.PodFailurePolicyOnExitCodesOpNotIn)
	named := func(c corev1.Container) bool { return c.Name == *on.ContainerName }
	if on.ContainerName != nil && !slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), named) {
		p.add(field.Invalid(path.Child("containerName"), *on.ContainerName,
			"must be one of the container or initContainer names in the pod template"))
	}
	at := path.Child("values")
	if len(on.Values) == 0 {
		p.add(field.Invalid(at, on.Values, "at least one value is required"))
	}
	p.atMostItems(at, len(on.Values), maxExitCodes)
	for i, code := range on.Values {
		switch {
		case code == 0 && on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn:
			p.add(field.Invalid(at.Index(i), code, "must not be 0 for the In operator"))
		case i > 0 && code == on.Values[i-1]:
			p.add(field.Duplicate(at.Index(i), code))
		case i > 0 && code < on.Values[i-1]:
			p.add(field.Invalid(at, on.Values, "must be ordered"))
		}
	}
}
