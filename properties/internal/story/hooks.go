package story

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// hookAround returns the beginning of the hook in which an event's actor was. Effects are told once their hook has ended.
func (t *teller) hookAround(at int) int {
	e := t.events[at]
	hook := t.last(at, func(other int) bool {
		sort := t.remarks[other].Sort
		hasEnded := (sort == HookEnds || sort == HookFails) && t.events[other].At < e.At
		return t.events[other].By == e.By && (sort == HookBegins || hasEnded)
	})
	if hook < 0 || t.remarks[hook].Sort != HookBegins {
		return -1
	}
	return hook
}

// origins follows a wrong text to another charm that wrote its wrong words first, since charms pass on what they are
// told. It returns the names of the hooks of that charm's units that are left, any of which might have taken them back.
func (t *teller) origins() (hooks []string) {
	added, wrong := surplus(t.violation.Diff)
	lastBy := func(matches func(before, after string) bool) int {
		return t.last(len(t.events), func(at int) bool {
			fact, ok := t.events[at].Fact.(TextChange)
			if !ok || t.remarks[at].Owner == t.violation.Owner {
				return false
			}
			_, before, after := fact.Texts()
			return matches(before, after)
		})
	}
	origin := lastBy(func(before, after string) bool {
		return slices.ContainsFunc(wrong, func(w string) bool {
			return slices.Contains(valueWords(after), w) && !slices.Contains(valueWords(before), w)
		})
	})
	// A value that only lacks something has no wrong word, but may have been passed on whole.
	if origin < 0 {
		origin = lastBy(func(_, after string) bool { return len(after) >= leastWord && strings.Contains(added, after) })
	}
	if origin < 0 {
		return nil
	}
	t.follow(origin)
	t.follow(t.last(len(t.events), func(at int) bool { return t.remarks[at] == t.remarks[origin] }))
	for _, r := range t.remarks {
		if r.Sort != Status || r.Hooks == "" || r.Owner != t.remarks[origin].Owner {
			continue
		}
		hooks = with(hooks, r.Hooks)
		if r.Gone {
			hooks = slices.DeleteFunc(hooks, func(name string) bool { return name == r.Hooks })
		}
	}
	return hooks
}

// leastWord is longer than the numbers and flags that are found anywhere.
const leastWord = 6

// surplus returns the lines of a diff that have a +, and the words that only they have.
func surplus(diff string) (added string, words []string) {
	var others []string
	for line := range strings.Lines(diff) {
		if rest, ok := strings.CutPrefix(line, "+"); ok {
			added += rest
		} else {
			others = append(others, valueWords(line)...)
		}
	}
	return added, slices.DeleteFunc(valueWords(added), func(w string) bool { return len(w) < leastWord || slices.Contains(others, w) })
}

func valueWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
}

// hooks shows those that some units have run since the last step or fault: their chances to put things right. Of a
// run that was still going, only the few just before the violation tell anything.
func (t *teller) hooks(of []string) {
	end, most, from := len(t.events), 8, time.Duration(0)
	if !t.settled {
		most, from = 4, t.events[end-1].At-time.Minute
	}
	since := t.last(end, func(at int) bool {
		step, isStep := t.events[at].Fact.(judge.Step)
		strike, isStrike := t.events[at].Fact.(sim.Strike)
		return (isStep && !step.Passive) || (isStrike && !strike.Again) || t.events[at].At < from
	})
	t.showDistinct(most, t.where(end, func(at int) bool {
		r := t.remarks[at]
		return at > since && (r.Sort == HookFails || (r.Sort == HookBegins && !r.Routine)) && slices.Contains(of, r.Of)
	}))
}
