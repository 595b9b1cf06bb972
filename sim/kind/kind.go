// Package kind names the Kubernetes kinds that a simulated cluster serves.
package kind

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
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
	schema.GroupVersionKind
	// Resource is the plural name used in URLs, such as "pods".
	Resource   string
	Namespaced bool

	short  string
	goType reflect.Type
}

const (
	namespaced    = true
	clusterScoped = false
)

var (
	core    = corev1.SchemeGroupVersion
	apps    = appsv1.SchemeGroupVersion
	rbac    = rbacv1.SchemeGroupVersion
	storage = storagev1.SchemeGroupVersion

	all    []*Kind
	byType = map[reflect.Type]*Kind{}
)

// The kinds that are served.
var (
	Namespace          = define(core, &corev1.Namespace{}, "namespaces", "ns", clusterScoped)
	Node               = define(core, &corev1.Node{}, "nodes", "no", clusterScoped)
	StorageClass       = define(storage, &storagev1.StorageClass{}, "storageclasses", "sc", clusterScoped)
	Volume             = define(core, &corev1.PersistentVolume{}, "persistentvolumes", "pv", clusterScoped)
	Claim              = define(core, &corev1.PersistentVolumeClaim{}, "persistentvolumeclaims", "pvc", namespaced)
	ConfigMap          = define(core, &corev1.ConfigMap{}, "configmaps", "cm", namespaced)
	Secret             = define(core, &corev1.Secret{}, "secrets", "", namespaced)
	ServiceAccount     = define(core, &corev1.ServiceAccount{}, "serviceaccounts", "sa", namespaced)
	Role               = define(rbac, &rbacv1.Role{}, "roles", "", namespaced)
	RoleBinding        = define(rbac, &rbacv1.RoleBinding{}, "rolebindings", "", namespaced)
	ClusterRole        = define(rbac, &rbacv1.ClusterRole{}, "clusterroles", "", clusterScoped)
	ClusterRoleBinding = define(rbac, &rbacv1.ClusterRoleBinding{}, "clusterrolebindings", "", clusterScoped)
	Service            = define(core, &corev1.Service{}, "services", "svc", namespaced)
	StatefulSet        = define(apps, &appsv1.StatefulSet{}, "statefulsets", "sts", namespaced)
	Deployment         = define(apps, &appsv1.Deployment{}, "deployments", "deploy", namespaced)
	DaemonSet          = define(apps, &appsv1.DaemonSet{}, "daemonsets", "ds", namespaced)
	ReplicaSet         = define(apps, &appsv1.ReplicaSet{}, "replicasets", "rs", namespaced)
	ControllerRevision = define(apps, &appsv1.ControllerRevision{}, "controllerrevisions", "", namespaced)
	Pod                = define(core, &corev1.Pod{}, "pods", "po", namespaced)
)

func define(gv schema.GroupVersion, sample Object, resource, short string, inNamespace bool) *Kind {
	goType := reflect.TypeOf(sample)
	k := &Kind{
		GroupVersionKind: gv.WithKind(goType.Elem().Name()),
		Resource:         resource,
		Namespaced:       inNamespace,
		short:            short,
		goType:           goType,
	}
	all = append(all, k)
	byType[goType] = k
	return k
}

// All returns every kind, always in the same order.
func All() []*Kind { return slices.Clone(all) }

// Of returns the kind of an object, or nil if it is not served.
func Of(o runtime.Object) *Kind { return byType[reflect.TypeOf(o)] }

// Named returns the kind that kubectl would take name for ("pod", "pods", "po", "deployment.apps"), or nil.
func Named(name string) *Kind {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	for _, k := range all {
		matches := name == k.Resource || strings.EqualFold(name, k.Kind) || (name != "" && name == k.short)
		if matches && (group == "" || group == k.Group) {
			return k
		}
	}
	return nil
}

// ForResource returns the kind served under a resource, or nil.
func ForResource(r schema.GroupVersionResource) *Kind {
	for _, k := range all {
		if k.Resource == r.Resource && k.Group == r.Group && k.Version == r.Version {
			return k
		}
	}
	return nil
}

// New returns an empty object of the kind.
func (k *Kind) New() Object { return reflect.New(k.goType.Elem()).Interface().(Object) }

// GroupResource names the kind as API errors do.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// String returns the name that kubectl prints, such as "statefulset".
func (k *Kind) String() string { return strings.ToLower(k.Kind) }
