//go:build linux

package pytest_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var threeRuns = []string{
	"test_step[0-plain] passed", "test_step[1-plain] passed", "test_one_run_fails[plain] passed",
	"test_step[0-run1] passed", "test_step[1-run1] passed", "test_one_run_fails[run1] passed",
	"test_step[0-run2] passed", "test_step[1-run2] passed", "test_one_run_fails[run2] failed",
}

func TestEachRunHasNewFixturesAndCanBeRepeated(t *testing.T) {
	p := newProject(t)
	output, cases := p.pytest(1, "--squall-runs", "2", p.path("cases/runs"), "-k", "step or fails")
	p.Expect(outcomes(cases)).To(Equal(threeRuns))
	seed := ContainSubstring("squall: seed " + p.seedOf(output) + ",")

	again := p.run(1, "/bin/sh", "-c", p.printed("Repeat:", cases[8].Failure))
	p.Expect(again).To(And(seed, ContainSubstring("test_one_run_fails[run2]"), ContainSubstring("= 1 failed in ")))

	again, cases = p.pytest(1, "--squall-runs=2", "--lf", "cases/runs")
	p.Expect(outcomes(cases)).To(Equal(threeRuns[8:]))
	p.Expect(again).To(seed)
}

func TestAWorkerOfXdistGetsWholeRunsOfAModule(t *testing.T) {
	p := newProject(t)
	output, cases := p.pytest(1, "--squall-runs=2", "-n", "2", "cases/runs")
	p.Expect(outcomes(cases)).To(ConsistOf(threeRuns))
	p.Expect(p.printed("Repeat:", output)).To(And(ContainSubstring("--squall-seed="+p.seedOf(output)+" "), Not(ContainSubstring(" -n "))))
	p.Expect(p.files(p.tmp)).NotTo(ContainElement(HavePrefix("pytest-squall-")))
}

func (p *project) seedOf(output string) string {
	seed, _, _ := strings.Cut(p.printed("squall: seed", output), ",")
	return seed
}
