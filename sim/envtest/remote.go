package envtest

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/errand"
	"github.com/squall/squall/sim/kind"
)

const requestTimeout = 30 * time.Second

// remote is a connection to a real server, with a watch of every kind. Its objects are as the server has them.
type remote struct {
	client *rest.RESTClient
	hidden func(kind.Object) bool
	// objects follows the events that have been pumped.
	objects *sim.Cache
	// versions holds the resource version of the last such event, by kind.
	versions map[*kind.Kind]uint64
	// custom holds the custom kinds that are followed.
	custom map[*kind.Kind]followed
	// soleWriter says that nobody else writes. Each write's event is then awaited, so none can overtake another.
	soleWriter bool
	// written is the kind of a write whose event is being awaited, or nil.
	written *kind.Kind
	// held holds the events that have come, but wait for their turn. met holds the UIDs that none need wait for.
	held []watch.Event
	met  map[types.UID]bool
	// err is why the server can no longer be followed.
	err error

	// errands is nil unless the world is in a bubble. All that waits, or starts a goroutine, goes through it.
	errands *errand.Runner
	// webhooks is nil until a world has needed it. answer is what its calls are given to.
	webhooks *webhookServer
	answer   func(*webhookCall) ([]byte, error)

	ctx      context.Context
	cancel   func()
	events   chan watch.Event
	watchers sync.WaitGroup
}

// followed is the watch of a custom kind.
type followed struct {
	apiVersion string
	ctx        context.Context
	stop       func()
}

func connect(config *rest.Config, hidden func(kind.Object) bool) (*remote, error) {
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	r := &remote{
		client: client, hidden: hidden, objects: sim.NewCache(), versions: map[*kind.Kind]uint64{}, custom: map[*kind.Kind]followed{},
		met: map[types.UID]bool{}, events: make(chan watch.Event, 1<<14),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	for _, k := range kind.All() {
		// An older server lacks the newer kinds.
		if err := r.follow(r.ctx, k, nil); err != nil && !apierrors.IsNotFound(err) {
			r.close()
			return nil, fmt.Errorf("watching %s: %w", k.Resource, err)
		}
	}
	return r, nil
}

func (r *remote) close() {
	r.cancel()
	r.watchers.Wait()
}

// follow takes in the objects of a kind, and has their later events come to the pump.
func (r *remote) follow(ctx context.Context, k *kind.Kind, seen func(sim.Change)) error {
	request := sim.Request{Verb: sim.VerbList, Kind: k, APIVersion: r.custom[k].apiVersion}
	list, err := r.do(request)
	if err != nil {
		return err
	}
	r.takeList(k, list.Items, seen)
	r.versions[k] = number(list.ResourceVersion)
	r.errands.Run(func() { err = r.startWatch(ctx, request, list.ResourceVersion) })
	return err
}

func (r *remote) startWatch(ctx context.Context, request sim.Request, after string) error {
	stream, err := watchtools.NewRetryWatcherWithContext(ctx, after, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return r.watch(ctx, request, options.ResourceVersion)
		},
	})
	if err != nil {
		return err
	}
	r.watchers.Go(func() {
		for event := range stream.ResultChan() {
			select {
			case r.events <- event:
			case <-ctx.Done():
			}
		}
		if ctx.Err() == nil {
			select {
			case r.events <- watch.Event{Type: watchLost, Object: request.Kind.New()}:
			case <-ctx.Done():
			}
		}
	})
	return nil
}

func number(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64) // Anything else counts as the oldest.
	return n
}

// pumpUntil takes in events, and hands each to seen, until done returns true or the time is up.
func (r *remote) pumpUntil(limit time.Duration, seen func(sim.Change), done func() bool) bool {
	deadline := r.now().Add(limit)
	for !done() {
		if !r.pump(deadline.Sub(r.now()), nil, seen) {
			return false
		}
	}
	return true
}

// pump takes in one event or answers one webhook, if either comes in time and before stop is closed.
func (r *remote) pump(limit time.Duration, stop <-chan struct{}, seen func(sim.Change)) bool {
	event, call := r.next(limit, stop)
	if call != nil {
		r.serve(call)
	}
	if event == nil {
		return call != nil
	}
	if o, isObject := event.Object.(kind.Object); isObject && kind.Of(o) != nil {
		r.take(event.Type, o, seen)
	}
	return true
}

func (r *remote) take(what watch.EventType, o kind.Object, seen func(sim.Change)) {
	if what == watchLost {
		r.followAgain(kind.Of(o), seen)
		return
	}
	k, before := kind.Of(o), r.objects.Get(sim.KeyOf(o))
	r.met[o.GetUID()] = true
	if r.versions[k] = max(r.versions[k], number(o.GetResourceVersion())); r.hidden(o) || (what == watch.Deleted && before == nil) || (k.IsCustom() && r.custom[k].stop == nil) {
		return
	}
	definition, defines := o.(*apiextensionsv1.CustomResourceDefinition)
	// The steps by which the server establishes a definition come in no fixed number, so it appears only after the last.
	if defines && before == nil && !apihelpers.IsCRDConditionTrue(definition, apiextensionsv1.Established) {
		return
	}
	c := sim.Change{Op: sim.Modified, Kind: k, Old: before, New: o}
	if what == watch.Deleted {
		c.Op, c.Old, c.New = sim.Deleted, o, nil
	} else if before == nil {
		c.Op = sim.Added
	}
	if defines && c.Op == sim.Deleted {
		r.forget(kind.Defined(definition), seen)
	}
	if r.objects.Apply(c); seen != nil {
		seen(c)
	}
	if defines && c.Op == sim.Added {
		r.err = cmp.Or(r.err, r.followCustom(definition, seen))
	}
}

// followCustom watches a custom kind in the version in which it is stored, or else in the first that is served.
func (r *remote) followCustom(d *apiextensionsv1.CustomResourceDefinition, seen func(sim.Change)) error {
	version := ""
	for _, v := range d.Spec.Versions {
		if v.Served && (v.Storage || version == "") {
			version = v.Name
		}
	}
	if version == "" {
		return nil
	}
	// The watch fails when its definition goes, and would log that.
	ctx := logr.NewContext(r.ctx, logr.Discard())
	var stop func()
	r.errands.Run(func() { ctx, stop = context.WithCancel(ctx) })
	r.custom[kind.Defined(d)] = followed{apiVersion: d.Spec.Group + "/" + version, ctx: ctx, stop: stop}
	err := r.follow(ctx, kind.Defined(d), seen)
	// The server's own view of its definitions lags a little.
	for try := 1; try < 200 && apierrors.IsNotFound(err); try++ {
		r.errands.Run(func() { time.Sleep(10 * time.Millisecond) })
		err = r.follow(ctx, kind.Defined(d), seen)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("watching %s: %w", d.Name, err)
	}
	return nil
}

// forget ends the watch of a kind whose definition has gone. Its last events may have been overtaken.
func (r *remote) forget(k *kind.Kind, seen func(sim.Change)) {
	for _, o := range r.objects.List(k) {
		r.take(watch.Deleted, o, seen)
	}
	if stop := r.custom[k].stop; stop != nil {
		r.errands.Run(stop)
	}
	delete(r.custom, k)
}
