package controller

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/squall/squall/suites/internal/benchtest"
)

// It times the whole test binary, and so includes the start of the workers.
func BenchmarkOperatorJobs(b *testing.B) {
	seconds := func(jobs string) float64 {
		search := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^TestOperator_Long$")
		search.Env = append(os.Environ(), "SQUALL_RUNS=200", "SQUALL_JOBS="+jobs)
		start := time.Now()
		if output, err := search.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		return time.Since(start).Seconds()
	}
	pair := benchtest.MedianPair("200 runs of the example operator, two jobs against one: seconds", 3, func() benchtest.Pair {
		return benchtest.Pair{Ours: seconds("2"), Theirs: seconds("1")}
	})
	benchtest.AtLeast("the example operator: speed of two jobs against one", pair.Speed(), 1.7, 1.9)
	benchtest.Note("the example operator: speed of two jobs against no workers", seconds("")/pair.Ours)
}
