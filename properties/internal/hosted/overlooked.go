package hosted

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim"
)

// What a write that says nothing new has changed.
const (
	ignoredFields = "ignored"
	statusOrder   = "order"
	statusTime    = "time"
)

// position matches a path from its first item that goes by position.
var position = regexp.MustCompile(`\[\d+].*`)

// overlooks reports whether a change leaves the world at rest.
func (s *Subject) overlooks(c sim.Change) bool {
	what, _ := s.nothingNewBut(c)
	return what != ""
}

// nothingNewBut returns what a change is of and where, if that is only ignored fields, or the order or the times in a
// custom object's status. For any other change it returns "".
func (s *Subject) nothingNewBut(c sim.Change) (what, where string) {
	if c.Op != sim.Modified || c.BeginsDeletion() || (len(s.Ignore) == 0 && !c.Kind.IsCustom()) {
		return "", ""
	}
	inStatus := func(path string) bool { return c.Kind.IsCustom() && strings.HasPrefix(path, ".status.") }
	fields := fieldpath.Differences(fieldpath.FlattenAll(c.Old), fieldpath.FlattenAll(c.New))
	for _, field := range fields {
		switch {
		case s.ignores(field.Path):
		case inStatus(field.Path) && isTime(field.Old) && isTime(field.New):
			what, where = statusTime, field.Path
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
		case s.ignores(change.Path):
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

func isTime(value string) bool {
	_, err := time.Parse(time.RFC3339, value)
	return err == nil
}
