package hosted

import (
	"fmt"
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
)

const (
	// ownFaultWeight is high, since the user wrote the fault for a reason.
	ownFaultWeight = 8
	// secondThoughtPercent is how often a step is given again at once, with another value.
	secondThoughtPercent = 45
)

// Generate implements subject.Subject.
func (s *Subject) Generate(d generate.Draw) []play.Step {
	w := &writer{Writer: generate.Writer{Draw: d}, subject: s, exists: map[int]bool{}, given: map[string]string{}}
	w.OwnFault, w.Processes = w.ownFault, s.Offer().Processes
	if s.Replicas > 1 {
		w.Processes = append(w.Processes, leader, leader)
	}
	w.write()
	w.placeUpgrade()
	return w.Steps
}

// Tours implements subject.Subject. Each object is created, gets each step with each value, and is deleted and
// created again.
func (s *Subject) Tours(generate.Draw) (tours [][]play.Step) {
	w := &writer{subject: s, own: s.ownSteps(false)}
	steps := func(o sample) (all []play.Step) {
		for _, own := range w.stepsFor(o) {
			for _, value := range own.values {
				step, _ := own.with(o, value) // The subject's own values have been checked.
				all = append(all, play.Settle(), step)
			}
		}
		return append(all, o.tourOfFields()...)
	}
	if len(s.objects) == 0 {
		return [][]play.Step{steps(sample{})}
	}
	var creations []play.Step
	all := s.withNeeds(s.indexes())
	for _, i := range all {
		creations = append(creations, s.objects[i].creation())
	}
	for i, o := range s.objects {
		// An object may need the others.
		tour := slices.Concat(creations, steps(o))
		if !s.isNeeded(i, all) {
			tour = append(tour, play.Settle(), o.deletion(false), play.Settle(), o.creation())
		}
		tours = append(tours, tour)
	}
	if s.upgrades() {
		tours = append(tours, append(creations, play.Settle(), upgradeStep()))
	}
	return tours
}

// Allows implements subject.Subject.
func (s *Subject) Allows(fault string) bool { return subject.Has(s.builtInFaults(), fault) }

// ownSteps returns the user's faults, or their other steps, less those that are disabled.
func (s *Subject) ownSteps(areFaults bool) []Step {
	return slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool {
		return step.isFault != areFaults || slices.Contains(s.Disable, step.name)
	})
}

// builtInFaults returns those that can strike the subject, and that it has not disabled.
func (s *Subject) builtInFaults() (allowed []faults.Fault) {
	for _, f := range subject.Available(s, faults.All()) {
		// Faults of its own process and of the API tell more about a controller than trouble with its pods does.
		if f.Aimable {
			f.Weight = 2 * max(f.Weight, 2)
		}
		// Without an election, a pause is only one more delay.
		if f.Name == pauseName && s.Replicas == 0 {
			continue
		}
		if !slices.Contains(s.Disable, f.Name) {
			allowed = append(allowed, f)
		}
	}
	return allowed
}

// writer writes one scenario. Where timing proves its idea of what exists wrong, the step is refused, as a
// user's would be.
type writer struct {
	generate.Writer
	subject *Subject
	// Each run uses only some of the objects and steps, so that those few meet each other often.
	objects []int
	own     []Step
	deletes bool
	exists  map[int]bool
	// given holds the last value of each step, for each object.
	given map[string]string
	// fields holds those that the run edits, for each object.
	fields map[string][]*drawnField
}

func (w *writer) write() {
	w.ChooseWidth()
	allowed := w.subject.builtInFaults()
	for _, step := range w.subject.ownSteps(true) {
		allowed = append(allowed, faults.Fault{Name: step.name, Weight: ownFaultWeight})
	}
	w.objects = generate.Subset(w.Draw, w.subject.objectPercent(), w.subject.indexes())
	if w.Narrow && len(w.objects) > 0 {
		w.objects = []int{generate.OneOf(w.Draw, w.objects...)}
	}
	w.objects = w.subject.withNeeds(w.objects)
	w.own = generate.Few(&w.Writer, 60, w.subject.ownSteps(false))
	w.chooseFields()
	w.ChooseFaults(allowed)
	w.deletes = w.Percent(50) || len(w.own)+len(w.fields) == 0
	// A deletion hides what the steps before it left, so a narrow run mostly has the one or the other.
	if w.Narrow && w.deletes && w.Percent(60) {
		w.own, w.fields = nil, nil
	}
	// A fault that comes first meets the first of all the controller's work.
	if len(w.Faults) > 0 && w.Percent(35) {
		w.AddFault()
	}
	for _, i := range w.objects {
		w.create(i)
	}
	w.Mix(func() bool { return !w.Percent(50) }, w.command)
	w.resume()
	if !w.Narrow && w.Percent(70) {
		w.faultsAtRest()
	}
}

// faultsAtRest lets each fault of the controller's own meet the whole history. With many sorts in a run, few of them
// would come after any one command.
func (w *writer) faultsAtRest() {
	for _, f := range slices.CompactFunc(slices.Clone(w.Faults), func(a, b faults.Fault) bool { return a.Name == b.Name }) {
		if f.Aimable {
			w.Add(play.Settle())
			w.Inject(f)
		}
	}
}

func (w *writer) create(i int) {
	w.exists[i] = true
	for _, f := range w.fields[w.subject.objects[i].key.String()] {
		f.at = f.Start
	}
	w.Add(w.subject.objects[i].creation())
}

func (w *writer) command() {
	if len(w.objects) == 0 {
		w.addOwnStep(sample{})
		return
	}
	i := generate.OneOf(w.Draw, w.objects...)
	switch o := w.subject.objects[i]; {
	case !w.exists[i]:
		w.create(i)
	case (!w.deletes || w.Percent(60)) && len(w.stepsFor(o))+len(w.fields[o.key.String()]) > 0:
		w.addChange(o)
	case !w.subject.isNeeded(i, w.objects):
		w.delete(i)
	}
}

// delete mostly creates the object again, since a name that is used again is behind many bugs.
func (w *writer) delete(i int) {
	o := w.subject.objects[i]
	w.Add(o.deletion(w.Percent(25)))
	w.exists[i] = false
	if w.Percent(85) {
		gone := []play.Step{o.waitGone()}
		w.Add(generate.OneOf(w.Draw, gone, gone, []play.Step{play.Settle()}, w.Moment())...)
		w.create(i)
	}
}

// stepsFor returns those of the user's steps that suit an object.
func (w *writer) stepsFor(o sample) []Step {
	return slices.DeleteFunc(slices.Clone(w.own), func(s Step) bool { return s.changes != nil && !s.changes(o.object) })
}

func (w *writer) addOwnStep(o sample) {
	suitable := w.stepsFor(o)
	if len(suitable) == 0 {
		return
	}
	s := generate.OneOf(w.Draw, suitable...)
	w.Add(w.withValue(s, o))
	// A change that overtakes the one before it leaves that one half done, or never seen.
	for !w.Calm && len(s.values) > 1 && w.Percent(secondThoughtPercent) {
		w.Add(w.Moment()...)
		w.Add(w.withValue(s, o))
	}
}

func (w *writer) ownFault(name string) (play.Step, bool) {
	i := slices.IndexFunc(w.subject.Steps, func(s Step) bool { return s.name == name && s.isFault })
	if i < 0 {
		return play.Step{}, false
	}
	return w.withValue(w.subject.Steps[i], sample{}), true
}

// withValue draws again if it meets the value of last time, which mostly changes nothing.
func (w *writer) withValue(s Step, o sample) play.Step {
	key, value := fmt.Sprint(s.name, " ", o.key), generate.OneOf(w.Draw, s.values...)
	if value == w.given[key] {
		value = generate.OneOf(w.Draw, s.values...)
	}
	w.given[key] = value
	step, _ := s.with(o, value) // The subject's own values have been checked.
	return step
}
