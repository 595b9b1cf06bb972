package memory

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	containerResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	// computeQuotas are what a quota can limit of pods, and objectCounts the kinds that it can count by a short name.
	computeQuotas = []corev1.ResourceName{
		corev1.ResourceCPU, corev1.ResourceMemory,
		corev1.ResourceRequestsCPU, corev1.ResourceRequestsMemory, corev1.ResourceLimitsCPU, corev1.ResourceLimitsMemory,
	}
	objectCounts = []corev1.ResourceName{
		corev1.ResourcePods, corev1.ResourceQuotas, corev1.ResourceServices, corev1.ResourceReplicationControllers,
		corev1.ResourceSecrets, corev1.ResourceConfigMaps, corev1.ResourcePersistentVolumeClaims,
		corev1.ResourceServicesNodePorts, corev1.ResourceServicesLoadBalancers,
	}
	quotaResources = slices.Concat(computeQuotas, objectCounts, []corev1.ResourceName{
		corev1.ResourceEphemeralStorage, corev1.ResourceRequestsEphemeralStorage, corev1.ResourceLimitsEphemeralStorage,
		corev1.ResourceRequestsStorage,
	})
)

// roundUp rounds quantities to thousandths. What is stored is already round, so it writes to nothing shared.
func roundUp(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			rounded := quantity.DeepCopy()
			if !rounded.RoundUp(resource.Milli) {
				list[name] = rounded
			}
		}
	}
}

func isPrefixed(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func isNative(name corev1.ResourceName) bool {
	return !isPrefixed(name) || strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func isExtended(name corev1.ResourceName) bool {
	const prefix = corev1.DefaultResourceRequestsPrefix
	return !isNative(name) && !strings.HasPrefix(string(name), prefix) && len(isQualifiedName(prefix+string(name))) == 0
}

func mayOvercommit(name corev1.ResourceName) bool { return isNative(name) && !isHugePages(name) }

func isQuotaResource(name corev1.ResourceName) bool {
	return slices.Contains(quotaResources, name) || isHugePages(name) ||
		strings.HasPrefix(string(name), corev1.ResourceRequestsHugePagesPrefix)
}

// The formats of a resource's name: anywhere, in a quota, and in a container.

func anyResourceName(name string) []string {
	if corev1.ResourceName(name) == corev1.ResourceStorage {
		return nil
	}
	return quotaResourceName(name)
}

func quotaResourceName(name string) []string {
	if !isPrefixed(corev1.ResourceName(name)) && !isQuotaResource(corev1.ResourceName(name)) {
		return []string{"must be a standard resource type or fully qualified"}
	}
	return isQualifiedName(name)
}

func containerResourceName(text string) []string {
	switch name := corev1.ResourceName(text); {
	case !isPrefixed(name) && !slices.Contains(containerResources, name) && !isHugePages(name):
		return []string{"must be a standard resource for containers"}
	case !isNative(name) && !isExtended(name):
		return []string{"doesn't follow extended resource name standard"}
	}
	return isQualifiedName(text)
}

func (p *problems) resourceNames(path *field.Path, list corev1.ResourceList, format func(string) []string) {
	for name := range list {
		for _, message := range format(string(name)) {
			p.add(field.Invalid(path.Key(string(name)), name, message))
		}
	}
}

func (p *problems) quantities(path *field.Path, list corev1.ResourceList) {
	for name, quantity := range list {
		if quantity.Sign() < 0 {
			p.add(field.Invalid(path.Key(string(name)), quantity.String(), "must be greater than or equal to 0"))
		}
		if (slices.Contains(objectCounts, name) || isExtended(name)) && quantity.MilliValue()%1000 != 0 {
			p.add(field.Invalid(path.Key(string(name)), quantity.String(), "must be an integer"))
		}
	}
}
