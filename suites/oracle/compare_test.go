package oracle

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// facts are what a reader made of an input, in words that both readers can give.
type facts map[string]string

func (f facts) set(value any, key ...string) { f[strings.Join(key, " ")] = fmt.Sprint(value) }

// reading is a reader's answer: its facts, or why it refuses the input. Juju's may have both, if only its last check
// fails.
type reading struct {
	facts facts
	err   error
}

// The kinds of difference, as the table in the docs names them.
const (
	jujuRefuses   = "Only Juju refuses"
	squallRefuses = "Only Squall refuses"
	valuesDiffer  = "Values differ"
)

// difference is one that was seen, with its message, or one that is intended, with a part of its message.
type difference struct{ kind, message string }

func differences(juju, squall reading) (found []difference) {
	switch {
	case juju.err != nil && squall.err != nil:
		return nil
	case squall.err != nil:
		return refusals(squallRefuses, squall.err)
	case juju.err != nil:
		found = refusals(jujuRefuses, juju.err)
	}
	if juju.facts == nil {
		return found
	}
	both := maps.Clone(juju.facts)
	maps.Copy(both, squall.facts)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		theirs, ours := juju.facts.shown(key), squall.facts.shown(key)
		if theirs != ours {
			found = append(found, difference{valuesDiffer, fmt.Sprintf("%s: %s in Juju, %s in Squall", key, theirs, ours)})
		}
	}
	return found
}

func refusals(kind string, err error) (found []difference) {
	for line := range strings.Lines(err.Error()) {
		found = append(found, difference{kind, strings.TrimSpace(line)})
	}
	return found
}

func (f facts) shown(key string) string {
	if value, has := f[key]; has {
		return fmt.Sprintf("%q", value)
	}
	return "missing"
}

// section returns the part of the docs that is about this comparison.
func section(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/fidelity.md")
	require(t, err)
	_, text, _ := strings.Cut(string(page), "\n## Juju's library\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

var (
	intendedRow = regexp.MustCompile(`(?m)^\| ((?:Only|Values) [^|]+) \|.+\|(.+)\| \S.+ \|$`)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
)

// ledger holds the comparisons to the differences that the docs list.
type ledger struct {
	docs     string
	intended []difference
	seen     map[difference]bool
}

func newLedger(t *testing.T) *ledger {
	t.Helper()
	l := &ledger{docs: section(t), seen: map[difference]bool{}}
	for _, row := range intendedRow.FindAllStringSubmatch(l.docs, -1) {
		for _, span := range codeSpan.FindAllStringSubmatch(row[2], -1) {
			l.intended = append(l.intended, difference{row[1], span[1]})
		}
	}
	return l
}

// unlisted notes the intended differences among these, and returns the others.
func (l *ledger) unlisted(found []difference) []difference {
	return slices.DeleteFunc(slices.Clone(found), func(d difference) bool {
		at := slices.IndexFunc(l.intended, func(listed difference) bool {
			return listed.kind == d.kind && strings.Contains(d.message, listed.message)
		})
		if at >= 0 {
			l.seen[l.intended[at]] = true
		}
		return at >= 0
	})
}

func (l *ledger) unseen() []difference {
	return slices.DeleteFunc(slices.Clone(l.intended), func(d difference) bool { return l.seen[d] })
}

// tally compares the inputs of one kind.
type tally struct {
	*ledger
	t                             *testing.T
	same, refused, listed, others int
}

// maxShown bounds a failure's text: one fault of a reader shows in hundreds of inputs.
const maxShown = 10

func (c *tally) compare(input string, juju, squall reading) {
	c.t.Helper()
	found := differences(juju, squall)
	switch unlisted := c.unlisted(found); {
	case len(unlisted) > 0:
		c.others++
		if c.others <= maxShown {
			c.t.Errorf("%s: %s\n%s", unlisted[0].kind, unlisted[0].message, input)
		}
	case len(found) > 0:
		c.listed++
	case juju.err != nil:
		c.refused++
	default:
		c.same++
	}
}

// row is the tally as the docs have it.
func (c *tally) row(name string) string {
	return fmt.Sprintf("| %s | %d | %d | %d | %d |", name, c.same+c.refused+c.listed+c.others, c.same, c.refused, c.listed)
}

func require(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyListedDifferencesPass(t *testing.T) {
	listed, stale := difference{jujuRefuses, "no summary"}, difference{valuesDiffer, "option old"}
	l := &ledger{intended: []difference{listed, stale}, seen: map[difference]bool{}}
	read := reading{facts: facts{"a": "1", "b": ""}}
	refusal := reading{err: errors.New("it has no summary")}
	for _, test := range []struct {
		juju, squall reading
		want         []difference
	}{
		{read, read, nil},
		{refusal, refusal, nil},
		{refusal, read, nil},
		{read, refusal, []difference{{squallRefuses, "it has no summary"}}},
		{reading{err: errors.New("no summary\nno name")}, read, []difference{{jujuRefuses, "no name"}}},
		{read, reading{facts: facts{"a": "2"}}, []difference{
			{valuesDiffer, `a: "1" in Juju, "2" in Squall`}, {valuesDiffer, `b: "" in Juju, missing in Squall`},
		}},
	} {
		if got := l.unlisted(differences(test.juju, test.squall)); !slices.Equal(got, test.want) {
			t.Errorf("got %v, want %v", got, test.want)
		}
	}
	if got := l.unseen(); !slices.Equal(got, []difference{stale}) {
		t.Errorf("the differences that did not occur are %v, want %v", got, stale)
	}
}
