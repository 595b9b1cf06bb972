package controller

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/suites/internal/benchtest"
)

// Edits of fields travel to the workers as text, and what came of each must add up as it does in one process.
func TestWorkersAndShardsReportWhatOneProcessDoes(t *testing.T) {
	if !host.Seeded() {
		t.Skip("runs are the same only under squall test")
	}
	subject, shards := fromFiles(operator(correct)), t.TempDir()
	subject.Runs = 4
	alone, err := properties.Explore(t, subject)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())

	t.Setenv("SQUALL_JOBS", "1")
	for _, shard := range []string{"0", "1"} {
		t.Setenv("SQUALL_SHARD", shard+"/2")
		subject.Out = filepath.Join(shards, shard)
		properties.Check(t, subject)
	}
	merged, _, err := report.Merge(shards)
	g.Expect(err).NotTo(HaveOccurred())
	var want, got strings.Builder
	g.Expect(errors.Join(alone.WriteJSON(&want), merged.Summary().WriteJSON(&got))).To(Succeed())
	g.Expect(got.String()).To(And(MatchJSON(want.String()), ContainSubstring(`"changed"`)))
}

// It times the whole test binary, and so includes the start of the workers.
func BenchmarkOperatorJobs(b *testing.B) {
	const runs = 200
	seconds := func(jobs string) float64 {
		search := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^TestOperator_Long$")
		search.Env = append(os.Environ(), fmt.Sprint("SQUALL_RUNS=", runs), "SQUALL_JOBS="+jobs)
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
	benchtest.Note("the example operator: runs a second for each of two cores", runs/pair.Ours/2)
	benchtest.Note("the example operator: speed of two jobs against no workers", seconds("")/pair.Ours)
}
