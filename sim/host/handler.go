package host

import (
	"io"
	"maps"
	"net/http"
	"sync"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
)

// Handler serves the Kubernetes HTTP API of a world that nothing else is running. Each request is
// answered at once, in the name of by; no time passes in the world, and no fault strikes.
func Handler(w *sim.World, by sim.Identity) http.Handler {
	return &handler{door: door.New(w), by: by}
}

type handler struct {
	door *door.Door
	by   sim.Identity
	// turn keeps the world to one request at a time.
	turn sync.Mutex
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x, err := door.NewExchange(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if !h.door.Discover(x) {
		var stop func()
		h.inTurn(func() { stop = h.door.ServeAtOnce(x, h.by) })
		defer h.inTurn(stop)
	}
	if response, err := x.Response(); err == nil {
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.StatusCode)
		out := flushing{w}
		// Either end may hang up, and the other has then nobody to tell.
		_, _ = out.Write(nil)
		_, _ = io.Copy(out, response.Body)
	}
}

func (h *handler) inTurn(f func()) {
	h.turn.Lock()
	defer h.turn.Unlock()
	f()
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	if err == nil {
		err = http.NewResponseController(f.ResponseWriter).Flush()
	}
	return n, err
}
