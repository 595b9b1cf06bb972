package juju

import (
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// keptLog follows what charms keep, for a run's page. The trace is not enough for that: it has no word of what a
// killed hook wrote, or of what a container lost.
type keptLog struct {
	// held has each application's holdings by name, as they were last seen.
	held map[string]map[string]status.Holding
	// changes is by the Seq of the event at which they were seen.
	changes map[int][]play.Kept
}

// Watch implements play.Annotator.
func (i *instance) Watch() {
	i.kept = &keptLog{held: map[string]map[string]status.Holding{}, changes: map[int][]play.Kept{}}
	i.world.Observe(func(e sim.Event) {
		if !i.ledger.runsCode {
			return
		}
		for _, name := range i.mayHaveChanged(e) {
			if app := i.ledger.applications[name]; app != nil && app.charm.RunsCode() {
				i.kept.compare(e.Seq, name, i.Holdings(name))
			}
		}
	})
}

// mayHaveChanged returns the applications whose holdings are worth a look after an event.
func (i *instance) mayHaveChanged(e sim.Event) []string {
	switch fact := e.Fact.(type) {
	case sim.Log:
		return nil
	case sim.Change:
		if owner := i.ledger.OwnerOf(fact.Object()); owner != nil && fact.Kind == kind.Pod {
			return []string{owner.Name}
		}
	}
	return noteOf(e.Fact).About
}

func (k *keptLog) compare(seq int, application string, holdings []status.Holding) {
	before, now := k.held[application], map[string]status.Holding{}
	note := func(h status.Holding, value *string) {
		if kept, isShown := keptOf(h); isShown {
			kept.Value = value
			k.changes[seq] = append(k.changes[seq], kept)
		}
	}
	for _, h := range holdings {
		now[h.Name] = h
		if old, was := before[h.Name]; !was || old.Value != h.Value {
			note(h, &h.Value)
		}
		delete(before, h.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		note(before[name], nil)
	}
	k.held[application] = now
}

// workloadHoldings has the sort of each holding in a container, by how its name begins.
var workloadHoldings = map[string]string{"the plan of the service ": "plan", "the service ": "running", "the file ": "file"}

// keptOf takes a holding's name apart. A secret is never shown, and a port is in the status.
func keptOf(h status.Holding) (kept play.Kept, isShown bool) {
	kept.Keeper = h.Keeper
	if rest, isKey := strings.CutPrefix(h.Name, "the key "); isKey {
		kept.Sort = "relation"
		kept.Name, kept.Place, isShown = strings.Cut(rest, " of "+h.Keeper+" in ")
		return kept, isShown
	}
	for prefix, sort := range workloadHoldings {
		rest, isIt := strings.CutPrefix(strings.TrimSuffix(h.Name, " of "+h.Keeper), prefix)
		if in := strings.LastIndex(rest, " in "); isIt && in >= 0 {
			kept.Sort, kept.Name, kept.Place = sort, rest[:in], rest[in+len(" in "):]
			return kept, true
		}
	}
	return kept, false
}
