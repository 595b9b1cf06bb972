package broker

import (
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// send makes a request in the model's namespace. It goes past the clientset, which would copy each object several
// times, so the answer is shared and must not be changed.
func send(a *sim.Actor, r sim.Request) (sim.Response, error) {
	if r.Kind.Namespaced {
		r.Namespace = Namespace
	}
	return a.DoWithRetries(r)
}

func (b *Broker) get(a *sim.Actor, k *kind.Kind, name string) (kind.Object, error) {
	response, err := send(a, sim.Request{Verb: sim.VerbGet, Kind: k, Name: name, ResourceVersion: b.oldestAccepted()})
	return response.Object, err
}

func (b *Broker) list(a *sim.Actor, r sim.Request) (sim.Response, error) {
	r.Verb, r.ResourceVersion = sim.VerbList, b.oldestAccepted()
	return send(a, r)
}
