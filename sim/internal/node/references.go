package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// reference is an object that a pod names.
type reference struct {
	kind     *kind.Kind
	name     string
	optional *bool
	// key is empty where the whole object is used.
	key string
}

// firstMissing says which of the objects that a pod cannot do without is not there, or returns "".
func firstMissing(objects *sim.Cache, namespace string, references []reference) string {
	for _, r := range references {
		switch o := objects.Get(sim.Key{Kind: r.kind, Namespace: namespace, Name: r.name}); {
		case r.optional != nil && *r.optional:
		case o == nil:
			return fmt.Sprintf("%s %q not found", r.kind, r.name)
		case r.key != "" && !hasKey(o, r.key):
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", r.key, r.kind.Kind, namespace, r.name)
		}
	}
	return ""
}

func hasKey(o kind.Object, key string) (found bool) {
	switch o := o.(type) {
	case *corev1.ConfigMap:
		_, found = o.Data[key]
	case *corev1.Secret:
		_, found = o.Data[key]
	}
	return found
}

func missingVolume(objects *sim.Cache, pod *corev1.Pod) bool {
	var references []reference
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.ConfigMap != nil:
			references = append(references, reference{kind.ConfigMap, v.ConfigMap.Name, v.ConfigMap.Optional, ""})
		case v.Secret != nil:
			references = append(references, reference{kind.Secret, v.Secret.SecretName, v.Secret.Optional, ""})
		case v.PersistentVolumeClaim != nil:
			claim := sim.Lookup[*corev1.PersistentVolumeClaim](objects, pod.Namespace, v.PersistentVolumeClaim.ClaimName)
			if claim == nil || claim.Status.Phase != corev1.ClaimBound {
				return true
			}
		}
	}
	return firstMissing(objects, pod.Namespace, references) != ""
}

func missingReference(objects *sim.Cache, namespace string, c *corev1.Container) string {
	var references []reference
	for _, from := range c.EnvFrom {
		if from.ConfigMapRef != nil {
			references = append(references, reference{kind.ConfigMap, from.ConfigMapRef.Name, from.ConfigMapRef.Optional, ""})
		}
		if from.SecretRef != nil {
			references = append(references, reference{kind.Secret, from.SecretRef.Name, from.SecretRef.Optional, ""})
		}
	}
	for _, variable := range c.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			references = append(references, reference{kind.ConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, from.ConfigMapKeyRef.Key})
		case from.SecretKeyRef != nil:
			references = append(references, reference{kind.Secret, from.SecretKeyRef.Name, from.SecretKeyRef.Optional, from.SecretKeyRef.Key})
		}
	}
	return firstMissing(objects, namespace, references)
}
