package suites

import (
	"context"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/blame"
)

// Story is a scenario that is written in Go.
type Story struct {
	Seed    uint64
	Defects []string
	// Charms are folders in which charms are looked up, before the working folder and the bundled ones.
	Charms []string
	// Kubernetes is the release that the API server in memory acts as: "1.34", which is the default, or "1.33".
	Kubernetes string
	// Nodes is how many nodes the cluster starts with. Zero means two.
	Nodes int
	// Backend returns a world on a real API server, as envtest.Server.NewWorld does. Nil means the one in memory.
	Backend func(sim.Options) (*sim.World, error)
	// Steps are as in a scenario file.
	Steps []string
}

// Then returns the story with more steps.
func (s Story) Then(steps ...string) Story {
	s.Steps = append(s.Steps[:len(s.Steps):len(s.Steps)], steps...)
	return s
}

// Outcome is how a story ended.
type Outcome struct {
	*report.Summary
	// Status is the final juju status.
	Status *status.Model
	Events []sim.Event

	objects []kind.Object
}

// Play plays the story to its end, whatever breaks on the way. A violation is part of the outcome, and no error.
func (s Story) Play(ctx context.Context) (*Outcome, error) {
	on, err := blame.Choose(s.Defects, "")
	if err != nil {
		return nil, err
	}
	// With the steps first, the line that an error names is one more than the step's number.
	file := append(document.Marshal(map[string][]string{"steps": s.Steps}), "version: 1\n"...)
	inputs := juju.Inputs{Charms: s.Charms, Kubernetes: s.Kubernetes, Nodes: s.Nodes}
	scenario, err := juju.ParseScenario("story", file, inputs, blame.CheckName)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Summary: report.New(s.Seed), Status: status.NewModel()}
	played, err := scenario.Play(ctx, juju.Options{Release: blame.Release(on), Seed: s.Seed, Backend: s.Backend}, outcome.Summary)
	if err != nil {
		return nil, err
	}
	outcome.Events, outcome.objects = played.Recording.Events, played.Recording.Objects
	for _, e := range outcome.Events {
		outcome.Status.Apply(e.Fact)
	}
	played.Recording.Defects = blame.Names(on)
	return outcome, blame.Assign(ctx, outcome.Summary, played.Findings, on)
}

// String returns what squall run would print.
func (o *Outcome) String() string {
	var text strings.Builder
	_ = o.WriteText(&text) // A strings.Builder does not fail.
	return text.String()
}

// GomegaString keeps Gomega from printing the whole trace.
func (o *Outcome) GomegaString() string { return o.String() }

// Objects returns the final objects of type T whose names begin with prefix.
func Objects[T kind.Object](o *Outcome, prefix string) (found []T) {
	for _, object := range sim.Only[T](o.objects) {
		if strings.HasPrefix(object.GetName(), prefix) {
			found = append(found, object)
		}
	}
	return found
}

// Facts returns the trace's facts of type T, in order.
func Facts[T sim.Fact](o *Outcome) (found []T) {
	for _, e := range o.Events {
		if fact, ok := e.Fact.(T); ok {
			found = append(found, fact)
		}
	}
	return found
}
