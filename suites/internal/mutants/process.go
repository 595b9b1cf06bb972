package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"

	"github.com/squall/squall/suites/internal/mutants/outcome"
	"github.com/squall/squall/suites/internal/mutants/switches"
)

// noMutant is the ID that switches nothing on.
const noMutant = 0

// searcher makes a search of so many runs, with one mutant on.
type searcher func(ctx context.Context, id, runs int) (outcome.Outcome, error)

// fatalError matches what Go prints as it ends a process, such as on a stack overflow.
var fatalError = regexp.MustCompile(`(?m)^(fatal error|panic): .*`)

// inProcesses returns a searcher that starts a build of the program search each time.
func inProcesses(program string, s settings) searcher {
	return func(ctx context.Context, id, runs int) (outcome.Outcome, error) {
		command := exec.CommandContext(ctx, program, "-seed", fmt.Sprint(s.Seed), "-runs", fmt.Sprint(runs),
			"-options", s.Options, "-run-timeout", s.RunTimeout.String(), "-search-timeout", s.SearchTimeout.String())
		command.Env = append(os.Environ(), fmt.Sprintf("%s=%d", switches.Variable, id))
		output, err := command.Output()
		if ctx.Err() != nil {
			return outcome.Outcome{}, context.Cause(ctx)
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			if fatal := fatalError.Find(exit.Stderr); fatal != nil && exit.ExitCode() != outcome.BadUsage {
				return outcome.Outcome{CaughtBy: outcome.Crash, Detail: string(fatal)}, nil
			}
			// A process that was killed from outside says nothing about its mutant.
			err = fmt.Errorf("the search failed: %w\n%s", err, exit.Stderr)
		}
		var result outcome.Outcome
		if err == nil {
			err = json.Unmarshal(output, &result)
		}
		return result, err
	}
}
