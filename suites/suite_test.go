package suites_test

import (
	"context"
	"flag"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/suites"
	"github.com/squall/squall/suites/internal/realtest"
)

var backend = flag.String("backend", "memory", "what the stories are played on: memory, envtest or control-plane")

func TestMain(m *testing.M) { realtest.Main(m) }

func TestReports(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The public reports")
}

func story(steps ...string) suites.Story { return suites.Story{Seed: 1, Steps: steps} }

func play(ctx context.Context, s suites.Story, defects ...string) *suites.Outcome {
	GinkgoHelper()
	if s.Defects = defects; *backend != "memory" {
		s.Backend = realtest.Server(GinkgoT(), envtest.Options{ControlPlane: *backend == "control-plane"}).NewWorld
	}
	outcome, err := s.Play(ctx)
	Expect(err).NotTo(HaveOccurred())
	Expect(outcome.Warnings).To(BeEmpty(), "no step of a story may be refused")
	return outcome
}

// texts returns the trace's lines of one type.
func texts(o *suites.Outcome, factType string) (lines []string) {
	for _, e := range o.Events {
		if e.Fact.Type() == factType {
			lines = append(lines, e.Fact.String())
		}
	}
	return lines
}

func matching(lines []string, part string) (found []string) {
	for _, line := range lines {
		if strings.Contains(line, part) {
			found = append(found, line)
		}
	}
	return found
}

func repeated(times int, steps ...string) []string { return slices.Repeat(steps, times) }
