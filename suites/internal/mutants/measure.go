package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/squall/squall/suites/internal/mutants/mutate"
	"github.com/squall/squall/suites/internal/mutants/outcome"
)

// comparedRuns is how many runs show that the switches change nothing while they are off.
const comparedRuns = 20

// measure builds a checkout and searches for some of its mutants. each gets their results, one at a time.
func measure(ctx context.Context, c checkout, s settings, mutants []mutate.Mutant, each func(result)) (err error) {
	dir, err := os.MkdirTemp("", "squall-mutants-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	plain, err := c.build(ctx, filepath.Join(dir, "plain"), nil)
	if err != nil {
		return err
	}
	mutated, err := c.build(ctx, filepath.Join(dir, "mutated"), c.Sources)
	if err != nil {
		return err
	}
	m := measurement{plain: inProcesses(plain, s), mutated: inProcesses(mutated, s), runs: s.Runs, jobs: s.Jobs}
	return m.run(ctx, mutants, each)
}

type measurement struct {
	plain, mutated searcher
	runs, jobs     int
}

func (m measurement) run(ctx context.Context, mutants []mutate.Mutant, each func(result)) error {
	if err := m.compareBuilds(ctx); err != nil {
		return err
	}
	reference, err := searchReference(ctx, m.mutated, m.runs)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	queue := make(chan mutate.Mutant, len(mutants))
	for _, mutant := range mutants {
		queue <- mutant
	}
	close(queue)
	var jobs sync.WaitGroup
	var reporting sync.Mutex
	for range min(m.jobs, len(mutants)) {
		jobs.Go(func() {
			for mutant := range queue {
				found, err := m.searchFor(ctx, mutant, reference)
				if err != nil {
					cancel(fmt.Errorf("%s: %w", mutant.Name, err))
					return
				}
				reporting.Lock()
				each(found)
				reporting.Unlock()
			}
		})
	}
	jobs.Wait()
	return context.Cause(ctx)
}

func (m measurement) compareBuilds(ctx context.Context) error {
	runs := min(m.runs, comparedRuns)
	plain, err := searchReference(ctx, m.plain, runs)
	if err != nil {
		return err
	}
	mutated, err := m.mutated(ctx, noMutant, runs)
	if err != nil {
		return err
	}
	if mutated.Digest != plain.Digest {
		return fmt.Errorf("with no mutant on, the mutated build differs from the plain one: digest %q against %q %s",
			mutated.Digest, plain.Digest, mutated.Detail)
	}
	return nil
}

// searchReference requires a pass, since otherwise every mutant would count as caught.
func searchReference(ctx context.Context, search searcher, runs int) (outcome.Outcome, error) {
	found, err := search(ctx, noMutant, runs)
	switch {
	case err != nil:
	case found.CaughtBy != "":
		err = fmt.Errorf("the reference is %s: %s", caughtBy(found.CaughtBy, found.Run), found.Detail)
	case found.Detail != "":
		err = fmt.Errorf("the reference's search did not pass: %s", found.Detail)
	}
	return found, err
}

func (m measurement) searchFor(ctx context.Context, mutant mutate.Mutant, reference outcome.Outcome) (result, error) {
	// A mutant's search is the reference's until it reaches the site, so this one needs no search.
	if reference.Reached[mutant.ID] == 0 {
		return result{Mutant: mutant, Status: neverReached}, nil
	}
	found, err := m.mutated(ctx, mutant.ID, m.runs)
	r := result{Mutant: mutant, Status: caught, CaughtBy: found.CaughtBy, Run: found.Run, Detail: found.Detail}
	if found.CaughtBy == "" {
		r.Status, r.ReachedIn = survived, found.Reached[mutant.ID]
	}
	if found.Digest != "" {
		r.TracesDiffer = new(found.Digest != reference.Digest)
	}
	return r, err
}
