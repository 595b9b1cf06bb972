package store

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// historyLength is how many changes back a watch can resume.
const historyLength = 4096

// history holds the latest changes. Change number n made resource version n.
type history struct{ ring []sim.Change }

func (h *history) add(version uint64, c sim.Change) {
	if len(h.ring) < historyLength {
		h.ring = append(h.ring, c)
		return
	}
	h.ring[(version-1)%historyLength] = c
}

func (h *history) at(version uint64) sim.Change { return h.ring[(version-1)%historyLength] }

type watcher struct {
	request sim.Request
	deliver func(sim.Change)
}

func (w *watcher) offer(c sim.Change) {
	if c, seen := w.request.Narrow(c); seen {
		w.deliver(c)
	}
}

// Watch implements [sim.Backend].
func (s *Store) Watch(r sim.Request, deliver func(sim.Change)) (stop func(), err error) {
	if err := r.CheckFields(); err != nil {
		return nil, err
	}
	if err := s.CheckVersion(r.ResourceVersion); err != nil {
		return nil, err
	}
	w := &watcher{request: r, deliver: deliver}
	after, _ := parseVersion(r.ResourceVersion)
	oldest := s.version - uint64(len(s.history.ring))
	switch {
	case after == 0:
		for _, o := range s.Matching(r) {
			deliver(sim.Change{Op: sim.Added, Kind: kind.Of(o), New: o})
		}
	case after < oldest:
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", after, oldest))
	default:
		for version := after + 1; version <= s.version; version++ {
			w.offer(s.history.at(version))
		}
	}
	s.watchers[r.Kind] = append(s.watchers[r.Kind], w)
	return func() {
		// A copy, because a watch may be stopped while a change is being handed out.
		s.watchers[r.Kind] = slices.DeleteFunc(slices.Clone(s.watchers[r.Kind]), func(other *watcher) bool { return other == w })
	}, nil
}

func (s *Store) notify(c sim.Change) {
	for _, k := range [...]*kind.Kind{nil, c.Kind} {
		for _, w := range s.watchers[k] {
			w.offer(c)
		}
	}
}
