package invariant

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// ForeignFieldsKept returns the invariant that the subject leaves others' changes alone.
func ForeignFieldsKept() judge.Invariant {
	return judge.Invariant{
		Name:    "foreign-fields-kept",
		Promise: "The subject never reverts a field that someone else set, even briefly, unless the user asked for that field",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &fieldWatch{History: h, check: check, foreign: map[types.UID]map[string]string{}}
			return w.observe
		},
	}
}

type fieldWatch struct {
	*judge.History
	check *judge.Check
	// foreign holds who last set, or removed, each field that someone other than the subject did.
	foreign map[types.UID]map[string]string
}

func (w *fieldWatch) observe(e sim.Event) {
	c, _ := e.Fact.(sim.Change)
	switch {
	case c.Op == sim.Deleted:
		delete(w.foreign, c.Old.GetUID())
	case c.Op != sim.Modified || w.OwnerOf(c.New) == nil:
	case e.By.Role == sim.User || e.By.Role == sim.Workload:
		if w.foreign[c.New.GetUID()] == nil {
			w.foreign[c.New.GetUID()] = map[string]string{}
		}
		for _, field := range fieldpath.ChangedFields(c.Old, c.New) {
			w.foreign[c.New.GetUID()][field.Path] = e.By.Name
		}
	case e.By.Role == sim.Subject && len(w.foreign[c.New.GetUID()]) > 0:
		w.judge(c, e.By)
	}
}

func (w *fieldWatch) judge(c sim.Change, by sim.Identity) {
	owner, foreign := w.OwnerOf(c.New), w.foreign[c.New.GetUID()]
	reverted, excuse := map[string]fieldpath.Field{}, ""
	for _, field := range fieldpath.ChangedFields(c.Old, c.New) {
		if foreign[field.Path] == "" {
			continue
		}
		switch {
		case c.Late:
			excuse = lateWrite
		case owner.Removed:
			excuse = "its owner is being removed"
		case !w.Asked.ToSet(owner, c.New, field.Path):
			reverted[field.Path] = field
			continue
		}
		delete(foreign, field.Path)
	}
	switch {
	case len(reverted) > 0:
		w.report(reverted, c.New, by)
	case excuse != "":
		w.check.Excuse(excuse)
	default:
		w.check.Held()
	}
}

func (w *fieldWatch) report(reverted map[string]fieldpath.Field, o kind.Object, by sim.Identity) {
	// The shortest path is the likeliest to be the one that the other party meant to set.
	byLength := func(a, b string) int { return len(a) - len(b) }
	field := reverted[slices.MinFunc(slices.Sorted(maps.Keys(reverted)), byLength)]
	w.check.BreachOf("reverted", w.OwnerOf(o).ID, judge.Names(o), "%s changed %s of %s from %s to %s, which %s had set",
		by.Name, field.Path, sim.KeyOf(o), field.Old, field.New, w.foreign[o.GetUID()][field.Path])
}
