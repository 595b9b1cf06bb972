package host

import (
	"net/http"

	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
)

// Direct returns the access of a user or a test: its requests are answered at once, past every fault.
// inWorld must call its argument on the world's goroutine, with the identity to act under.
func (h *Host) Direct(inWorld func(serve func(by sim.Identity)) error) *rest.Config {
	return &rest.Config{Host: address, Transport: direct{h.door, inWorld}, QPS: -1, UserAgent: "user"}
}

type direct struct {
	door    *door.Door
	inWorld func(func(sim.Identity)) error
}

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	x, err := door.NewExchange(r)
	if err == nil && !d.door.Discover(x) {
		err = d.inWorld(func(by sim.Identity) { d.door.ServeFromView(x, by) })
	}
	if err != nil {
		return nil, err
	}
	return x.Response()
}
