package invariant_test

import (
	"testing"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	. "github.com/squall/squall/properties/internal/tracetest"
)

func TestSameEndState(t *testing.T) {
	own := judge.End{Accepted: []string{"deploy"}, Fields: map[string]string{"scale": "1"}}
	against := func(twin judge.End) func(w *web) {
		return func(w *web) {
			w.Publish(User, judge.Ends{Own: map[string]judge.End{"web": own}, Twin: map[string]judge.End{"web": twin}})
		}
	}
	other := map[string]string{"scale": "2"}
	retimed := func(third judge.End) func(w *web) {
		return func(w *web) {
			w.Publish(User, judge.Ends{
				Own: map[string]judge.End{"web": own}, Twin: map[string]judge.End{"web": {Accepted: own.Accepted, Fields: other}},
				Retimed: []map[string]judge.End{{"web": third}},
			})
		}
	}
	cases{
		"what a pause changes too":      {Excused, retimed(judge.End{Accepted: own.Accepted, Fields: map[string]string{"scale": "3"}})},
		"what a pause does not change":  {"differs", retimed(judge.End{Accepted: own.Accepted, Fields: map[string]string{"scale": "2", "a": "b"}})},
		"a pause that took other steps": {"differs", retimed(judge.End{Fields: own.Fields})},
		"an empty field that a pause drops too": {Excused, func(w *web) {
			twin := judge.End{Accepted: own.Accepted, Fields: map[string]string{"scale": "1", "group": ""}}
			w.Publish(User, judge.Ends{
				Own: map[string]judge.End{"web": own}, Twin: map[string]judge.End{"web": twin}, Retimed: []map[string]judge.End{{"web": own}},
			})
		}},
		"the same end":             {Held, against(own)},
		"a twin that is stuck":     {Excused, against(judge.End{Accepted: own.Accepted, Fields: other, Stuck: true})},
		"a Job that failed in one": {Excused, against(judge.End{Accepted: own.Accepted, Fields: other, FailedJobs: 1})},
		"another value":            {"differs", against(judge.End{Accepted: own.Accepted, Fields: other})},
		"a field that is missing":  {"differs", against(judge.End{Accepted: own.Accepted, Fields: map[string]string{}})},
		"after other steps":        {Skipped, against(judge.End{Accepted: []string{"deploy", "scale"}, Fields: other})},
		"what timing can change":   {Excused, against(judge.End{Accepted: own.Accepted, Fields: other, Timed: []string{"scale"}})},
	}.test(t, invariant.SameEndState())
}
