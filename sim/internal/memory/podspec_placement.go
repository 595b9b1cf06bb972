package memory

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
	maxWeight      = 100
)

// placement checks what a pod spec tells the scheduler.
func (p *problems) placement(path *field.Path, spec *corev1.PodSpec) {
	if len(spec.NodeSelector) > 0 {
		p.labels(path.Child("nodeSelector"), spec.NodeSelector)
	}
	if a := spec.Affinity; a != nil {
		p.nodeAffinity(path.Child("affinity", "nodeAffinity"), a.NodeAffinity)
		p.podAffinity(path.Child("affinity", "podAffinity"), a.PodAffinity)
		p.podAffinity(path.Child("affinity", "podAntiAffinity"), (*corev1.PodAffinity)(a.PodAntiAffinity))
	}
	for i := range spec.Tolerations {
		if t := &spec.Tolerations[i]; !isPlainToleration(t) {
			p.toleration(path.Child("tolerations").Index(i), t)
		}
	}
	for i, gate := range spec.SchedulingGates {
		p.format(path.Child("schedulingGates").Index(i), gate.Name, isQualifiedName)
		if slices.Contains(spec.SchedulingGates[:i], gate) {
			p.add(field.Duplicate(path.Child("schedulingGates").Index(i), gate.Name))
		}
	}
	key := func(c corev1.TopologySpreadConstraint) string {
		return fmt.Sprintf("{%s, %s}", c.TopologyKey, c.WhenUnsatisfiable)
	}
	for i, constraint := range spec.TopologySpreadConstraints {
		at := path.Child("topologySpreadConstraints").Index(i)
		p.spread(at, &constraint)
		if repeats(spec.TopologySpreadConstraints, i, key) {
			p.add(field.Duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), key(constraint)))
		}
	}
}

// isPlainToleration passes the two that every pod is given.
func isPlainToleration(t *corev1.Toleration) bool {
	return t.Operator == corev1.TolerationOpExists && t.Effect == corev1.TaintEffectNoExecute && t.Value == "" && plainKey(t.Key)
}

func (p *problems) toleration(path *field.Path, t *corev1.Toleration) {
	p.formatIfSet(path, "key", t.Key, isQualifiedName)
	p.formatIfSet(path, "value", t.Value, formats.IsValidLabelValue)
	if t.Operator != "" {
		oneOf(p, path.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		oneOf(p, path.Child("effect"), t.Effect, taintEffects...)
	}
	if exists := t.Operator == corev1.TolerationOpExists; exists && t.Value != "" {
		p.add(field.Invalid(path.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'"))
	} else if !exists && t.Key == "" {
		p.add(field.Invalid(path.Child("operator"), t.Operator,
			`operator must be Exists when `+"`key`"+` is empty, which means "match all values and all keys"`))
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		p.add(field.Invalid(path.Child("effect"), t.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set"))
	}
}

func (p *problems) nodeAffinity(path *field.Path, a *corev1.NodeAffinity) {
	if a == nil {
		return
	}
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		p.nodeSelector(path.Child(requiredTerms), required)
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		inRange(p, at, "weight", &term.Weight, 1, maxWeight)
		p.nodeTerm(at.Child("preference"), term.Preference)
	}
}

func (p *problems) nodeSelector(path *field.Path, selector *corev1.NodeSelector) {
	path = path.Child("nodeSelectorTerms")
	if len(selector.NodeSelectorTerms) == 0 {
		p.add(field.Required(path, "must have at least one node selector term"))
	}
	for i, term := range selector.NodeSelectorTerms {
		p.nodeTerm(path.Index(i), term)
		// Only a required term's values are checked.
		for j, e := range term.MatchExpressions {
			for _, value := range e.Values {
				p.formatIfSet(path.Index(i).Child("matchExpressions").Index(j), "values", value, formats.IsValidLabelValue)
			}
		}
	}
}

func (p *problems) nodeTerm(path *field.Path, term corev1.NodeSelectorTerm) {
	for i, e := range term.MatchExpressions {
		at := path.Child("matchExpressions").Index(i)
		p.formatOf(at, "key", e.Key, isQualifiedName)
		if e.Operator != corev1.NodeSelectorOpGt && e.Operator != corev1.NodeSelectorOpLt {
			p.setOperator(at, string(e.Operator), e.Values)
		} else if len(e.Values) != 1 {
			p.add(field.Required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'"))
		}
	}
	for i, e := range term.MatchFields {
		at := path.Child("matchFields").Index(i)
		oneOfIfSet(p, at, "key", &e.Key, metav1.ObjectNameField)
		oneOfIfSet(p, at, "operator", &e.Operator, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		if len(e.Values) == 1 {
			p.formatOf(at, "values", e.Values[0], isDNSSubdomain)
		} else {
			p.add(field.Required(at.Child("values"), "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"))
		}
	}
}

func (p *problems) podAffinity(path *field.Path, a *corev1.PodAffinity) {
	if a == nil {
		return
	}
	for i, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		p.podTerm(path.Child(requiredTerms).Index(i), &term)
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		inRange(p, at, "weight", &term.Weight, 1, maxWeight)
		p.podTerm(at.Child("podAffinityTerm"), &term.PodAffinityTerm)
	}
}

func (p *problems) podTerm(path *field.Path, term *corev1.PodAffinityTerm) {
	p.formatOf(path, "topologyKey", term.TopologyKey, isQualifiedName)
	p.selector(path.Child("namespaceSelector"), term.NamespaceSelector)
	for _, name := range term.Namespaces {
		p.formatOf(path, "namespaces", name, isDNSLabel)
	}
	p.keyedSelector(path, term.LabelSelector, term.MatchLabelKeys, term.MismatchLabelKeys)
}

func (p *problems) keyedSelector(path *field.Path, selector *metav1.LabelSelector, match, mismatch []string) {
	p.selector(path.Child("labelSelector"), selector)
	for _, key := range mismatch {
		p.formatOf(path, "mismatchLabelKeys", key, isQualifiedName)
	}
	if selector == nil {
		const why = "must not be specified when labelSelector is not set"
		p.forbid(path, "matchLabelKeys", len(match) > 0, why)
		p.forbid(path, "mismatchLabelKeys", len(mismatch) > 0, why)
		return
	}
	for i, key := range match {
		at := path.Child("matchLabelKeys").Index(i)
		p.format(at, key, isQualifiedName)
		if slices.Contains(mismatch, key) {
			p.add(field.Invalid(at, key, "exists in both matchLabelKeys and mismatchLabelKeys"))
		}
		// A pod's selector has each key once by now, since they have been merged into it.
		_, isLabel := selector.MatchLabels[key]
		uses := count(isLabel)
		for _, e := range selector.MatchExpressions {
			uses += count(e.Key == key)
		}
		if uses > 1 {
			p.add(field.Invalid(at, key, "exists in both matchLabelKeys and labelSelector"))
		}
	}
}

func (p *problems) spread(path *field.Path, c *corev1.TopologySpreadConstraint) {
	atLeast(p, path, "maxSkew", &c.MaxSkew, 1)
	atLeast(p, path, "minDomains", c.MinDomains, 1)
	p.need(path, "topologyKey", c.TopologyKey)
	oneOfIfSet(p, path, "whenUnsatisfiable", &c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	p.forbid(path, "minDomains", c.MinDomains != nil && c.WhenUnsatisfiable != corev1.DoNotSchedule,
		"can only use minDomains if whenUnsatisfiable=DoNotSchedule")
	oneOfIfSet(p, path, "nodeAffinityPolicy", c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
	oneOfIfSet(p, path, "nodeTaintsPolicy", c.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
	p.keyedSelector(path, c.LabelSelector, c.MatchLabelKeys, nil)
}
