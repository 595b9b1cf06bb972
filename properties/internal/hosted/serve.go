package hosted

import (
	"context"
	"fmt"
	"time"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/worker"
	"github.com/squall/squall/properties/report"
)

// request asks a worker process to play Steps or, if Groups is not nil, to count the writes after each of those.
type request struct {
	Seed    uint64
	Steps   [][]string
	Groups  [][][]string
	Options play.Options
	// Real asks for the worker's own real servers.
	Real  bool
	Stall time.Duration
}

type answer struct {
	Result *play.Result
	// Steps are the Result's.
	Steps    [][]string
	Writes   []int
	Warnings []string
}

func wordsOf(steps []play.Step) (words [][]string) {
	for _, step := range steps {
		words = append(words, step.Words)
	}
	return words
}

func (s *Subject) compile(words ...[]string) ([]play.Step, error) {
	var written []scenario.Step
	for i, step := range words {
		written = append(written, scenario.Step{Words: step, Place: scenario.Place{File: "steps", Line: i + 1}})
	}
	steps, err := s.Dialect().Compile(written)
	if err != nil {
		return nil, fmt.Errorf("passing steps between processes: %w", err)
	}
	return steps, nil
}

// server is a subject in a worker process.
type server struct {
	subject *Subject
	// breaches counts the runs of the search that have failed here.
	breaches map[string]int
}

// serve returns when the parent has no more requests.
func (s *Subject) serve() {
	worker.Serve((&server{subject: s, breaches: map[string]int{}}).handle, s.t.Failed)
	_ = s.close() // There is nobody to tell, and the servers end with this process.
}

// handle says that the worker is spent after a run that could not be ended, whose goroutines may be spinning.
func (v *server) handle(ctx context.Context, q request) (a answer, spent bool, err error) {
	s := v.subject
	if q.Real {
		if err := s.startServer(); err != nil {
			return a, true, err
		}
	}
	s.Stall, q.Options.Backend = q.Stall, s.backend()
	if !q.Real {
		q.Options.Backend = q.Options.Backend.InMemory()
	}
	if q.Groups != nil {
		a.Writes, err = v.countWrites(ctx, q)
	} else {
		a, err = v.play(ctx, q)
	}
	return a, s.abandoned.Load(), err
}

func (v *server) countWrites(ctx context.Context, q request) ([]int, error) {
	var groups [][]play.Step
	for _, words := range q.Groups {
		group, err := v.subject.compile(words...)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	return play.CountWrites(ctx, play.Case{Subject: v.subject, Seed: q.Seed}, groups, q.Options.Backend)
}

func (v *server) play(ctx context.Context, q request) (answer, error) {
	s := v.subject
	steps, err := s.compile(q.Steps...)
	if err != nil {
		return answer{}, err
	}
	c := play.Case{Subject: s, Seed: q.Seed, Steps: steps}
	result, err := play.Play(ctx, c, q.Options)
	if err != nil {
		return answer{}, err
	}
	if q.Options.Record {
		rendering, err := report.Render(c, result, q.Options.Backend.Ground(), v.mayBeShown(q.Options, result))
		if err != nil {
			return answer{}, err
		}
		rendering.Acted = s.Acted(result)
		// The status has not been masked.
		result.Rendering, result.Status, result.StatusJSON = rendering, "", nil
	}
	return answer{Result: result, Steps: wordsOf(result.Steps), Warnings: s.remarks.all()}, nil
}

// mayBeShown is false of the runs of a search that pass, and of those that are sure to be only counted.
func (v *server) mayBeShown(options play.Options, result *play.Result) bool {
	if !options.StopAtFirst {
		return true
	}
	if len(result.Violations) == 0 {
		return false
	}
	first := result.Violations[0]
	breach := campaign.Breach(first.Invariant, first.Kind, first.Topic, "")
	v.breaches[breach]++
	return v.breaches[breach] <= campaign.ShrunkPerBreach
}
