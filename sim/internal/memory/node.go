package memory

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var taintEffects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

var nodeRules = typedRules[*corev1.Node]{
	defaults: defaultNode,
	admit: func(_ *Server, node, _ *corev1.Node) error {
		node.Spec.ConfigSource = nil //nolint:staticcheck // Its feature has been removed.
		return nil
	},
	validate: validateNode,
	admitStatus: func(_ *Server, node, _ *corev1.Node) field.ErrorList {
		var p problems
		p.nodeResources(node)
		for i, address := range node.Status.Addresses {
			if slices.Contains(node.Status.Addresses[:i], address) {
				p.add(field.Duplicate(statusPath.Child("addresses").Index(i), address))
			}
		}
		return p.list()
	},
}

func defaultNode(node *corev1.Node) {
	roundUp(node.Status.Capacity, node.Status.Allocatable)
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity
	}
	// The old field wins over the list, for clients that know only it.
	spec := &node.Spec
	if spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR) {
		spec.PodCIDRs = []string{spec.PodCIDR}
	}
	if len(spec.PodCIDRs) > 0 {
		spec.PodCIDR = spec.PodCIDRs[0]
	}
}

func (p *problems) nodeResources(node *corev1.Node) {
	p.quantities(statusPath.Child("capacity"), node.Status.Capacity)
	p.quantities(statusPath.Child("allocatable"), node.Status.Allocatable)
}

func validateNode(node, old *corev1.Node) field.ErrorList {
	var p problems
	spec := &node.Spec
	for i, taint := range spec.Taints {
		at := specPath.Child("taints").Index(i)
		p.format(at.Child("key"), taint.Key, isQualifiedName)
		p.formatIfSet(at, "value", taint.Value, formats.IsValidLabelValue)
		oneOf(&p, at.Child("effect"), taint.Effect, taintEffects...)
		if slices.ContainsFunc(spec.Taints[:i], func(other corev1.Taint) bool { return other.MatchTaint(&taint) }) {
			p.add(field.Duplicate(at, taint.ToString()))
		}
	}
	families := map[bool]bool{}
	for i, cidr := range spec.PodCIDRs {
		p.add(formats.IsValidCIDRForLegacyField(specPath.Child("podCIDRs").Index(i), cidr, false, nil)...)
		prefix, _ := netip.ParsePrefix(cidr) // An invalid one has just been reported.
		families[prefix.Addr().Is6()] = true
	}
	if len(families) < len(spec.PodCIDRs) {
		p.add(field.Invalid(specPath.Child("podCIDRs"), spec.PodCIDRs, "may specify no more than one CIDR for each IP family"))
	}
	if old == nil {
		p.nodeResources(node)
		return p.list()
	}
	if len(old.Spec.PodCIDRs) > 0 && !slices.Equal(spec.PodCIDRs, old.Spec.PodCIDRs) {
		p.add(field.Forbidden(specPath.Child("podCIDRs"), `node updates may not change podCIDR except from "" to valid`))
	}
	p.forbid(specPath, "externalID", spec.DoNotUseExternalID != old.Spec.DoNotUseExternalID, "may not be updated")
	if old.Spec.ProviderID != "" && spec.ProviderID != old.Spec.ProviderID {
		p.add(field.Forbidden(specPath.Child("providerID"), `node updates may not change providerID except from "" to valid`))
	}
	return p.list()
}
