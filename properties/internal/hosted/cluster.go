package hosted

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

// Cluster is a user's access to the cluster of one run.
type Cluster struct {
	client.Client
	config  *rest.Config
	world   *sim.World
	subject *Subject
	ledger  *ledger
	pods    *host.Pods
	// acting is whom the client's writes are put down to.
	acting sim.Identity
}

// Config returns the same access as a rest.Config.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// World returns the simulation.
func (c *Cluster) World() *sim.World { return c.world }

func (c *Cluster) actingAs(who sim.Identity, act func() error) error {
	before := c.acting
	defer func() { c.acting = before }()
	c.acting = who
	return act()
}
