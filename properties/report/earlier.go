package report

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/campaign"
)

// This file deals with what earlier commands left in a folder. Their passes are removed, and their findings never.

const (
	pageName = "report.html"
	// earlierFolder takes the findings whose run folder's name is needed for another run.
	earlierFolder = "earlier"
)

// indexFiles are about all the runs of a folder.
var indexFiles = []string{"summary.json", "index.html", junitFile, campaign.File}

// inputFolders hold the files that a scenario's steps name, one of which may be called as the scenario is.
var inputFolders = []string{"charms", "manifests"}

// runFolders returns the files of each run folder, by its name. Those of no inner one belong to ".".
func (f *folder) runFolders() map[string][]string {
	files := map[string][]string{}
	for _, file := range slices.Sorted(maps.Keys(f.written)) {
		name, rest, _ := strings.Cut(file, "/")
		if name == earlierFolder {
			inner, _, isFolder := strings.Cut(rest, "/")
			if !isFolder {
				continue
			}
			name = path.Join(name, inner)
		}
		if slices.Contains(inputFolders, name) || !f.written[path.Join(name, ScenarioFile)] {
			name = "."
		}
		if !slices.Contains(indexFiles, file) {
			files[name] = append(files[name], file)
		}
	}
	return files
}

// findingIn returns the scenario of a run folder that holds a finding, or nil. Every version has titled the page
// with the invariants that broke. A folder with no page may hold one, and is taken to.
func findingIn(root *os.Root, name string) []byte {
	page, _ := root.ReadFile(path.Join(name, pageName))
	if bytes.Contains(page, []byte("<title>Squall</title>")) {
		return nil
	}
	scenario, _ := root.ReadFile(path.Join(name, ScenarioFile)) // Without one, nothing is left to keep.
	return scenario
}

// findings returns the names of the run folders that hold one.
func (f *folder) findings() (names []string, err error) {
	err = f.within(func(root *os.Root) error {
		for _, name := range slices.Sorted(maps.Keys(f.runFolders())) {
			if findingIn(root, name) != nil {
				names = append(names, name)
			}
		}
		return nil
	})
	return names, err
}

// clearPasses removes each run folder that holds no finding, and returns the names of the others.
func (f *folder) clearPasses() (kept []string, err error) {
	kept, err = f.findings()
	if err != nil {
		return nil, err
	}
	passes := f.runFolders()
	for _, name := range kept {
		delete(passes, name)
	}
	stale := slices.Concat(slices.Collect(maps.Values(passes))...)
	return kept, f.within(func(root *os.Root) error { return f.remove(root, stale) })
}

// makeWay moves a finding aside if a run of another scenario is to be saved under its name.
func (f *folder) makeWay(name string, scenario []byte) error {
	return f.within(func(root *os.Root) error {
		earlier := findingIn(root, name)
		if earlier == nil || bytes.Equal(earlier, scenario) {
			return nil
		}
		files, aside := f.runFolders()[name], path.Join(earlierFolder, shortHash(earlier))
		for _, file := range files {
			content, err := root.ReadFile(file)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return err
			}
			// It is copied first, so that a crash or a full disk leaves one of the two whole.
			if err := f.write(path.Join(aside, strings.TrimPrefix(file, name+"/")), literally(content)); err != nil {
				return err
			}
		}
		return f.remove(root, files)
	})
}

// keepSummary sets aside the summary of another campaign that found something, since only that has the counts.
func (f *folder) keepSummary(next *Campaign) error {
	c, err := ReadCampaign(f.dir)
	if err != nil || len(c.shrunk) == 0 || (c.Settings == next.Settings && c.Seed == next.Seed && c.Shard == next.Shard) {
		return nil
	}
	summary := c.Summary()
	name := fmt.Sprintf("summary-%d-%s.json", c.Seed, summary.Digest)
	return f.write(path.Join(earlierFolder, name), summary.WriteJSON)
}

func shortHash(content []byte) string { return fmt.Sprintf("%.4x", sha256.Sum256(content)) }
