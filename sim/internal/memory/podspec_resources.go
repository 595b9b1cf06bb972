package memory

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
)

func (p *problems) podResources(path *field.Path, spec *corev1.PodSpec) {
	if spec.Overhead != nil {
		p.requirements(path.Child("overhead"), &corev1.ResourceRequirements{Limits: spec.Overhead}, containerResourceName)
	}
	for i, claim := range spec.ResourceClaims {
		at := path.Child("resourceClaims").Index(i)
		p.formatOf(at, "name", claim.Name, isDNSLabel)
		if repeats(spec.ResourceClaims, i, func(c corev1.PodResourceClaim) string { return c.Name }) {
			p.add(field.Duplicate(at.Child("name"), claim.Name))
		}
		switch {
		case (claim.ResourceClaimName == nil) == (claim.ResourceClaimTemplateName == nil):
			p.add(field.Invalid(at, claim, "must specify exactly one of: `resourceClaimName`, `resourceClaimTemplateName`"))
		case claim.ResourceClaimName != nil:
			p.formatOf(at, "resourceClaimName", *claim.ResourceClaimName, isDNSSubdomain)
		default:
			p.formatOf(at, "resourceClaimTemplateName", *claim.ResourceClaimTemplateName, isDNSSubdomain)
		}
	}
	if spec.Resources != nil {
		p.podLevelResources(path.Child("resources"), spec)
	}
}

func podResourceName(name string) []string {
	if !resourcehelper.IsSupportedPodLevelResource(corev1.ResourceName(name)) {
		return []string{"must be cpu, memory or hugepages"}
	}
	return isQualifiedName(name)
}

// podLevelResources checks what a pod asks for as a whole, which must cover its containers.
func (p *problems) podLevelResources(path *field.Path, spec *corev1.PodSpec) {
	whole := spec.Resources
	p.forbid(path, "claims", len(whole.Claims) > 0, "claims may not be set for Resources at pod-level")
	p.requirements(path, whole, podResourceName)
	covers := func(bound string, own, needed corev1.ResourceList, counts func(corev1.ResourceName) bool) {
		for name, amount := range needed {
			given, has := own[name]
			if has && counts(name) && amount.Cmp(given) > 0 {
				p.add(field.Invalid(path.Child(bound).Key(string(name)), given.String(),
					fmt.Sprintf("must be greater than or equal to the containers' %s of %s", bound, &amount)))
			}
		}
	}
	pod := &corev1.Pod{Spec: *spec}
	covers("requests", whole.Requests, containerRequests(pod), resourcehelper.IsSupportedPodLevelResource)
	covers("limits", whole.Limits, containerLimits(pod), isHugePages)
	for i := range spec.Containers {
		covers("limits", whole.Limits, spec.Containers[i].Resources.Limits, resourcehelper.IsSupportedPodLevelResource)
	}
}

func containerRequests(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
}

func containerLimits(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{})
}

func (p *problems) containerResources(path *field.Path, c *corev1.Container, spec *corev1.PodSpec) {
	if len(c.Resources.Limits)+len(c.Resources.Requests) > 0 {
		p.requirements(path.Child("resources"), &c.Resources, containerResourceName)
	}
	for i, claim := range c.Resources.Claims {
		at := path.Child("resources", "claims").Index(i)
		p.formatIfSet(at, "request", claim.Request, isDNSLabel)
		if !slices.ContainsFunc(spec.ResourceClaims, func(c corev1.PodResourceClaim) bool { return c.Name == claim.Name }) {
			p.add(field.NotFound(at, claim.Name))
		}
		if slices.ContainsFunc(c.Resources.Claims[:i], func(other corev1.ResourceClaim) bool {
			return other.Name == claim.Name && (other.Request == claim.Request || other.Request == "" || claim.Request == "")
		}) {
			p.add(field.Duplicate(at, claim.Name))
		}
	}
	for i, policy := range c.ResizePolicy {
		at := path.Child("resizePolicy").Index(i)
		oneOfIfSet(p, at, "resourceName", &policy.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		oneOfIfSet(p, at, "restartPolicy", &policy.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
		p.forbid(at, "restartPolicy", spec.RestartPolicy == corev1.RestartPolicyNever && policy.RestartPolicy != corev1.NotRequired,
			"must be 'NotRequired' when `restartPolicy` is 'Never'")
		if repeats(c.ResizePolicy, i, func(policy corev1.ContainerResizePolicy) corev1.ResourceName { return policy.ResourceName }) {
			p.add(field.Duplicate(at, policy.ResourceName))
		}
	}
}

func (p *problems) requirements(path *field.Path, r *corev1.ResourceRequirements, names func(string) []string) {
	limitsPath, requestsPath := path.Child("limits"), path.Child("requests")
	p.resourceNames(limitsPath, r.Limits, names)
	p.resourceNames(requestsPath, r.Requests, names)
	p.quantities(limitsPath, r.Limits)
	p.quantities(requestsPath, r.Requests)
	for name, request := range r.Requests {
		switch limit, limited := r.Limits[name]; {
		case !mayOvercommit(name) && !limited:
			p.add(field.Required(limitsPath, "Limit must be set for non overcommitable resources"))
		case !mayOvercommit(name) && request.Cmp(limit) != 0:
			p.add(field.Invalid(requestsPath, request.String(), "must be equal to "+string(name)+" limit of "+limit.String()))
		case limited && request.Cmp(limit) > 0:
			p.add(field.Invalid(requestsPath, request.String(), "must be less than or equal to "+string(name)+" limit of "+limit.String()))
		}
	}
	for name, limit := range r.Limits {
		if !isHugePages(name) {
			continue
		}
		page, err := resource.ParseQuantity(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
		if err != nil || page.Sign() <= 0 || page.MilliValue()%1000 != 0 || limit.Value()%page.Value() != 0 {
			p.add(field.Invalid(limitsPath.Key(string(name)), limit.String(), "is not a positive integer multiple of "+string(name)))
		}
		if !mentions(r, corev1.ResourceCPU) && !mentions(r, corev1.ResourceMemory) {
			p.add(field.Forbidden(path, "HugePages require cpu or memory"))
		}
	}
}

func mentions(r *corev1.ResourceRequirements, name corev1.ResourceName) bool {
	_, limited := r.Limits[name]
	_, requested := r.Requests[name]
	return limited || requested
}
