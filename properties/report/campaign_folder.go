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

	"github.com/squall/squall/properties/internal/explore"
	"github.com/squall/squall/sim/document"
)

const campaignFile = "campaign.json"

// savedCampaign is campaign.json.
type savedCampaign struct {
	Version  int      `json:"version"`
	Settings string   `json:"settings"`
	Seed     uint64   `json:"seed,string"`
	Shard    int      `json:"shard"`
	Shards   int      `json:"shards"`
	Defects  []string `json:"defects"`
	Warnings []string `json:"warnings"`
	Seconds  float64  `json:"seconds"`
	Ended    bool     `json:"ended"`
	explore.Tally
	Shrunk []*Finding  `json:"shrunk"`
	Known  []KnownHits `json:"known"`
}

// ReadCampaign reads the campaign that was saved in a folder. The error wraps fs.ErrNotExist if there is none.
func ReadCampaign(dir string) (*Campaign, error) {
	path := filepath.Join(dir, campaignFile)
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
	c := &Campaign{
		Settings: saved.Settings, Seed: saved.Seed, Shard: saved.Shard, Shards: saved.Shards, Defects: saved.Defects, Warnings: saved.Warnings,
		Elapsed: time.Duration(saved.Seconds * float64(time.Second)), Ended: saved.Ended, tally: explore.NewTally(), shrunk: saved.Shrunk, known: saved.Known,
	}
	c.tally.Add(saved.Tally)
	for _, f := range c.shrunk {
		// The folder may have been moved.
		if name := filepath.Base(filepath.FromSlash(f.Dir)); f.Dir != "" && filepath.IsLocal(name) {
			f.placeIn(filepath.Join(dir, name))
		} else {
			f.Dir = ""
		}
	}
	return c, nil
}

// MaxShards is the limit on the shards of one campaign.
const MaxShards = 100_000

func (f *Finding) placeIn(dir string) {
	f.Dir, f.Replay = dir, CommandLine("squall", "run", filepath.Join(dir, ScenarioFile))
}

// Save brings the campaign's folder up to date with its summary. The first call clears it, unless the campaign has runs from there.
func (c *Campaign) Save(dir string, s *Summary) (err error) {
	if c.out == nil {
		resumed := slices.ContainsFunc(c.shrunk, func(f *Finding) bool { return f.Recording == nil })
		if c.out, err = openFolder(dir, !resumed); err != nil {
			return err
		}
	}
	if err := s.saveViolations(c.out); err != nil {
		return err
	}
	saved := savedCampaign{
		Version: Version, Settings: c.Settings, Seed: c.Seed, Shard: c.Shard, Shards: c.Shards, Defects: c.Defects, Warnings: c.Warnings,
		Seconds: c.Elapsed.Seconds(), Ended: c.Ended, Tally: c.tally, Shrunk: c.shrunk, Known: c.known,
	}
	if err := c.out.write(campaignFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(saved) }); err != nil {
		return err
	}
	return s.saveIndex(c.out)
}

// Merge joins the shards that are saved in some folders, or in the folders within them. The result is
// what one campaign of the same runs would be, and is for its summary alone. It also returns the shards that are missing.
func Merge(dirs ...string) (merged *Campaign, missing []int, err error) {
	found := map[int]string{}
	for _, dir := range withinAny(dirs) {
		c, err := ReadCampaign(dir)
		if errors.Is(err, os.ErrNotExist) {
			err = &document.Error{File: dir, Cause: "not a folder that squall check --out wrote: it has no " + campaignFile}
		}
		if err != nil {
			return nil, nil, err
		}
		if merged == nil {
			merged = &Campaign{Settings: c.Settings, Seed: c.Seed, Shards: c.Shards, Defects: c.Defects, Warnings: c.Warnings, Ended: true, tally: explore.NewTally()}
			for _, hits := range c.known {
				merged.known = append(merged.known, KnownHits{Known: hits.Known})
			}
		}
		if cause := merged.conflict(c, found); cause != "" {
			return nil, nil, &document.Error{File: dir, Cause: cause}
		}
		found[c.Shard] = dir
		merged.join(c)
	}
	for shard := range merged.Shards {
		if found[shard] == "" {
			missing = append(missing, shard)
		}
	}
	slices.SortFunc(merged.shrunk, func(a, b *Finding) int { return a.Run - b.Run })
	merged.Shards = 1
	return merged, missing, nil
}

func withinAny(dirs []string) (campaigns []string) {
	holdsOne := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, campaignFile))
		return err == nil
	}
	for _, dir := range dirs {
		before := len(campaigns)
		entries, _ := os.ReadDir(dir) // What cannot be listed is refused when it is read.
		for _, entry := range entries {
			if inner := filepath.Join(dir, entry.Name()); holdsOne(inner) && !holdsOne(dir) {
				campaigns = append(campaigns, inner)
			}
		}
		if len(campaigns) == before {
			campaigns = append(campaigns, dir)
		}
	}
	return campaigns
}

func (c *Campaign) conflict(shard *Campaign, found map[int]string) string {
	switch {
	case shard.Seed != c.Seed:
		return fmt.Sprintf("its seed is %d, and that of the shards before it %d", shard.Seed, c.Seed)
	case shard.Shards != c.Shards:
		return fmt.Sprintf("it is one of %d shards, and those before it are of %d", shard.Shards, c.Shards)
	case shard.Settings != c.Settings || len(shard.known) != len(c.known):
		return "its inputs, flags or version of Squall are not those of the shards before it"
	case found[shard.Shard] != "":
		return fmt.Sprintf("shard %d is in %s too", shard.Shard, found[shard.Shard])
	}
	return ""
}

func (c *Campaign) join(shard *Campaign) {
	c.tally.Add(shard.tally)
	c.shrunk, c.Ended = append(c.shrunk, shard.shrunk...), c.Ended && shard.Ended
	for i, hits := range shard.known {
		c.known[i].add(hits)
	}
	if !shard.Ended {
		c.Warnings = append(slices.Clip(c.Warnings), fmt.Sprintf("shard %d was cut short after %s", shard.Shard, plural(shard.tally.Runs, "run")))
	}
}
