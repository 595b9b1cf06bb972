package hosted

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/rest"
)

// Entering a bubble reseeds a generator that all of the process shares, and so does each call of a script.
func TestAScriptRunsOnlyInItsTurn(t *testing.T) {
	var outOfTurn []string
	look := func(when string) {
		if len(oneAtATime) == 0 {
			outOfTurn = append(outOfTurn, when)
		}
	}
	script, err := Start(t, Config{
		Start:   func(context.Context, *rest.Config) error { return nil },
		Prepare: func(*Cluster) error { look("at its start"); return nil },
		Steps:   []Step{Action("look", func(*Cluster, int) error { look("in a step"); return nil })},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Between its calls the turn is free, or this would never return.
	other, err := Start(t, Config{Start: func(context.Context, *rest.Config) error { return nil }})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(other.Stop(), script.Do("look"), script.Stop()); err != nil || outOfTurn != nil {
		t.Errorf("it ran out of turn %q: %v", outOfTurn, err)
	}
}
