package hosted

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// What a write that says nothing new has changed.
const (
	ignoredFields = "ignored"
	statusOrder   = "order"
	statusTime    = "time"
)

// position matches a path from its first item that goes by position.
var position = regexp.MustCompile(`\[\d+].*`)

// overlooker finds the changes that leave the world at rest.
type overlooker struct {
	*Subject
	world *sim.World
	// versions holds the resource versions that those made. A controller may note them in other objects.
	versions map[string]bool
}

func (o *overlooker) overlooks(c sim.Change) bool {
	// Most changes are the cluster's own record of pods, which has no heartbeat, and comparing is slow.
	if (c.Kind == kind.Pod || c.Kind == kind.EndpointSlice || c.Kind == kind.Event) && o.world.Caller().Role == sim.Cluster {
		return false
	}
	what, _ := o.nothingNewBut(c)
	if what != "" {
		o.versions[c.New.GetResourceVersion()] = true
	}
	return what != ""
}

// nothingNewBut returns what a change is of and where, if that is only ignored fields, or the order or the times in a
// custom object's status. For any other change it returns "".
func (o *overlooker) nothingNewBut(c sim.Change) (what, where string) {
	if c.Op != sim.Modified || c.BeginsDeletion() || !o.mayBeNothing(c) {
		return "", ""
	}
	c.Old, c.New = withoutSameParts(c.Old, c.New)
	inStatus := func(path string) bool { return c.Kind.IsCustom() && strings.HasPrefix(path, ".status.") }
	before, after := fieldpath.FlattenAll(c.Old), fieldpath.FlattenAll(c.New)
	fields := fieldpath.DifferingPaths(before, after)
	for _, path := range fields {
		switch {
		case o.Ignores(path):
		case isMark(path) && strings.HasPrefix(path, ".metadata.") && o.versions[after[path]]:
		case inStatus(path) && isTime(before[path]) && isTime(after[path]):
			what, where = statusTime, path
		default:
			return "", ""
		}
	}
	if what != "" {
		return what, where
	}
	// With no new value, what a report shows is a new order or an empty part.
	shown := slices.DeleteFunc(fieldpath.Diff(c.Old, c.New), func(change fieldpath.Change) bool {
		return change.Path == ".metadata.generation"
	})
	for _, change := range shown {
		switch {
		case o.Ignores(change.Path):
		case inStatus(change.Path):
			what, where = statusOrder, position.ReplaceAllString(change.Path, "")
		case len(fields) == 0:
			return "", ""
		}
	}
	if what == "" && len(fields)+len(shown) > 0 {
		return ignoredFields, ""
	}
	return what, where
}

// mayBeNothing saves a look at the fields of most changes.
func (o *overlooker) mayBeNothing(c sim.Change) bool {
	if len(o.Ignore) > 0 || c.Kind.IsCustom() {
		return true
	}
	sameMarks := maps.Equal(c.Old.GetLabels(), c.New.GetLabels()) && maps.Equal(c.Old.GetAnnotations(), c.New.GetAnnotations())
	return len(o.versions) > 0 && !sameMarks
}

// withoutSameParts leaves out of two states of a custom object the top-level fields that are the same in both.
func withoutSameParts(old, next kind.Object) (kind.Object, kind.Object) {
	before, isCustom := kind.ShallowCopy(old).(*kind.Custom)
	if !isCustom {
		return old, next
	}
	after := kind.ShallowCopy(next).(*kind.Custom)
	for name, value := range before.Content {
		if bytes.Equal(value, after.Content[name]) {
			before.SetField(name, nil)
			after.SetField(name, nil)
		}
	}
	return before, after
}

func isTime(value string) bool {
	_, err := time.Parse(time.RFC3339, value)
	return err == nil
}

// isMark is true of a label or an annotation, of an object or of a template in it.
func isMark(path string) bool {
	return strings.Contains(path, ".metadata.annotations.") || strings.Contains(path, ".metadata.labels.")
}
