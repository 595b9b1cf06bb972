package play

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// assumedAnnotation marks an object of a saved manifest that the user's file needs and does not hold.
const assumedAnnotation = "squall.example/assumed"

// ClusterClass is the storage class that every cluster starts with.
const ClusterClass = "standard"

// MarkAssumed marks a new object as one that is kept elsewhere. Applying its manifest makes it if it is missing,
// and deleting its manifest leaves it.
func MarkAssumed(o kind.Object) { o.SetAnnotations(map[string]string{assumedAnnotation: "true"}) }

// IsAssumed reports whether an object has the mark of [MarkAssumed].
func IsAssumed(o kind.Object) bool { return o.GetAnnotations()[assumedAnnotation] == "true" }

func (r *Run) supply(key sim.Key, assumed kind.Object) error {
	if key.Kind == kind.Node {
		return r.Cluster.KeepNodeLike(assumed.(*corev1.Node))
	}
	if r.World.Objects().Get(key) != nil {
		return nil
	}
	o := assumed.DeepCopyObject().(kind.Object)
	o.SetNamespace(key.Namespace)
	_, err := r.World.Do(User, sim.Write(sim.VerbCreate, o))
	return err
}
