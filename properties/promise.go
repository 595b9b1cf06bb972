package properties

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/hosted"
)

// Promise is an invariant of your own. Its function may read the cluster, but not write to it.
type Promise struct{ promise hosted.Promise }

// Always returns a promise that is checked at each change of an object of type T. before is nil for a new
// object, and after for one that has gone. An error breaks the promise.
func Always[T client.Object](name, promise string, check func(c *Cluster, before, after T) error) Promise {
	return Promise{hosted.Always(name, promise, func(c *hosted.Cluster, before, after T) error {
		return check((*Cluster)(c), before, after)
	})}
}

// WhenSettled returns a promise that is checked each time that the world has settled. An error breaks it.
func WhenSettled(name, promise string, check func(*Cluster) error) Promise {
	return Promise{hosted.WhenSettled(name, promise, func(c *hosted.Cluster) error { return check((*Cluster)(c)) })}
}
