package defects

import "slices"

// span is what is known of a defect in one series.
type span struct {
	series string
	// since is the release that brought the defect in, and fixed the first without it. Either is empty if the
	// series has none, or none is known.
	since, fixed string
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

// InVersion returns the defects of a Juju version: a series such as "3.6", or a release such as "3.6.14", also as
// `juju version` prints it. A series has the defects of any of its releases. It may have none.
func InVersion(version string) ([]Defect, error) {
	v, err := parseVersion(version)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(All(), func(d Defect) bool { return !d.in(v) }), nil
}

// InSeries returns the defects of any release of a Juju series, such as "3.6". [InVersion] also takes a release.
func InSeries(series string) ([]Defect, error) { return InVersion(series) }

func (d Defect) in(v version) bool {
	for i, s := range d.spans {
		if s.holds(v) {
			return true
		}
		// What one series left unfixed and a later one has was in those between.
		if i+1 < len(d.spans) && s.fixed == "" {
			if compareSeries(s.series, v.series) < 0 && compareSeries(v.series, d.spans[i+1].series) < 0 {
				return true
			}
		}
	}
	return false
}

// FixedIn returns the release to install from a version to be rid of the defect: the fix in its own series, or else
// the first in a later one. With no version, it is the fix in the newest series that has the defect.
// It returns "" if no fix is known, or the version is past the fix or in a series that never had the defect.
func (d Defect) FixedIn(version string) string {
	if version == "" && len(d.spans) > 0 {
		return d.spans[len(d.spans)-1].fixed
	}
	v, err := parseVersion(version)
	if err != nil || !d.in(v.wholeSeries()) {
		return ""
	}
	for _, s := range d.spans {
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

func (v version) wholeSeries() version { return version{series: v.series} }
