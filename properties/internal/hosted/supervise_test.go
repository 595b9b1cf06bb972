package hosted

import (
	"testing"

	"github.com/squall/squall/sim/host"
)

// What goroutines do wrong cannot be written as a trace. The tests of package properties run real ones.
func TestEachTroubleBreaksItsInvariant(t *testing.T) {
	for ailment, name := range map[host.Ailment]string{
		host.Deadlock: "no-deadlock", host.Socket: "no-sockets", host.HotLoop: "no-hot-loop", host.Leak: "no-leaks",
	} {
		s, trouble := &Subject{}, &host.Trouble{Ailment: ailment, Stack: "main.go:1"}
		if f := s.failureOf(trouble); f.Invariant.Name != name || f.Breach.Stack != trouble.Stack {
			t.Errorf("%s is %+v", ailment, f)
		}
		s.Disable = []string{name}
		if f := s.failureOf(trouble); f != nil {
			t.Errorf("%s is disabled, and yet %+v", name, f)
		}
		// A run that cannot be ended has checked nothing, so it must not pass.
		trouble.Abandoned = true
		if f := s.failureOf(trouble); f == nil || !f.Abandoned {
			t.Errorf("an abandoned %s is %+v", ailment, f)
		}
	}
}
