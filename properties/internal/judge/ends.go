package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/fieldpath"
)

// Ends holds how a run ended, and how its twin did: the same steps with the same seed, less the faults.
type Ends struct {
	Own, Twin map[string]End
	// NoTwin says why the twin has no end to compare with. It is empty if it has.
	NoTwin string
	// Retimed holds the ends of more twins, in which the subject only met the steps at other moments.
	Retimed []map[string]End
}

// End is the final state of one thing that the user asked for.
type End struct {
	Owner, Namespace string
	// Accepted holds the steps that shaped it. Two ends are compared only if these are the same.
	Accepted []string
	// Asked is what those steps come to. An end is compared with a fresh start only if that is the same.
	Asked  string
	Fields map[string]string
	// Timed holds the beginnings of the paths whose values timing alone can change.
	Timed    []string
	Involves []string
	// Excuse, if set, names a step of the user's that decides this end, and so explains any difference.
	Excuse string
	// FailedJobs counts its Jobs that have failed. What follows from a failure is the subject's to decide.
	FailedJobs int
	// Stuck says that it has not become what was asked for. A twin that is stuck is no measure.
	Stuck bool

	// Historic holds the paths at which the past may rightly show, and NotForTwins those that only a fresh start
	// is compared in.
	Historic, NotForTwins map[string]bool
	// Untried holds the paths for which this run has not shown that the subject ever puts them right.
	Untried map[string]bool
	// Halted says that an error has kept the subject from doing all that it would, so every path is untried.
	Halted bool
	// TopicOf, if set, gives the topic of a difference at a path.
	TopicOf func(path string) string
	// Texts holds the paths that stand for a text, and not for a field.
	Texts map[string]Text
	// Drawn says in words what each placeholder in Fields stands for.
	Drawn map[string]string
}

// Text is something that a charm keeps. One path says that it is there, and another stands for its content.
type Text struct {
	// Of names it, and Keeper the unit or the application whose it is.
	Of, Keeper string
	Content    string
	IsContent  bool
}

// Unsure reports whether timing alone can change a field.
func (e End) Unsure(path string) bool {
	return slices.ContainsFunc(e.Timed, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// SharesField reports whether two ends have some field with the same value.
func (e End) SharesField(other End) bool {
	for path := range e.Fields {
		if e.agrees(other, path) {
			return true
		}
	}
	return false
}

// agrees tells an empty field from one that is absent.
func (e End) agrees(other End, path string) bool {
	value, has := e.Fields[path]
	otherValue, otherHas := other.Fields[path]
	return value == otherValue && has == otherHas
}

// ExcuseBeside returns what explains any difference between two ends, if anything does.
func (e End) ExcuseBeside(other End) string {
	excuse := cmp.Or(e.Excuse, other.Excuse)
	if excuse == "" && e.FailedJobs != other.FailedJobs {
		return "a Job failed in only one of the two runs"
	}
	return excuse
}

// Comparable reports whether two ends come of the same steps.
func (e End) Comparable(other End) bool {
	return e.Fields != nil && other.Fields != nil && slices.Equal(e.Accepted, other.Accepted)
}

// Differences returns the fields in which an end differs from the twin's, less those that timing alone
// decides. It also returns how many of those there were.
func (e Ends) Differences(name string) (harm []fieldpath.Field, timed int) {
	own, twin := e.Own[name], e.Twin[name]
	all := slices.DeleteFunc(fieldpath.Differences(twin.Fields, own.Fields), func(field fieldpath.Field) bool {
		return own.NotForTwins[field.Path] || twin.NotForTwins[field.Path]
	})
	count := len(all)
	harm = slices.DeleteFunc(all, func(field fieldpath.Field) bool {
		return own.Unsure(field.Path) || twin.Unsure(field.Path) ||
			slices.ContainsFunc(e.Retimed, func(ends map[string]End) bool {
				other := ends[name]
				// A charm may also draw the name of what it keeps.
				return other.Comparable(twin) && (!other.agrees(twin, field.Path) ||
					(own.Texts[field.Path].Of != "" && field.Old == fieldpath.Absent && drawn(twin, other)(field.Path)))
			})
	})
	return harm, count - len(harm)
}

// Excuse returns the excuse of an end, or else that of the twin's.
func (e Ends) Excuse(name string) string {
	excuse := e.Own[name].ExcuseBeside(e.Twin[name])
	if excuse == "" && e.Twin[name].Stuck {
		return "the workload is stuck with no faults"
	}
	return excuse
}

// Differ reports whether the run's end differs from the twin's in a way that timing does not explain.
func (e Ends) Differ() bool { return len(e.Differing()) > 0 }

// Differing names the ends that do, in order.
func (e Ends) Differing() (names []string) {
	for name, own := range e.Own {
		if own.Comparable(e.Twin[name]) && e.Excuse(name) == "" {
			if harm, _ := e.Differences(name); len(harm) > 0 {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// BothDifferFrom reports whether a third end has a value of its own, wherever an end differs from the twin's.
func (e Ends) BothDifferFrom(name string, third End) bool {
	harm, _ := e.Differences(name)
	return third.Fields != nil && !slices.ContainsFunc(harm, func(field fieldpath.Field) bool {
		return third.agrees(e.Own[name], field.Path) || third.agrees(e.Twin[name], field.Path)
	})
}

// Type implements sim.Fact.
func (Ends) Type() string { return "twin" }

func (e Ends) String() string {
	if e.NoTwin != "" {
		return "not compared: " + e.NoTwin
	}
	return "compared with the fault-free twin"
}
