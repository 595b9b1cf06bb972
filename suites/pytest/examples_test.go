//go:build linux

package pytest_test

import (
	"flag"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	seed = flag.Int("pytest-seed", 1, "the seed of the runs with faults")
	runs = flag.Int("pytest-runs", 2, "how many runs with faults the module of both example charms must pass")
)

const shopTests = "tests/integration/test_shop.py"

func TestTheJubilantTestsOfTheExampleCharmsPass(t *testing.T) {
	p := newProject(t)
	before := p.files(p.dir)
	output, cases := p.pytest(0, "--squall-seed=1", "tests/integration")
	p.Expect(outcomes(cases)).To(allPassed(7))
	p.Expect(output).To(ContainSubstring("squall: seed 1, no faults"))
	p.Expect(p.files(p.dir)).To(Equal(before))
}

func TestAViolationFailsATestThatAssertsNothingOfIt(t *testing.T) {
	p := newProject(t)
	p.addMistake("follower-writes")
	_, cases := p.pytest(1, "--squall-seed=1", "cases/violation")
	p.Expect(outcomes(cases)).To(Equal([]string{"test_deploy failed"}))
	p.Expect(cases[0].Failure).To(ContainSubstring("VIOLATION of hooks-succeed"))
	p.Expect(p.path(".squall")).To(BeADirectory())
	p.pytest(0, "--collect-only", "cases/violation") // What was saved must not stop the next session.
}

func TestTheShopPassesUnderFaults_Long(t *testing.T) {
	p := newProject(t)
	_, cases := p.pytest(0, fmt.Sprint("--squall-seed=", *seed), "--squall-runs=20", shopTests)
	p.Expect(outcomes(cases)).To(allPassed(2 * 21))
}

func TestBothCharmsPassUnderFaults_Long(t *testing.T) {
	p := newProject(t)
	_, cases := p.pytest(0, fmt.Sprint("--squall-seed=", *seed), fmt.Sprint("--squall-runs=", *runs), "tests/integration/test_stock.py")
	p.Expect(outcomes(cases)).To(allPassed(5 * (*runs + 1)))
}

func TestAClassicMistakePassesPlainlyAndFailsUnderFaults_Long(t *testing.T) {
	p := newProject(t)
	p.addMistake("stored-state-outlives-files")
	_, cases := p.pytest(0, fmt.Sprint("--squall-seed=", *seed), "tests/integration")
	p.Expect(outcomes(cases)).To(allPassed(7))

	output, cases := p.pytest(1, fmt.Sprint("--squall-seed=", *seed), "--squall-runs=20", "-x", shopTests)
	failed := cases[len(cases)-1]
	t.Log(failed.Name, "\n", failed.Failure)
	p.Expect(failed.Name).To(MatchRegexp(`\[run\d+\]$`))
	p.Expect(failed.Failure).To(ContainSubstring("VIOLATION of same-end-state"))
	broken := ContainSubstring(p.printed("Broken:", output))
	p.Expect(p.run(1, "/bin/sh", "-c", p.printed("Replay:", output))).To(broken)
	p.Expect(p.run(1, "/bin/sh", "-c", p.printed("Repeat:", output))).To(And(broken, ContainSubstring(failed.Name)))
}
