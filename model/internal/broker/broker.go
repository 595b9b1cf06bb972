// Package broker is the provisioners' connection to Kubernetes.
//
// It keeps a cache of the model's objects, and makes the writes that all provisioners share. Every
// write carries a precondition, and every read accepts nothing older than what Juju has already seen.
package broker

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Namespace is where the model's objects live.
const Namespace = status.ModelName

// usualKinds are those that any application may have.
var usualKinds = kind.Set{
	kind.ConfigMap, kind.Secret, kind.Service, kind.ServiceAccount,
	kind.Role, kind.RoleBinding, kind.ClusterRole, kind.ClusterRoleBinding,
	kind.StatefulSet, kind.Deployment, kind.DaemonSet, kind.Claim, kind.Pod, kind.Event,
}

// Broker lives in memory: each start of the broker tracker makes a new one.
type Broker struct {
	State *state.State
	Cache *sim.Cache

	inventories                 map[partID]*inventory
	podsByClaim, eventsByObject *sim.Index
	changed                     map[string]*state.Signal
	ready                       bool
	becameReady                 state.Signal
	watches                     []*sim.Watch
	followed                    map[*kind.Kind]bool
	kindWanted                  state.Signal
}

// New returns a broker that is not connected yet.
func New(st *state.State) *Broker {
	b := &Broker{State: st, Cache: sim.NewCache(), changed: map[string]*state.Signal{}, followed: map[*kind.Kind]bool{}}
	b.inventories = map[partID]*inventory{}
	b.podsByClaim = b.Cache.Index(kind.Pod, func(o kind.Object) []string { return kind.PodClaims(o.(*corev1.Pod)) })
	b.eventsByObject = b.Cache.Index(kind.Event, func(o kind.Object) []string {
		return []string{string(o.(*corev1.Event).InvolvedObject.UID)}
	})
	b.Cache.Subscribe(nil, func(c sim.Change) {
		b.saw(c.Object().GetResourceVersion())
		subject := c.Object()
		if event, ok := subject.(*corev1.Event); ok {
			subject = b.Cache.Get(sim.Key{Kind: kind.StatefulSet, Namespace: Namespace, Name: event.InvolvedObject.Name})
		} else {
			b.takeStock(c)
		}
		if subject == nil {
			return
		}
		if signal := b.changed[ApplicationName(subject)]; signal != nil {
			signal.Fire()
		}
	})
	return b
}

// Track connects the broker and keeps its cache filled. It returns only with an error.
func (b *Broker) Track(a *sim.Actor) error {
	// Juju reads the namespace to learn which label scheme the model uses.
	_, err := b.get(a, kind.Namespace, Namespace)
	if destroyed := apierrors.IsNotFound(err) && b.State.Life != status.Alive; err != nil && !destroyed {
		return fmt.Errorf("cannot create the broker: reading the namespace: %w", err)
	}
	for _, k := range usualKinds {
		if err := b.follow(a, k); err != nil {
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
	r := sim.Request{Kind: k, Namespace: Namespace}
	switch k {
	case kind.Pod: // A sidecar's have only their selector's label.
	case kind.Event:
		r.Fields = fields.OneTermEqualSelector("reason", failedCreate)
	default:
		r.Labels = labels.ValidatedSetSelector{managedByLabel: managedBy}
	}
	list, err := b.list(a, r)
	var watch *sim.Watch
	if err == nil {
		for _, o := range list.Items {
			b.Cache.Apply(sim.Change{Op: sim.Added, Kind: k, New: o})
		}
		r.ResourceVersion = list.ResourceVersion
		watch, err = a.Watch(r, b.Cache.Apply)
	}
	if err != nil {
		return fmt.Errorf("watching %s: %w", k.Resource, err)
	}
	b.watches, b.followed[k] = append(b.watches, watch), true
	return nil
}

// StatefulSetNames returns the names of all in the model's namespace. It needs no cache.
func (b *Broker) StatefulSetNames(a *sim.Actor) (map[string]bool, error) {
	list, err := b.list(a, sim.Request{Kind: kind.StatefulSet})
	names := map[string]bool{}
	for _, set := range list.Items {
		names[set.GetName()] = true
	}
	return names, err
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
