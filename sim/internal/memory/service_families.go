package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

// chooseFamilies settles a Service's IP families, in a cluster that has only IPv4.
func chooseFamilies(s, old *corev1.Service) field.ErrorList {
	var p problems
	spec := &s.Spec
	// A headless Service with no selector takes no address, and so may have any family.
	anyFamily := isHeadless(s) && len(spec.Selector) == 0
	if old != nil {
		orDefault(&spec.IPFamilyPolicy, old.Spec.IPFamilyPolicy)
	}
	if anyFamily {
		orNew(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
	}
	orNew(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	p.addressFields(spec)
	single := *spec.IPFamilyPolicy == corev1.IPFamilyPolicySingleStack
	if old != nil && slices.Equal(spec.IPFamilies, old.Spec.IPFamilies) && slices.Equal(spec.ClusterIPs, old.Spec.ClusterIPs) &&
		*spec.IPFamilyPolicy == corev1.IPFamilyPolicyPreferDualStack && spec.Type == old.Spec.Type &&
		*spec.IPFamilyPolicy == *old.Spec.IPFamilyPolicy {
		return p.list() // A preference is looked at again only when something changes.
	}
	if old != nil && len(old.Spec.IPFamilies) == 2 {
		if single && slices.Equal(spec.IPFamilies, old.Spec.IPFamilies) {
			spec.IPFamilies = spec.IPFamilies[:1]
		}
		p.forbid(specPath, "ipFamilyPolicy", !single && len(spec.IPFamilies) == 1, "must be 'SingleStack' to release the secondary IP family")
	}
	p.forbid(specPath, "ipFamilyPolicy", single && len(spec.IPFamilies) > 1,
		"must be 'RequireDualStack' or 'PreferDualStack' when multiple IP families are specified")
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	if !anyFamily {
		p.forbid(specPath, "ipFamilyPolicy", *spec.IPFamilyPolicy == corev1.IPFamilyPolicyRequireDualStack,
			"this cluster is not configured for dual-stack services")
		p.forbid(specPath, "ipFamilies", slices.Contains(spec.IPFamilies, corev1.IPv6Protocol), "IPv6 is not configured on this cluster")
	} else if !single && len(spec.IPFamilies) == 1 {
		other := corev1.IPv6Protocol
		if spec.IPFamilies[0] == other {
			other = corev1.IPv4Protocol
		}
		spec.IPFamilies = []corev1.IPFamily{spec.IPFamilies[0], other}
	}
	return p.list()
}

func (p *problems) addressFields(spec *corev1.ServiceSpec) {
	oneOfIfSet(p, specPath, "ipFamilyPolicy", spec.IPFamilyPolicy,
		corev1.IPFamilyPolicyPreferDualStack, corev1.IPFamilyPolicyRequireDualStack, corev1.IPFamilyPolicySingleStack)
	for i, family := range spec.IPFamilies {
		oneOfIfSet(p, specPath, "ipFamilies", &family, corev1.IPv4Protocol, corev1.IPv6Protocol)
		if slices.Contains(spec.IPFamilies[:i], family) {
			p.add(field.Duplicate(specPath.Child("ipFamilies").Index(i), family))
		}
	}
	switch {
	case len(spec.ClusterIPs) == 0:
	case len(spec.ClusterIPs) > 1 || spec.ClusterIP == "" || spec.ClusterIPs[0] != spec.ClusterIP:
		p.add(field.Invalid(specPath.Child("clusterIPs"), spec.ClusterIPs, "must hold `clusterIP` alone in a cluster with one IP family"))
	case spec.ClusterIP != corev1.ClusterIPNone && !netutils.IsIPv4String(spec.ClusterIP):
		p.add(field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIP, "must be a valid IPv4 address"))
	}
}
