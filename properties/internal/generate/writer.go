package generate

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/play"
)

// Generator draws the steps of one scenario.
type Generator func(Draw) []play.Step

// Rapid returns the generator in the form that rapid.Check takes.
func (g Generator) Rapid() *rapid.Generator[[]play.Step] {
	return rapid.Custom(func(t *rapid.T) []play.Step { return g(Draw{T: t}) })
}

// FromSeed returns the scenario that a seed stands for.
func (g Generator) FromSeed(seed uint64) []play.Step { return g.Rapid().Example(int(seed)) }

// Writer writes one scenario. A subject's generator embeds it, and supplies the commands.
type Writer struct {
	Draw
	Steps []play.Step
	// Narrow runs have one application, one or two commands and one fault, so that those meet in every way.
	Narrow bool
	// Faults are the few that this run uses, so that they meet each other often.
	Faults []faults.Fault
	// Processes are the subject's. With several, half of the faults that can be are aimed at one.
	Processes []string
	// OwnFault, if set, returns the step of a fault that the subject itself defines, and false for any other.
	OwnFault func(name string) (play.Step, bool)
}

// Add appends steps.
func (w *Writer) Add(steps ...play.Step) { w.Steps = append(w.Steps, steps...) }

// ChooseWidth sets Narrow. It comes before the other choices.
func (w *Writer) ChooseWidth() { w.Narrow = w.Calm || w.Percent(50) }

// Few returns those of the choices that this run uses: one or two if it is narrow, and else each with a chance.
func Few[T any](w *Writer, percent int, choices []T) []T {
	if w.Narrow && len(choices) > 0 {
		return []T{OneOf(w.Draw, choices...), OneOf(w.Draw, choices...)}[:OneOf(w.Draw, 1, 2, 2)]
	}
	return Subset(w.Draw, percent, choices)
}

// ChooseFaults sets Faults. One run in five has none, to see the subject at rest.
func (w *Writer) ChooseFaults(allowed []faults.Fault) {
	if w.Calm || len(allowed) == 0 || !w.Percent(80) {
		return
	}
	var weighted []faults.Fault
	for _, f := range allowed {
		weighted = append(weighted, slices.Repeat([]faults.Fault{f}, max(f.Weight, 1))...)
	}
	if w.Narrow {
		w.Faults = []faults.Fault{OneOf(w.Draw, weighted...)}
		return
	}
	w.Faults = Subset(w.Draw, OneOf(w.Draw, 15, 35, 60), weighted)
	// One sort alone is for the narrow runs.
	isFirst := func(f faults.Fault) bool { return f.Name == w.Faults[0].Name }
	if others := slices.DeleteFunc(weighted, isFirst); len(others) > 0 && isFirst(w.Faults[len(w.Faults)-1]) {
		w.Faults = append(w.Faults, OneOf(w.Draw, others...))
	}
}

// AddFault injects one of the run's faults. There must be one.
func (w *Writer) AddFault() { w.Inject(OneOf(w.Draw, w.Faults...)) }

// Inject adds the step of a fault. What its variants leave open, the run's seed picks.
func (w *Writer) Inject(f faults.Fault) {
	if w.OwnFault != nil {
		if step, own := w.OwnFault(f.Name); own {
			w.Add(step)
			return
		}
	}
	words := []string{f.Name}
	if len(f.Variants) > 0 {
		words = append(words, OneOf(w.Draw, f.Variants...)...)
	}
	if f.Aimable && len(w.Processes) > 1 && w.Percent(50) {
		// Not every variant can be aimed.
		aimed, err := play.ParseFault(append(words, "--process", OneOf(w.Draw, w.Processes...))...)
		if err == nil {
			w.Add(aimed)
			return
		}
	}
	step, err := play.ParseFault(words...)
	if err != nil {
		panic(err) // Every fault takes its own variants, and no arguments.
	}
	w.Add(step)
}

// Mix writes the body of a scenario: two to ten rounds, or up to three if it is calm. Each is a pause and then a
// command or a fault. faultNext chooses between them. command is nil where there are none.
func (w *Writer) Mix(faultNext func() bool, command func()) {
	rounds := 2 + w.IntN(9)
	if w.Calm {
		rounds = 1 + w.IntN(3)
	}
	for range rounds {
		w.Add(w.Pause()...)
		switch {
		case len(w.Faults) > 0 && faultNext():
			w.faultAmidWork(command)
		case command != nil:
			command()
		}
	}
	// A fault that comes last meets all that has happened.
	if len(w.Faults) > 0 && w.Percent(50) {
		w.Add(w.Pause()...)
		w.AddFault()
	}
}

// faultAmidWork mostly has a command close by, since few faults can strike a world at rest.
func (w *Writer) faultAmidWork(command func()) {
	fault := w.AddFault
	order := OneOf(w.Draw, []func(){fault}, []func(){fault, command}, []func(){fault, command}, []func(){command, fault})
	if command == nil {
		order = []func(){fault}
	}
	for i, act := range order {
		if i > 0 {
			w.Add(w.Moment()...)
		}
		act()
	}
}
