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

// ChangesFromCRD returns steps that edit the custom resources of [Subject.Objects], with values from their schema and
// from each other. They are written as "set KIND/NAME PATH VALUE" and "unset KIND/NAME PATH". A field whose meaning
// is unknown is left alone, and the result says so.
func ChangesFromCRD(options ...FieldOption) Step {
	var all []hosted.FieldOption
	for _, o := range options {
		all = append(all, o.option)
	}
	return Step{hosted.ChangesFromCRD(all...)}
}

// FieldOption is an option of [ChangesFromCRD]: see [LeaveOut] and [Values].
type FieldOption struct{ option hosted.FieldOption }

// LeaveOut keeps [ChangesFromCRD] from some fields and all in them, such as ".spec.backup" or ".spec.pools[*].size".
func LeaveOut(paths ...string) FieldOption { return FieldOption{hosted.LeaveOut(paths...)} }

// Values gives [ChangesFromCRD] the values of one field, in place of its own. A nil removes the field. Shrinking
// prefers the earlier values.
func Values[V any](path string, values ...V) FieldOption {
	return FieldOption{hosted.Values(path, values...)}
}
