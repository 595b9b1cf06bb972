package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/squall/squall/sim/document"
)

// reference is an environment value that comes from elsewhere.
type reference struct {
	Field *struct {
		Path       string `json:"path"`
		APIVersion string `json:"api-version"`
	} `json:"field"`
	Resource *struct {
		Resource  string            `json:"resource"`
		Container string            `json:"container-name"`
		Divisor   resource.Quantity `json:"divisor"`
	} `json:"resource"`
	Secret    *keyReference `json:"secret"`
	ConfigMap *keyReference `json:"config-map"`
}

func (r reference) incomplete() bool {
	switch {
	case r.Field != nil:
		return r.Field.Path == ""
	case r.Resource != nil:
		return r.Resource.Resource == ""
	case r.Secret != nil:
		return r.Secret.Name == ""
	}
	return r.ConfigMap == nil || r.ConfigMap.Name == ""
}

type keyReference struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Optional *bool  `json:"optional"`
}

func (k *keyReference) object() corev1.LocalObjectReference {
	return corev1.LocalObjectReference{Name: k.Name}
}

func (c *Container) readEnv(config document.Node) {
	c.Env, c.EnvFrom = map[string]corev1.EnvVar{}, map[string]corev1.EnvFromSource{}
	for _, entry := range config.Entries() {
		switch {
		case entry.Missing() || entry.IsList():
			entry.Errorf("%s must be text, a number, true or false, or a reference", entry.Key)
		case !entry.IsMap():
			c.Env[entry.Key] = corev1.EnvVar{Name: entry.Key, Value: entry.Canonical()}
		case len(entry.Entries()) != 1:
			entry.Errorf("%s must hold exactly one of field, resource, secret and config-map", entry.Key)
		default:
			var r reference
			if entry.Decode(&r); r.incomplete() {
				entry.Errorf("%s must name the field's path, the resource, or the secret or config-map that it refers to", entry.Key)
			}
			c.addReference(entry.Key, r)
		}
	}
}

func (c *Container) addReference(name string, r reference) {
	var source corev1.EnvVarSource
	switch {
	case r.Field != nil:
		source.FieldRef = &corev1.ObjectFieldSelector{FieldPath: r.Field.Path, APIVersion: r.Field.APIVersion}
	case r.Resource != nil:
		source.ResourceFieldRef = &corev1.ResourceFieldSelector{Resource: r.Resource.Resource, ContainerName: r.Resource.Container, Divisor: r.Resource.Divisor}
	case r.Secret != nil && r.Secret.Key == "":
		c.EnvFrom[name] = corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: r.Secret.object(), Optional: r.Secret.Optional}}
		return
	case r.Secret != nil:
		source.SecretKeyRef = &corev1.SecretKeySelector{LocalObjectReference: r.Secret.object(), Key: r.Secret.Key, Optional: r.Secret.Optional}
	case r.ConfigMap != nil && r.ConfigMap.Key == "":
		c.EnvFrom[name] = corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: r.ConfigMap.object(), Optional: r.ConfigMap.Optional}}
		return
	case r.ConfigMap != nil:
		source.ConfigMapKeyRef = &corev1.ConfigMapKeySelector{LocalObjectReference: r.ConfigMap.object(), Key: r.ConfigMap.Key, Optional: r.ConfigMap.Optional}
	}
	c.Env[name] = corev1.EnvVar{Name: name, ValueFrom: &source}
}
