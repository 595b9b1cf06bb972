package envtest

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const requestTimeout = 30 * time.Second

// remote is a connection to a real server, with a watch of every kind. Its objects are as the server has them.
type remote struct {
	clients map[schema.GroupVersion]*rest.RESTClient
	hidden  func(kind.Object) bool
	// objects follows the events that have been pumped.
	objects *sim.Cache
	// versions holds the resource version of the last such event, by kind.
	versions map[*kind.Kind]uint64

	ctx      context.Context
	cancel   func()
	events   chan watch.Event
	watchers sync.WaitGroup
}

func connect(config *rest.Config, hidden func(kind.Object) bool) (*remote, error) {
	r := &remote{
		clients: map[schema.GroupVersion]*rest.RESTClient{}, hidden: hidden, objects: sim.NewCache(), versions: map[*kind.Kind]uint64{},
		events: make(chan watch.Event, 1<<14),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	for _, k := range kind.All() {
		if k == kind.Definition {
			continue
		}
		if err := r.follow(config, k); err != nil {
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

func (r *remote) follow(config *rest.Config, k *kind.Kind) (err error) {
	version := k.GroupVersion()
	if r.clients[version] == nil {
		config = rest.CopyConfig(config)
		config.GroupVersion, config.APIPath, config.NegotiatedSerializer = &version, "/apis", scheme.Codecs.WithoutConversion()
		config.ContentType, config.QPS, config.WarningHandler = runtime.ContentTypeProtobuf, -1, rest.NoWarnings{}
		if k.Group == "" {
			config.APIPath = "/api"
		}
		if r.clients[version], err = rest.RESTClientFor(config); err != nil {
			return err
		}
	}
	list, err := r.do(sim.Request{Verb: sim.VerbList, Kind: k})
	if err != nil {
		return err
	}
	for _, o := range list.Items {
		r.objects.Apply(sim.Change{New: o})
	}
	r.versions[k] = number(list.ResourceVersion)
	client := r.clients[version]
	stream, err := watchtools.NewRetryWatcherWithContext(r.ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			return client.Get().Resource(k.Resource).VersionedParams(&options, scheme.ParameterCodec).Watch(ctx)
		},
	})
	if err != nil {
		return err
	}
	r.watchers.Go(func() {
		for event := range stream.ResultChan() {
			select {
			case r.events <- event:
			case <-r.ctx.Done():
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
	deadline := time.Now().Add(limit)
	for !done() {
		if !r.pump(time.Until(deadline), nil, seen) {
			return false
		}
	}
	return true
}

// pump takes in one event, if one comes in time and before stop is closed.
func (r *remote) pump(limit time.Duration, stop <-chan struct{}, seen func(sim.Change)) bool {
	var event watch.Event
	select {
	case event = <-r.events:
	default:
		if limit <= 0 {
			return false
		}
		select {
		case event = <-r.events:
		case <-time.After(limit):
			return false
		case <-stop:
			return false
		}
	}
	o, isObject := event.Object.(kind.Object)
	if !isObject || kind.Of(o) == nil {
		return true
	}
	k := kind.Of(o)
	if r.versions[k] = number(o.GetResourceVersion()); r.hidden(o) {
		return true
	}
	c := sim.Change{Op: sim.Modified, Kind: k, Old: r.objects.Get(sim.KeyOf(o)), New: o}
	if event.Type == watch.Deleted {
		c.Op, c.Old, c.New = sim.Deleted, o, nil
	} else if c.Old == nil {
		c.Op = sim.Added
	}
	if r.objects.Apply(c); seen != nil {
		seen(c)
	}
	return true
}

func (r *remote) do(request sim.Request) (sim.Response, error) {
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	result, err := r.build(request).Do(ctx).Get()
	if err != nil {
		return sim.Response{}, err
	}
	list, isList := result.(metav1.ListInterface)
	if request.Verb != sim.VerbList || !isList {
		object, _ := result.(kind.Object) // A deletion and a binding may be answered with a mere status.
		return sim.Response{Object: object}, nil
	}
	response := sim.Response{ResourceVersion: list.GetResourceVersion()}
	err = meta.EachListItem(result, func(item runtime.Object) error {
		if o := item.(kind.Object); !r.hidden(o) {
			response.Items = append(response.Items, o)
		}
		return nil
	})
	return response, err
}

func (r *remote) build(request sim.Request) *rest.Request {
	client := r.clients[request.Kind.GroupVersion()]
	var call *rest.Request
	switch request.Verb {
	case sim.VerbCreate:
		call = client.Post().Body(request.Object)
	case sim.VerbUpdate:
		call = client.Put().Body(request.Object)
	case sim.VerbPatch:
		call = client.Patch(request.PatchType).Body(request.Patch)
	case sim.VerbDelete:
		if request.DryRun {
			request.Delete.DryRun = []string{metav1.DryRunAll}
		}
		call = client.Delete().Body(&request.Delete)
	default:
		call = client.Get()
	}
	call = call.NamespaceIfScoped(request.Namespace, request.Kind.Namespaced && request.Namespace != "").Resource(request.Kind.Resource)
	if request.Verb != sim.VerbList && (request.Verb != sim.VerbCreate || request.Subresource != "") {
		call = call.Name(request.Name)
	}
	if request.Subresource != "" {
		call = call.SubResource(request.Subresource)
	}
	if request.DryRun {
		call = call.Param("dryRun", metav1.DryRunAll)
	}
	if request.Labels != nil && !request.Labels.Empty() {
		call = call.Param("labelSelector", request.Labels.String())
	}
	if request.Fields != nil && !request.Fields.Empty() {
		call = call.Param("fieldSelector", request.Fields.String())
	}
	return call
}
