package generate

import (
	"slices"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

// Script is a user's scenario, as a search varies it. Its steps stay, in their order. Waits are added where it
// leaves the time open, and faults anywhere.
type Script struct {
	Steps []play.Step
	// Gaps has one for each step: the time before it.
	Gaps []Gap
}

// Gap is what is known of the time before a step.
type Gap struct {
	// Open says that the step is a command which follows another, and that the scenario does not say how soon.
	Open bool
	// Looked says that the user gave a read-only command meanwhile, such as juju status.
	Looked bool
	// Ready, if set, waits just until the command can be accepted.
	Ready []play.Step
	// unfinished says that kubectl has yet to do its part. Objects may then rightly wait for others, as a pod does
	// for its ConfigMap, so the world must not be judged as settled.
	unfinished bool
	// staged says that it is among steps, from one settle to the next, whose outcome may rightly depend on their timing.
	staged bool
}

// NewScript is given a scenario's steps as they were written, and as they were compiled.
func NewScript(written []scenario.Step, steps []play.Step) Script {
	commandsOn := map[scenario.Place]int{}
	for _, w := range written {
		commandsOn[w.Place]++
	}
	looks := linesOfLooks(written, steps)
	s := Script{Steps: steps, Gaps: make([]Gap, len(steps))}
	// last is the latest command, unless a wait has followed it.
	var last *scenario.Place
	for i, step := range steps {
		switch {
		case step.IsExpectation():
		case step.Passive:
			last = nil
		default:
			// One command can be several steps, as a bundle's deployment is.
			if last != nil && (*last != step.Place || commandsOn[step.Place] > 1) {
				next, _ := slices.BinarySearch(looks, last.Line)
				s.Gaps[i] = Gap{Open: true, Looked: next < len(looks) && looks[next] < step.Place.Line}
			}
			last = &step.Place
		}
	}
	s.markUnfinished()
	s.markStaged()
	return s
}

func (s Script) markUnfinished() {
	unfinished := false
	for i, step := range slices.Backward(s.Steps) {
		unfinished = unfinished || (step.Words[0] == "kubectl" && !step.Passive)
		s.Gaps[i].unfinished = unfinished
	}
}

func (s Script) markStaged() {
	for start := 0; start < len(s.Steps); {
		end := len(s.Steps)
		if length := slices.IndexFunc(s.Steps[start:], isSettle); length >= 0 {
			end = start + length + 1
		}
		staged := slices.ContainsFunc(s.Steps[start:end], stagesRace)
		for ; start < end; start++ {
			s.Gaps[start].staged = staged
		}
	}
}

// stagesRace is true of a fault, a wait of some length, and a change of single objects. Other steps state a wish.
func stagesRace(step play.Step) bool {
	switch words := step.Words; words[0] {
	case "fault":
		return true
	case "wait":
		return words[1] != "gone"
	case "kubectl":
		return !step.Passive && words[1] != "apply"
	}
	return false
}

// linesOfLooks returns, in order, the lines that have given no step.
func linesOfLooks(written []scenario.Step, steps []play.Step) (lines []int) {
	gave := map[scenario.Place]bool{}
	for _, step := range steps {
		gave[step.Place] = true
	}
	for _, w := range written {
		if !gave[w.Place] {
			lines = append(lines, w.Line)
		}
	}
	slices.Sort(lines)
	return lines
}

// Commands returns the places of the steps that act in every run: they do not wait, and are not to be refused.
func (s Script) Commands() (places []int) {
	for i, step := range s.Steps {
		if !step.Passive && !play.IsToBeRefused(s.Steps, i) {
			places = append(places, i)
		}
	}
	return places
}

// Additions holds what a run adds before each step of a script, and last what it adds at the end.
type Additions [][]play.Step

// AsWritten returns no additions.
func (s Script) AsWritten() Additions { return make(Additions, len(s.Steps)+1) }

// Settled lets the world settle in each open gap.
func (s Script) Settled() Additions {
	return s.fill(func(Gap) []play.Step { return []play.Step{play.Settle()} })
}

func (s Script) fill(wait func(Gap) []play.Step) Additions {
	added := s.AsWritten()
	for i, gap := range s.Gaps {
		if gap.Open {
			added[i] = slices.Clip(wait(gap))
		}
	}
	return added
}

// Timing draws the waits of one user. The manner holds for the whole run, since a long script would otherwise
// never be played calmly, or in haste, from end to end.
func (s Script) Timing(d Draw) Additions {
	switch roll := d.IntN(100); {
	case roll < 8:
		return s.AsWritten()
	case roll < 20:
		return s.fill(func(gap Gap) []play.Step { return slices.Concat(d.ready(gap), d.Moment()) })
	case roll < 45:
		return s.patient(d)
	}
	return s.fill(d.wait)
}

// patient lets the world settle in all gaps but about two.
func (s Script) patient(d Draw) Additions {
	open := 0
	for _, gap := range s.Gaps {
		if gap.Open {
			open++
		}
	}
	return s.fill(func(gap Gap) []play.Step {
		if d.IntN(open+1) < 2 {
			return d.wait(gap)
		}
		return []play.Step{play.Settle()}
	})
}

func (d Draw) ready(gap Gap) []play.Step {
	if gap.Ready == nil || !d.Percent(75) {
		return nil
	}
	return gap.Ready
}

func (d Draw) wait(gap Gap) []play.Step {
	switch ready := d.ready(gap); {
	case ready != nil && d.Percent(65):
		return ready
	case ready != nil:
		return slices.Concat(ready, d.Pause())
	case gap.Looked && d.Percent(50):
		return []play.Step{play.Settle()}
	}
	return d.Pause()
}

// AddFaults adds some to about half of the runs, and reports whether it did.
func (s Script) AddFaults(d Draw, added Additions, allowed []faults.Fault) bool {
	w := &Writer{Draw: d}
	w.ChooseWidth()
	if w.Percent(70) {
		w.ChooseFaults(allowed)
	}
	if len(w.Faults) == 0 {
		return false
	}
	count := 1
	if !w.Narrow {
		count = 2 + w.IntN(3)
	}
	for range count {
		at := w.IntN(len(added))
		// Few faults can strike before the first step, and one that comes last meets all that has happened.
		if w.Percent(25) || (at == 0 && w.Percent(50)) {
			at = len(s.Steps)
		}
		added[at] = s.withFault(w, at, added[at])
	}
	w.Steps = nil
	for _, f := range allowed {
		if f.Lasting && w.Percent(80) {
			w.Inject(f)
		}
	}
	added[0] = slices.Concat(w.Steps, added[0])
	return true
}

// withFault puts one before or after the steps that have been added at a place. It adds time only where that is open.
func (s Script) withFault(w *Writer, at int, steps []play.Step) []play.Step {
	w.Steps = nil
	switch {
	case at == len(s.Steps):
		w.Add(slices.Concat(steps, w.Pause())...)
		w.AddFault()
	case !s.Gaps[at].Open:
		w.Add(steps...)
		w.AddFault()
	case w.Percent(40):
		w.Add(w.Moment()...)
		w.AddFault()
		w.Add(steps...)
	default:
		w.Add(steps...)
		w.AddFault()
		w.Add(w.Moment()...)
	}
	return w.Steps
}

// Expects says which of a script's expect steps a run may be held to.
type Expects int

const (
	// None is for a run with a fault that the scenario does not have.
	None Expects = iota
	// AtRest are those that follow the scenario's own settle, if no race has been staged. They are about where the
	// steps lead, however fast. It is for a run with another seed than the scenario's.
	AtRest
	// Timed are also the others, if nothing has been added since the scenario last settled, nor in a staged race.
	Timed
)

// With returns the steps of one run. A command that is to be refused is left out with its expect step, since what
// follows counts on its having had no effect.
func (s Script) With(added Additions, expects Expects) (steps []play.Step) {
	var retimed, atRest bool
	for i, step := range s.Steps {
		for _, more := range added[i] {
			if s.Gaps[i].unfinished {
				more = unjudged(more)
			}
			steps, retimed = append(steps, more), true
		}
		if !step.IsExpectation() {
			if s.Gaps[i].staged && (retimed || expects == AtRest) {
				expects = None
			}
			atRest = isSettle(step)
			retimed = retimed && !atRest
		}
		holds := (atRest && expects >= AtRest) || (!retimed && expects == Timed)
		isClaim := step.IsExpectation() || (!step.Passive && play.IsToBeRefused(s.Steps, i))
		if holds || !isClaim {
			steps = append(steps, step)
		}
	}
	return append(steps, added[len(s.Steps)]...)
}

// longWait stands for a settling. It outlasts a pod's toleration of a lost node.
const longWait = 10 * time.Minute

// unjudged returns a step that neither is a settle, nor shrinks to one.
func unjudged(step play.Step) play.Step {
	if isSettle(step) {
		step = play.Wait(longWait)
	}
	if simpler := step.Simpler; simpler != nil {
		step.Simpler = func() (steps []play.Step) {
			for _, other := range slices.DeleteFunc(simpler(), isSettle) {
				steps = append(steps, unjudged(other))
			}
			return steps
		}
	}
	return step
}

func isSettle(step play.Step) bool { return step.Words[0] == "settle" }
