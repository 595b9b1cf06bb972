package hosted

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Promise is an invariant of the user's own.
type Promise struct {
	name, text string
	// applies says which events check is called for.
	applies func(c *Cluster, e sim.Event) bool
	check   func(c *Cluster, e sim.Event) (involves []string, broken error)
}

// Always returns a promise that is checked at each change of an object of type T.
func Always[T client.Object](name, text string, check func(c *Cluster, before, after T) error) Promise {
	applies := func(c *Cluster, e sim.Event) bool {
		change, ok := e.Fact.(sim.Change)
		if ok {
			_, ok = c.subject.empty(change.Object()).(T)
		}
		return ok
	}
	return Promise{name, text, applies, func(c *Cluster, e sim.Event) ([]string, error) {
		typed := func(o kind.Object) (t T) {
			if o != nil {
				t = c.subject.typed(o).(T)
			}
			return t
		}
		change := e.Fact.(sim.Change)
		return judge.Names(change.Object()), check(c, typed(change.Old), typed(change.New))
	}}
}

// WhenSettled returns a promise that is checked each time that the world has settled.
func WhenSettled(name, text string, check func(*Cluster) error) Promise {
	applies := func(_ *Cluster, e sim.Event) bool {
		settled, ok := e.Fact.(judge.Settled)
		return ok && settled.Restless == ""
	}
	return Promise{name, text, applies, func(c *Cluster, _ sim.Event) ([]string, error) {
		return c.ledger.names(), check(c)
	}}
}

func (p Promise) invariant(c *Cluster) judge.Invariant {
	watch := func(_ *judge.History, check *judge.Check) func(sim.Event) {
		return func(e sim.Event) {
			if !p.applies(c, e) {
				return
			}
			involves, err := p.check(c, e)
			if err != nil {
				var in judge.ID
				if change, ok := e.Fact.(sim.Change); ok {
					in.Namespace = change.Object().GetNamespace()
				}
				check.BreachOf("broken", in, involves, "%v", err)
			} else {
				check.Held()
			}
		}
	}
	return judge.Invariant{Name: p.name, Promise: p.text, Watch: watch}
}
