package sim

import "time"

// playedAtEachEnd is how many times recurring work is played at the start of a long wait. About as many end it.
const playedAtEachEnd = 100

// recurring thins out work that never ends by itself, so that the world can settle and a long wait stays cheap.
type recurring struct {
	// heldFrom is when the settling in hand stops playing it, and resumes is what its end is to call.
	heldFrom time.Duration
	resumes  []func()
	// waitStart and waitEnd bound the RunFor in hand, in which played counts each piece of work.
	waitStart, waitEnd time.Duration
	played             map[Key]int
	// made holds the objects whose creation was overlooked.
	made map[Key]bool
}

// overlooks asks what [World.Overlook] was given. The world does not wait for an object whose creation it overlooks:
// the next would be there by then.
func (w *World) overlooks(c Change) bool {
	overlooked := w.overlooked != nil && w.overlooked(c)
	switch r := &w.recurring; {
	case overlooked && c.Op == Added && r.made == nil:
		r.made = map[Key]bool{KeyOf(c.New): true}
	case overlooked && c.Op == Added:
		r.made[KeyOf(c.New)] = true
	case c.Op == Deleted && r.made != nil:
		delete(r.made, KeyOf(c.Old))
	}
	return overlooked
}

// MayRecur is for the CronJob controller. It reports whether work that recurs for ever is played this time: it is not
// once a settling has lasted for its quiet window, nor in the middle of a long wait. resume is then called when it is again.
func (w *World) MayRecur(work Key, resume func()) bool {
	r := &w.recurring
	if w.rollouts != nil {
		if w.now > r.heldFrom {
			r.resumes = append(r.resumes, resume)
			return false
		}
		w.rollouts.lastStep = w.now
		return true
	}
	if r.played == nil {
		r.played = map[Key]int{}
	}
	r.played[work]++
	lastStretch := r.waitEnd - (w.now - r.waitStart)
	if r.played[work] <= playedAtEachEnd || lastStretch <= w.now {
		return true
	}
	w.After(lastStretch-w.now, resume)
	return false
}

func (r *recurring) beginWait(start, end time.Duration) {
	r.waitStart, r.waitEnd = start, end
	clear(r.played)
}

func (r *recurring) endSettling() {
	resumes := r.resumes
	r.resumes = nil
	for _, resume := range resumes {
		resume()
	}
}

// unawaited returns a timer that stands for a wait which the world does not make.
func (w *World) unawaited(end time.Duration) *Timer {
	timer := w.After(end-w.now, func() {})
	timer.Overlook()
	return timer
}
