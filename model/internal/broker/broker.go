// Package broker is the provisioners' connection to Kubernetes.
//
// It keeps a cache of the model's objects, and makes the writes that all provisioners share. Every
// write carries a precondition, and every read accepts nothing older than what Juju has already seen.
package broker

import (
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Namespace is where the model's objects live.
const Namespace = status.ModelName

// Broker lives in memory: each start of the broker tracker makes a new one.
type Broker struct {
	State *state.State
	Cache *sim.Cache

	byApplication *sim.Index
	changed       map[string]*state.Signal
	ready         bool
	becameReady   state.Signal
	watches       []*sim.Watch
	followed      map[*kind.Kind]bool
	kindWanted    state.Signal
}

// New returns a broker that is not connected yet.
func New(st *state.State) *Broker {
	b := &Broker{State: st, Cache: sim.NewCache(), changed: map[string]*state.Signal{}, followed: map[*kind.Kind]bool{}}
	b.byApplication = b.Cache.Index(nil, func(o kind.Object) []string { return []string{ApplicationName(o)} })
	b.Cache.Subscribe(nil, func(c sim.Change) {
		b.saw(c.Object().GetResourceVersion())
		if signal := b.changed[ApplicationName(c.Object())]; signal != nil {
			signal.Fire()
		}
	})
	return b
}

// Track connects the broker and keeps its cache filled. It returns only with an error.
func (b *Broker) Track(a *sim.Actor) error {
	// Juju reads the namespace to learn which label scheme the model uses.
	_, err := a.Client().CoreV1().Namespaces().Get(context.Background(), Namespace, metav1.GetOptions{ResourceVersion: b.oldestAccepted()})
	if destroyed := apierrors.IsNotFound(err) && b.State.Life != status.Alive; err != nil && !destroyed {
		return fmt.Errorf("cannot create the broker: reading the namespace: %w", err)
	}
	for _, r := range resources {
		if err := b.follow(a, r.kind); err != nil {
			return err
		}
	}
	for b.kindWanted.Watch(a); ; a.Wait() {
		if err := b.followDeclared(a); err != nil {
			return err
		}
		if !b.ready {
			b.ready = true
			b.becameReady.Fire()
		}
		for _, w := range b.watches {
			if w.Err() != nil {
				return fmt.Errorf("watching %s: %w", w.Kind().Resource, w.Err())
			}
		}
	}
}

func (b *Broker) follow(a *sim.Actor, k *kind.Kind) error {
	if b.followed[k] {
		return nil
	}
	selector := labels.Set{managedByLabel: managedBy}.AsSelectorPreValidated()
	items, version, err := clientFor(a, k).list(metav1.ListOptions{LabelSelector: selector.String(), ResourceVersion: b.oldestAccepted()})
	var watch *sim.Watch
	if err == nil {
		for _, o := range items {
			b.Cache.Apply(sim.Change{Op: sim.Added, Kind: k, New: o})
		}
		watch, err = a.Watch(sim.Request{Kind: k, Namespace: Namespace, Labels: selector, ResourceVersion: version}, b.Cache.Apply)
	}
	if err != nil {
		return fmt.Errorf("watching %s: %w", k.Resource, err)
	}
	b.watches, b.followed[k] = append(b.watches, watch), true
	return nil
}

// Await blocks until the broker is connected.
func (b *Broker) Await(a *sim.Actor) {
	for b.becameReady.Watch(a); !b.ready; {
		a.Wait()
	}
}

// Watch has the actor woken whenever the application, or a cached object of its name, changes.
func (b *Broker) Watch(a *sim.Actor, app *state.Application) {
	if b.changed[app.Name] == nil {
		b.changed[app.Name] = &state.Signal{}
	}
	b.changed[app.Name].Watch(a)
	app.Changed.Watch(a)
}

// Named returns the cached objects of every application that has had this name.
func (b *Broker) Named(application string) []kind.Object { return b.byApplication.Get(application) }

// OwnerOf returns the application that an object was made for, which may since have been removed, or nil.
func (b *Broker) OwnerOf(o kind.Object) *state.Application { return OwnerIn(b.State, o) }

// OwnerIn is [Broker.OwnerOf] for code that has no broker.
func OwnerIn(st *state.State, o kind.Object) *state.Application {
	return st.Incarnation(o.GetAnnotations()[incarnationAnnotation])
}

// Leftover reports whether an object was made for an application that has been removed.
func (b *Broker) Leftover(o kind.Object) bool {
	owner := b.OwnerOf(o)
	return owner != nil && owner.Life == status.Removed
}

func (b *Broker) saw(resourceVersion string) {
	if version, err := strconv.ParseUint(resourceVersion, 10, 64); err == nil {
		b.State.SeenVersion = max(b.State.SeenVersion, version)
	}
}

func (b *Broker) oldestAccepted() string {
	if b.State.SeenVersion == 0 {
		return ""
	}
	return strconv.FormatUint(b.State.SeenVersion, 10)
}
