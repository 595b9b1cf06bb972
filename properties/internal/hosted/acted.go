package hosted

import (
	"slices"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

// Acted implements campaign.Autonomous. Leases and Events do not count: a manager writes them for a controller that
// does nothing. A program that only serves webhooks has nothing to write, and is known by listing no kind of Objects.
func (s *Subject) Acted(result *play.Result) bool {
	if result.Rendering != nil {
		return result.Rendering.Acted
	}
	onlyWebhooks := len(s.Webhooks) > 0
	for _, e := range result.Events {
		switch fact := e.Fact.(type) {
		case sim.Change:
			if e.By.Role == sim.Subject && fact.Kind != kind.Lease && fact.Kind.Kind != kind.Event.Kind {
				return true
			}
		case host.Call:
			isListed := func(o sample) bool { return o.key.Kind.GroupResource() == fact.Key.Kind.GroupResource() }
			if fact.Verb == sim.VerbList && slices.ContainsFunc(s.objects, isListed) {
				onlyWebhooks = false
			}
		}
	}
	return onlyWebhooks
}
