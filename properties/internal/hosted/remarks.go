package hosted

import (
	"slices"
	"sync"

	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// remarks holds what is to be said of a subject and of its scenario files. What one run shows belongs in its
// play.Result, as Gaps or Facts, since only that adds up over worker processes and shards.
type remarks struct {
	ignored  ignored.Notes
	mutex    sync.Mutex
	warnings []string
}

// noteIgnored looks at each new spec that the controller, the test or its set-up writes.
func (h *instance) noteIgnored(e sim.Event) {
	c, ok := e.Fact.(sim.Change)
	if !ok || e.By.Role == sim.Fault || (e.By.Role == sim.Cluster && e.By != install.Installer) {
		return
	}
	if c.Kind.Group == kind.Role.Group && len(h.subject.RBAC) > 0 {
		return
	}
	// Some kinds count no generations.
	sameSpec := c.Op == sim.Modified && c.New.GetGeneration() != 0 && c.New.GetGeneration() == c.Old.GetGeneration()
	if c.Op != sim.Deleted && !sameSpec {
		// Names may be drawn, so only the kind and the writer are given.
		var notes ignored.Notes
		notes.AddObject(c.New, func(string) string { return c.Kind.Kind + " written by " + e.By.Name })
		h.gaps = appendNew(h.gaps, notes.Lines()...)
	}
}

// Gaps gives a run's play.Result what the cluster has ignored, and the calls that nothing has answered.
func (h *instance) Gaps() []string { return slices.Concat(h.gaps, h.pods.Gaps()) }

func appendNew(lines []string, more ...string) []string {
	for _, line := range more {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (r *remarks) warn(warnings ...string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warnings = appendNew(r.warnings, warnings...)
}

func (r *remarks) all() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Concat(r.warnings, r.ignored.Lines())
}

// addTo adds those that a summary or a campaign lacks.
func (r *remarks) addTo(warnings, notModelled *[]string) {
	*warnings, *notModelled = appendNew(*warnings, r.all()...), appendNew(*notModelled, r.ignored.Lines()...)
}
