package suites_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/suites"
	"github.com/squall/squall/suites/internal/realtest"
)

func TestTheWorkflowsPassActionlint(t *testing.T) {
	workflows, _ := filepath.Glob("../.github/workflows/*.yaml")
	output, err := exec.Command(realtest.Program(t, "actionlint"), workflows...).CombinedOutput()
	if err != nil || len(workflows) != 2 {
		t.Errorf("%v: %v\n%s", workflows, err, output)
	}
}

func TestTheNightlyWorkflowSearchesForMutantsAndKeepsTheReport(t *testing.T) {
	g, workflow := NewWithT(t), must[*document.File](t)(document.Read("../.github/workflows/nightly.yaml"))
	var commands, uploads []string
	for _, step := range workflow.Root().Get("jobs").Get("mutants").Get("steps").Items() {
		commands = append(commands, step.Get("run").Text())
		if step.Get("if").Text() == "always()" {
			uploads = append(uploads, step.Get("with").Get("path").Text())
		}
	}
	g.Expect(uploads).To(HaveLen(1))
	g.Expect(commands).To(ContainElement(And(HavePrefix("make mutants "), HaveSuffix(" JSON="+uploads[0]))))
	g.Expect(commands).NotTo(ContainElement(ContainSubstring("${{")), "an expression in a script is run as code")
}

func TestARealServerAcceptsTheNightlyJob(t *testing.T) {
	g, s := NewWithT(t), story("kubectl apply -f ../.ci/nightly/job.yaml")
	s.Backend = realtest.Server(t, envtest.Options{}).NewWorld
	outcome, err := s.Play(t.Context())
	g.Expect(outcome, err).To(HaveField("Warnings", BeEmpty()))
	g.Expect(suites.Objects[*batchv1.Job](outcome, "squall-nightly")).To(ConsistOf(HaveField("Status.CompletedIndexes", "0-7")))
}
