package defects

import (
	"slices"
	"strings"
)

// InVersion returns the defects of a Juju version: a series such as "3.6", or a release such as "3.6.14", also as
// `juju version` prints it. A series has the defects of any of its releases. It may have none.
func InVersion(version string) ([]Defect, error) {
	v, err := parseVersion(version)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(All(), func(d Defect) bool { return !d.in(v) }), nil
}

// InSeries returns the defects of any release of a Juju series, such as "3.6". It is the same as [InVersion].
func InSeries(series string) ([]Defect, error) { return InVersion(series) }

// FixedIn returns the release to install from a version to be rid of the defect: the fix in its own series, or else
// the first in a later one. With no version, it is the fix in the newest series that has the defect.
// It returns "" if no fix is known, or the version is past the fix or in a series that never had the defect.
func (d Defect) FixedIn(version string) string {
	spans := history[d.Name]
	if version == "" && len(spans) > 0 {
		return spans[len(spans)-1].fixed
	}
	v, err := parseVersion(version)
	if err != nil || !d.in(v.wholeSeries()) {
		return ""
	}
	for _, s := range spans {
		if s.fixed == "" || compareSeries(s.series, v.series) < 0 {
			continue
		}
		if v.release != "" && !v.before(s.fixed) {
			return ""
		}
		return s.fixed
	}
	return ""
}

func (d Defect) in(v version) bool {
	known := slices.ContainsFunc(history[d.Name], func(s span) bool { return s.holds(v) })
	return known || slices.Contains(d.between(), v.series)
}

func (s span) holds(v version) bool {
	switch {
	case v.series != s.series:
		return false
	case v.release == "":
		return true
	case s.since != "" && v.before(s.since):
		return false
	}
	return s.fixed == "" || v.before(s.fixed)
}

// between returns the series after one that left the defect unfixed, and before the next that is known to have it.
func (d Defect) between() (series []string) {
	spans := history[d.Name]
	for i := 1; i < len(spans); i++ {
		earlier, later := spans[i-1], spans[i]
		if earlier.fixed == "" {
			first, end := slices.Index(allSeries, earlier.series)+1, slices.Index(allSeries, later.series)
			series = append(series, allSeries[first:end]...)
		}
	}
	return series
}

// withHistory fills in the fields that tell a defect's history.
func withHistory(all []Defect) []Defect {
	for i := range all {
		d := &all[i]
		var reported, inCode []string
		for _, s := range history[d.Name] {
			d.Series = append(d.Series, s.series)
			reported = append(reported, s.reported...)
			if len(s.reported) == 0 {
				inCode = append(inCode, s.series)
			}
		}
		d.Seen, d.Fix = list(reported), fixes(history[d.Name])
		if len(inCode) > 0 {
			d.Seen += ", and seen in the code of " + list(inCode)
		}
	}
	return all
}

// fixes names each fix once, with its releases.
func fixes(spans []span) string {
	var names, texts []string
	releases, note := map[string][]string{}, map[string]string{}
	for _, s := range spans {
		if s.fix == "" {
			continue
		}
		names = append(names, s.fix)
		releases[s.fix] = append(releases[s.fix], s.fixed)
		if s.dated {
			note[s.fix] = " (worked out from dates)"
		}
	}
	for _, name := range slices.Compact(names) {
		texts = append(texts, name+", in "+list(releases[name])+note[name])
	}
	return strings.Join(texts, ", and ")
}

// list joins words as a sentence does.
func list(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
