package main

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/mutants/outcome"
)

func TestEachEndOfASearchHasItsOutcome(t *testing.T) {
	g := NewWithT(t)
	broken := &report.Summary{Violations: []*report.Finding{{Invariant: "no-leaks", Run: 4, Message: "left\nmore"}}}
	g.Expect(outcomeOf(broken, nil, 5, 9)).To(Equal(outcome.Outcome{CaughtBy: "no-leaks", Run: new(4), Detail: "left"}))
	g.Expect(outcomeOf(nil, errors.New("panic\nstack"), 5, 9)).To(Equal(
		outcome.Outcome{CaughtBy: outcome.Crash, Run: new(5), Detail: "panic"}))

	passed := &report.Summary{Verdict: report.Pass, Runs: 9, Digest: 7}
	g.Expect(outcomeOf(passed, nil, 9, 9)).To(Equal(outcome.Outcome{Digest: passed.Digest.String()}))
	g.Expect(outcomeOf(passed, nil, 9, 10)).To(Equal(
		outcome.Outcome{Detail: "cut short by -search-timeout after 9 runs"}))
	doubted := &report.Summary{Verdict: report.Inconclusive, Runs: 9}
	g.Expect(outcomeOf(doubted, nil, 9, 9)).To(And(
		HaveField("CaughtBy", ""), HaveField("Detail", "inconclusive")))
}

func TestTheWatchdogBoundsEachRunAndTheHeap(t *testing.T) {
	for name, tc := range map[string]struct {
		ends     bool
		heap     uint64
		caughtBy string
		run      *int
	}{
		"slow runs end":  {ends: true},
		"a run does not": {caughtBy: outcome.Hang, run: new(3)},
		"the heap grows": {heap: memoryLimit + 1, caughtBy: outcome.Crash, run: new(0)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var finished atomic.Int64
				for run := range 3 {
					time.AfterFunc(time.Duration(run+1)*50*time.Second, func() { finished.Add(1) })
				}
				done := make(chan outcome.Outcome)
				if tc.ends {
					time.AfterFunc(3*time.Minute, func() { close(done) })
				}
				watch := watchdog{timeout: time.Minute, finished: &finished, memory: func() uint64 { return tc.heap }}
				NewWithT(t).Expect(watch.await(done)).To(And(
					HaveField("CaughtBy", tc.caughtBy), HaveField("Run", Equal(tc.run))))
			})
		})
	}
}
