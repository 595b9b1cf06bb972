package sim

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"

	"github.com/squall/squall/sim/kind"
)

// Client returns the actor's own clientset. Each call through it is an [Actor.Do].
//
// A malformed selector panics inside client-go's fake, before the request can be refused.
//
// An actor cannot block on a channel. A watch opened through the clientset wakes the actor instead,
// and each call of its ResultChan makes one waiting event available.
func (a *Actor) Client() kubernetes.Interface {
	if a.client != nil {
		a.client.ClearActions() // The fake keeps a copy of every action.
		return a.client
	}
	// The fake holds its lock while a reactor sleeps, so actors cannot share one.
	client := &fake.Clientset{}
	client.AddReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		result, err := a.react(action)
		return true, result, err
	})
	client.AddWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		result, err := a.reactToWatch(action)
		return true, result, err
	})
	a.client = client
	return client
}

func (a *Actor) react(action clienttesting.Action) (runtime.Object, error) {
	r, err := requestFor(action)
	if err != nil {
		return nil, err
	}
	response, err := a.DoWithRetries(r)
	switch {
	case err != nil:
		return nil, err
	case r.Verb == VerbList:
		return listOf(r.Kind, response)
	case response.Object == nil || r.Verb == VerbDelete: // The clientset drops a deletion's answer.
		return nil, nil
	}
	return response.Object.DeepCopyObject(), nil
}

func requestFor(action clienttesting.Action) (Request, error) {
	r := Request{
		Verb:        Verb(action.GetVerb()),
		Kind:        kind.ForResource(action.GetResource()),
		Namespace:   action.GetNamespace(),
		Subresource: action.GetSubresource(),
	}
	if r.Kind == nil {
		return r, NotImplemented("the resource " + action.GetResource().GroupResource().String())
	}
	switch action := action.(type) {
	case clienttesting.GetActionImpl:
		r.Name, r.ResourceVersion = action.Name, action.GetOptions.ResourceVersion
	case clienttesting.ListActionImpl:
		// A server may ignore a limit. This one does, and so has given out no token.
		if action.ListOptions.Continue != "" {
			return r, apierrors.NewBadRequest("continue key is not valid")
		}
		r.Labels, r.Fields = action.ListRestrictions.Labels, action.ListRestrictions.Fields
		r.ResourceVersion = action.ListOptions.ResourceVersion
	case clienttesting.WatchActionImpl:
		r.Labels, r.Fields = action.WatchRestrictions.Labels, action.WatchRestrictions.Fields
		r.ResourceVersion = action.WatchRestrictions.ResourceVersion
	case clienttesting.CreateActionImpl:
		return withBody(r, action.Object, action.CreateOptions.DryRun)
	case clienttesting.UpdateActionImpl:
		return withBody(r, action.Object, action.UpdateOptions.DryRun)
	case clienttesting.PatchActionImpl:
		r.Name, r.PatchType, r.Patch = action.Name, action.PatchType, action.Patch
		options := action.PatchOptions
		r.DryRun, r.Manager, r.Force = len(options.DryRun) > 0, options.FieldManager, options.Force != nil && *options.Force
	case clienttesting.DeleteActionImpl:
		r.Name, r.Delete, r.DryRun = action.Name, action.DeleteOptions, len(action.DeleteOptions.DryRun) > 0
	default:
		return r, NotImplemented("the verb " + action.GetVerb())
	}
	return r, nil
}

// withBody takes the object as it is: the fake has copied it already.
func withBody(r Request, body runtime.Object, dryRun []string) (Request, error) {
	object, ok := body.(kind.Object)
	if !ok {
		return r, apierrors.NewBadRequest(fmt.Sprintf("%T is not an object", body))
	}
	r.Object, r.Name, r.DryRun = object, object.GetName(), len(dryRun) > 0
	return r, nil
}

func listOf(k *kind.Kind, response Response) (runtime.Object, error) {
	list, err := scheme.Scheme.New(k.GroupVersion().WithKind(k.Kind + "List"))
	if err != nil {
		return nil, err
	}
	items := make([]runtime.Object, len(response.Items))
	for i, item := range response.Items {
		items[i] = item.DeepCopyObject()
	}
	list.(metav1.ListInterface).SetResourceVersion(response.ResourceVersion)
	return list, meta.SetList(list, items)
}

func (a *Actor) reactToWatch(action clienttesting.Action) (watch.Interface, error) {
	r, err := requestFor(action)
	if err != nil {
		return nil, err
	}
	stream := &channelWatch{next: make(chan watch.Event, 1)}
	stream.Watch, err = a.Watch(r, func(c Change) {
		stream.waiting = append(stream.waiting, c)
		a.Wake()
	})
	if err != nil {
		return nil, err
	}
	return stream, nil
}

type channelWatch struct {
	*Watch
	waiting []Change
	next    chan watch.Event
	closed  bool
}

func (w *channelWatch) ResultChan() <-chan watch.Event {
	switch {
	case len(w.next) > 0 || w.closed:
	case len(w.waiting) > 0:
		c := w.waiting[0]
		w.waiting = w.waiting[1:]
		w.next <- watch.Event{Type: c.Op.EventType(), Object: c.Object().DeepCopyObject()}
	case w.Err() != nil:
		status := apierrors.NewInternalError(w.Err())
		errors.As(w.Err(), &status)
		w.next <- watch.Event{Type: watch.Error, Object: &status.ErrStatus}
		close(w.next)
		w.closed = true
	}
	return w.next
}
