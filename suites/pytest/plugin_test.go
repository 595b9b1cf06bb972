//go:build linux

package pytest_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/realtest"
)

func TestWithoutItsOptionThePluginDoesNothing(t *testing.T) {
	p := newProject(t)
	output := p.run(0, "pytest", "--squall-runs=3", "cases/inert")
	p.Expect(output).To(ContainSubstring(" 1 passed in "))
	p.Expect(output).To(ContainSubstring("squall: ignoring --squall-runs without --squall"))
}

func TestBadOptionsAreUsageErrors(t *testing.T) {
	p := newProject(t)
	for option, want := range map[string]string{
		"--squall-binary=absent":  "--squall-binary names 'absent'",
		"--squall-runs=-1":        "is not a whole number",
		"--squall-faults=meteors": "meteors",
	} {
		p.Expect(p.run(4, "pytest", "--squall", option, "cases/inert")).To(ContainSubstring(want))
	}
	p.env = []string{"PATH=" + p.tmp}
	p.Expect(p.run(4, "pytest", "--squall", "cases/inert")).To(ContainSubstring("put it on PATH, or set $SQUALL"))
	p.Expect(p.files(p.tmp)).To(BeEmpty())
}

func TestWaitingCostsOnlyVirtualTime(t *testing.T) {
	p := newProject(t)
	_, cases := p.pytest(0, "cases/behaviour/test_time.py")
	p.Expect(outcomes(cases)).To(allPassed(12))
	const day = 24 * 3600
	p.Expect(cases).To(HaveEach(HaveField("Seconds", BeNumerically("<", day))), "pytest has counted virtual time")
}

func TestAPackedCharmIsItsSourceTree(t *testing.T) {
	p := newProject(t)
	const stale = "shop_ubuntu-22.04-amd64.charm"
	realtest.Require(t, os.WriteFile(p.path("shop/"+stale), []byte("stale"), 0o600))
	before := p.files(p.dir)
	p.cwd = "shop"
	output, cases := p.pytest(0, "../cases/behaviour/test_packing.py")
	p.Expect(outcomes(cases)).To(allPassed(12))
	p.Expect(output).To(ContainSubstring(stale + " was passed over"))
	p.Expect(p.files(p.dir)).To(Equal(before))
	p.Expect(os.ReadFile(p.path("shop/" + stale))).To(BeEquivalentTo("stale"))
}

func TestTheUsersOwnControllerIsOutOfReach(t *testing.T) {
	p := newProject(t)
	p.env = []string{"JUJU_DATA=" + p.path("variants"), "KUBECONFIG=" + p.path("bundle.yaml"), "JUJU_MODEL=production"}
	output, cases := p.pytest(0, "cases/behaviour/test_isolation.py")
	p.Expect(outcomes(cases)).To(allPassed(5))
	p.Expect(output).To(ContainSubstring("a program that a test ran met what is not modelled: juju offer"))
	p.Expect(output).To(ContainSubstring("models that the tests have kept end with the session"))
	p.Expect(output).To(ContainSubstring("Inconclusive: no test deployed"))
}

func TestWhatCannotRunIsSkippedOrFailsWithItsReason(t *testing.T) {
	p := newProject(t)
	output, cases := p.pytest(1, "--squall-seed=1", "cases/outcomes")
	_, summary, _ := strings.Cut(output, "= squall =")
	p.Expect(cases).To(HaveLen(14))
	for _, c := range cases {
		p.Expect(c.Name).To(HavePrefix("test_"+c.outcome()), output)
		if c.Skipped != "" {
			p.Expect(c.Skipped).To(ContainSubstring("talks to the real workload"))
		}
		if strings.HasSuffix(c.Name, "ops_test") || strings.HasSuffix(c.Name, "libjuju") {
			p.Expect(c.Failure + c.Error).To(ContainSubstring("only tests that use jubilant"))
		}
		if c.Name != "test_passed_at_other_addresses" {
			p.Expect(summary).To(ContainSubstring("  cases/outcomes/test_outcomes.py::" + c.Name))
		}
	}
	p.Expect(summary).To(MatchRegexp(`Not modelled: .*postgresql-k8s`))
	p.Expect(summary).To(ContainSubstring("test_passed_though_it_met_a_lack, which did not fail of it"))
}
