package memory

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var dataPath = field.NewPath("data")

var configMapRules = typedRules[*corev1.ConfigMap]{
	validate: func(m, old *corev1.ConfigMap) field.ErrorList {
		var p problems
		checkData(&p, m.Data)
		checkData(&p, m.BinaryData)
		for key := range m.BinaryData {
			if _, both := m.Data[key]; both {
				p.add(field.Invalid(dataPath.Key(key), key, "duplicate of key present in binaryData"))
			}
		}
		if old != nil {
			p.frozen(m.Immutable, old.Immutable, maps.Equal(m.Data, old.Data) && maps.EqualFunc(m.BinaryData, old.BinaryData, bytes.Equal))
		}
		return p.list()
	},
}

var secretRules = typedRules[*corev1.Secret]{
	defaults: func(s *corev1.Secret) {
		orDefault(&s.Type, corev1.SecretTypeOpaque)
		if len(s.StringData) == 0 {
			return
		}
		data := make(map[string][]byte, len(s.Data)+len(s.StringData))
		maps.Copy(data, s.Data)
		for key, value := range s.StringData {
			data[key] = []byte(value)
		}
		s.Data, s.StringData = data, nil
	},
	validate: func(s, old *corev1.Secret) field.ErrorList {
		var p problems
		checkData(&p, s.Data)
		p.secretOfType(s)
		if old != nil {
			p.add(apivalidation.ValidateImmutableField(s.Type, old.Type, field.NewPath("type"))...)
			p.frozen(s.Immutable, old.Immutable, maps.EqualFunc(s.Data, old.Data, bytes.Equal))
		}
		return p.list()
	},
}

// secretOfType checks that a Secret holds what its type promises.
func (p *problems) secretOfType(s *corev1.Secret) {
	needOne := func(keys ...string) {
		if !slices.ContainsFunc(keys, func(key string) bool { _, has := s.Data[key]; return has }) {
			p.add(field.Required(dataPath.Key(keys[0]), ""))
		}
	}
	needJSON := func(key string) {
		needOne(key)
		value, has := s.Data[key]
		if has && json.Unmarshal(value, &map[string]json.RawMessage{}) != nil {
			p.add(field.Invalid(dataPath.Key(key), "<secret contents redacted>", "must be a JSON object"))
		}
	}
	switch s.Type {
	case corev1.SecretTypeServiceAccountToken:
		p.required(metadataPath.Child("annotations").Key(corev1.ServiceAccountNameKey), s.Annotations[corev1.ServiceAccountNameKey])
	case corev1.SecretTypeDockercfg:
		needJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		needJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		needOne(corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey)
	case corev1.SecretTypeSSHAuth:
		p.required(dataPath.Key(corev1.SSHAuthPrivateKey), string(s.Data[corev1.SSHAuthPrivateKey]))
	case corev1.SecretTypeTLS:
		needOne(corev1.TLSCertKey)
		needOne(corev1.TLSPrivateKeyKey)
	default:
	}
}

func checkData[V string | []byte](p *problems, data map[string]V) {
	size := 0
	for key, value := range data {
		for _, message := range isConfigMapKey(key) {
			p.add(field.Invalid(dataPath.Key(key), key, message))
		}
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		p.add(field.TooLong(dataPath, "", corev1.MaxSecretSize))
	}
}

func (p *problems) frozen(immutable, wasImmutable *bool, sameData bool) {
	if wasImmutable == nil || !*wasImmutable {
		return
	}
	const why = "field is immutable when `immutable` is set"
	if immutable == nil || !*immutable {
		p.add(field.Forbidden(field.NewPath("immutable"), why))
	}
	if !sameData {
		p.add(field.Forbidden(dataPath, why))
	}
}
