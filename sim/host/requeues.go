package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// controller-runtime logs each reconcile at this level, and in these words. Nothing else shows one that reads
// only its cache, or says when the next is due.
const (
	reconcileLevel = 5
	logsBegun      = "Reconciling"
	logsDone       = "Reconcile successful"
	logsRequeue    = "Reconcile done, requeueing after "
)

// Requeue is an object that a controller of controller-runtime has not finished with.
type Requeue struct {
	// Begun is when its last reconcile began, and Due when the next is to.
	Begun, Due time.Duration
	// After is what the last reconcile asked for. It is zero during one, and while one waits to be retried.
	After time.Duration
	// Grows says that After is the longest yet, as in a back-off.
	Grows bool

	longest time.Duration
}

// reconciled names an object and its controller.
type reconciled struct {
	process *process
	name    string
}

// Requeues returns those of the running programs, in no order.
func (h *Host) Requeues() []Requeue {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	maps.DeleteFunc(h.requeues, func(key reconciled, _ Requeue) bool { return key.process.ctx.Err() != nil })
	return slices.Collect(maps.Values(h.requeues))
}

// follow adds what a logger's new values say of a reconcile.
func (s *sink) follow(pairs []any) {
	s.reconciles = false
	for i := 0; i+1 < len(pairs); i += 2 {
		switch pairs[i] {
		case "controller", "namespace", "name":
			s.about += fmt.Sprint(pairs[i+1]) + "/"
		case "reconcileID":
			s.reconciles = true
		}
	}
}

// noteReconcile leaves a reconcile that fails as one that has not ended.
func (s *sink) noteReconcile(message string) {
	p := s.process
	if p == nil {
		p = currentProcess()
	}
	if p == nil || p.host.bubble == "" {
		return
	}
	h, key := p.host, reconciled{p, s.about}
	now := time.Since(h.epoch)
	asked, requeues := strings.CutPrefix(message, logsRequeue)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch r := h.requeues[key]; {
	case message == logsBegun:
		h.requeues[key] = Requeue{Begun: now, longest: r.longest}
	case message == logsDone:
		delete(h.requeues, key)
	case requeues:
		r.After, _ = time.ParseDuration(asked) // Zero only keeps the world waiting.
		r.Due, r.Grows = now+r.After, r.After > r.longest
		// What is far shorter is no jitter, and may begin a new back-off.
		if r.Grows || r.After < r.longest/2 {
			r.longest = r.After
		}
		h.requeues[key] = r
		// The world sleeps through a reconcile that sends no request.
		h.wake()
	}
}
