package broker

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	pollInterval  = 3 * time.Second
	retryInterval = time.Minute
)

// ErrPending means that the cluster is not ready for a step yet, or has moved on since it was read.
var ErrPending = errors.New("waiting for the cluster")

// Lasting marks a failure that restarting the worker would not mend.
type Lasting struct{ error }

// Unreported marks an error that ends the worker before it has set any status.
type Unreported struct{ Err error }

func (u Unreported) Error() string { return u.Err.Error() }

// Lastingf returns a [Lasting] failure.
func Lastingf(format string, args ...any) error { return Lasting{fmt.Errorf(format, args...)} }

func isLasting(err error) bool {
	return err != nil && errors.As(err, new(Lasting))
}

func isUnreported(err error) bool {
	return err != nil && errors.As(err, new(Unreported))
}

// Each takes the steps of a pass. One that is pending or lastingly fails does not hold up the others.
func Each(steps ...func() error) error {
	var worst error
	for _, step := range steps {
		switch err := step(); {
		case err == nil:
		case isLasting(err):
			worst = err
		case errors.Is(err, ErrPending):
			worst = cmp.Or(worst, err)
		default:
			return err
		}
	}
	return worst
}

// Session is one worker's use of the broker, for one part of one application.
type Session struct {
	*Broker
	Maker
	Actor *sim.Actor

	inventory *inventory
	// ensured is the plan that the cache was last seen to hold, and ensuredAt the inventory's version then.
	ensured   Plan
	ensuredAt int
}

// Session returns a session.
func (b *Broker) Session(a *sim.Actor, app *state.Application, part state.Part) *Session {
	return &Session{
		Broker: b, Maker: b.Maker(app, part), Actor: a,
		inventory: b.inventoryOf(partID{app.Name, app.Incarnation, part}),
	}
}

// Commit runs a transaction on the application.
func (s *Session) Commit(change func()) { s.State.Commit(s.Actor, s.App, change) }

// Provision calls pass after every change, until only the part's objects are left. Then it deletes them.
// Any error of pass, but for ErrPending and a Lasting one, ends the worker. Each shows in status first.
func (s *Session) Provision(pass func() error) error {
	s.Watch(s.Actor, s.App)
	if !s.App.Holds[s.part] {
		s.Commit(func() { s.App.Holds[s.part] = s.App.Alive() })
	}
	for {
		finished := s.App.Finished()
		var err error
		if finished {
			err = s.deleteAll()
		} else {
			err = pass()
		}
		switch {
		case errors.Is(err, ErrPending):
			s.showFailure("")
			s.Actor.WaitAtMost(pollInterval)
		case isLasting(err):
			s.showFailure(err.Error())
			s.Actor.WaitAtMost(retryInterval)
		case isUnreported(err):
			return err
		case err != nil:
			s.showFailure(err.Error())
			return err
		case finished:
			s.Commit(func() { s.App.Holds[s.part] = false })
			return nil
		default:
			s.showFailure("")
			s.Actor.Wait()
		}
	}
}

func (s *Session) showFailure(cause string) {
	if s.App.Failures[s.part] == cause {
		return
	}
	if cause != "" {
		worker.Logf(s.Actor, sim.Error, s.App.Name, "%s: %s", s.App.Name, cause)
	}
	s.Commit(func() { s.App.Failures[s.part] = cause })
}

func (s *Session) owns(o kind.Object) bool {
	return o.GetAnnotations()[incarnationAnnotation] == s.App.Incarnation && PartOf(o) == s.part
}

// Cached returns one of the part's objects from the cache, or nil.
func (s *Session) Cached(k *kind.Kind, name string) kind.Object {
	key := sim.Key{Kind: k, Namespace: Namespace, Name: name}
	if o := s.inventory.objects[key]; o != nil {
		return o
	}
	if o := s.Cache.Get(key); o != nil && s.owns(o) {
		return o
	}
	return nil
}

// Read returns an object from the API server, whoever owns it, or nil if there is none.
func (s *Session) Read(k *kind.Kind, name string) (kind.Object, error) {
	o, err := s.get(s.Actor, k, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s/%s: %w", k, name, err)
	}
	return o, nil
}

// List returns the objects of a kind that have the part's labels, from the API server, whoever owns them.
func (s *Session) List(k *kind.Kind) ([]kind.Object, error) {
	list, err := s.list(s.Actor, sim.Request{Kind: k, Labels: labels.ValidatedSetSelector(s.Meta("").Labels)})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", k.Resource, err)
	}
	return list.Items, nil
}

// write makes a call that changes the cluster, unless the application has been removed meanwhile.
func (s *Session) write(verb string, r sim.Request) error {
	if s.App.Life == status.Removed {
		return ErrPending
	}
	written, err := send(s.Actor, r)
	switch {
	case err == nil:
		s.saw(written.Object.GetResourceVersion())
		return nil
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err):
		return ErrPending
	case apierrors.IsInvalid(err):
		return Lasting{err}
	}
	return fmt.Errorf("%s %s: %w", verb, r.Key(), err)
}

// Patch changes an object only if it is still as it was read.
func (s *Session) Patch(o kind.Object, how types.PatchType, patch []byte) error {
	patch, err := withPreconditions(patch, o)
	if err != nil {
		return err
	}
	return s.sendPatch(o, how, patch)
}

// Annotate is [Session.Patch] for one annotation, whose key and value are printable ASCII.
func (s *Session) Annotate(o kind.Object, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{%s,"annotations":{%q:%q}}}`, preconditions(o), key, value)
	return s.sendPatch(o, types.MergePatchType, patch)
}

func (s *Session) sendPatch(o kind.Object, how types.PatchType, patch []byte) error {
	r := sim.Request{Verb: sim.VerbPatch, Kind: kind.Of(o), Name: o.GetName(), PatchType: how, Patch: patch}
	return s.write("patching", r)
}
