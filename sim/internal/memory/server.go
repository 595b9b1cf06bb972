// Package memory is an API server that lives in a world's memory.
//
// Stored objects are immutable and shared. What is special about a kind is in its [rules].
package memory

import (
	"cmp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/kind"
)

// Server implements [sim.Backend].
type Server struct {
	world *sim.World
	*store.Store
	addresses addresses
}

// New returns an empty server that takes its time and its seeded choices from w.
func New(w *sim.World) *Server {
	return &Server{
		world:     w,
		Store:     store.New(),
		addresses: addresses{taken: map[string]bool{}},
	}
}

// Do implements [sim.Backend].
func (s *Server) Do(r sim.Request) (sim.Response, error) {
	if !r.Kind.Namespaced {
		r.Namespace = ""
	}
	if r.Verb == sim.VerbList {
		return s.List(r)
	}
	object, err := s.serve(r)
	if err != nil {
		return sim.Response{}, err
	}
	return sim.Response{Object: object}, nil
}

func (s *Server) serve(r sim.Request) (kind.Object, error) {
	if r.Object != nil {
		if err := adoptNamespace(r); err != nil {
			return nil, err
		}
	}
	if r.Verb == sim.VerbCreate && r.Subresource == "" {
		return s.create(r)
	}
	view, err := viewOf(r)
	if err != nil {
		return nil, err
	}
	if r.Name == "" {
		return nil, apierrors.NewBadRequest("resource name may not be empty")
	}
	if err := cmp.Or(s.CheckVersion(r.ResourceVersion), checkBody(r)); err != nil {
		return nil, err
	}
	old := s.Get(r.Key())
	if old == nil && r.Verb == sim.VerbUpdate && r.Subresource == "" && rulesOf(r.Kind).createsOnUpdate {
		if uid := r.Object.GetUID(); uid != "" {
			return nil, uidConflict(r, uid, r.Kind.New())
		}
		return s.create(r)
	}
	if old == nil {
		return nil, apierrors.NewNotFound(r.Kind.GroupResource(), r.Name)
	}
	switch r.Verb {
	case sim.VerbGet:
		return view.read(old), nil
	case sim.VerbDelete:
		return s.delete(r, old)
	case sim.VerbPatch:
		if r.Object, err = patched(r, view.read(old)); err != nil {
			return nil, err
		}
	}
	updated, err := s.update(r, view, old)
	if err != nil {
		return nil, err
	}
	return view.read(updated), nil
}

func adoptNamespace(r sim.Request) error {
	if own := r.Object.GetNamespace(); r.Kind.Namespaced && own != "" && own != r.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	r.Object.SetNamespace(r.Namespace)
	return nil
}

func (s *Server) commit(c sim.Change) {
	s.addresses.move(s.Get(sim.KeyOf(c.Object())), c.New)
	s.Commit(c)
}
