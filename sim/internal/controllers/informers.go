package controllers

import (
	"slices"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Lag returns how long to hold back a change of a kind on its way to the controllers' caches.
type Lag func(*kind.Kind) time.Duration

// informers feed the view of the controllers that can lag. Until the first lag that view is the world's own, and
// costs nothing. From then on it is a copy, to which each kind's changes come in order, but apart from the others'.
type informers struct {
	world    *sim.World
	view     *view
	handlers []handler
	// copied is nil until the first lag.
	copied *sim.Cache
	lags   []*Lag
	held   map[*kind.Kind][]heldChange
}

type handler struct {
	kind   *kind.Kind
	handle func(sim.Change)
}

type heldChange struct {
	sim.Change
	due time.Duration
}

func newInformers(w *sim.World, current *view) *informers {
	i := &informers{world: w, view: new(*current), held: map[*kind.Kind][]heldChange{}}
	i.view.informers = i
	return i
}

// Subscribe is that of the cache, but follows a view that becomes a copy.
func (v *view) Subscribe(k *kind.Kind, handle func(sim.Change)) {
	i := v.informers
	if i == nil || i.copied != nil {
		v.Cache.Subscribe(k, handle)
		return
	}
	i.handlers = append(i.handlers, handler{k, handle})
	v.Cache.Subscribe(k, func(c sim.Change) {
		if i.copied == nil {
			handle(c)
		}
	})
}

// mayLag reports whether the view may be behind the cluster.
func (v *view) mayLag() bool { return v.informers != nil && v.informers.copied != nil }

// Lag puts the caches of the workload controllers under a lag until remove is called.
func (m *Manager) Lag(lag Lag) (remove func()) {
	i := m.informers
	if i.copied == nil {
		i.copyView()
	}
	i.lags = append(i.lags, &lag)
	return func() { i.lags = slices.DeleteFunc(i.lags, func(other *Lag) bool { return other == &lag }) }
}

// copyView changes the view in place, since a sync may be under way.
func (i *informers) copyView() {
	i.copied = sim.NewCache()
	for _, o := range i.world.Objects().List(nil) {
		i.copied.Apply(sim.Change{Op: sim.Added, Kind: kind.Of(o), New: o})
	}
	copied := newView(i.copied)
	copied.informers, copied.failureStreaks, copied.skips = i, i.view.failureStreaks, i.view.skips
	*i.view = *copied
	for _, h := range i.handlers {
		i.copied.Subscribe(h.kind, h.handle)
	}
	i.world.Objects().Subscribe(nil, i.receive)
}

func (i *informers) receive(c sim.Change) {
	var delay time.Duration
	for _, lag := range i.lags {
		delay = max(delay, (*lag)(c.Kind))
	}
	if delay == 0 && len(i.held[c.Kind]) == 0 {
		i.copied.Apply(c)
		return
	}
	due := max(i.world.Now()+delay, i.caughtUpAt(c.Kind))
	i.held[c.Kind] = append(i.held[c.Kind], heldChange{c, due})
	i.world.After(due-i.world.Now(), func() { i.deliver(c.Kind, due) })
}

// caughtUpAt returns when the view will have every change of a kind so far, or 0 if it has.
func (i *informers) caughtUpAt(k *kind.Kind) time.Duration {
	if held := i.held[k]; len(held) > 0 {
		return held[len(held)-1].due
	}
	return 0
}

func (i *informers) deliver(k *kind.Kind, until time.Duration) {
	for len(i.held[k]) > 0 && i.held[k][0].due <= until {
		next := i.held[k][0]
		i.held[k] = i.held[k][1:]
		i.copied.Apply(next.Change)
	}
}

// relist brings the view up to date, as a restart does.
func (i *informers) relist() {
	for _, k := range i.world.Objects().Kinds() {
		i.deliver(k, i.caughtUpAt(k))
	}
}
