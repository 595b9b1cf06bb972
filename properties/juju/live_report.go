package juju

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
)

// Broken names the first invariant that has broken, or is empty. As in a search, later ones tend to follow from it.
func (m *Live) Broken() string {
	if violations := m.run.Judge.Violations; len(violations) > 0 {
		return violations[0].Invariant
	}
	return ""
}

// Commands counts the steps so far that have changed something, or tried to.
func (m *Live) Commands() (n int) {
	for _, step := range m.played.Steps {
		if !step.Passive && step.Words[0] != "fault" {
			n++
		}
	}
	return n
}

// HasDeployed reports whether any charm has been.
func (m *Live) HasDeployed() bool { return len(m.run.Judge.History.OwnerNames()) > 0 }

// Faults returns the steps that the caller has not asked for, and that may have changed something.
func (m *Live) Faults() []string { return m.injected }

// Gaps returns what the charms have asked for that is not modelled, and the charms that are not at hand.
func (m *Live) Gaps() []string {
	gaps := slices.Clone(instanceOf(m.run.Run).Gaps())
	for _, name := range slices.Sorted(maps.Keys(m.loader.assumed.byName)) {
		gaps = append(gaps, name+": it is a stand-in, which gives only the relation-data of its hints")
	}
	return gaps
}

// Summary returns the model's life so far as one run of a search. Its violation is played again, and shrunk unless
// isRepeat says that one like it has been.
func (m *Live) Summary(ctx context.Context, isRepeat func(breach string) bool) (*report.Summary, error) {
	result, err := m.last, m.lastErr
	if !m.closed {
		result, err = m.run.Result()
	}
	if err != nil {
		return nil, err
	}
	o := m.controller.options
	search := campaign.Campaign{Backend: m.controller.backend(), Jobs: runtime.GOMAXPROCS(0), Retries: 1, Attempts: codeAttempts, Slow: true}
	if len(result.Violations) > 0 {
		v := result.Violations[0]
		if isRepeat(campaign.Breach(v.Invariant, v.Kind, v.Topic, "")) {
			search.Attempts = -1
		}
	}
	record := report.NewCampaign(o.Seed, o.Known)
	record.Warnings, record.NotModelled = m.loader.warnings, m.loader.notModelled
	if err := search.Adopt(ctx, record, m.number, m.scenario(), result); err != nil {
		return nil, err
	}
	return record.Summary(), nil
}

// Replay plays the steps so far as a scenario of this name, for a test that has failed by itself.
func (m *Live) Replay(ctx context.Context, name string) (*report.Summary, error) {
	c, backend := m.scenario(), m.controller.backend()
	result, err := play.Play(ctx, c, play.Options{Backend: backend, Record: true, NoTwin: true, NoFreshStart: true})
	if err != nil {
		return nil, err
	}
	summary := report.New(c.Seed, m.controller.options.Known...)
	summary.AddScenario(name, "", "", report.Record(c, result, backend.Ground()), result)
	// Its refusals have no file to point to, and the test has seen them.
	summary.Warnings = slices.DeleteFunc(summary.Warnings, func(warning string) bool { return strings.HasPrefix(warning, ":0: ") })
	return summary, nil
}

func (m *Live) scenario() play.Case {
	c := m.played
	c.Subject, c.Steps = jujuSubject{release: m.controller.options.Release, memo: &play.Memo{}}, slices.Clone(c.Steps)
	return c
}
