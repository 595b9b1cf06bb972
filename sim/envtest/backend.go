package envtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/kind"
)

var errNoEvent = errors.New("its watch event never came")

// backend is one world's use of a real server. Every request goes to the server. What its watches
// bring back is kept in a mirror, in the world's own terms, which serves the world's watches.
type backend struct {
	*store.Store
	translation
	remote  *remote
	release func()
	// rootCA is set on a server of the user's own.
	rootCA string
	// sending is the request that the server is working on.
	sending sim.Request
	// components is nil unless the real controllers run.
	components *processes
	// activeAt and activeWhen are the world's time and the real time of the last change.
	activeAt   time.Duration
	activeWhen time.Time
	// heldUntil is the real time until which virtual time stands still, for a real controller to act.
	heldUntil time.Time
}

func newBackend(r *remote, release func()) *backend {
	return &backend{Store: store.New(), translation: newTranslation(), remote: r, release: sync.OnceFunc(release)}
}

func (b *backend) attach(o sim.Options) (*sim.World, error) {
	b.world = sim.New(o)
	if b.components != nil {
		b.timers, b.schedules = startTimers(b), &schedules{started: map[types.UID]time.Time{}}
	}
	for _, existing := range b.remote.objects.List(nil) {
		b.mirror(sim.Change{Op: sim.Added, Kind: kind.Of(existing), New: existing}, false)
	}
	if err := b.world.Attach(b); err != nil {
		b.Release()
		return nil, err
	}
	return b.world, nil
}

func (b *backend) RunsControllers() bool { return b.components != nil }

// RootCA is what the controllers publish in each namespace, unless it is empty.
func (b *backend) RootCA() string { return b.rootCA }

func (b *backend) Release() { b.release() }

func (b *backend) mirror(c sim.Change, solicited bool) {
	sent, before := c.Object(), b.Get(sim.KeyOf(c.Object()))
	o := b.inward(sent, before, true)
	// The world sees managed fields only after an apply, so a change of those alone may be none.
	if c.Op == sim.Modified {
		if o.SetResourceVersion(before.GetResourceVersion()); kind.Same(o.(kind.Message), before.(kind.Message)) {
			b.pair(before.GetResourceVersion(), sent.GetResourceVersion())
			return
		}
	}
	if c.Old, c.New, c.Unsolicited = before, o, !solicited; c.Op == sim.Deleted {
		c.Old, c.New = o, nil
	}
	if c.IsProgress() {
		b.activeAt, b.activeWhen = b.world.Now(), time.Now()
	}
	b.pair(strconv.Itoa(len(b.realVersions)+1), sent.GetResourceVersion())
	b.Commit(c)
}

func (b *backend) unsolicited(c sim.Change) { b.mirror(c, false) }

// Do implements sim.Backend.
func (b *backend) Do(r sim.Request) (sim.Response, error) {
	if err := b.CheckVersion(r.ResourceVersion); err != nil {
		return sim.Response{}, err
	}
	// With other writers about, only the mirror's own list fits the watch that follows it.
	if r.Verb == sim.VerbList && !b.alone {
		return b.List(r)
	}
	if broken := b.broken(); broken != nil {
		b.world.Halt(broken)
		return sim.Response{}, broken
	}
	if o := r.Object; r.Verb == sim.VerbCreate && o.GetName() == "" && o.GetGenerateName() != "" {
		r.Name = b.GenerateName(b.world, r)
		o.SetName(r.Name)
	}
	response, err := b.send(r)
	if b.mayCharge(r) {
		err = cmp.Or(b.catchUpWithQuotas(r), err)
	}
	if err == nil && r.Verb != sim.VerbList && !r.DryRun {
		err = b.catchUp(r, response.Object)
	}
	if err != nil {
		// The server's refusals are part of the run. Anything else is the end of it.
		if status := apierrors.APIStatus(nil); !errors.As(err, &status) {
			b.world.Halt(fmt.Errorf("%s: %w", r, err))
		}
		return sim.Response{}, err
	}
	if r.Verb == sim.VerbList {
		mirrored, _ := b.List(sim.Request{Kind: r.Kind})
		response.ResourceVersion = mirrored.ResourceVersion
		for i, o := range response.Items {
			response.Items[i] = b.inward(o, b.Get(sim.KeyOf(o)), false)
		}
	} else if response.Object != nil {
		// The mirror never sees a definition as it was created, but only once it is established.
		if established := b.Get(r.Key()); r.Kind == kind.Definition && r.Verb == sim.VerbCreate && established != nil {
			b.ownVersions[response.Object.GetResourceVersion()] = established.GetResourceVersion()
		}
		response.Object = b.inward(response.Object, b.Get(r.Key()), false)
	}
	err = b.prime(r)
	if err != nil {
		b.world.Halt(fmt.Errorf("after %s: %w", r, err))
	}
	return response, err
}

func (b *backend) send(r sim.Request) (sim.Response, error) {
	outer := b.sending // A webhook may make requests of its own.
	defer func() { b.sending = outer }()
	b.sending = r
	r, err := b.redirectPatch(r)
	if err == nil {
		err = b.checkAddresses(r)
	}
	if err != nil {
		return sim.Response{}, err
	}
	return b.remote.do(b.outward(r, b.remote.objects.Get(r.Key())))
}

// catchUp takes in events until the mirror has seen what a request did, or saw.
func (b *backend) catchUp(r sim.Request, answer kind.Object) error {
	before := b.remote.objects.Get(r.Key())
	// An answer shows the new version, except where the request may have ended the object.
	mayHaveEnded := r.Verb.Writes() && (answer == nil || r.Verb == sim.VerbDelete || answer.GetDeletionTimestamp() != nil)
	if mayHaveEnded {
		now, err := b.remote.do(sim.Request{Verb: sim.VerbGet, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		answer = now.Object
	}
	isOwn := func(c sim.Change) bool {
		switch {
		case !r.Verb.Writes() || sim.KeyOf(c.Object()) != r.Key():
			return false
		case mayHaveEnded:
			return b.alone || c.Op == sim.Deleted || (r.Verb == sim.VerbDelete) == c.BeginsDeletion()
		}
		return c.Object().GetResourceVersion() == answer.GetResourceVersion()
	}
	caughtUp := func() bool {
		current := b.remote.objects.Get(r.Key())
		if r.Kind == kind.Definition && answer != nil && !b.definitionAtRest(current, answer) {
			return false
		}
		if answer != nil {
			return b.remote.versions[r.Kind] >= number(answer.GetResourceVersion())
		}
		return before == nil || current == nil || current.GetUID() != before.GetUID()
	}
	// A definition is at rest only after the events of its objects.
	if r.Verb.Writes() && r.Kind != kind.Definition {
		b.remote.written = r.Kind
		defer func() { b.remote.written = nil }()
	}
	if !b.remote.pumpUntil(requestTimeout, func(c sim.Change) { b.mirror(c, isOwn(c)) }, caughtUp) {
		return errNoEvent
	}
	return nil
}

// definitionAtRest reports whether the server's own controllers have done what follows from a write of a definition.
func (b *backend) definitionAtRest(current, answer kind.Object) bool {
	if current == nil || answer.GetDeletionTimestamp() == nil {
		return (current == nil) == (answer.GetDeletionTimestamp() != nil)
	}
	d := current.(*apiextensionsv1.CustomResourceDefinition)
	left := b.remote.objects.List(kind.Defined(d))
	if len(left) == 0 {
		return d.DeletionTimestamp != nil && !slices.Contains(d.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	return !slices.ContainsFunc(left, func(o kind.Object) bool { return !kind.Terminating(o) || len(o.GetFinalizers()) == 0 })
}

// broken returns why the servers can no longer be relied on. Their silence would otherwise look like a violation.
func (b *backend) broken() error { return cmp.Or(b.remote.err, b.components.failure()) }
