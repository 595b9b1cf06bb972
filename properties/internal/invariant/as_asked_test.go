package invariant_test

import (
	"testing"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	. "github.com/squall/squall/properties/internal/tracetest"
)

func TestAsAsked(t *testing.T) {
	end := func(pairs ...string) judge.End {
		e := judge.End{Fields: map[string]string{"set .replicas": "1"}, Historic: map[string]bool{"claim .size": true}}
		for i := 0; i < len(pairs); i += 2 {
			e.Fields[pairs[i]] = pairs[i+1]
		}
		return e
	}
	given := func(start judge.FreshStart) func(w *web) { return func(w *web) { w.Publish(User, start) } }
	small, large, untried := end("claim .size", "1"), end("claim .size", "2"), end("claim .size", "2")
	untried.Untried = map[string]bool{"claim .size": true}
	cases{
		"the same end":      {Held, given(judge.FreshStart{Own: end(), Fresh: end()})},
		"an ignored change": {"differs", given(judge.FreshStart{Own: end("image", "1"), Fresh: end("image", "2"), Reseeded: end("image", "2")})},
		"a surplus object":  {"differs", given(judge.FreshStart{Own: end("secret/old", "1"), Fresh: end(), Reseeded: end()})},
		"a drawn value":     {Excused, given(judge.FreshStart{Own: end("key", "a"), Fresh: end("key", "b"), Reseeded: end("key", "c")})},
		"a drawn name": {Excused, given(judge.FreshStart{
			Own: end("secret/web-k3x", "1"), Fresh: end("secret/web-p9q", "1"), Reseeded: end("secret/web-z7m", "1"),
		})},
		"a surplus object beside a drawn name": {"differs", given(judge.FreshStart{
			Own: end("secret/web-k3x", "1", "service/web-old", "1"), Fresh: end("secret/web-p9q", "1"), Reseeded: end("secret/web-z7m", "1"),
		})},
		"what history leaves even with time": {Excused, given(judge.FreshStart{Own: small, Fresh: large, Patient: small})},
		"what time would have put right":     {"differs", given(judge.FreshStart{Own: small, Fresh: large, Patient: large})},
		"what was right only by chance":      {Excused, given(judge.FreshStart{Own: small, Fresh: large, Patient: untried})},
		"time does not excuse another field": {"differs", given(judge.FreshStart{Own: end("image", "1"), Fresh: end("image", "2"), Patient: end("image", "1")})},
		"nothing to compare with":            {Skipped, given(judge.FreshStart{Own: end(), Skipped: "why"})},
	}.test(t, invariant.AsAsked())
}
