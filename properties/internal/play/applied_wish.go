package play

import (
	"errors"
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// wanted is an object as a manifest last had it.
type wanted struct {
	key    sim.Key
	object kind.Object
}

func (a *applied) want(key sim.Key, o kind.Object) {
	if a.places[key] == 0 {
		a.wanted = append(a.wanted, wanted{key: key})
		a.places[key] = len(a.wanted)
	}
	a.wanted[a.places[key]-1].object = o
}

// wishes applies at once what the user has applied and is still there, for a subject that is only manifests.
func (a *applied) wishes(objects *sim.Cache) []Wish {
	var wish Wish
	var left []wanted
	hasHistory := false
	for _, w := range a.wanted {
		did := a.accepted[w.key]
		hasHistory = hasHistory || len(did) > 1
		if slices.Contains(did, didPatch) {
			wish.Skipped = "the user has patched an object"
		}
		o := objects.Get(w.key)
		if o == nil || kind.Terminating(o) {
			continue
		}
		left = append(left, w)
		if slices.Contains(did, didScale) && sizeOf(o) != sizeOf(w.object) {
			wish.Skipped = "the user has scaled a workload to another size"
		}
		if _, isWorkload := ReadyPods(o); isWorkload && len(did) > 0 {
			wish.Ends = append(wish.Ends, endName(w.key))
		}
	}
	wish.Steps = []Step{{Words: []string{"kubectl", "apply"}, Do: func(r *Run) error {
		r.applied.follow(r.Judge)
		var errs []error
		for _, w := range left {
			errs = append(errs, r.put(w.key, w.object))
		}
		return errors.Join(errs...)
	}}}
	if !hasHistory {
		return nil
	}
	return []Wish{wish}
}

func endName(key sim.Key) string { return key.Namespace + "/" + key.String() }

// addTemplate is for a fresh start: kubectl's merge can keep a field that a manifest has dropped.
func addTemplate(end *judge.End, key sim.Key, workload kind.Object) {
	end.NotForTwins = map[string]bool{}
	bare := key.Kind.New()
	template := kind.Template(bare)
	*template = *kind.Template(workload)
	if template.Annotations[restartedAt] != "" {
		// The mark that a restart was asked for is history.
		template.Annotations = maps.Clone(template.Annotations)
		delete(template.Annotations, restartedAt)
	}
	for path, value := range fieldpath.Flatten(bare) {
		path = key.String() + " " + path
		end.Fields[path], end.NotForTwins[path] = value, true
	}
}
