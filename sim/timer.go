package sim

import "time"

// Timer is something that the world will do later.
type Timer struct {
	fire func()
	// actor is charged for the event, if there is one.
	actor *Actor
	// ticket names the timer's live entry in the queue. Older entries are skipped, not removed.
	ticket     uint64
	overlooked bool
}

// Stop keeps the timer from firing.
func (t *Timer) Stop() { t.ticket = 0 }

// After calls fire once d has passed. fire runs outside any actor and must not block.
func (w *World) After(d time.Duration, fire func()) *Timer {
	t := &Timer{fire: fire}
	w.arm(t, w.now+d)
	return t
}

func (w *World) arm(t *Timer, at time.Duration) {
	w.tickets++
	t.ticket = w.tickets
	w.timers.push(timerEntry{at: max(at, w.now), ticket: t.ticket, timer: t})
}

type timerEntry struct {
	at     time.Duration
	ticket uint64
	timer  *Timer
}

func (e timerEntry) before(other timerEntry) bool {
	return e.at < other.at || (e.at == other.at && e.ticket < other.ticket)
}

// timerQueue is a binary heap. container/heap would allocate on every event.
type timerQueue []timerEntry

func (q *timerQueue) push(e timerEntry) {
	h := append(*q, e)
	for i := len(h) - 1; i > 0 && h[i].before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
	*q = h
}

func (q *timerQueue) pop() {
	h := *q
	last := len(h) - 1
	h[0], h[last] = h[last], timerEntry{}
	h = h[:last]
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < last && h[child+1].before(h[child]) {
			child++
		}
		if child >= last || !h[child].before(h[i]) {
			break
		}
		h[i], h[child] = h[child], h[i]
		i = child
	}
	*q = h
}

// next returns the earliest live entry.
func (q *timerQueue) next() (timerEntry, bool) {
	for len(*q) > 0 {
		if e := (*q)[0]; e.ticket == e.timer.ticket {
			return e, true
		}
		q.pop()
	}
	return timerEntry{}, false
}
