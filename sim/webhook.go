package sim

import "errors"

// Webhooks sends a review to the admission or conversion webhook that is served under a path, and returns its answer.
type Webhooks func(path string, review []byte) ([]byte, error)

// ServeWebhooks says what answers the in-memory API server's calls to webhooks.
func (w *World) ServeWebhooks(serve Webhooks) { w.webhooks = serve }

// ServesWebhooks reports whether [World.CallWebhook] has anything to answer with.
func (w *World) ServesWebhooks() bool {
	held := w.executing.reviews
	return w.webhooks != nil || (held != nil && len(held.answers) > 0)
}

// CallWebhook implements [Webhooks]. Containers run no code, so a webhook that nothing here serves is down.
func (w *World) CallWebhook(path string, review []byte) ([]byte, error) {
	if held := w.executing.reviews; held != nil {
		return held.call(w.askWebhook, path, review)
	}
	return w.askWebhook(path, review)
}

func (w *World) askWebhook(path string, review []byte) ([]byte, error) {
	if w.webhooks == nil {
		return nil, errors.New("connection refused")
	}
	return w.webhooks(path, review)
}
