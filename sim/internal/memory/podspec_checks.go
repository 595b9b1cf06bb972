package memory

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxNameservers, maxSearches, maxSearchLength = 3, 32, 2048

// Building a path costs more than most checks. So those of a pod spec build one only for a part that is there.

func (p *problems) podSpec(path *field.Path, spec *corev1.PodSpec) {
	p.volumes(path, spec.Volumes)
	p.containers(path, spec)
	if len(spec.EphemeralContainers) > 0 {
		p.add(field.Forbidden(path.Child("ephemeralContainers"), "can be set only through the pod's subresource"))
	}
	oneOfIfSet(p, path, "restartPolicy", &spec.RestartPolicy,
		corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOfIfSet(p, path, "preemptionPolicy", spec.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	inRange(p, path, "activeDeadlineSeconds", spec.ActiveDeadlineSeconds, 1, math.MaxInt32)
	p.formatIfSet(path, "serviceAccountName", spec.ServiceAccountName, isDNSSubdomain)
	p.formatIfSet(path, "nodeName", spec.NodeName, isDNSSubdomain)
	p.formatIfSet(path, "priorityClassName", spec.PriorityClassName, isDNSSubdomain)
	if spec.RuntimeClassName != nil {
		p.format(path.Child("runtimeClassName"), *spec.RuntimeClassName, isDNSSubdomain)
	}
	for i, gate := range spec.ReadinessGates {
		p.format(path.Child("readinessGates").Index(i).Child("conditionType"), string(gate.ConditionType), isQualifiedName)
	}
	p.podNames(path, spec)
	p.placement(path, spec)
	p.podResources(path, spec)
	p.podSecurity(path, spec)
}

// podNames checks what a pod is called, and how it resolves names.
func (p *problems) podNames(path *field.Path, spec *corev1.PodSpec) {
	p.formatIfSet(path, "hostname", spec.Hostname, isDNSLabel)
	p.formatIfSet(path, "subdomain", spec.Subdomain, isDNSLabel)
	for i, alias := range spec.HostAliases {
		at := path.Child("hostAliases").Index(i)
		p.ip(at.Child("ip"), alias.IP)
		for j, name := range alias.Hostnames {
			p.format(at.Child("hostnames").Index(j), name, isDNSSubdomain)
		}
	}
	oneOfIfSet(p, path, "dnsPolicy", &spec.DNSPolicy,
		corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	config := spec.DNSConfig
	if spec.DNSPolicy == corev1.DNSNone && (config == nil || len(config.Nameservers) == 0) {
		p.add(field.Required(path.Child("dnsConfig", "nameservers"), "must provide at least one DNS nameserver when `dnsPolicy` is None"))
	}
	if config == nil {
		return
	}
	path = path.Child("dnsConfig")
	p.atMostItems(path.Child("nameservers"), len(config.Nameservers), maxNameservers)
	for i, server := range config.Nameservers {
		p.ip(path.Child("nameservers").Index(i), server)
	}
	p.atMostItems(path.Child("searches"), len(config.Searches), maxSearches)
	if len(strings.Join(config.Searches, " ")) > maxSearchLength {
		p.add(field.TooLong(path.Child("searches"), "", maxSearchLength))
	}
	for i, search := range config.Searches {
		if search != "." {
			p.format(path.Child("searches").Index(i), strings.TrimSuffix(search, "."), formats.IsDNS1123SubdomainWithUnderscore)
		}
	}
	for i, option := range config.Options {
		p.required(path.Child("options").Index(i), option.Name)
	}
}

// podTemplate checks a template with its metadata. Pods have rules of their own on top.
func (p *problems) podTemplate(path *field.Path, template *corev1.PodTemplateSpec) {
	p.labelsAndAnnotations(path, &template.ObjectMeta)
	p.podAnnotations(path, template.Annotations, &template.Spec)
	p.podSpec(path.Child("spec"), &template.Spec)
}

// containersOf yields the init containers of a pod, and then the others.
func containersOf(spec *corev1.PodSpec) func(yield func(*corev1.Container) bool) {
	return func(yield func(*corev1.Container) bool) {
		for _, list := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

func hasContainer(list []corev1.Container, name string) bool {
	for i := range list {
		if list[i].Name == name {
			return true
		}
	}
	return false
}

func volumeNamed(volumes []corev1.Volume, name string) *corev1.Volume {
	for i := range volumes {
		if volumes[i].Name == name {
			return &volumes[i]
		}
	}
	return nil
}

// repeats reports whether an entry of a short list has the key of an earlier one.
func repeats[T any, K comparable](list []T, i int, key func(T) K) bool {
	return slices.ContainsFunc(list[:i], func(earlier T) bool { return key(earlier) == key(list[i]) })
}
