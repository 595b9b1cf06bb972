package story

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	// mostNamed is how many objects are followed. A breach that involves more than this only lists all that an owner has.
	mostNamed = 4
	// mostWords bounds the work on a message that lists thousands of units.
	mostWords = 200
)

// named is what a violation is about. Its message counts as well as its list, so a user's own promise gets a story too.
type named struct {
	// objects holds the latest of each name.
	objects []*life
	// things holds the rest: statuses, hooks, workers, jobs and what a charm keeps.
	things []string
	paths  []string
	// wantsGone says that the violation is of something that stayed. Only the words of a user's promise can tell.
	wantsGone bool
	// isCharms says that it is first of all about a hook, or about something that a charm keeps.
	isCharms bool
}

var word = regexp.MustCompile(`[^\s"',;()]+`)

func wordsOf(text string) []string {
	words := word.FindAllString(text, mostWords)
	for i, w := range words {
		words[i] = strings.TrimRight(w, ".:")
	}
	return words
}

func (t *teller) namedBy(v judge.Violation) named {
	n := named{wantsGone: strings.Contains(v.Message, "still there")}
	var listed []*life
	for _, name := range v.Involves {
		found := t.objects(func(l *life) bool { return l.name == name })
		if listed = append(listed, found...); len(found) == 0 {
			n.things = append(n.things, name)
		}
	}
	if len(listed) > mostNamed {
		listed = nil
	}
	// In a charm's words, "the service web" is Pebble's, and a unit only says where.
	n.isCharms = len(n.things) > 0 && slices.ContainsFunc(t.remarks, func(r Remark) bool { return r.Sort > Status && r.Of == n.things[0] })
	for _, l := range slices.Concat(t.objectsIn(v.Message, !n.isCharms), listed, t.objectsIn(strings.Join(v.Also, " "), false)) {
		n.objects = with(n.objects, l)
	}
	n.objects = first(mostNamed, n.objects)
	words := wordsOf(v.Message)
	for _, w := range words {
		if strings.HasPrefix(w, ".") {
			n.paths = append(n.paths, w)
		}
	}
	// The unit that the message names says more than the others that are listed with it.
	var told []string
	for _, r := range t.remarks {
		if _, name, _ := strings.Cut(r.Of, " "); r.Sort == Status && !r.IsOwner && !n.isCharms && slices.Contains(words, name) {
			told = with(told, r.Of)
		}
	}
	n.things = slices.Concat(told, slices.DeleteFunc(n.things, func(name string) bool { return slices.Contains(told, name) }))
	return n
}

// objectsIn finds "pod/web-0" and "job/load-*" in a text. In prose it also finds "the claim data-web-0" and
// `StatefulSet.apps "web"`.
func (t *teller) objectsIn(text string, isProse bool) (found []*life) {
	words := wordsOf(text)
	for i, w := range words {
		before := ""
		if i > 0 && isProse {
			before, _, _ = strings.Cut(strings.ToLower(words[i-1]), ".")
		}
		matching := t.objects(func(l *life) bool {
			sort, name, _ := strings.Cut(l.name, "/")
			if !strings.HasPrefix(w, sort+"/") {
				return name == w && len(before) > 2 && strings.HasSuffix(sort, before)
			}
			matches, _ := path.Match(w, l.name) // A word that is no pattern matches nothing.
			return matches
		})
		for _, l := range matching {
			if !l.gone || !slices.ContainsFunc(matching, func(other *life) bool { return !other.gone }) {
				found = with(found, l)
			}
		}
	}
	return found
}

// objects returns the latest of each name that matches, the newest first. The violation's namespace chooses among namesakes.
func (t *teller) objects(matches func(*life) bool) (found []*life) {
	for _, l := range slices.Backward(t.lives) {
		if l.next == nil && matches(l) {
			found = append(found, l)
		}
	}
	elsewhere := func(l *life) bool { return l.last.GetNamespace() != t.violation.Namespace }
	if here := slices.DeleteFunc(slices.Clone(found), elsewhere); len(here) > 0 && t.violation.Namespace != "" {
		return here
	}
	return found
}

// isOwners reports whether an object is the violation's owner, or was made for it. With no owner, all are that have one.
func (t *teller) isOwners(l *life) bool {
	owner, v := t.ownerOf(l), t.violation
	if v.Owner == "" {
		return owner != "" && kind.Of(l.last) != kind.Lease
	}
	namespace := l.last.GetNamespace()
	return (owner == v.Owner || l.name == v.Owner) && (v.Namespace == "" || namespace == "" || namespace == v.Namespace)
}

// isOthers reports whether a step names some owner, and not the violation's.
func (t *teller) isOthers(step string) bool {
	if t.violation.Owner == "" {
		return false
	}
	words := wordsOf(step)
	names := func(owner string) bool {
		return slices.ContainsFunc(words, func(w string) bool {
			rest, ok := strings.CutPrefix(w, owner)
			return ok && (rest == "" || rest[0] == '/' || rest[0] == ':')
		})
	}
	return !names(t.violation.Owner) && slices.ContainsFunc(t.owners, names)
}

// about reports whether an event begins with a thing's name.
func about(e sim.Event, name string) bool { return strings.HasPrefix(e.Fact.String(), name+" ") }

func with[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
