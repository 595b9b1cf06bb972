package playtest

import (
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// poller is the toy as a play.Cycler. It cycles once nothing has changed for a quarter of its quiet window.
type poller struct {
	Instance
	world *sim.World
}

func (p *poller) Start(c *cluster.Cluster, j *judge.Judge) error {
	p.world = c.World()
	p.poll()
	return p.Instance.Start(c, j)
}

func (p *poller) poll() { p.world.After(time.Second, p.poll).Overlook() }

func (p *poller) Cycles(time.Duration) bool {
	return p.world.Now() >= p.world.QuietSince()+p.QuietWindow()/4
}

func (*poller) IsKnown(v judge.Violation) bool { return v.Kind == "known" }
