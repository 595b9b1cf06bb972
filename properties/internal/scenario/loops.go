package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file writes out loops and branches. No step has a result here, so it says what it takes a test to give.

// endlessRounds is how often a loop with no end is played.
const endlessRounds = 3

var (
	braceRange = regexp.MustCompile(`^([\w-]*)\{(\d+)\.\.(\d+)\}([\w-]*)$`)
	seqRange   = regexp.MustCompile("^()(?:\\$\\(|`)seq (?:(\\S+) )?([^\\s)`]+)[)`]()$")
	counting   = regexp.MustCompile(`^\(\((\w+)=(\S+?);\w+(<=?)([^;=]+);(?:\w+\+\+|\+\+\w+|\w+\+=1)\)\)$`)
)

func (r *reader) ifClause(s *source, clause *syntax.IfClause) {
	at := r.at
	r.statements(s, clause.Cond)
	tested := r.mark()
	r.statements(s, clause.Then)
	taken := r.mark()
	for other := clause.Else; other != nil; other = other.Else {
		r.statements(s, other.Then)
	}
	changes := r.changes > tested.changes
	r.rewind(taken)
	if changes {
		r.at = at
		r.note("the test of if is taken to hold: only its first branch is played")
	}
}

func (r *reader) forLoop(s *source, loop *syntax.ForClause) {
	at, start := r.at, r.mark()
	name, items, known := r.itemsOf(s, loop.Loop)
	if !known {
		r.note("the loop is passed over: only a shell could tell what it goes through")
		return
	}
	for i, item := range items {
		r.variables[name] = variable{values: []string{item}}
		r.statements(s, loop.Do)
		if i == 0 && r.breaks > start.breaks && r.polls(start, at) {
			return
		}
	}
}

func (r *reader) whileLoop(s *source, loop *syntax.WhileClause) {
	at, start := r.at, r.mark()
	round := slices.Concat(loop.Cond, loop.Do)
	r.statements(s, round)
	if r.polls(start, at) || r.changes == start.changes {
		return
	}
	test := strings.TrimRight(s.raw(loop.Cond[0]), "; ")
	if loop.Until || (test != "true" && test != ":") {
		r.at = at
		r.note("the loop is played once: only a shell could tell when it ends")
		return
	}
	for range endlessRounds - 1 {
		r.statements(s, round)
	}
	r.at = at
	r.note("the loop has no end, and is played %d times", endlessRounds)
}

// polls reports whether a loop's first round has only looked and waited. It puts one step in the loop's place.
func (r *reader) polls(start mark, at int) bool {
	if r.changes > start.changes || len(r.steps) == start.steps {
		return false
	}
	r.rewind(start)
	r.at = at
	r.takeFor("a loop that only waits", "settle")
	return true
}

// itemsOf returns a loop's variable, and the values that it takes.
func (r *reader) itemsOf(s *source, loop syntax.Loop) (name string, items []string, known bool) {
	list, isList := loop.(*syntax.WordIter)
	if !isList {
		found := counting.FindStringSubmatch(strings.ReplaceAll(s.raw(loop), " ", ""))
		if found == nil {
			return "", nil, false
		}
		items, known = r.numbers("", found[2], found[4], "")
		if found[3] == "<" && len(items) > 0 {
			items = items[:len(items)-1]
		}
		return found[1], items, known
	}
	for _, item := range list.Items {
		found := braceRange.FindStringSubmatch(s.raw(item))
		if found == nil {
			found = seqRange.FindStringSubmatch(s.raw(item))
		}
		e := r.expand(s, item)
		if found != nil {
			e.words, known = r.numbers(found[1], found[2], found[3], found[4])
			e.unknown = !known
		}
		if e.unknown {
			return "", nil, false
		}
		items = append(items, e.words...)
	}
	return list.Name.Value, items, list.InPos.IsValid()
}

// numbers returns a word for each number of a range. Its ends may be variables, and it starts at 1 by default.
func (r *reader) numbers(prefix, first, last, suffix string) (words []string, known bool) {
	var ends [2]int
	for i, text := range []string{first, last} {
		text = strings.Trim(text, `"${}`)
		if v, isSet := r.variables[text]; isSet {
			text = strings.Join(v.values, "")
		} else if text == "" {
			text = "1"
		}
		end, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, false
		}
		ends[i] = int(end)
	}
	for n := ends[0]; n <= ends[1] && r.spend(statementCost+len(prefix)+len(suffix)); n++ {
		words = append(words, prefix+strconv.Itoa(n)+suffix)
	}
	return words, ends[0] <= ends[1]
}
