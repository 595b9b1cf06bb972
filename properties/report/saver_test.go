package report

import (
	"testing"

	"github.com/squall/squall/sim"
)

func TestAReleasedScenarioKeepsOnlyWhatIsPrinted(t *testing.T) {
	r := &Recording{Digest: 1, Status: "status", Events: []sim.Event{{Seq: 1}}}
	finding := &Finding{Recording: r}
	s := New(1)
	s.Scenarios = []*Played{{Recording: r, Findings: []*Finding{finding}}}
	(&Saver{}).Release(s)
	if kept := s.Scenarios[0].Recording; kept.Digest != 1 || kept.Status != "status" {
		t.Errorf("what is printed was lost: %+v", kept)
	}
	if finding.Recording.Events != nil {
		t.Error("a finding still holds the trace")
	}
}
