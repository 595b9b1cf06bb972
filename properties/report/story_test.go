package report

import (
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

type syncError struct {
	cause     string
	transient bool
}

func (syncError) Type() string        { return "error" }
func (e syncError) String() string    { return "statefulset/db failed to sync: " + e.cause }
func (e syncError) IsTransient() bool { return e.transient }

func TestAStoryHasOnlyTheClustersLastingErrors(t *testing.T) {
	r := &Recording{Events: []sim.Event{
		{Seq: 1, Fact: syncError{"a conflict", true}}, {Seq: 2, Fact: syncError{"an invalid pod", false}}, {Seq: 3, Fact: judge.Settled{}},
	}}
	story := r.Finding(judge.Violation{Seq: 3, Breach: judge.Breach{Involves: []string{"statefulset/db"}}}).Story
	if strings.Contains(story, "a conflict") || !strings.Contains(story, "an invalid pod") {
		t.Error(story)
	}
}
