package hosted

import (
	"cmp"
	"slices"

	"github.com/squall/squall/properties/internal/edits"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
)

const (
	// countPercent is how often a run has a count among its fields, whatever else there is.
	countPercent = 35
	// alonePercent is how often the cluster settles before and after a field's first edit, which shows its effect.
	alonePercent = 45
	// touredFields bounds a tour, each write of which the sweep makes several runs of.
	touredFields = 6
)

// drawnField is one of the few that a run edits.
type drawnField struct {
	edits.Field
	// at is the index of the edit that the object has now, or -1.
	at     int
	edited bool
}

// chooseFields gives each object a few fields, none of which lies in another.
func (w *writer) chooseFields() {
	w.fields = map[string][]*drawnField{}
	for _, i := range w.objects {
		o := w.subject.objects[i]
		if o.editable == nil {
			continue
		}
		number := generate.OneOf(w.Draw, 2, 3, 4, 5)
		if w.Narrow {
			number = generate.OneOf(w.Draw, 1, 1, 2)
		}
		left := slices.Clone(o.fields)
		for n := 0; n < number && len(left) > 0; n++ {
			from := slices.DeleteFunc(slices.Clone(left), func(f edits.Field) bool { return !f.IsCount })
			if n > 0 || len(from) == 0 || !w.Percent(countPercent) {
				from = left
			}
			f := w.byWeight(from)
			w.fields[o.key.String()] = append(w.fields[o.key.String()], &drawnField{Field: f, at: f.Start})
			left = slices.DeleteFunc(left, func(other edits.Field) bool { return other.Path.Overlaps(f.Path) })
		}
	}
}

func (w *writer) byWeight(fields []edits.Field) edits.Field {
	const grain = 1 << 12
	var total float64
	for _, f := range fields {
		total += f.Weight
	}
	roll := total * float64(w.IntN(grain)) / grain
	for _, f := range fields {
		roll -= f.Weight
		if roll < 0 {
			return f
		}
	}
	return fields[len(fields)-1]
}

// addChange adds one of the user's own steps, or an edit.
func (w *writer) addChange(o sample) {
	fields := w.fields[o.key.String()]
	if len(fields) == 0 || (len(w.stepsFor(o)) > 0 && w.Percent(50)) {
		w.addOwnStep(o)
		return
	}
	f := generate.OneOf(w.Draw, fields...)
	switch {
	case f.IsCount && w.Percent(50):
		w.scaleDownAndUp(o, f)
	case !f.edited && w.Percent(alonePercent):
		w.settle()
		w.addEdit(o, f, f.next())
		w.settle()
	default:
		w.addEdit(o, f, f.next())
		for !w.Calm && w.Percent(secondThoughtPercent) {
			w.Add(w.Moment()...)
			w.addEdit(o, f, f.next())
		}
	}
}

func (w *writer) settle() {
	if w.Steps[len(w.Steps)-1].Words[0] != "settle" {
		w.Add(play.Settle())
	}
}

// next returns the indexes of the edits that may follow.
func (f *drawnField) next() (indexes []int) {
	for i := range f.Edits {
		if (f.Grows && i == f.at+1) || (!f.Grows && i != f.at) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// nextRunning leaves out those that put the object on hold.
func (f *drawnField) nextRunning() []int {
	return slices.DeleteFunc(f.next(), func(i int) bool { return f.Edits[i].Holds() })
}

func (w *writer) addEdit(o sample, f *drawnField, choices []int) {
	if len(choices) > 0 {
		f.at, f.edited = generate.OneOf(w.Draw, choices...), true
		w.Add(o.edit(f.Edits[f.at]))
	}
}

// towards returns the indexes of the counts that are less than the present one, for -1, or greater, for 1.
func (f *drawnField) towards(sign int) (indexes []int) {
	if f.at < 0 {
		return nil
	}
	now, isSet := f.Edits[f.at].Number()
	for i, e := range f.Edits {
		n, isNumber := e.Number()
		if isSet && isNumber && cmp.Compare(n, now) == sign {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// scaleDownAndUp has a member's place taken again, while or after it leaves.
func (w *writer) scaleDownAndUp(o sample, f *drawnField) {
	if len(f.towards(-1)) == 0 {
		w.addEdit(o, f, f.next())
		w.Add(w.Pause()...)
	}
	w.addEdit(o, f, f.towards(-1))
	if w.Calm || w.Percent(60) {
		w.Add(w.Pause()...)
	} else {
		w.Add(w.Moment()...)
	}
	w.addEdit(o, f, f.towards(1))
}

// resume ends each pause, since little is promised of an object that is on hold.
func (w *writer) resume() {
	for _, i := range w.objects {
		o := w.subject.objects[i]
		for _, f := range w.fields[o.key.String()] {
			if w.exists[i] && f.at >= 0 && f.at != f.Start && f.Edits[f.at].Holds() {
				w.Add(w.Pause()...)
				w.addEdit(o, f, f.nextRunning())
			}
		}
	}
}

// tourOfFields changes each of the weightiest fields, and changes it back. A count goes down and up again.
func (o sample) tourOfFields() (steps []play.Step) {
	if o.editable == nil {
		return nil
	}
	fields := slices.Clone(o.fields)
	slices.SortStableFunc(fields, func(a, b edits.Field) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, field := range fields[:min(len(fields), touredFields)] {
		f := &drawnField{Field: field, at: field.Start}
		visit := func(choices []int) {
			if len(choices) > 0 {
				f.at = choices[0]
				steps = append(steps, play.Settle(), o.edit(f.Edits[f.at]))
			}
		}
		visit(slices.DeleteFunc(f.next(), func(i int) bool { return f.Edits[i].Restores(o.content) }))
		if f.IsCount {
			visit(f.towards(1))
			visit(f.towards(-1))
		}
		switch {
		case f.Grows, f.at == f.Start:
		case f.Start < 0:
			visit(f.nextRunning())
		default:
			visit([]int{f.Start})
		}
	}
	return steps
}
