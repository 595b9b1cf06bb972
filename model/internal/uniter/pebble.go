package uniter

import (
	"time"

	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/pebble"
	"github.com/squall/squall/model/internal/state"
)

const pebblePoll = 5 * time.Second

// polled is what the agent remembers of a workload container.
type polled struct {
	// boot is the one that pebble-ready has told of. failures counts those of that hook since.
	boot, failures int
	notBefore      time.Duration
	cursor         int
	events         []pebble.Event
}

var eventHooks = map[pebble.EventKind]state.HookKind{
	pebble.CustomNotice: state.PebbleNotice, pebble.CheckFailed: state.PebbleCheckFailed, pebble.CheckRecovered: state.PebbleCheckRecovered,
}

func (u *uniter) polled(w *charmpod.Workload) *polled {
	if u.workloads == nil {
		u.workloads = map[*charmpod.Workload]*polled{}
	}
	if u.workloads[w] == nil {
		u.workloads[w] = &polled{}
	}
	return u.workloads[w]
}

// nextPoll returns the first poll that is not before a time. The first of all comes one period after the agent's start.
func (u *uniter) nextPoll(from time.Duration) time.Duration {
	return u.since + max(1, (from-u.since+pebblePoll-1)/pebblePoll)*pebblePoll
}

func (u *uniter) pebble() *state.Hook {
	if u.Pod == nil {
		return nil
	}
	var hooks []*state.Hook
	for _, w := range u.Pod.Workloads {
		if !w.Up() {
			continue
		}
		p := u.polled(w)
		var events []pebble.Event
		events, p.cursor = w.EventsAfter(p.cursor)
		p.events = append(p.events, events...)
		if p.boot != w.Boots && u.due(u.nextPoll(max(w.Since, p.notBefore))) {
			hooks = append(hooks, &state.Hook{Kind: state.PebbleReady, Of: w.Name, Version: w.Boots})
		}
		if len(p.events) > 0 {
			e := p.events[0]
			hooks = append(hooks, &state.Hook{Kind: eventHooks[e.Kind], Of: w.Name, Notice: e.NoticeID, Key: e.Key + e.Check})
		}
	}
	if len(hooks) == 0 {
		return nil
	}
	return hooks[u.actor.Rand().IntN(len(hooks))]
}

// pebbleOf returns nil unless a hook is one of Pebble's.
func (u *uniter) pebbleOf(h *state.Hook) *polled {
	switch h.Kind {
	case state.PebbleReady, state.PebbleNotice, state.PebbleCheckFailed, state.PebbleCheckRecovered:
		return u.polled(u.Pod.Workload(h.Of))
	}
	return nil
}

// end holds no other hook back for one of Pebble's that has failed: a later poll raises pebble-ready again. Juju takes
// the very next one, and this backs off, since a hook that always fails would cost twelve runs a minute.
func (p *polled) end(h *state.Hook, succeeded bool, now time.Duration) {
	switch {
	case h.Kind != state.PebbleReady:
		p.events = p.events[1:]
	case succeeded:
		p.boot, p.failures = h.Version, 0
	default:
		p.failures++
		p.notBefore = now + backoff(p.failures) - pebblePoll + 1
	}
}
