// Package event records the Events of the built-in controllers, the scheduler and the kubelets.
package event

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Warn records a Warning about an object. An object has one Event for each reason, with the latest message.
// A repeat writes nothing, so that a lasting trouble costs no time.
func Warn(a *sim.Actor, about kind.Object, reason, message string) {
	record(a, about, corev1.EventTypeWarning, reason, message)
}

// Note is [Warn] for a Normal event.
func Note(a *sim.Actor, about kind.Object, reason, message string) {
	record(a, about, corev1.EventTypeNormal, reason, message)
}

func record(a *sim.Actor, about kind.Object, eventType, reason, message string) {
	w, k := a.World(), kind.Of(about)
	now := metav1.NewTime(w.Time())
	namespace := cmp.Or(about.GetNamespace(), metav1.NamespaceDefault)
	name := fmt.Sprintf("%.200s.%016x", about.GetName(), xxhash.Sum64String(string(about.GetUID())+reason))
	var r sim.Request
	switch earlier := sim.Lookup[*corev1.Event](w.Objects(), namespace, name); {
	case earlier == nil:
		component, _, _ := strings.Cut(a.Identity().Name, "/")
		r = sim.Write(sim.VerbCreate, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			InvolvedObject: corev1.ObjectReference{
				APIVersion: k.GroupVersion().String(), Kind: k.Kind,
				Namespace: about.GetNamespace(), Name: about.GetName(), UID: about.GetUID(),
			},
			Type: eventType, Reason: reason, Message: message, Source: corev1.EventSource{Component: component},
			FirstTimestamp: now, LastTimestamp: now, Count: 1,
		})
	case earlier.Message == message:
		return
	default:
		later := kind.ShallowCopy(earlier)
		later.Type, later.Message, later.LastTimestamp, later.Count = eventType, message, now, earlier.Count+1
		r = sim.Write(sim.VerbUpdate, later)
	}
	// A real recorder sends in the background, so the caller does not wait. It drops what the server refuses.
	_, _ = w.Do(a.Identity(), r)
}
