package properties

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/sim"
)

// Cluster is the cluster of one run, as a user sees it. Its client's requests are answered at once, and no fault strikes them.
type Cluster struct {
	client.Client
	config  *rest.Config
	world   *sim.World
	subject *prepared
	ledger  *ledger
	// acting is whom the client's writes are put down to.
	acting sim.Identity
}

// Config returns the same access, for a client of another make.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// World returns the simulation itself: its time, its seeded choices, and the means to intercept requests.
func (c *Cluster) World() *sim.World { return c.world }

func (c *Cluster) actingAs(who sim.Identity, act func() error) error {
	before := c.acting
	defer func() { c.acting = before }()
	c.acting = who
	return act()
}
