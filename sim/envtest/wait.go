package envtest

import (
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// now returns the wall clock's time, also in a bubble.
func (r *remote) now() (t time.Time) {
	r.errands.Run(func() { t = time.Now() })
	return t
}

// await waits for a request to the server, and answers the server's calls to webhooks meanwhile.
// Those may make requests of their own, so send must touch nothing that they do.
func (r *remote) await(send func()) {
	if r.webhooks == nil {
		send()
		return
	}
	var done chan struct{}
	r.errands.Run(func() {
		done = make(chan struct{})
		go func() {
			defer close(done)
			send()
		}()
	})
	for {
		var call *webhookCall
		r.errands.Run(func() {
			select {
			case <-done:
			case call = <-r.webhooks.calls:
			}
		})
		if call == nil {
			return
		}
		r.serve(call)
	}
}

// receive waits for an event, or for a call to a webhook: an event may need one, to be converted.
func (r *remote) receive(limit time.Duration, stop <-chan struct{}) (event *watch.Event, call *webhookCall) {
	r.errands.Run(func() {
		select {
		case next := <-r.events:
			event = &next
			return
		default:
		}
		if limit <= 0 {
			return
		}
		select {
		case next := <-r.events:
			event = &next
		case call = <-r.webhooks.waiting():
		case <-time.After(limit):
		case <-stop:
		}
	})
	return event, call
}

func (r *remote) serve(call *webhookCall) {
	call.answer, call.err = r.answer(call)
	r.errands.Run(func() { close(call.answered) })
}
