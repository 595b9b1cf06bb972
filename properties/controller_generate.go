package properties

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/explore"
	"github.com/squall/squall/properties/internal/play"
)

func (s *prepared) scenarios() *rapid.Generator[[]play.Step] {
	return rapid.Custom(func(t *rapid.T) []play.Step {
		w := &writer{Draw: explore.Draw{T: t}, subject: s, exists: map[int]bool{}}
		w.write()
		return w.steps
	})
}

// writer writes one scenario. Where timing proves its idea of what exists wrong, the step is refused, as a user's would be.
type writer struct {
	explore.Draw
	subject *prepared
	steps   []play.Step
	// Each run uses only some of the objects, steps and faults, so that those few meet each other often.
	objects []int
	own     []Step
	faults  []faults.Fault
	deletes bool
	exists  map[int]bool
}

func (w *writer) write() {
	allowed := slices.Clone(w.subject.faults)
	for _, step := range w.subject.Steps {
		if slices.Contains(w.subject.Disable, step.name) {
			continue
		}
		if step.isFault {
			allowed = append(allowed, faults.Fault{Name: step.name, Weight: 4}) // The user wrote it for a reason.
		} else {
			w.own = append(w.own, step)
		}
	}
	for i := range w.subject.objects {
		w.objects = append(w.objects, i)
	}
	w.objects, w.own = explore.Subset(w.Draw, 50, w.objects), explore.Subset(w.Draw, 60, w.own)
	w.faults, w.deletes = w.Faults(allowed), w.Percent(65) || len(w.own) == 0
	// A fault that comes first meets the first of all the controller's work.
	if len(w.faults) > 0 && w.Percent(35) {
		w.fault()
	}
	for _, i := range w.objects {
		w.create(i)
	}
	for range 2 + w.IntN(9) {
		w.add(w.Pause()...)
		if len(w.faults) == 0 || w.Percent(50) {
			w.command()
			continue
		}
		// Few faults can strike a world at rest.
		order := explore.OneOf(w.Draw, []func(){w.fault}, []func(){w.fault, w.command}, []func(){w.fault, w.command}, []func(){w.command, w.fault})
		for i, act := range order {
			if i > 0 {
				w.add(w.Moment()...)
			}
			act()
		}
	}
}

func (w *writer) add(steps ...play.Step) { w.steps = append(w.steps, steps...) }

func (w *writer) create(i int) {
	// A creation leads to a burst of others, and the worst that can happen to those is that their answers are lost.
	if timeout, allowed := w.allowed("etcd-timeout"); allowed && w.Percent(10) {
		timeout.Variants = [][]string{{"45s", "--on", "create/all", "--outcome", "applied"}, {"20s", "--on", "create/all", "--outcome", "late"}}
		w.inject(timeout)
	}
	w.exists[i] = true
	w.add(w.subject.objects[i].creation())
}

func (w *writer) command() {
	if len(w.objects) == 0 {
		w.ownStep(sample{})
		return
	}
	i := explore.OneOf(w.Draw, w.objects...)
	switch o := w.subject.objects[i]; {
	case !w.exists[i]:
		w.create(i)
	case (!w.deletes || w.Percent(60)) && w.ownStep(o):
	default:
		w.add(o.deletion(w.Percent(25)))
		// A name that is used again is behind many bugs.
		if w.exists[i] = false; w.Percent(70) {
			w.add(explore.OneOf(w.Draw, []play.Step{o.waitGone()}, []play.Step{o.waitGone()}, []play.Step{play.Settle()}, w.Moment())...)
			w.create(i)
			w.muddle()
		}
	}
}

// muddle follows the reuse of a name with a fault, and most often with the one that brings the earlier object back.
func (w *writer) muddle() {
	if len(w.faults) == 0 || !w.Percent(70) {
		return
	}
	w.add(w.Pause()...)
	if rewind, allowed := w.allowed("rewind"); allowed && w.Percent(50) {
		w.inject(rewind)
	} else {
		w.fault()
	}
}

// allowed returns a fault, unless the subject has disabled it or this run is to have none.
func (w *writer) allowed(name string) (faults.Fault, bool) {
	if i := slices.IndexFunc(w.subject.faults, func(f faults.Fault) bool { return f.Name == name }); i >= 0 && len(w.faults) > 0 {
		return w.subject.faults[i], true
	}
	return faults.Fault{}, false
}

// ownStep adds one of the user's steps that suits an object, and reports whether there is one.
func (w *writer) ownStep(o sample) bool {
	suitable := slices.DeleteFunc(slices.Clone(w.own), func(s Step) bool { return s.changes != nil && !s.changes(o.object) })
	if len(suitable) > 0 {
		w.addOwn(explore.OneOf(w.Draw, suitable...), o)
	}
	return len(suitable) > 0
}

func (w *writer) addOwn(s Step, o sample) {
	step, _ := s.with(o, explore.OneOf(w.Draw, s.values...)) // The subject's own values have been checked.
	w.add(step)
}

func (w *writer) fault() { w.inject(explore.OneOf(w.Draw, w.faults...)) }

func (w *writer) inject(f faults.Fault) {
	if i := slices.IndexFunc(w.subject.Steps, func(s Step) bool { return s.name == f.Name }); i >= 0 {
		w.addOwn(w.subject.Steps[i], sample{})
		return
	}
	step, err := w.Fault(f)
	if err != nil {
		panic(err) // Every fault takes its own variants, and no arguments.
	}
	w.add(step)
}
