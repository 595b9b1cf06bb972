// Search makes one blind search of the Juju model, and prints its outcome as JSON. It is built into the checkout that
// is measured, so it uses only API that every release has.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/mutants/outcome"
	"github.com/squall/squall/suites/internal/mutants/switches"
)

func main() {
	// As in the command squall, the ballast lets the collector rest.
	ballast := make([]byte, 48<<20)
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(outcome.BadUsage)
	}
	runtime.KeepAlive(ballast)
}

func run() error {
	seed := flag.Uint64("seed", 1, "the seed of the search")
	runs := flag.Int("runs", juju.DefaultRuns, "the number of runs")
	extra := flag.String("options", "{}", "other fields of juju.Options, as JSON")
	timeout := flag.Duration("run-timeout", time.Minute, "the real time after which a run has hung")
	limit := flag.Duration("search-timeout", time.Hour, "the real time after which the search is cut short")
	flag.Parse()

	// Decoding lets a caller set an option that older releases lack.
	var options juju.Options
	decoder := json.NewDecoder(strings.NewReader(*extra))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&options); err != nil {
		return fmt.Errorf("-options: %w", err)
	}
	options.Seed, options.Runs, options.Jobs, options.StopAtFirst, options.Unshrunk = *seed, *runs, 1, true, true
	search, err := juju.Load(juju.Inputs{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), *limit)
	defer cancel()
	var finished atomic.Int64
	done := make(chan outcome.Outcome, 1)
	go func() { done <- check(ctx, search, options, &finished) }()
	watch := watchdog{timeout: *timeout, finished: &finished, memory: heapBytes}
	return json.NewEncoder(os.Stdout).Encode(watch.await(done))
}

func check(ctx context.Context, search *juju.Search, options juju.Options, finished *atomic.Int64) outcome.Outcome {
	reached := map[int]int{}
	options.Progress = func(runs, _ int) {
		finished.Store(int64(runs))
		for _, id := range switches.TakeReached() {
			reached[id]++
		}
	}
	summary, err := search.Check(ctx, options)
	result := outcomeOf(summary, err, int(finished.Load()), options.Runs)
	result.Reached = reached
	return result
}

func outcomeOf(summary *report.Summary, err error, finished, planned int) outcome.Outcome {
	switch {
	case summary != nil && len(summary.Violations) > 0:
		first := summary.Violations[0]
		return outcome.Outcome{CaughtBy: first.Invariant, Run: &first.Run, Detail: firstLine(first.Message)}
	case err != nil:
		return outcome.Outcome{CaughtBy: outcome.Crash, Run: &finished, Detail: firstLine(err.Error())}
	case summary.Runs < planned:
		return outcome.Outcome{Detail: fmt.Sprintf("cut short by -search-timeout after %d runs", summary.Runs)}
	case summary.Verdict != report.Pass:
		return outcome.Outcome{Digest: summary.Digest.String(), Detail: string(summary.Verdict)}
	}
	return outcome.Outcome{Digest: summary.Digest.String()}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
