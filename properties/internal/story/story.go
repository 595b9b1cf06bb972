// Package story picks, from a whole trace, the few events that explain a violation. It starts from what the violation
// names, and follows causes backwards. It reads only the trace, so it knows nothing of defects.
package story

import (
	"cmp"
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// A story has at most this many steps, and this many other events. What is only context stops at a smaller number.
const (
	mostSteps   = 14
	mostEvents  = 24
	mostContext = 14
)

// Run is what a story is told of.
type Run struct {
	// Events ends with the one that showed the violation.
	Events []sim.Event
	// History and Reader may be nil.
	History *judge.History
	Reader  Reader
}

// Line is one event of a story.
type Line struct {
	sim.Event
	// Text, if set, is what the cluster means by a change, and is told in place of it and its fields. It is not masked.
	Text string
	// Times counts the events so far in which the same actor said the same, if it is one that retries repeat.
	Times int
	// Again marks the creation of an object whose name an earlier one had. Outlives marks that of one which is still
	// there, though its owner has been removed, and which nobody has tried to delete.
	Again, Outlives bool
}

// Story is the events that led to a violation, in order.
type Story struct {
	Lines []Line
	// paths holds the fields that the violation names.
	paths []string
	text  string
}

// teller gathers a story. Its reasons for showing an event come in order of weight, since room runs out.
type teller struct {
	*trace
	violation judge.Violation
	named     named
	// owners names all that there have been.
	owners   []string
	shown    map[int]bool
	followed map[int]bool
	texts    map[int]string
	// room is how many events may be shown, and used how many are. Steps have a count of their own.
	room, used int
}

// Tell returns the story of a violation.
func Tell(run Run, v judge.Violation) Story {
	if len(run.Events) == 0 {
		return Story{}
	}
	t := &teller{
		trace: index(run), violation: v, room: mostEvents,
		shown: map[int]bool{}, followed: map[int]bool{}, texts: map[int]string{},
	}
	if run.History != nil {
		t.owners = run.History.OwnerNames()
	}
	t.named = t.namedBy(v)
	t.steps()
	t.follow(len(t.events) - 1)
	t.faults()
	t.restlessness()
	origins := t.origins()
	t.namedThings()
	t.crashes()
	t.ownersLives()
	t.stuckPods()
	t.workloads()
	t.aroundFaults()
	t.hooks(origins)
	t.hooks(t.named.things)
	t.room = mostContext
	t.answers()
	t.context()

	story := Story{paths: t.named.paths, text: v.Message}
	for _, at := range slices.Sorted(maps.Keys(t.shown)) {
		story.Lines = append(story.Lines, t.line(at))
	}
	return story
}

// show adds an event if there is room. A place below zero stands for none.
func (t *teller) show(at int) {
	if at >= 0 && !t.shown[at] && t.used < t.room && !t.repeatsStep(at) {
		t.shown[at] = true
		t.used++
	}
}

// showDistinct shows the first few of some events that do not say the same.
func (t *teller) showDistinct(most int, places []int) {
	var distinct []int
	for _, at := range places {
		if len(distinct) < most && !slices.ContainsFunc(distinct, func(other int) bool { return sameAgain(t.events[at], t.events[other]) }) {
			distinct = append(distinct, at)
			t.show(at)
		}
	}
}

// repeatsStep is true of the user's creation or deletion of an object, if a step that is shown says just that.
func (t *teller) repeatsStep(at int) bool {
	c, ok := t.events[at].Fact.(sim.Change)
	if !ok || c.Op == sim.Modified || t.events[at].By.Role != sim.User || at == len(t.events)-1 {
		return false
	}
	step := t.last(at, func(other int) bool { _, isStep := t.events[other].Fact.(judge.Step); return isStep })
	return t.shown[step] && slices.Contains(wordsOf(t.events[step].Fact.String()), sim.KeyOf(c.Object()).String())
}

// steps shows the last ones that did something. Those about other applications give way first.
func (t *teller) steps() {
	var own, others []int
	for at, e := range slices.Backward(t.events) {
		step, ok := e.Fact.(judge.Step)
		switch {
		case !ok || step.Passive:
		case t.isOthers(step.Text):
			others = append(others, at)
		default:
			own = append(own, at)
		}
	}
	all := slices.Concat(own, others)
	for _, at := range all[:min(len(all), mostSteps)] {
		t.shown[at] = true
	}
}

func (t *teller) line(at int) Line {
	line := Line{Event: t.events[at], Text: cmp.Or(t.texts[at], warning(t.events[at])), Times: 1}
	if isRetried(line.Event) {
		line.Times = len(t.where(at+1, func(other int) bool { return sameAgain(t.events[other], line.Event) }))
	}
	if l := t.lifeAt(at); l != nil && l.born == at {
		line.Again = l.previous != nil
		line.Outlives = l.ending < 0 && len(l.parents) == 0 && t.ownerEndedAfter(l, at)
	}
	return line
}
