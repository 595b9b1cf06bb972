package invariant

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// raceTime is how long after an object's change a worker can still be acting on the state before.
const raceTime = time.Minute

// The API's NotFound, AlreadyExists and Conflict errors, which name a kind and an object, and its errors for a
// namespace or an object that is going. Logs quote an error once or more, and a worker that rewords one may not quote at all.
var (
	missingOrThere = regexp.MustCompile(`(\w*)[\w.-]* [\\"']*(?:[\w-]+/)?([\w.:-]+)[\\"']* (?:not found|already exists)`)
	conflict       = regexp.MustCompile(`Operation cannot be fulfilled on (\w*)[\w.-]* \\*"([^"\\]+)\\*"`)
	goingNamespace = regexp.MustCompile(`in (namespace) (\S+) because it is being terminated`)
	lateFinalizer  = regexp.MustCompile(`(\w+)[\w.-]* \\*"([^"\\]+)\\*" is invalid: metadata.finalizers: Forbidden: no new finalizers`)
)

// lacking matches a worker's own words for an object that it has listed in vain. One of them is the object's kind.
var lacking = regexp.MustCompile(`(?i)(?:not|n't|unable to|failed to) find((?: \w+){1,3})|\bno((?: \w+){1,3}) found|` +
	`((?:\w+ ){1,2})(?:not found|does not exist)`)

// named is an object as an error names it, with no namespace. With no name, it is the newest of its kind.
type named struct {
	kind *kind.Kind
	name string
}

// races tells the errors that come of a cache's lag, or of two writers, from those that only sound like them.
// Such an error names an object that has just changed, or that is about to.
type races map[named]lastChange

type lastChange struct {
	at          time.Duration
	terminating bool
}

func (r races) observe(c sim.Change, at time.Duration) {
	r[named{c.Kind, c.Object().GetName()}] = lastChange{at: at, terminating: c.New != nil && kind.Terminating(c.New)}
	if c.Op == sim.Added {
		r[named{kind: c.Kind}] = lastChange{at: at}
	}
}

// objectsIn returns the objects for which a message has an API error of a sort that a race can cause.
// Each is given under every kind that the message may mean.
func objectsIn(message string, kinds kind.Set) (objects [][]named) {
	// Joined errors are logged with their line breaks escaped.
	message = strings.ReplaceAll(message, `\n`, "; ")
	for _, wording := range []*regexp.Regexp{missingOrThere, conflict, goingNamespace, lateFinalizer} {
		for _, match := range wording.FindAllStringSubmatch(message, -1) {
			if meanings := meaningsOf(match[1], match[2], kinds); meanings != nil {
				objects = append(objects, meanings)
			}
		}
	}
	if objects == nil {
		return kindsLackedIn(message, kinds)
	}
	return objects
}

// kindsLackedIn is [objectsIn] for a message that names only the kind of what is missing.
func kindsLackedIn(message string, kinds kind.Set) (objects [][]named) {
	for _, match := range lacking.FindAllStringSubmatch(message, -1) {
		var meanings []named
		for word := range strings.FieldsSeq(strings.Join(match[1:], " ")) {
			meanings = append(meanings, meaningsOf(word, "", kinds)...)
		}
		if meanings != nil {
			objects = append(objects, meanings)
		}
	}
	return objects
}

func meaningsOf(word, name string, kinds kind.Set) (meanings []named) {
	for _, k := range kinds {
		if strings.EqualFold(word, k.Kind) || word == k.Resource {
			meanings = append(meanings, named{k, name})
		}
	}
	return meanings
}

// explain reports whether each object is being deleted, or has changed since shortly before an error.
func (r races) explain(objects [][]named, errorAt time.Duration) bool {
	raced := func(object named) bool {
		last, changed := r[object]
		return changed && (last.terminating || last.at >= errorAt-raceTime)
	}
	return !slices.ContainsFunc(objects, func(meanings []named) bool { return !slices.ContainsFunc(meanings, raced) })
}
