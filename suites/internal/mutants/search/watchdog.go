package main

import (
	"fmt"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/squall/squall/suites/internal/mutants/outcome"
)

const (
	memoryLimit = 2 << 30
	pollEvery   = 100 * time.Millisecond
)

// watchdog gives up on a search that spins or grows without yielding to the simulation, which no context can stop.
type watchdog struct {
	// timeout bounds one run, so that it need not change with the number of runs.
	timeout  time.Duration
	finished *atomic.Int64
	memory   func() uint64
}

func (w watchdog) await(done <-chan outcome.Outcome) outcome.Outcome {
	run, started := 0, time.Now()
	for {
		select {
		case result := <-done:
			return result
		case <-time.After(pollEvery):
		}
		if finished := int(w.finished.Load()); finished != run {
			run, started = finished, time.Now()
		}
		switch {
		case w.memory() > memoryLimit:
			detail := fmt.Sprintf("the heap passed %d GiB", memoryLimit>>30)
			return outcome.Outcome{CaughtBy: outcome.Crash, Run: &run, Detail: detail}
		case time.Since(started) > w.timeout:
			detail := fmt.Sprintf("the run took over %s", w.timeout)
			return outcome.Outcome{CaughtBy: outcome.Hang, Run: &run, Detail: detail}
		}
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
