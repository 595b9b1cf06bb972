package broker

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// resource is a kind that the broker works with, and the way to it through the clientset.
type resource struct {
	kind   *kind.Kind
	client func(a *sim.Actor) client
}

var resources = []resource{
	{kind.ConfigMap, func(a *sim.Actor) client { return adapt(a.Client().CoreV1().ConfigMaps(Namespace)) }},
	{kind.Secret, func(a *sim.Actor) client { return adapt(a.Client().CoreV1().Secrets(Namespace)) }},
	{kind.Service, func(a *sim.Actor) client { return adapt(a.Client().CoreV1().Services(Namespace)) }},
	{kind.ServiceAccount, func(a *sim.Actor) client { return adapt(a.Client().CoreV1().ServiceAccounts(Namespace)) }},
	{kind.Role, func(a *sim.Actor) client { return adapt(a.Client().RbacV1().Roles(Namespace)) }},
	{kind.RoleBinding, func(a *sim.Actor) client { return adapt(a.Client().RbacV1().RoleBindings(Namespace)) }},
	{kind.ClusterRole, func(a *sim.Actor) client { return adapt(a.Client().RbacV1().ClusterRoles()) }},
	{kind.ClusterRoleBinding, func(a *sim.Actor) client { return adapt(a.Client().RbacV1().ClusterRoleBindings()) }},
	{kind.StatefulSet, func(a *sim.Actor) client { return adapt(a.Client().AppsV1().StatefulSets(Namespace)) }},
	{kind.Deployment, func(a *sim.Actor) client { return adapt(a.Client().AppsV1().Deployments(Namespace)) }},
	{kind.DaemonSet, func(a *sim.Actor) client { return adapt(a.Client().AppsV1().DaemonSets(Namespace)) }},
	{kind.Claim, func(a *sim.Actor) client { return adapt(a.Client().CoreV1().PersistentVolumeClaims(Namespace)) }},
	{kind.Pod, func(a *sim.Actor) client { return adapt(a.Client().CoreV1().Pods(Namespace)) }},
}

func clientFor(a *sim.Actor, k *kind.Kind) client {
	if i := slices.IndexFunc(resources, func(r resource) bool { return r.kind == k }); i >= 0 {
		return resources[i].client(a)
	}
	return dynamic{a, k}
}

// client is one of the clientset's typed clients, with its types erased.
type client interface {
	get(name string, options metav1.GetOptions) (kind.Object, error)
	list(options metav1.ListOptions) (items []kind.Object, version string, err error)
	create(o kind.Object) (kind.Object, error)
	patch(name string, how types.PatchType, patch []byte) (kind.Object, error)
	delete(name string, options metav1.DeleteOptions) error
}

type objectList interface {
	runtime.Object
	metav1.ListInterface
}

type typedClient[T kind.Object, L objectList] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	List(context.Context, metav1.ListOptions) (L, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

type adapter[T kind.Object, L objectList] struct{ typed typedClient[T, L] }

func adapt[T kind.Object, L objectList](typed typedClient[T, L]) client { return adapter[T, L]{typed} }

func (c adapter[T, L]) get(name string, options metav1.GetOptions) (kind.Object, error) {
	return c.typed.Get(context.Background(), name, options)
}

func (c adapter[T, L]) list(options metav1.ListOptions) (items []kind.Object, version string, err error) {
	list, err := c.typed.List(context.Background(), options)
	if err != nil {
		return nil, "", err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(kind.Object))
		return nil
	})
	return items, list.GetResourceVersion(), err
}

func (c adapter[T, L]) create(o kind.Object) (kind.Object, error) {
	return c.typed.Create(context.Background(), o.(T), metav1.CreateOptions{})
}

func (c adapter[T, L]) patch(name string, how types.PatchType, patch []byte) (kind.Object, error) {
	return c.typed.Patch(context.Background(), name, how, patch, metav1.PatchOptions{})
}

func (c adapter[T, L]) delete(name string, options metav1.DeleteOptions) error {
	return c.typed.Delete(context.Background(), name, options)
}
