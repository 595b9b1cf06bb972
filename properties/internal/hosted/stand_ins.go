package hosted

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/host"
)

func (s *Subject) checkStandIns() error {
	var errs []error
	for i := range s.StandIns {
		if err := s.StandIns[i].Check(); err != nil {
			errs = append(errs, fmt.Errorf("StandIns[%d]: %w", i, err))
		}
	}
	return errors.Join(errs...)
}

// Container returns a pod's container, or nil if that does not run.
func (c *Cluster) Container(pod client.Object, name string) *host.Container {
	return c.pods.Running(pod.GetUID(), name)
}

func (h *instance) countStandIns(facts *play.Facts) {
	for i := range h.subject.StandIns {
		runs := 0
		if h.pods.Used(i) {
			runs = 1
		}
		facts.Count(play.StandIns, fmt.Sprintf("StandIns[%d]", i), runs)
	}
}

// doubt is the judge's: what may follow from a call that nothing answered is no finding.
func (h *instance) doubt(string, judge.Breach) string {
	if len(h.pods.Gaps()) == 0 {
		return ""
	}
	return "the controller had made a call that nothing answers"
}

// doubts is an error once a script has held back a breach.
func (h *instance) doubts() error {
	if !h.judge.Doubted {
		return nil
	}
	return fmt.Errorf("inconclusive: %s: %s", campaign.Unanswered, strings.Join(h.pods.Gaps(), "; "))
}
