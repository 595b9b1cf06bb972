package properties

import (
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/hosted"
	"github.com/squall/squall/sim/argument"
)

// Script is a run that a test steers itself. Time stands still between its calls, so after [Script.Settle]
// a plain assertion will do. The invariants are watching throughout, apart from same-end-state.
type Script struct {
	*Cluster
	script *hosted.Script
}

// Start runs a controller in a new cluster, for a test to steer. It is stopped when t ends, if not before.
// From Ginkgo, pass the suite's t, and call DeferCleanup(script.Stop).
func Start(t *testing.T, subject Subject) (*Script, error) {
	script, err := hosted.Start(t, subject.config())
	if err != nil {
		return nil, err
	}
	return &Script{Cluster: (*Cluster)(script.Cluster), script: script}, nil
}

// Do takes steps as a scenario file has them, such as "fault reboot", "wait 5s" or one of the subject's own.
// It returns the first that is wrong or refused, or any new violation.
func (s *Script) Do(lines ...string) error {
	return s.script.Do(lines...)
}

// Fault injects a fault, given with its arguments: "etcd-timeout --on create/secrets --outcome applied".
func (s *Script) Fault(fault string) error { return s.Do("fault " + fault) }

// Wait lets virtual time pass.
func (s *Script) Wait(d time.Duration) error { return s.Do("wait " + argument.FormatDuration(d)) }

// Settle runs the world until the faults have run out and nothing changes any longer.
func (s *Script) Settle() error { return s.Do("settle") }

// Stop ends the run. It returns the violations that have not been returned yet, such as a leaked goroutine.
func (s *Script) Stop() error {
	return s.script.Stop()
}
