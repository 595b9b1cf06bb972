package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/sim/document"
)

// The backends that a test can ask for.
const (
	Memory       = "memory"
	Envtest      = "envtest"
	ControlPlane = "control-plane"
)

// DefaultRuns is how many runs a search makes unless told otherwise.
const DefaultRuns = 100

// ErrNoRuns is the error of a test that has been told to make no run, and has no scenario to play either.
var ErrNoRuns = errors.New("SQUALL_RUNS=0 turns the search off, and no scenario is kept for this test: nothing would be checked")

// Settings are those of a go test that the SQUALL_* variables override.
type Settings struct {
	Seed uint64
	// Runs is 0 for the default. Afterwards it is 0 only if the environment says so, and there is then no search.
	Runs     int
	Strategy string
	Backend  string
	Out      string

	// The rest is set only by the environment.

	// SeedGiven says that Seed also overrides the seeds of scenario files.
	SeedGiven bool
	// OutShared says that Out is given to every test.
	OutShared bool
	// Replay is a run folder or a scenario file to play in place of a search.
	Replay string
}

// FromEnvironment returns the settings with the SQUALL_* variables applied.
func (s Settings) FromEnvironment() (Settings, error) {
	seed, seedErr := number("SQUALL_SEED", s.Seed)
	s.Strategy = cmp.Or(os.Getenv("SQUALL_STRATEGY"), s.Strategy, strategy.MixedName)
	strategyErr := strategy.Check(s.Strategy)
	if strategyErr != nil && os.Getenv("SQUALL_STRATEGY") != "" {
		strategyErr = fmt.Errorf("SQUALL_STRATEGY: %w", strategyErr)
	}
	// A sweep ends by itself.
	if s.Runs == 0 && s.Strategy == strategy.SweepName {
		s.Runs = math.MaxInt32
	}
	runs, runsErr := number("SQUALL_RUNS", uint64(cmp.Or(s.Runs, DefaultRuns)))
	s.Seed, s.SeedGiven = seed, os.Getenv("SQUALL_SEED") != ""
	s.Runs = int(min(runs, math.MaxInt32))
	s.Out, s.OutShared = cmp.Or(os.Getenv("SQUALL_OUT"), s.Out), os.Getenv("SQUALL_OUT") != ""
	s.Replay = os.Getenv("SQUALL_REPLAY")
	s.Backend = cmp.Or(os.Getenv("SQUALL_BACKEND"), s.Backend, Memory)
	var backendErr error
	if backends := []string{Memory, Envtest, ControlPlane}; !slices.Contains(backends, s.Backend) {
		backendErr = errors.New("SQUALL_BACKEND: " + document.Unknown("backend", s.Backend, backends))
	}
	return s, errors.Join(seedErr, runsErr, strategyErr, backendErr)
}

func number(variable string, otherwise uint64) (uint64, error) {
	text := os.Getenv(variable)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number, not %q", variable, text)
	}
	return n, nil
}
