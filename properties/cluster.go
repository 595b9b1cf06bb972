package properties

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/hosted"
	"github.com/squall/squall/sim"
)

// Cluster is the cluster of one run, as a user sees it. It embeds a controller-runtime [client.Client], as the
// field Client. That client's requests are answered at once, and no fault strikes them.
type Cluster hosted.Cluster

var _ client.Client = (*Cluster)(nil)

// Config returns the same access, for a client of another make.
func (c *Cluster) Config() *rest.Config { return (*hosted.Cluster)(c).Config() }

// World returns the simulation itself: its time, its seeded choices, and the means to intercept requests.
func (c *Cluster) World() *sim.World { return (*hosted.Cluster)(c).World() }
