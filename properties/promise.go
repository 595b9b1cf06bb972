package properties

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Promise is an invariant of your own. Its function may read the cluster, but not write to it.
type Promise struct {
	name, text string
	check      func(c *Cluster, e sim.Event) (involves []string, broken error)
}

// Always returns a promise that is checked at each change of an object of type T. before is nil for a new
// object, and after for one that has gone. An error breaks the promise.
func Always[T client.Object](name, promise string, check func(c *Cluster, before, after T) error) Promise {
	return Promise{name, promise, func(c *Cluster, e sim.Event) ([]string, error) {
		change, ok := e.Fact.(sim.Change)
		if !ok {
			return nil, nil
		}
		if _, ok := c.subject.empty(change.Object()).(T); !ok {
			return nil, nil
		}
		typed := func(o kind.Object) (t T) {
			if o != nil {
				t = c.subject.typed(o).(T)
			}
			return t
		}
		return judge.Names(change.Object()), check(c, typed(change.Old), typed(change.New))
	}}
}

// WhenSettled returns a promise that is checked each time that the world has settled. An error breaks it.
func WhenSettled(name, promise string, check func(*Cluster) error) Promise {
	return Promise{name, promise, func(c *Cluster, e sim.Event) ([]string, error) {
		if settled, ok := e.Fact.(judge.Settled); !ok || settled.Restless != "" {
			return nil, nil
		}
		return c.ledger.names(), check(c)
	}}
}

func (p Promise) invariant(c *Cluster) Invariant {
	return Invariant{Name: p.name, Promise: p.text, Watch: func(_ *judge.History, report judge.Report) func(sim.Event) {
		return func(e sim.Event) {
			if involves, err := p.check(c, e); err != nil {
				report.Breach("broken", "", involves, "%v", err)
			}
		}
	}}
}
