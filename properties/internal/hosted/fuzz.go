package hosted

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/properties/report"
)

const (
	// firstInputs is how many the fuzzer starts from, each with choices enough for most scenarios.
	firstInputs  = 8
	firstChoices = 128
)

// Fuzz makes one run for each input of a fuzz target.
func Fuzz(f *testing.F, c Config) {
	f.Helper()
	s, err := newSubject(nil, c)
	if err != nil {
		f.Fatal(err)
	}
	if len(s.objects) == 0 && len(s.Steps) == 0 {
		f.Fatal(errNothingToSearch)
	}
	s.warnOfFuzzing(f)
	for seed := range uint64(firstInputs) {
		f.Add(seed, choicesOf(seed))
	}
	inputs, skipped, reason := 0, 0, ""
	f.Fuzz(func(t *testing.T, seed uint64, choices []byte) {
		var summary *report.Summary
		if s.settings.Replay != "" {
			summary, err = Explore(t, c)
		} else {
			summary, err = s.tryInput(t, seed, choices)
		}
		inputs++
		// One input in many may well check nothing.
		if summary != nil && summary.Verdict == report.Inconclusive {
			skipped, reason = skipped+1, summary.Reason
			t.Skip(reason)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
	if inputs >= firstInputs && skipped == inputs {
		f.Fatal("inconclusive: no input checked anything: " + reason)
	}
}

func choicesOf(seed uint64) []byte {
	choices := make([]byte, firstChoices)
	for i := range choices {
		choices[i] = byte(campaign.RunSeed(seed, i))
	}
	return choices
}

func (s *Subject) warnOfFuzzing(f *testing.F) {
	if s.settings.Backend != campaign.Memory && s.settings.Replay == "" {
		f.Log("warning: the backend is ignored: a fuzz target runs in memory")
	}
	s.settings.Backend = campaign.Memory
	if s.settings.Strategy != strategy.MixedName {
		f.Log("warning: the strategy is ignored: the fuzzer decides each scenario")
	}
	for _, name := range append(campaign.PlanVariables(), "SQUALL_SEED", "SQUALL_RUNS", "SQUALL_ONLY_RUN") {
		if os.Getenv(name) != "" {
			f.Logf("warning: %s is ignored by a fuzz target: use -fuzztime and -parallel", name)
		}
	}
}

// tryInput neither shrinks nor saves while the fuzzer is at work. Inputs come one at a time.
func (s *Subject) tryInput(t *testing.T, seed uint64, choices []byte) (*report.Summary, error) {
	s.t, s.settings.Seed = t, seed
	e := &exploration{Subject: s, test: s.describeTest()}
	c, record := e.campaign(), e.newRecord()
	c.End, c.Strategy = 1, strategy.Fuzzed{Subjects: []subject.Subject{s}, Choices: bytes.Clone(choices)}
	isFuzzing := flag.Lookup("test.fuzz").Value.String() != ""
	if isFuzzing {
		c.Attempts, c.Retries = -1, 1
	} else {
		release, err := e.claimFolder()
		if err != nil {
			return nil, err
		}
		defer release()
		s.around = e.announce
	}
	limits, cancel := newLimits(t)
	defer cancel()
	c.WrapUp = limits.wrapUp
	err := c.Run(limits.stop, record, nil)
	s.remarks.addTo(&record.Warnings, &record.NotModelled)
	summary := record.Summary()
	if err != nil && summary.Verdict != report.Violation {
		return nil, err
	}
	if summary.Verdict == report.Violation && !isFuzzing {
		err = errors.Join(err, summary.Save(e.out))
	}
	return summary, errors.Join(verdictOf(summary), err)
}
