// Package store holds objects under resource versions that count from 1, and serves lists and watches of them.
package store

import (
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Store applies no rules: it keeps what it is given.
type Store struct {
	objects  map[*kind.Kind]map[sim.Key]kind.Object
	version  uint64
	history  history
	watchers map[*kind.Kind][]*watcher
}

// New returns an empty store.
func New() *Store {
	return &Store{objects: map[*kind.Kind]map[sim.Key]kind.Object{}, watchers: map[*kind.Kind][]*watcher{}}
}

// Get returns an object, or nil.
func (s *Store) Get(key sim.Key) kind.Object { return s.objects[key.Kind][key] }

// Commit gives a change the next version, and tells the watchers. The changed object must not be shared yet.
func (s *Store) Commit(c sim.Change) {
	s.version++
	c.Object().SetResourceVersion(strconv.FormatUint(s.version, 10))
	key := sim.KeyOf(c.Object())
	if s.objects[c.Kind] == nil {
		s.objects[c.Kind] = map[sim.Key]kind.Object{}
	}
	if c.New == nil {
		delete(s.objects[c.Kind], key)
	} else {
		s.objects[c.Kind][key] = c.New
	}
	s.history.add(s.version, c)
	s.notify(c)
}

// CheckVersion refuses a read that asks for a state that the store has not reached.
func (s *Store) CheckVersion(oldest string) error {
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

// Restore puts in an object of another store, under the version that it has there. No watch can then resume from the past.
func (s *Store) Restore(o kind.Object) {
	key := sim.KeyOf(o)
	if s.objects[key.Kind] == nil {
		s.objects[key.Kind] = map[sim.Key]kind.Object{}
	}
	version, _ := parseVersion(o.GetResourceVersion())
	s.objects[key.Kind][key], s.version = o, max(s.version, version)
}
