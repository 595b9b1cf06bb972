package properties

import (
	"testing"

	"github.com/squall/squall/properties/internal/hosted"
	"github.com/squall/squall/properties/report"
)

// Check explores a controller under faults. It fails the test with the shrunk steps of a violation, what
// led to it, and how to replay it. It also fails a test that checked nothing, such as one whose controller never wrote.
//
// Scenarios under testdata/squall/TEST are played first. With SQUALL_REPLAY=DIR, only that run folder is.
//
// SQUALL_FOR=DURATION searches for that long, SQUALL_SHARD=I/N makes one machine's share of the runs, and
// SQUALL_OUT=DIR keeps the results, from which a search that was killed goes on. SQUALL_JOBS=N, or all, plays the runs
// in worker processes, each of which runs the test again as far as this call. A search stops ahead of the test's
// deadline, and is then inconclusive unless it has found something.
func Check(t *testing.T, s Subject) {
	t.Helper()
	summary, err := Explore(t, s)
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + hosted.Describe(summary))
}

// Explore is [Check] for a caller that reports by itself, such as a Ginkgo spec, which passes the suite's t.
// A violation or an inconclusive verdict is an error, whose text is the whole report.
// The summary is nil if Squall could not run, and had found no violation by then.
func Explore(t *testing.T, s Subject) (summary *report.Summary, err error) {
	return hosted.Explore(t, s.config())
}

// Fuzz is [Check] under Go's coverage-guided fuzzer, whose input decides one whole scenario. A failing input is shrunk
// and saved when go test plays it again without -fuzz: the fuzzer allows too little time for that.
func Fuzz(f *testing.F, s Subject) {
	f.Helper()
	hosted.Fuzz(f, s.config())
}
