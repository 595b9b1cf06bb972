// Package memory is an API server that lives in a world's memory.
//
// Stored objects are immutable and shared. What is special about a kind is in its [rules].
package memory

import (
	"cmp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/internal/ownership"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/kind"
)

// Server implements [sim.Backend].
type Server struct {
	world *sim.World
	*store.Store
	addresses   addresses
	definitions *crd.Registry
	writers     map[sim.Key]ownership.Record
	// ownRules take the place of the usual ones, for some kinds.
	ownRules map[*kind.Kind]*rules
	// spare is a request to use again. It is nil while in use, since a webhook may make requests of its own.
	spare *request
}

// New returns an empty server that takes its time and its seeded choices from w.
func New(w *sim.World) *Server {
	return &Server{
		world: w, Store: store.New(), addresses: addresses{taken: map[string]bool{}},
		definitions: crd.NewRegistry(w), writers: map[sim.Key]ownership.Record{},
	}
}

// request is a request that is being served.
type request struct {
	sim.Request
	rules *rules
	// definition and version are nil for a built-in kind.
	definition *crd.Definition
	version    *crd.Version
	// stored is the named object as the store has it, and old the same in the request's version. Both are nil if there is none.
	stored, old kind.Object
	// writers is the record to keep, if the request's object is stored.
	writers ownership.Record
}

func (r *request) applies() bool {
	return r.Verb == sim.VerbPatch && r.PatchType == types.ApplyPatchType
}

// Do implements [sim.Backend].
func (s *Server) Do(sent sim.Request) (sim.Response, error) {
	r := s.spare
	if r == nil {
		r = &request{}
	}
	s.spare, r.Request = nil, sent
	response, err := s.do(r)
	s.spare, *r = r, request{}
	return response, err
}

func (s *Server) do(r *request) (response sim.Response, err error) {
	if !r.Kind.Namespaced {
		r.Namespace = ""
	}
	if err := s.findRules(r); err != nil {
		return sim.Response{}, err
	}
	r.rules = cmp.Or(s.ownRules[r.Kind], r.rules)
	if r.Verb == sim.VerbList {
		return s.list(r)
	}
	if response.Object, err = s.serve(r); err != nil {
		return sim.Response{}, err
	}
	response.Object = asAnswered(response.Object)
	response.Created = r.old == nil || r.Verb == sim.VerbCreate
	return response, nil
}

func (s *Server) serve(r *request) (kind.Object, error) {
	view, err := viewOf(r)
	if err == nil && r.Object != nil {
		err = cmp.Or(r.adoptNamespace(), r.coerce(r.Object))
	}
	if err != nil {
		return nil, err
	}
	if r.Verb == sim.VerbCreate && r.Subresource == "" {
		return s.create(r)
	}
	if r.Name == "" {
		return nil, apierrors.NewBadRequest("resource name may not be empty")
	}
	if err := cmp.Or(s.CheckVersion(r.ResourceVersion), checkBody(r), checkPatchOptions(r), checkDeleteOptions(r), s.find(r)); err != nil {
		return nil, err
	}
	if err := s.reviewAction(r); err != nil {
		return nil, err
	}
	switch {
	case r.old == nil:
		return s.createInstead(r)
	case r.Verb == sim.VerbGet:
		return view.read(r.old), nil
	case r.Verb == sim.VerbDelete:
		return s.delete(r)
	case r.Subresource == "eviction":
		return nil, s.evict(r)
	case r.applies():
		view, err = s.apply(r, view)
	case r.Verb == sim.VerbPatch:
		err = r.patch(view.read(r.old))
	}
	if err != nil {
		return nil, err
	}
	return s.update(r, view)
}

func (s *Server) find(r *request) (err error) {
	if r.stored = s.Get(r.Key()); r.stored != nil {
		r.old, err = r.fromStorage(r.stored)
	}
	return err
}

// createInstead serves a request for an object that is not there.
func (s *Server) createInstead(r *request) (kind.Object, error) {
	if creates := r.applies() || (r.Verb == sim.VerbUpdate && r.rules.createsOnUpdate); r.Subresource != "" || !creates {
		return nil, apierrors.NewNotFound(r.Kind.GroupResource(), r.Name)
	}
	if r.applies() {
		if _, err := s.apply(r, view{}); err != nil {
			return nil, err
		}
		if err := checkBody(r); err != nil {
			return nil, err
		}
	}
	if uid := r.Object.GetUID(); uid != "" {
		return nil, uidConflict(r, uid, r.Kind.New())
	}
	return s.create(r)
}

func (r *request) adoptNamespace() error {
	if own := r.Object.GetNamespace(); r.Kind.Namespaced && own != "" && own != r.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	r.Object.SetNamespace(r.Namespace)
	return nil
}

func (s *Server) commit(c sim.Change) {
	key := sim.KeyOf(c.Object())
	if c.Kind == kind.Service {
		s.addresses.move(s.Get(key), c.New)
	}
	if s.Commit(c); c.New == nil {
		delete(s.writers, key)
	}
	if c.New == nil && c.Kind.IsCustom() {
		s.releaseDefinition(c.Kind)
	}
}
