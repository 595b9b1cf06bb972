// Package kind names the Kubernetes kinds that a simulated cluster serves.
package kind

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is one kind of object. Kinds are compared by pointer.
type Kind struct {
	// Version is empty for a custom kind, whose objects each say their own.
	schema.GroupVersionKind
	// Resource is the plural name used in URLs, such as "pods".
	Resource   string
	Namespaced bool
	ShortNames []string

	goType reflect.Type
}

// Of returns the kind of an object, or nil if it is not served.
func Of(o runtime.Object) *Kind {
	// The commonest kinds are spared a look-up.
	switch o := o.(type) {
	case *corev1.Pod:
		return Pod
	case *corev1.PersistentVolumeClaim:
		return Claim
	case *corev1.Service:
		return Service
	case *appsv1.StatefulSet:
		return StatefulSet
	case *Custom:
		if o != nil {
			return o.kind
		}
	}
	return byType[reflect.TypeOf(o)]
}

// New returns an empty object of the kind.
func (k *Kind) New() Object {
	if k.IsCustom() {
		return &Custom{kind: k}
	}
	return reflect.New(k.goType.Elem()).Interface().(Object)
}

// IsCustom reports whether a CustomResourceDefinition defines the kind.
func (k *Kind) IsCustom() bool { return k.goType == nil }

// GroupResource names the kind as API errors do.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// String returns the name that kubectl prints, such as "statefulset".
func (k *Kind) String() string { return strings.ToLower(k.Kind) }

// Typed returns a shallow copy of an object that says its API version and kind. Stored objects of built-in kinds don't.
func Typed(o Object) Object {
	o = ShallowCopy(o)
	if k := Of(o); k != nil && !k.IsCustom() {
		o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	}
	return o
}

// Untype undoes [Typed], in place.
func Untype(o Object) {
	if _, custom := o.(*Custom); !custom {
		o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
}

// Terminating reports whether an object is being deleted.
func Terminating(o Object) bool { return o.GetDeletionTimestamp() != nil }

// Set is a list of kinds. Of two that share a name, the first is meant.
type Set []*Kind

// All returns every built-in kind, always in the same order.
func All() Set { return slices.Clone(builtIn) }

// Named returns the built-in kind of this name, as [Set.Named] reads it, or nil.
func Named(name string) *Kind { return builtIn.Named(name) }

// ForResource returns the built-in kind served under a resource, or nil.
func ForResource(r schema.GroupVersionResource) *Kind { return builtIn.forResource(r) }

// Named returns the kind that kubectl would take name for ("pod", "pods", "po", "deployment.apps"), or nil.
func (s Set) Named(name string) *Kind {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	return s.find(func(k *Kind) bool {
		return (name == k.Resource || strings.EqualFold(name, k.Kind) || slices.Contains(k.ShortNames, name)) && (group == "" || group == k.Group)
	})
}

// forResource returns the kind served under a resource, or nil. A custom kind matches in any version.
func (s Set) forResource(r schema.GroupVersionResource) *Kind {
	return s.find(func(k *Kind) bool {
		return k.Resource == r.Resource && k.Group == r.Group && (k.Version == r.Version || k.IsCustom())
	})
}

// ForGroupKind returns the kind that an object or an owner reference names, or nil.
func (s Set) ForGroupKind(name schema.GroupKind) *Kind {
	return s.find(func(k *Kind) bool { return k.Kind == name.Kind && k.Group == name.Group })
}

func (s Set) find(matches func(*Kind) bool) *Kind {
	if i := slices.IndexFunc(s, matches); i >= 0 {
		return s[i]
	}
	return nil
}
