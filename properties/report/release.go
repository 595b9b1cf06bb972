package report

import (
	"fmt"
	"slices"
)

// Release is the Juju that some inputs were checked on.
type Release struct {
	// Input is the file that chose it. It is empty if the flags did: that release is for all the other inputs.
	Input string `json:"input,omitempty"`
	// Version is a series or a release. It is empty if only defects were named.
	Version string `json:"version,omitempty"`
	// Defects names those that were on.
	Defects []string `json:"defects"`
}

// String says what it is, and where that was taken from.
func (r Release) String() string {
	text := "no version"
	if r.Version != "" {
		text = r.Version
	}
	if r.Input != "" {
		text += ", from " + r.Input
	}
	if len(r.Defects) == 0 {
		return text + ", with no defect on"
	}
	return fmt.Sprintf("%s, with %s on", text, plural(len(r.Defects), "defect"))
}

func (s *Summary) addReleases(more []Release) {
	for _, r := range more {
		if !slices.ContainsFunc(s.Releases, func(known Release) bool { return known.Input == r.Input }) {
			s.Releases = append(s.Releases, r)
		}
	}
}

// releases gives only the first few, since a folder may hold thousands of scenarios.
func (p *printer) releases(all []Release) {
	const most = 10
	all = slices.DeleteFunc(slices.Clone(all), func(r Release) bool { return r.Version == "" })
	for _, r := range all[:min(most, len(all))] {
		p.printf("Juju:         %s\n", r)
	}
	if len(all) > most {
		p.printf("Juju:         %d more, in the JSON\n", len(all)-most)
	}
}

// Advice says which release to install, if the defect was hit.
func (d Defect) Advice() string {
	if d.Outcome != Hit {
		return ""
	}
	return advice(d.FixedIn)
}

func advice(fixedIn string) string {
	if fixedIn == "" {
		return "no release is known to fix it"
	}
	return "install Juju " + fixedIn + ", which fixes it"
}
