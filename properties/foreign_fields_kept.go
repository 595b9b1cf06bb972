package properties

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// ForeignFieldsKept returns the invariant that the subject leaves others' changes alone.
func ForeignFieldsKept() Invariant {
	return Invariant{
		Name:    "foreign-fields-kept",
		Promise: "The subject never reverts a field that someone else set, even briefly, unless the user asked for that field",
		Watch: func(h *judge.History, report judge.Report) func(sim.Event) {
			w := &fieldWatch{History: h, report: report, foreign: map[types.UID]map[string]string{}}
			return w.observe
		},
	}
}

type fieldWatch struct {
	*judge.History
	report judge.Report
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
		for _, field := range judge.ChangedFields(c.Old, c.New) {
			w.foreign[c.New.GetUID()][field.Path] = e.By.Name
		}
	case e.By.Role == sim.Subject && len(w.foreign[c.New.GetUID()]) > 0:
		w.judge(c, e.By)
	}
}

func (w *fieldWatch) judge(c sim.Change, by sim.Identity) {
	owner, foreign := w.OwnerOf(c.New), w.foreign[c.New.GetUID()]
	reverted := map[string]judge.Field{}
	for _, field := range judge.ChangedFields(c.Old, c.New) {
		if foreign[field.Path] == "" {
			continue
		}
		if c.Late || owner.Removed || w.Asked.ToSet(owner, c.New, field.Path) {
			delete(foreign, field.Path)
		} else {
			reverted[field.Path] = field
		}
	}
	if len(reverted) == 0 {
		return
	}
	// The shortest path is the likeliest to be the one that the other party meant to set.
	field := reverted[slices.MinFunc(slices.Sorted(maps.Keys(reverted)), func(a, b string) int { return len(a) - len(b) })]
	w.report.Breach("reverted", owner.Name, judge.Names(c.New), "%s changed %s of %s from %s to %s, which %s had set",
		by.Name, field.Path, sim.KeyOf(c.New), field.Old, field.New, foreign[field.Path])
}
