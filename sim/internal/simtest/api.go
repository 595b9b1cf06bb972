// Package simtest holds what the tests of the engine, the API server and the cluster share.
package simtest

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/memory"
	"github.com/squall/squall/sim/kind"
)

// User is who a test's own requests come from.
var User = sim.Identity{Name: "user", Role: sim.User}

// World is a world whose helpers fail the test instead of returning errors.
type World struct {
	*sim.World
	T *testing.T
}

// New returns an empty world. The test fails if the world halts, or if an object changes after it was stored.
func New(t *testing.T, seed uint64) World {
	w := World{World: sim.New(sim.Options{Seed: seed}), T: t}
	stored := map[kind.Object]uint32{}
	w.Objects().Subscribe(nil, func(c sim.Change) { stored[c.Object()] = kind.Hash(c.Object().(kind.Message)) })
	t.Cleanup(func() {
		if err := w.Err(); err != nil {
			t.Errorf("the world halted: %v", err)
		}
		w.Close()
		for o, hash := range stored {
			if kind.Hash(o.(kind.Message)) != hash {
				t.Errorf("%s was changed in place after it was stored", sim.KeyOf(o))
			}
		}
	})
	return w
}

// WithServer returns a world with an API server and the namespace "default", but no controllers.
func WithServer(t *testing.T, seed uint64) (World, *memory.Server) {
	t.Helper()
	w := New(t, seed)
	server := memory.New(w.World)
	Check(t, w.Attach(server))
	Create(w, Namespace(metav1.NamespaceDefault))
	return w, server
}

// Try sends a request and returns only its error.
func (w World) Try(r sim.Request) error {
	_, err := w.Do(User, r)
	return err
}

// Must sends a request that has to succeed.
func (w World) Must(r sim.Request) sim.Response {
	w.T.Helper()
	response, err := w.Do(User, r)
	Check(w.T, err)
	return response
}

// Has reports whether this very object is still stored.
func (w World) Has(o kind.Object) bool {
	stored := w.Objects().Get(sim.KeyOf(o))
	return stored != nil && stored.GetUID() == o.GetUID()
}

// Quiesce runs the world until it has settled.
func (w World) Quiesce() {
	w.T.Helper()
	if !w.Settle(10*time.Minute, time.Hour) {
		w.T.Fatalf("the world did not settle (halted by: %v)", w.Err())
	}
}

// Create stores a copy of an object.
func Create[T kind.Object](w World, o T) T {
	w.T.Helper()
	return w.Must(sim.Write(sim.VerbCreate, o.DeepCopyObject().(T))).Object.(T)
}

// Current returns what is now stored under an object's name.
func Current[T kind.Object](w World, o T) T {
	w.T.Helper()
	return w.Must(On(sim.VerbGet, o)).Object.(T)
}

// Edit updates the stored object.
func Edit[T kind.Object](w World, o T, change func(T)) T {
	w.T.Helper()
	return w.Must(sim.Write(sim.VerbUpdate, With(Current(w, o), change))).Object.(T)
}

// All returns the stored objects of a type.
func All[T kind.Object](w World) []T {
	var none T
	return sim.Only[T](w.Objects().List(kind.Of(none)))
}

// On returns a request that names an object and has no body.
func On(verb sim.Verb, o kind.Object) sim.Request {
	return sim.Request{Verb: verb, Kind: kind.Of(o), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Propagated returns a deletion with a propagation policy.
func Propagated(o kind.Object, policy metav1.DeletionPropagation) sim.Request {
	r := sim.Deletion(o)
	r.Delete.PropagationPolicy = &policy
	return r
}

// Graceful returns a deletion with a grace period.
func Graceful(o kind.Object, seconds int64) sim.Request {
	r := sim.Deletion(o)
	r.Delete.GracePeriodSeconds = &seconds
	return r
}
