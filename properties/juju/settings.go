package juju

import (
	"cmp"

	"github.com/squall/squall/properties/internal/campaign"
)

// TestSettings are those of a search in a go test that the SQUALL_* variables override. Use them to have a test
// helper of your own obey the variables as suites.Check does.
type TestSettings struct {
	Seed uint64
	Runs int
	// Strategy is as in [Options].
	Strategy string
	// Backend is memory, envtest or control-plane.
	Backend string
	// Out is the folder for results, or empty.
	Out string

	outShared bool
}

// FromEnvironment fills in the defaults, and applies SQUALL_SEED, SQUALL_RUNS, SQUALL_STRATEGY, SQUALL_BACKEND
// and SQUALL_OUT.
func (s TestSettings) FromEnvironment() (TestSettings, error) {
	given := campaign.Settings{Seed: cmp.Or(s.Seed, 1), Runs: max(s.Runs, 0), Strategy: s.Strategy, Backend: s.Backend, Out: s.Out}
	e, err := given.FromEnvironment()
	if err == nil && e.Runs == 0 {
		err = campaign.ErrNoRuns
	}
	return TestSettings{Seed: e.Seed, Runs: e.Runs, Strategy: e.Strategy, Backend: e.Backend, Out: e.Out, outShared: e.OutShared}, err
}

// Folder returns where one search of the test of this name saves its result. That is Out, unless SQUALL_OUT
// gave that to every test: each call then returns a folder of its own inside it.
func (s TestSettings) Folder(test string) (string, error) {
	if !s.outShared {
		return s.Out, nil
	}
	dir, _, err := campaign.Claim(s.Out, campaign.FolderName(test), test)
	return dir, err
}
