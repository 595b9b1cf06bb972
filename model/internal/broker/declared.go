package broker

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// A podspec may declare objects of more kinds than every application has. The broker follows those only
// once one is wanted, and reaches them without the clientset, which does not know them all.

// awaitKind returns ErrPending until the cache holds a kind.
func (s *Session) awaitKind(k *kind.Kind) error {
	if s.followed[k] {
		return nil
	}
	s.Commit(func() {
		if !slices.Contains(s.State.DeclaredKinds, k) {
			s.State.DeclaredKinds = append(s.State.DeclaredKinds, k)
		}
	})
	s.kindWanted.Fire()
	return ErrPending
}

// followDeclared passes over a custom kind whose definition is not there.
func (b *Broker) followDeclared(a *sim.Actor) error {
	for _, k := range b.State.DeclaredKinds {
		if err := b.follow(a, k); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// dynamic is a client for any kind.
type dynamic struct {
	actor *sim.Actor
	kind  *kind.Kind
}

func (c dynamic) do(r sim.Request) (sim.Response, error) {
	if r.Kind = c.kind; c.kind.Namespaced {
		r.Namespace = Namespace
	}
	return c.actor.Do(r)
}

func (c dynamic) get(name string, options metav1.GetOptions) (kind.Object, error) {
	response, err := c.do(sim.Request{Verb: sim.VerbGet, Name: name, ResourceVersion: options.ResourceVersion})
	return response.Object, err
}

func (c dynamic) list(options metav1.ListOptions) ([]kind.Object, string, error) {
	selector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, "", err
	}
	response, err := c.do(sim.Request{Verb: sim.VerbList, Labels: selector, ResourceVersion: options.ResourceVersion})
	return response.Items, response.ResourceVersion, err
}

func (c dynamic) create(o kind.Object) (kind.Object, error) {
	response, err := c.do(sim.Write(sim.VerbCreate, o.DeepCopyObject().(kind.Object)))
	return response.Object, err
}

func (c dynamic) patch(name string, how types.PatchType, patch []byte) (kind.Object, error) {
	response, err := c.do(sim.Request{Verb: sim.VerbPatch, Name: name, PatchType: how, Patch: patch})
	return response.Object, err
}

func (c dynamic) delete(name string, options metav1.DeleteOptions) error {
	_, err := c.do(sim.Request{Verb: sim.VerbDelete, Name: name, Delete: options})
	return err
}
