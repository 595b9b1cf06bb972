// Package diagnose says what is wrong with a Juju model on Kubernetes, from its status, its logs and what kubectl
// prints. It names a known defect only where the signs fit no other, and it reads nothing but the files that it is given.
package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/squall/squall/model/diagnose/internal/seen"
)

// Report is a diagnosis. Its texts are masked, and hold no control characters.
type Report struct {
	Version int `json:"version"`
	// Findings are the best first. There are none if nothing is wrong.
	Findings []Finding `json:"findings"`
	// Notes tell of what was seen and is not counted as wrong.
	Notes []string `json:"notes"`
	Read  []File   `json:"read"`
	// NotSeen names the outputs that were not given, so that what only they show was not looked for.
	NotSeen []string `json:"not_seen"`
	// Warnings name the parts of the files that could not be read.
	Warnings []string `json:"warnings"`
}

// Finding is one thing that is wrong.
type Finding struct {
	// Application is empty for a finding about the model or the controller.
	Application string `json:"application"`
	Model       string `json:"model,omitempty"`
	// Defect is empty unless the evidence names one. Candidates are those that it leaves open.
	Defect     string     `json:"defect"`
	Candidates []string   `json:"candidates,omitempty"`
	Summary    string     `json:"summary"`
	Evidence   []Evidence `json:"evidence"`
	// FixedIn is the release of Juju to install, if one is known.
	FixedIn string `json:"fixed_in"`
	// WayOut holds lines for a shell. A comment is a step to take by hand, and a word in capitals is to be filled in.
	WayOut []string `json:"way_out"`
	// Decide holds the commands whose output would tell more.
	Decide  []string `json:"decide,omitempty"`
	Caveats []string `json:"caveats,omitempty"`

	rank rank
}

// Evidence is a line of a user's file. For YAML and JSON, Text restates the field.
type Evidence struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// File says what was read of a file.
type File struct {
	Name     string `json:"file"`
	Statuses int    `json:"statuses"`
	LogLines int    `json:"log_lines"`
	Objects  int    `json:"objects"`
}

// Files diagnoses the files and folders at some paths, taken together. The path "-" is stdin. An error is about the
// input, and names the file. One that holds nothing of a model is an error, unless the others show what is wrong.
func Files(paths []string, stdin io.Reader) (*Report, error) {
	var r reading
	var errs []error
	for _, path := range paths {
		if err := r.path(path, stdin); err != nil {
			errs = append(errs, err)
		}
	}
	if len(paths) == 0 {
		errs = append(errs, errors.New("there is no file to diagnose"))
	}
	if len(r.files) == 0 || slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, seen.ErrNothing) }) {
		return nil, errors.New(r.cleanLines(errors.Join(errs...).Error()))
	}
	// A quiet log or a listing of nothing is no reason to withhold what the other files show.
	r.Unread = slices.Concat(errs, r.Unread)
	report := &Report{Version: 1, Findings: []Finding{}, Notes: []string{}, Read: r.files, Warnings: []string{}}
	report.NotSeen = notSeen(&r.Input)
	for _, m := range modelsOf(&r.Input) {
		report.Findings = append(report.Findings, m.examine()...)
		report.Notes = append(report.Notes, m.notes...)
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(a.rank, b.rank) })
	// What could not be read may be what is wrong.
	if len(report.Findings) == 0 && len(r.Unread) > 0 {
		return nil, errors.New(r.cleanLines(r.Unread[0].Error()) + " (nothing is wrong in the rest)")
	}
	for _, err := range r.Unread[:min(len(r.Unread), mostWarnings)] {
		report.Warnings = append(report.Warnings, err.Error())
	}
	if more := len(r.Unread) - mostWarnings; more > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%d more parts cannot be read", more))
	}
	report.Warnings = append(report.Warnings, r.skipped...)
	r.clean(report)
	return report, nil
}

const mostWarnings = 10

func notSeen(in *seen.Input) []string {
	missing := []string{}
	if len(in.Statuses) == 0 {
		missing = append(missing, "juju status --format yaml")
	}
	if len(in.Log) == 0 {
		missing = append(missing, "juju debug-log --replay --no-tail")
	}
	if !slices.ContainsFunc(in.Listings, func(l *seen.Listing) bool { return !l.Objects[0].IsRow }) {
		missing = append(missing, "kubectl get all,pvc,events -o yaml")
	}
	return missing
}
