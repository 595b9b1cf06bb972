package report

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/explore"
)

// Campaign is the record of a search, from which it can go on, and by which its shards can be joined.
type Campaign struct {
	// Settings stands for all but the seed that decides what a run does.
	Settings string
	Seed     uint64
	// Shard counts from 0. It makes the runs whose number mod Shards is Shard.
	Shard, Shards int
	// Subject is as in [Summary].
	Subject string
	// Defects names those that are on.
	Defects []string
	// Releases is as in [Summary].
	Releases []Release
	Warnings []string
	// NotModelled is as in [Summary].
	NotModelled []string
	// Planned is how many runs all shards are to make together. It is -1 if there is no such number, and 0 if
	// it is not known.
	Planned int
	// Sweep is the size of the whole sweep, if the search is one.
	Sweep *Sweep
	// Elapsed is the real time spent so far. Ended says that it was not cut short.
	Elapsed time.Duration
	Ended   bool
	// Test is set for a controller.
	//
	// Deprecated: it is exported only for Squall's own use.
	Test *campaign.Test

	link
	tally campaign.Tally
	// shrunk holds a finding for each run that was shrunk, in order. Some may be the same.
	shrunk []*Finding
	known  []KnownHits
	// superseded holds the run folders of findings that others have replaced. They go once those are saved.
	superseded []string
	// missing holds the shards that a merge did not find.
	missing []int
	// earlier is nil until the campaign has been saved. It then holds the run folders of the findings that were there.
	earlier []string
}

type link = campaign.Link

// NewCampaign returns the record of a search that has not begun.
func NewCampaign(seed uint64, known []Known) *Campaign {
	return &Campaign{Seed: seed, Shards: 1, link: recordOf, tally: campaign.NewTally(), known: expect(known)}
}

// SetShard reads I/N. Its error is to follow the name of a flag.
//
// Deprecated: it is exported only for Squall's own use.
func (c *Campaign) SetShard(text string) (err error) {
	c.Shard, c.Shards, err = campaign.ParseShard(text)
	return err
}

// Explore has a search add its remaining runs to the record.
//
// Deprecated: give the record to a search as juju.Options.Campaign.
func (c *Campaign) Explore(ctx context.Context, search explore.Campaign, checkpoint func() error) error {
	return campaign.Campaign(search).Run(ctx, c, checkpoint)
}

func (f *Finding) breach() string {
	return campaign.Apart(campaign.Breach(f.Invariant, f.Kind, f.Topic, f.Cause), f.Input)
}

// Summary returns what the runs so far have found. Each distinct violation is reported once, under the first run that hit it.
func (c *Campaign) Summary() *Summary {
	s, t := New(c.Seed), &c.tally
	s.Runs, s.Digest, s.SimulatedSeconds = t.Runs, Digest(t.Digest), t.Simulated/1000
	s.Faults, s.Commands, s.Reached = maps.Clone(t.Struck), maps.Clone(t.Commands), maps.Clone(t.Reached)
	s.Checked = checkedOf(t.Checked)
	s.Subject, s.Known, s.Releases = c.Subject, slices.Clone(c.known), c.Releases
	s.Applications = append(s.Applications, slices.Sorted(maps.Keys(t.Owners))...)
	gaps := slices.Sorted(maps.Keys(t.Gaps))
	s.Warnings, s.NotModelled = union(c.Warnings, gaps), union(c.NotModelled, gaps)
	s.States, s.alwaysRefused = &States{}, maps.Clone(t.Refused)
	s.facts.Add(t.Facts)
	s.warnOfLateChanges()
	s.warnOfIdleStandIns()
	s.Fields = fieldsOf(s.facts)
	s.States.Distinct, s.States.Recent, s.States.Estimated = t.CountStates()
	if c.Shards > 1 {
		s.Shard = fmt.Sprintf("%d/%d", c.Shard, c.Shards)
	}
	s.Violations = append(s.Violations, c.distinctFindings()...)
	if len(s.Violations) > 0 {
		s.Verdict = Violation
	}
	s.MissingShards = c.missing
	s.Doubt(missingReason(c.missing))
	if c.Test != nil {
		s.Test, s.Warnings = c.Test, append(s.Warnings, t.RefusedSteps()...)
		s.Doubt(c.Test.Unchecked(t))
	}
	if c.Planned == 0 || c.leastRuns() > 0 {
		s.Doubt(t.Unchecked())
	}
	unjudged := t.Sources.NeverJudged()
	s.Warnings = union(s.Warnings, append(t.Sources.AlwaysRefused(), unjudged...))
	// A shard, or a single run, may well lack those that judge it.
	if len(unjudged) > 0 && c.Shards == 1 && c.Planned != 1 {
		s.Doubt(unjudged[0])
	}
	if c.Sweep != nil {
		s.noteSweep(*c.Sweep, t.Missed)
	}
	return s
}

// distinctFindings also sets how many runs hit each.
func (c *Campaign) distinctFindings() (distinct []*Finding) {
	firstOfBreach, byID, shrunk := map[string]*Finding{}, map[string]*Finding{}, map[string]int{}
	for _, f := range c.shrunk {
		breach := f.breach()
		shrunk[breach]++
		switch {
		// Joined shards have shrunk more than one campaign would have.
		case shrunk[breach] > campaign.ShrunkPerBreach:
			firstOfBreach[breach].Count++
		case byID[f.ID+f.Cause] != nil:
			byID[f.ID+f.Cause].Count++
		default:
			f.Count = 1
			if firstOfBreach[breach] == nil {
				firstOfBreach[breach] = f
				f.Count += c.tally.Unshrunk[breach]
			}
			byID[f.ID+f.Cause] = f
			distinct = append(distinct, f)
		}
	}
	return distinct
}

// AlwaysRefused returns why a search's steps were refused, for those that were each time.
func (s *Summary) AlwaysRefused() map[string]string {
	refused := maps.Clone(s.alwaysRefused)
	maps.DeleteFunc(refused, func(_, reason string) bool { return reason == "" })
	return refused
}
