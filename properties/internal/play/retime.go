package play

import (
	"slices"
	"time"
)

const (
	// mostRetimings bounds the twins that one difference can cost.
	mostRetimings = 10
	// workTime is how long after a step the subject may still be busy with it.
	workTime = time.Minute
)

// moment is when a step was taken, and how the faults stood when it was over.
type moment struct {
	at, faultsEnd time.Duration
	// idle says that the step was refused, and changed nothing.
	idle bool
}

// stretch is some steps that do not wait for the subject, and at which a fault was at work.
type stretch struct {
	// commands holds the places of those that the fault can have held up.
	commands []int
	// tail is how long the faults went on after the last command.
	tail time.Duration
}

// waitsForSubject is true of settle, wait gone and kubectl's waits, but not of a wait for a fixed time.
func (s Step) waitsForSubject() bool {
	return s.Passive && (s.Words[0] == "settle" || s.Words[0] == "kubectl" || (s.Words[0] == "wait" && len(s.Words) > 2))
}

// disturbed returns the stretches of a run. moments has one more than steps, for the last settling.
func disturbed(steps []Step, moments []moment) (all []stretch) {
	var s stretch
	for i := range moments {
		if i < len(steps) && !steps[i].waitsForSubject() {
			if steps[i].Do != nil && !steps[i].Passive {
				s.commands = append(s.commands, i)
			}
			continue
		}
		if n := len(s.commands); n > 0 && moments[i].faultsEnd >= moments[s.commands[0]].at {
			s.tail = max(0, moments[i].faultsEnd-moments[s.commands[n-1]].at)
			s.commands = s.commands[s.firstHeldUp(moments):]
			all = append(all, s)
		}
		s = stretch{}
	}
	return all
}

// firstHeldUp passes over the commands that were long done when the first fault came.
func (s stretch) firstHeldUp(moments []moment) int {
	first := s.commands[0]
	struck := first + slices.IndexFunc(moments[first:], func(m moment) bool { return m.faultsEnd >= moments[first].at })
	i := 0
	for i+1 < len(s.commands) && moments[s.commands[i+1]].at+workTime < moments[struck].at {
		i++
	}
	return i
}

// retimings returns a twin's steps again, with the subject paused where the faults were, the likeliest first.
// A fault can also part two steps that the twin saw as one, so one of them lets the world settle after each.
func retimings(steps []Step, moments []moment) (all [][]Step) {
	stretches := disturbed(steps, moments)
	if len(stretches) == 0 {
		return nil
	}
	whole, apart := slices.Clone(steps), slices.Clone(steps)
	for _, s := range stretches {
		s.pause(whole, 0, len(s.commands)-1)
		for _, i := range s.commands {
			apart[i] = apart[i].around(func(*Run) {}, (*Run).Settle)
		}
	}
	all = append(all, whole, apart)
	// The last steps have the most say in how a run ends.
	for _, s := range slices.Backward(stretches) {
		for last := len(s.commands) - 1; last > 0; last-- {
			for first := last - 1; first >= 0 && len(all) < mostRetimings; first-- {
				if len(stretches) > 1 || last-first < len(s.commands)-1 {
					all = append(all, s.pause(slices.Clone(steps), first, last))
				}
			}
		}
	}
	return all
}

// pause changes steps so that the subject stands still from one of the stretch's commands to another.
func (s stretch) pause(steps []Step, first, last int) []Step {
	var tail time.Duration
	if last == len(s.commands)-1 {
		tail = s.tail
	}
	var resume func()
	from, to := s.commands[first], s.commands[last]
	steps[from] = steps[from].around(func(r *Run) { resume = r.World.PauseSubject() }, func(*Run) {})
	steps[to] = steps[to].around(func(*Run) {}, func(r *Run) {
		r.World.ExtendFaults(tail)
		r.World.After(tail, resume)
	})
	return steps
}

func (s Step) around(before, after func(*Run)) Step {
	do := s.Do
	s.Do = func(r *Run) error {
		before(r)
		err := do(r)
		after(r)
		return err
	}
	return s
}
