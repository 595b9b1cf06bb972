package blame

import (
	"fmt"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
)

// Choice is what the user has said of Juju, outside the inputs. That comes before what an input says.
type Choice struct {
	// Version is that of --juju, or empty. Defects are those of --defects: nil if it was not given.
	Version string
	Defects []string
}

// IsGiven reports whether the user has said anything.
func (c Choice) IsGiven() bool { return c.Version != "" || c.Defects != nil }

// Setup is the Juju that one input is played on.
type Setup struct {
	report.Release
	On []defects.Defect
	// Warnings say what its version does not mean.
	Warnings []string
}

// Model returns the release of the model.
func (s Setup) Model() model.Release { return Release(s.On).At(s.Version) }

// For returns the setup of one input. The choice must have passed [Choose], as a scenario's names have.
func (c Choice) For(w juju.Wanted) Setup {
	var s Setup
	// of is the version whose defects are on.
	named, of := c.Defects, c.Version
	switch {
	case c.Version != "" || (c.IsGiven() && (w.Observed || w.Version == "")):
		s.Version = c.Version
	case c.IsGiven():
		s.Input, s.Version = w.Input, w.Version
	case w.Defects != nil:
		s.Input, s.Version, named = w.Input, w.Version, w.Defects
	case w.Version != "":
		s.Input, s.Version, of = w.Input, w.Version, w.Version
	}
	s.Version, _ = defects.PlainVersion(s.Version) // One that is wrong, or empty, becomes none.
	on, err := Choose(named, of)
	switch {
	case err != nil:
		s.Warnings = []string{fmt.Sprintf("%s: its version is not used, so this checks the reference model: %v", w.Input, err)}
	case of != "" && len(on) == 0:
		s.Warnings = []string{NoneKnown(of) + ", so this checks the reference model: a pass does not show that the release has none"}
	}
	s.On, s.Defects = on, append([]string{}, Names(on)...)
	return s
}

// NoneKnown says that a version has no defect in the catalogue.
func NoneKnown(version string) string { return "Squall knows no defect of Juju " + version }

// Plan holds the setups of a search.
type Plan struct {
	// Releases is empty where it would say no more than On does.
	Releases []report.Release
	// On holds the defects of any input.
	On       []defects.Defect
	Warnings []string
	models   map[string]model.Release
}

// Plan sets up each input of a search.
func (c Choice) Plan(search *juju.Search) Plan {
	p := Plan{models: map[string]model.Release{}}
	var names []string
	for _, wanted := range search.Wanted() {
		s := c.For(wanted)
		p.models[wanted.Input], names = s.Model(), append(names, s.Defects...)
		if !slices.ContainsFunc(p.Releases, func(r report.Release) bool { return r.Input == s.Input }) {
			p.Releases, p.Warnings = append(p.Releases, s.Release), append(p.Warnings, s.Warnings...)
		}
	}
	if !slices.ContainsFunc(p.Releases, func(r report.Release) bool { return r.Input != "" || r.Version != "" }) {
		p.Releases = nil
	}
	p.On, _ = Choose(names, "") // They have been found before.
	return p
}

// Apply has a search follow the plan, and record it. The options must have a campaign.
func (p Plan) Apply(o *juju.Options) {
	o.Releases = p.models
	o.Campaign.Releases, o.Campaign.Defects = p.Releases, Names(p.On)
}

// onIn returns those of a search's defects that were on for one input.
func onIn(summary *report.Summary, input string, all []defects.Defect) []defects.Defect {
	for _, chooser := range []string{input, ""} {
		if i := slices.IndexFunc(summary.Releases, func(r report.Release) bool { return r.Input == chooser }); i >= 0 {
			isOff := func(d defects.Defect) bool { return !slices.Contains(summary.Releases[i].Defects, string(d.Name)) }
			return slices.DeleteFunc(slices.Clone(all), isOff)
		}
	}
	return all
}

// FixedIn returns the release to install from a version, which may be empty, or may not have the defect at all.
func FixedIn(d defects.Defect, version string) string {
	own, _ := defects.InVersion(version) // No version has none.
	if !slices.Contains(Names(own), string(d.Name)) {
		version = ""
	}
	return d.FixedIn(version)
}
