package properties

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/hosted"
)

// Step is something that a search can do. It is saved as its name and its value, so a value must survive JSON.
type Step struct{ step hosted.Step }

// Change returns a step that edits one of [Subject.Objects] of type T, with one of the values. It is
// written as "NAME KIND/NAME VALUE". Shrinking prefers the earlier values.
func Change[T client.Object, V any](name string, edit func(o T, value V), values ...V) Step {
	return Step{hosted.Change(name, edit, values...)}
}

// Action returns a step that does anything else that a user might, with one of the values. It is written as
// "NAME VALUE". An error means that it was refused, and the run goes on.
func Action[V any](name string, do func(c *Cluster, value V) error, values ...V) Step {
	return Step{hosted.Action(name, func(c *hosted.Cluster, value V) error {
		return do((*Cluster)(c), value)
	}, values...)}
}

// Fault returns a fault of your own, written as "fault NAME VALUE". The run must end as it would have
// without it. An error means that it found nothing to strike. [Cluster.World] can delay or fail requests.
func Fault[V any](name string, strike func(c *Cluster, value V) error, values ...V) Step {
	return Step{hosted.Fault(name, func(c *hosted.Cluster, value V) error {
		return strike((*Cluster)(c), value)
	}, values...)}
}
