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
