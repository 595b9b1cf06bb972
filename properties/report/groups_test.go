package report

import (
	"slices"
	"strings"
	"testing"
)

func sizes(groups []group) (n []int) {
	for _, g := range groups {
		n = append(n, len(g))
	}
	return n
}

func TestASearchsFindingsAreOneIfOnlyNamesAndNumbersDiffer(t *testing.T) {
	stuck := func(application, message string) *Finding {
		return &Finding{ID: message, Invariant: "units-converge", Kind: "not-ready", Application: application, Message: message}
	}
	s := &Summary{Violations: []*Finding{
		stuck("database/db", "database/db is not ready: db-0 lacks data-3449b0ea"),
		stuck("database/db", "database/db is not ready: it has no leader"),
		stuck("database/cache", "database/cache is not ready: cache-2 lacks data-950c537d"),
		{Invariant: "no-panic", Message: "it panicked", Stack: "here"},
		{Invariant: "no-panic", Message: "it panicked", Stack: "there"},
	}}
	if got := sizes(s.groups()); !slices.Equal(got, []int{2, 1, 1, 1}) {
		t.Errorf("the groups have the sizes %v", got)
	}
}

func TestAScenariosViolationsAreOneUnlessTheyMayHaveAnotherCause(t *testing.T) {
	first := &Finding{Invariant: "hooks-succeed", Application: "web", Cause: "charm", stepsBefore: 1}
	for name, c := range map[string]struct {
		change func(*Finding)
		groups int
	}{
		"what follows":        {func(*Finding) {}, 1},
		"a step in between":   {func(f *Finding) { f.stepsBefore = 2 }, 2},
		"another application": {func(f *Finding) { f.Application = "db" }, 2},
		"another cause":       {func(f *Finding) { f.Cause = "juju" }, 2},
		"a defect":            {func(f *Finding) { f.Defects = []string{"service-reset"} }, 2},
		"a stack of its own":  {func(f *Finding) { f.Stack = "here" }, 2},
	} {
		second := *first
		second.Invariant, second.Message = "units-converge", "web/0 is in error"
		c.change(&second)
		s := New(1)
		s.Scenarios = []*Played{{Findings: []*Finding{first, &second}, Recording: &Recording{}}}
		var text strings.Builder
		if err := s.WriteText(&text); err != nil || strings.Count(text.String(), "VIOLATION") != c.groups || !strings.Contains(text.String(), second.Message) {
			t.Errorf("%s: want %d in full, and both messages:\n%s", name, c.groups, &text)
		}
		if strings.Contains(text.String(), "Findings:") {
			t.Errorf("%s: a short output needs no list", name)
		}
	}
}
