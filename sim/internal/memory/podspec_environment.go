package memory

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// What the downward API can put into a variable, and into a file.
var (
	variableFields = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	fileFields = []string{"metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"}

	cpuDivisors  = []string{"1m", "1"}
	sizeDivisors = []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
)

func (p *problems) environment(path *field.Path, c *corev1.Container) {
	for i := range c.Env {
		variable := &c.Env[i]
		if variable.ValueFrom == nil && len(formats.IsRelaxedEnvVarName(variable.Name)) == 0 {
			continue
		}
		at := path.Child("env").Index(i)
		p.formatOf(at, "name", variable.Name, formats.IsRelaxedEnvVarName)
		if variable.ValueFrom != nil {
			p.valueFrom(at.Child("valueFrom"), variable)
		}
	}
	for i, from := range c.EnvFrom {
		at := path.Child("envFrom").Index(i)
		p.formatIfSet(at, "prefix", from.Prefix, formats.IsRelaxedEnvVarName)
		switch {
		case (from.ConfigMapRef == nil) == (from.SecretRef == nil):
			p.add(field.Invalid(at, "", "must specify exactly one of: `configMapRef` or `secretRef`"))
		case from.SecretRef != nil:
			p.formatOf(at.Child("secretRef"), "name", from.SecretRef.Name, isNameOrPrefix)
		default:
			p.formatOf(at.Child("configMapRef"), "name", from.ConfigMapRef.Name, isNameOrPrefix)
		}
	}
}

func isNameOrPrefix(name string) []string { return nameIsDNSSubdomain(name, true) }

func (p *problems) valueFrom(path *field.Path, variable *corev1.EnvVar) {
	from := variable.ValueFrom
	keyOf := func(path *field.Path, name, key string) {
		p.formatOf(path, "name", name, isDNSSubdomain)
		p.formatOf(path, "key", key, isConfigMapKey)
	}
	switch sources := count(from.FieldRef != nil, from.ResourceFieldRef != nil, from.ConfigMapKeyRef != nil, from.SecretKeyRef != nil); {
	case sources == 0:
		p.add(field.Invalid(path, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"))
	case variable.Value != "":
		p.add(field.Invalid(path, "", "may not be specified when `value` is not empty"))
	case sources > 1:
		p.add(field.Invalid(path, "", "may not have more than one field specified at a time"))
	case from.FieldRef != nil:
		p.fieldRef(path.Child("fieldRef"), from.FieldRef, variableFields)
	case from.ResourceFieldRef != nil:
		p.resourceFieldRef(path.Child("resourceFieldRef"), from.ResourceFieldRef)
	case from.ConfigMapKeyRef != nil:
		keyOf(path.Child("configMapKeyRef"), from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
	default:
		keyOf(path.Child("secretKeyRef"), from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	}
}

func (p *problems) fieldRef(path *field.Path, ref *corev1.ObjectFieldSelector, allowed []string) {
	oneOfIfSet(p, path, "apiVersion", &ref.APIVersion, "v1")
	name, rest, _ := strings.Cut(ref.FieldPath, "['")
	key, subscripted := strings.CutSuffix(rest, "']")
	switch {
	case subscripted && name == "metadata.labels":
		p.formatOf(path, "fieldPath", key, isQualifiedName)
	case subscripted && name == "metadata.annotations":
		p.formatOf(path, "fieldPath", strings.ToLower(key), isQualifiedName)
	case ref.FieldPath == "spec.host" && slices.Contains(allowed, "spec.nodeName"): // Its old name.
	default:
		oneOfIfSet(p, path, "fieldPath", &ref.FieldPath, allowed...)
	}
}

func (p *problems) resourceFieldRef(path *field.Path, ref *corev1.ResourceFieldSelector) {
	bound, rest, _ := strings.Cut(ref.Resource, ".")
	name := corev1.ResourceName(rest)
	if (bound != "limits" && bound != "requests") || (!slices.Contains(containerResources, name) && !isHugePages(name)) {
		p.add(field.Invalid(path.Child("resource"), ref.Resource,
			"must be the limits or requests of cpu, memory, ephemeral-storage or hugepages, such as limits.cpu"))
	}
	divisor, allowed := ref.Divisor, sizeDivisors // Printing a quantity writes to it.
	if name == corev1.ResourceCPU {
		allowed = cpuDivisors
	}
	if !divisor.IsZero() {
		oneOf(p, path.Child("divisor"), divisor.String(), allowed...)
	}
}
