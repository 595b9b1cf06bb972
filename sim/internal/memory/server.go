// Package memory is an API server that lives in a world's memory.
//
// Stored objects are immutable and shared. What is special about a kind is in its [rules].
package memory

import (
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Server implements [sim.Backend].
type Server struct {
	world     *sim.World
	objects   map[*kind.Kind]map[sim.Key]kind.Object
	version   uint64
	history   history
	watchers  map[*kind.Kind][]*watcher
	addresses addresses
}

// New returns an empty server that takes its time and its seeded choices from w.
func New(w *sim.World) *Server {
	return &Server{
		world:     w,
		objects:   map[*kind.Kind]map[sim.Key]kind.Object{},
		watchers:  map[*kind.Kind][]*watcher{},
		addresses: addresses{taken: map[string]bool{}},
	}
}

// Do implements [sim.Backend].
func (s *Server) Do(r sim.Request) (sim.Response, error) {
	if !r.Kind.Namespaced {
		r.Namespace = ""
	}
	if r.Verb == sim.VerbList {
		return s.list(r)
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
	if err := s.checkVersion(r.ResourceVersion); err != nil {
		return nil, err
	}
	old := s.objects[r.Kind][keyOf(r)]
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

func keyOf(r sim.Request) sim.Key { return sim.Key{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name} }

func adoptNamespace(r sim.Request) error {
	if own := r.Object.GetNamespace(); r.Kind.Namespaced && own != "" && own != r.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	r.Object.SetNamespace(r.Namespace)
	return nil
}

// checkVersion refuses a read that asks for a state that this server has not reached.
func (s *Server) checkVersion(oldest string) error {
	version, err := parseVersion(oldest)
	if err == nil && version > s.version {
		return sim.VersionTooLarge(version, s.version)
	}
	return err
}

func parseVersion(text string) (uint64, error) {
	if text == "" {
		return 0, nil
	}
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", text))
	}
	return version, nil
}

// commit stores a change and tells the watchers. The changed object must not be shared yet.
func (s *Server) commit(c sim.Change) {
	s.version++
	c.Object().SetResourceVersion(strconv.FormatUint(s.version, 10))
	key := sim.KeyOf(c.Object())
	if s.objects[c.Kind] == nil {
		s.objects[c.Kind] = map[sim.Key]kind.Object{}
	}
	s.addresses.move(s.objects[c.Kind][key], c.New)
	if c.New == nil {
		delete(s.objects[c.Kind], key)
	} else {
		s.objects[c.Kind][key] = c.New
	}
	s.history.add(s.version, c)
	s.notify(c)
}
