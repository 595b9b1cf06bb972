package story

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

// Fields returns what is worth showing of a change, the most telling first. ignorer may be nil.
func (s Story) Fields(c sim.Change, secrets *secret.Masker, ignorer Ignorer) []fieldpath.Change {
	if c.Op == sim.Added {
		return s.firstValues(c.New, secrets)
	}
	if c.Op == sim.Deleted {
		return nil
	}
	changes := slices.DeleteFunc(fieldpath.DiffBy(secrets, c.Old, c.New), func(change fieldpath.Change) bool {
		return (ignorer != nil && ignorer.Ignores(change.Path)) || isBookkeeping(change.Path, c)
	})
	// A time tells something only where nothing else changed.
	isTime := func(change fieldpath.Change) bool {
		return strings.HasSuffix(change.Path, "Time") && s.rank(change.Path) > 0
	}
	if others := slices.DeleteFunc(slices.Clone(changes), isTime); len(others) > 0 {
		changes = others
	}
	slices.SortStableFunc(changes, func(a, b fieldpath.Change) int { return cmp.Compare(s.rank(a.Path), s.rank(b.Path)) })
	return changes
}

// isBookkeeping is true of what the server changes along with the write itself.
func isBookkeeping(path string, c sim.Change) bool {
	return path == ".metadata.generation" ||
		(c.BeginsDeletion() && (strings.HasPrefix(path, ".metadata.deletion") || path == ".metadata.finalizers"))
}

func (s Story) rank(path string) int {
	switch {
	case overlaps(path, s.paths):
		return 0
	case strings.HasPrefix(path, ".metadata"):
		return 2
	}
	return 1
}

// firstValues returns those of a new object's fields that the violation names, by path or by value. If it counts
// anything, the replicas are among them.
func (s Story) firstValues(o kind.Object, secrets *secret.Masker) (values []fieldpath.Change) {
	// Shorter values are common words.
	const leastQuoted = 12
	var quoted []fieldpath.Change
	for _, field := range fieldpath.Values(secrets, o) {
		value := strings.Trim(string(field.New), `"`)
		switch {
		case overlaps(field.Path, s.paths), field.Path == ".spec.replicas" && number.MatchString(s.text):
			values = append(values, field)
		case len(value) >= leastQuoted && strings.HasPrefix(field.Path, ".spec") && strings.Contains(s.text, value) &&
			!strings.Contains(o.GetName(), value):
			quoted = append(quoted, field)
		}
	}
	// A pod or a claim only repeats what its workload says.
	if len(quoted) > 0 && kind.Template(o) != nil {
		values = append(values, slices.MinFunc(quoted, func(a, b fieldpath.Change) int { return len(a.Path) - len(b.Path) }))
	}
	return first(3, values)
}

var number = regexp.MustCompile(`(^| )\d+\b`)

// overlaps reports whether a field is one of some, holds one, or is in one. A * stands for what a run has drawn.
func overlaps(path string, paths []string) bool {
	return slices.ContainsFunc(paths, func(other string) bool {
		if before, _, isPattern := strings.Cut(other, "*"); isPattern {
			return strings.HasPrefix(path, before) || within(before, path)
		}
		return within(path, other) || within(other, path)
	})
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
