package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/sim/document"
)

// savedCampaign is campaign.json.
type savedCampaign struct {
	Version     int       `json:"version"`
	Settings    string    `json:"settings"`
	Seed        uint64    `json:"seed,string"`
	Shard       int       `json:"shard"`
	Shards      int       `json:"shards"`
	Subject     string    `json:"subject,omitempty"`
	Defects     []string  `json:"defects"`
	Releases    []Release `json:"releases,omitempty"`
	Warnings    []string  `json:"warnings"`
	NotModelled []string  `json:"not_modelled,omitempty"`
	Planned     int       `json:"planned,omitempty"`
	Sweep       *Sweep    `json:"sweep,omitempty"`
	Seconds     float64   `json:"seconds"`
	Ended       bool      `json:"ended"`
	campaign.Tally
	Shrunk []*Finding     `json:"shrunk"`
	Known  []KnownHits    `json:"known"`
	Test   *campaign.Test `json:"test,omitempty"`
}

// ReadCampaign reads the campaign that was saved in a folder. The error wraps fs.ErrNotExist if there is none.
func ReadCampaign(dir string) (*Campaign, error) {
	path := filepath.Join(dir, campaign.File)
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	var saved savedCampaign
	if err := document.UnmarshalJSON(path, data, &saved); err != nil {
		return nil, err
	}
	if saved.Version != Version {
		return nil, &document.Error{File: path, Cause: fmt.Sprintf("this Squall reads campaigns of version %d, not %d", Version, saved.Version)}
	}
	if saved.Shard < 0 || saved.Shard >= saved.Shards || saved.Shards > MaxShards || saved.Runs < 0 || slices.Contains(saved.Shrunk, nil) {
		return nil, &document.Error{File: path, Cause: "this is not a campaign as Squall writes it"}
	}
	c := NewCampaign(saved.Seed, nil)
	c.Settings, c.Subject, c.Shard, c.Shards = saved.Settings, saved.Subject, saved.Shard, saved.Shards
	c.Defects, c.Warnings, c.shrunk, c.known = saved.Defects, saved.Warnings, saved.Shrunk, saved.Known
	c.NotModelled, c.Planned, c.Sweep, c.Test = saved.NotModelled, saved.Planned, saved.Sweep, saved.Test
	c.Elapsed, c.Ended, c.Releases = time.Duration(saved.Seconds*float64(time.Second)), saved.Ended, saved.Releases
	c.tally.Add(saved.Tally)
	for _, f := range c.shrunk {
		// The folder may have been moved.
		if name := filepath.Base(filepath.FromSlash(f.Dir)); f.Dir != "" && filepath.IsLocal(name) {
			f.placeIn(filepath.Join(dir, name), c.Test)
		} else {
			f.Dir = ""
		}
	}
	return c, nil
}

// MaxShards is the limit on the shards of one campaign.
const MaxShards = campaign.MaxShards

// placeIn is given no test for the subjects of the command.
func (f *Finding) placeIn(dir string, test *campaign.Test) {
	f.Dir, f.Replay = dir, CommandLine("squall", "run", filepath.Join(dir, ScenarioFile))
	if test != nil {
		f.Replay = test.Replay(dir)
	}
}

// Save brings the campaign's folder up to date with its summary. The findings of other commands stay in it.
func (c *Campaign) Save(dir string, s *Summary) error {
	return saveIn(dir, func(out *folder) error { return c.save(out, s) })
}

func (c *Campaign) save(out *folder, s *Summary) error {
	if c.earlier == nil {
		if err := out.keepSummary(c); err != nil {
			return err
		}
		kept, err := out.clearPasses()
		if err != nil {
			return err
		}
		c.earlier = append([]string{}, kept...)
	}
	if err := s.saveViolations(out); err != nil {
		return err
	}
	s.noteEarlier(out, c.earlier)
	saved := savedCampaign{
		Version: Version, Settings: c.Settings, Seed: c.Seed, Shard: c.Shard, Shards: c.Shards,
		Subject: c.Subject, Defects: c.Defects, Warnings: c.Warnings, NotModelled: c.NotModelled, Planned: c.Planned,
		Sweep: c.Sweep, Seconds: c.Elapsed.Seconds(), Ended: c.Ended, Tally: c.tally, Shrunk: c.shrunk, Known: c.known,
		Test: c.Test, Releases: c.Releases,
	}
	if err := out.write(campaign.File, func(w io.Writer) error { return json.NewEncoder(w).Encode(saved) }); err != nil {
		return err
	}
	if err := s.saveIndex(out); err != nil {
		return err
	}
	return c.removeSuperseded(out)
}

func (c *Campaign) removeSuperseded(out *folder) error {
	var files []string
	for _, dir := range c.superseded {
		inUse := slices.ContainsFunc(c.shrunk, func(f *Finding) bool { return f.Dir == dir })
		if !inUse && filepath.Dir(dir) == filepath.Clean(out.dir) {
			files = append(files, out.runFolders()[filepath.Base(dir)]...)
		}
	}
	c.superseded = nil
	return out.within(func(root *os.Root) error { return out.remove(root, files) })
}

// Merge joins the shards that are saved in some folders, or in the folders within them. The result is
// what one campaign of the same runs would be, and is for its summary alone. It also returns the shards that are missing.
func Merge(dirs ...string) (merged *Campaign, missing []int, err error) {
	var merger campaign.Merger
	for _, dir := range campaign.ShardFolders(dirs) {
		c, err := ReadCampaign(dir)
		if errors.Is(err, os.ErrNotExist) {
			err = &document.Error{File: dir, Cause: "not a folder that squall check --out or a test wrote: it has no " + campaign.File}
		}
		if err != nil {
			return nil, nil, err
		}
		shard := campaign.Shard{
			Dir: dir, Settings: c.Settings, Known: len(c.known), Seed: c.Seed,
			Index: c.Shard, Count: c.Shards, Planned: c.Planned, Test: c.Test,
		}
		if err := merger.Admit(shard); err != nil {
			return nil, nil, err
		}
		if merged == nil {
			merged = c.withNoRuns()
		}
		merged.join(c)
	}
	slices.SortFunc(merged.shrunk, func(a, b *Finding) int { return a.Run - b.Run })
	merged.missing = merger.Missing()
	return merged, merged.missing, nil
}

func (c *Campaign) withNoRuns() *Campaign {
	var known []Known
	for _, hits := range c.known {
		known = append(known, hits.Known)
	}
	empty := NewCampaign(c.Seed, known)
	empty.Settings, empty.Subject, empty.Releases, empty.Ended = c.Settings, c.Subject, c.Releases, true
	empty.Defects, empty.Planned, empty.Sweep, empty.Test = c.Defects, c.Planned, c.Sweep, c.Test
	return empty
}

func (c *Campaign) join(shard *Campaign) {
	c.tally.Add(shard.tally)
	c.Warnings, c.NotModelled = union(c.Warnings, shard.Warnings), union(c.NotModelled, shard.NotModelled)
	c.shrunk, c.Ended = append(c.shrunk, shard.shrunk...), c.Ended && shard.Ended
	for i, hits := range shard.known {
		c.known[i].add(hits)
	}
	if c.Test != nil && shard.Test.Build != c.Test.Build {
		const warning = "the shards come from different test binaries: make sure that they were built from the same code"
		c.Warnings = union(c.Warnings, []string{warning})
	}
	// One that its --for stopped has ended, but may have had no time for a single run.
	if !shard.Ended || shard.tally.Runs < shard.leastRuns() {
		runs := plural(shard.tally.Runs, "run")
		c.Warnings = append(c.Warnings, fmt.Sprintf("shard %d was cut short after %s", shard.Shard, runs))
	}
}

// leastRuns returns a shard's share of the planned runs.
func (c *Campaign) leastRuns() int {
	if c.Planned < 0 {
		return 1
	}
	return campaign.Share(c.Planned, c.Shard, c.Shards)
}
