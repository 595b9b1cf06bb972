package cluster

import (
	"net/http"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
)

// Serve answers an HTTP request that a [Program] sends to the API server. It takes time, and faults can strike it.
// A watch is answered whole, once it has ended.
func (c *Cluster) Serve(a *sim.Actor, r *http.Request) (*http.Response, error) {
	x, err := door.NewExchange(r)
	if err != nil {
		return nil, err
	}
	if c.door == nil {
		c.door = door.New(c.world)
	}
	if !c.door.Discover(x) {
		c.door.Serve(x, a)
	}
	return x.Response()
}
