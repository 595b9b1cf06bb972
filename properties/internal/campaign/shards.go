package campaign

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/squall/squall/sim/document"
)

// File is what a campaign's record is saved as, in its folder.
const File = "campaign.json"

// Shard is one saved part of a campaign.
type Shard struct {
	Dir string
	// Settings stands for all but the seed that decides what a run does. Known counts the accepted violations.
	Settings string
	Known    int
	Seed     uint64
	// It is number Index, from 0, of Count shards.
	Index, Count int
	// Planned is how many runs all shards were to make: -1 for no set number, and 0 if that was not stored.
	Planned int
	// Test is nil for a shard of squall check.
	Test *Test
}

func (s Shard) describeSource() string {
	if s.Test == nil {
		return "squall check"
	}
	return "the test " + s.Test.Name
}

func (s Shard) describePlan() string {
	if s.Planned < 0 {
		return "a search that only --for ends"
	}
	return fmt.Sprintf("%d runs", s.Planned)
}

// Share returns how many of the planned runs fall to one shard.
func Share(planned, shard, shards int) int {
	if planned <= shard {
		return 0
	}
	return (planned-shard-1)/shards + 1
}

// shardDepth is how far down shards are looked for. A test saves in a folder of its own within SQUALL_OUT.
const shardDepth = 2

// ShardFolders returns each folder, or the folders within it if only those hold campaigns.
func ShardFolders(dirs []string) (shards []string) {
	for _, dir := range dirs {
		found := campaignsIn(dir, shardDepth)
		if len(found) == 0 {
			found = []string{dir} // It is refused when it is read.
		}
		shards = append(shards, found...)
	}
	return shards
}

func campaignsIn(dir string, depth int) (found []string) {
	if _, err := os.Stat(filepath.Join(dir, File)); err == nil {
		return []string{dir}
	}
	if depth == 0 {
		return nil
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed holds none.
	for _, entry := range entries {
		found = append(found, campaignsIn(filepath.Join(dir, entry.Name()), depth-1)...)
	}
	return found
}

// Merger admits the shards of one campaign, each once. The zero value has none.
type Merger struct {
	first Shard
	found map[int]string
}

// Admit refuses a shard that does not belong with those before it.
func (m *Merger) Admit(s Shard) error {
	if m.found == nil {
		m.first, m.found = s, map[int]string{}
	}
	var cause string
	switch {
	case s.describeSource() != m.first.describeSource():
		cause = fmt.Sprintf("it is of %s, and the shards before it are of %s: merge each by itself",
			s.describeSource(), m.first.describeSource())
	case s.Seed != m.first.Seed:
		cause = fmt.Sprintf("its seed is %d, and that of the shards before it %d", s.Seed, m.first.Seed)
	case s.Count != m.first.Count:
		cause = fmt.Sprintf("it is one of %d shards, and those before it are of %d", s.Count, m.first.Count)
	case s.Settings != m.first.Settings && s.Test != nil:
		cause = "its Subject, strategy or backend is not that of the shards before it"
	case s.Settings != m.first.Settings || s.Known != m.first.Known:
		cause = "its inputs, flags or version of Squall are not those of the shards before it"
	case s.Planned != m.first.Planned && s.Planned != 0 && m.first.Planned != 0:
		cause = fmt.Sprintf("its --runs is not that of the shards before it: it is a part of %s, and they are of %s",
			s.describePlan(), m.first.describePlan())
	case m.found[s.Index] != "":
		cause = fmt.Sprintf("shard %d is in %s too", s.Index, m.found[s.Index])
	default:
		m.found[s.Index] = s.Dir
		return nil
	}
	return &document.Error{File: s.Dir, Cause: cause}
}

// Missing returns the shards that have not been admitted.
func (m *Merger) Missing() (missing []int) {
	for index := range m.first.Count {
		if m.found[index] == "" {
			missing = append(missing, index)
		}
	}
	return missing
}
