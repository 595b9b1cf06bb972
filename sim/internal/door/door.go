// Package door serves the Kubernetes HTTP API on top of a world's backend, whichever that is.
package door

import (
	"net/http"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// Door is the HTTP API of one world.
type Door struct {
	world       *sim.World
	definitions *crd.Registry
	// served is read by clients' own goroutines.
	served atomic.Pointer[catalogue]
}

// New returns the door of a world that has a backend.
func New(w *sim.World) *Door {
	d := &Door{world: w, definitions: crd.NewRegistry(w)}
	survey := func(sim.Change) { d.served.Store(newCatalogue(w.Objects())) }
	survey(sim.Change{})
	w.Objects().Subscribe(kind.Definition, survey)
	return d
}

// Serve answers as an actor: each call takes time, and faults can strike it. A watch keeps the actor until it ends.
func (d *Door) Serve(x *Exchange, a *sim.Actor) {
	(&call{Door: d, Exchange: x, actor: a, by: a.Identity()}).serve()
	x.End(nil)
}

// ServeAtOnce answers with no time passing, and past every fault. A watch goes on until stop is called.
func (d *Door) ServeAtOnce(x *Exchange, by sim.Identity) (stop func()) {
	return (&call{Door: d, Exchange: x, by: by}).serveAtOnce()
}

// ServeFromView is [Door.ServeAtOnce] with reads answered from the world's own view. So an observer of the trace may read too.
func (d *Door) ServeFromView(x *Exchange, by sim.Identity) {
	(&call{Door: d, Exchange: x, by: by, fromView: true}).serveAtOnce()
}

func (c *call) serveAtOnce() (stop func()) {
	if c.serve(); c.stop != nil {
		return c.stop
	}
	c.End(nil)
	return func() {}
}

// call is one request on its way through the door.
type call struct {
	*Door
	*Exchange
	// actor is nil for a call that is served at once.
	actor    *sim.Actor
	by       sim.Identity
	stop     func()
	fromView bool

	target
	format format
	// unacceptable is why the client cannot be answered in a format that it takes.
	unacceptable error
}

func (c *call) do(r sim.Request) (sim.Response, error) {
	if c.actor != nil {
		return c.actor.Do(r)
	}
	if c.fromView && !r.Verb.Writes() && r.Subresource == "" {
		if err := r.CheckFields(); err != nil {
			return sim.Response{}, err
		}
		return c.world.ReadAt(c.world.VersionBefore(0), r)
	}
	return c.world.Do(c.by, r)
}

func (c *call) serve() {
	if c.runTask() {
		return
	}
	if err := c.dispatch(); err != nil {
		c.refuse(err)
	}
}

func (c *call) dispatch() (err error) {
	if c.target, err = c.served.Load().route(c.url.Path); err != nil {
		return err
	}
	// The real server looks first at a patch's type, and at the options of a custom kind's list.
	later := c.method == http.MethodPatch || (c.method == http.MethodGet && c.name == "" && c.kind.IsCustom())
	if c.format, c.unacceptable = negotiate(c.header.Get("Accept"), c.kind.IsCustom()); c.unacceptable != nil && !later {
		return c.unacceptable
	}
	r := sim.Request{Kind: c.kind, Namespace: c.namespace, Name: c.name, Subresource: c.subresource}
	if c.kind.IsCustom() {
		r.APIVersion = c.version.String()
	}
	query := c.url.Query()
	switch isWatch := query.Get("watch") == "true" || query.Get("watch") == "1"; {
	case c.method == http.MethodGet && c.name == "" && isWatch:
		return c.watch(r)
	case c.method == http.MethodGet && c.name == "":
		return c.list(r)
	case c.method == http.MethodGet:
		r.Verb, r.ResourceVersion = sim.VerbGet, query.Get("resourceVersion")
	case c.kind.Namespaced && c.namespace == "", c.method == http.MethodPost && c.name != "" && c.subresource == "":
		return apierrors.NewMethodNotSupported(c.kind.GroupResource(), c.method)
	default:
		if r, err = c.readWrite(r); err != nil {
			return err
		}
	}
	if r.Verb == sim.VerbDelete && c.name == "" {
		return c.deleteCollection(r)
	}
	response, err := c.do(r)
	if err != nil {
		return err
	}
	return c.answer(r, response)
}

func (c *call) answer(r sim.Request, response sim.Response) error {
	code := http.StatusOK
	if response.Created {
		code = http.StatusCreated
	}
	if response.Object == nil || (r.Verb == sim.VerbDelete && !answersWithObject(r.Kind) && c.isGone(r, response.Object)) {
		status := metav1.Status{Status: metav1.StatusSuccess}
		if r.Verb == sim.VerbDelete {
			status.Details = &metav1.StatusDetails{Name: r.Name, Group: r.Kind.Group, Kind: r.Kind.Resource}
		} else {
			status.Code = int32(code)
		}
		if response.Object != nil {
			status.Details.UID = response.Object.GetUID()
		}
		c.Send(code, c.format.mediaType(), c.format.status(status))
		return nil
	}
	data, err := c.encode(response.Object)
	if err == nil {
		c.Send(code, c.format.mediaType(), data)
	}
	return err
}

// answersWithObject reports whether a deletion is answered with the object even when that is gone.
func answersWithObject(k *kind.Kind) bool {
	return k == kind.Pod || k == kind.Service || k == kind.Claim || k == kind.Volume || k == kind.ServiceAccount || k == kind.StorageClass || k == kind.Namespace
}

func (c *call) isGone(r sim.Request, o kind.Object) bool {
	if r.DryRun {
		return len(o.GetFinalizers()) == 0
	}
	return c.world.Objects().Get(r.Key()) == nil
}

// present returns a stored object in the version that the client asked for.
func (c *call) present(o kind.Object) (kind.Object, error) {
	if kind.Of(o) != c.kind {
		return o, nil
	}
	if c.version == newEvents {
		return asNewEvent(o)
	}
	if !c.kind.IsCustom() {
		return o, nil
	}
	definition, err := c.definitions.Of(c.kind)
	if err != nil {
		return o, nil // The last changes of a kind may arrive after its definition has gone.
	}
	version, err := definition.Version(c.version.String())
	if err != nil {
		return nil, err
	}
	return definition.Read(o, version)
}

func (c *call) encode(o kind.Object) ([]byte, error) {
	o, err := c.present(o)
	if err != nil {
		return nil, err
	}
	name, _ := c.bodyOf()
	return c.format.object(o, name)
}
